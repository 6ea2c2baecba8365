"""One worker on a ring port: requests a second against a bare loop, and instructions a request."""

import dataclasses
from typing import Any

from bench.harness import in_process
from bench.harness.fleet import fleets
from bench.harness.rig import FAMILIES
from bench.harness.scenario import Cell, Figure, Result, Settings

PROGRAMS = [in_process.WORKER_RATE]
MOST_INSTRUCTIONS = {4: 1000, 6: 1300}
# Preamble, frame check sequence and gap.
WIRE_OVERHEAD_BYTES = 24


def measure(settings: Settings) -> Result:
    relayed, flat, relayed6 = fleets(settings)
    result = Result(
        f"{relayed.machines:,} relayed machines, a tenth of them reserved, boot a second time in "
        "random order, and check every reply. Only the worker's poll loop is timed, and nothing is "
        f"stored. Callgrind counts instructions for {in_process.COUNTED_MACHINES:,} machines.")
    for fleet in (relayed, flat, relayed6, dataclasses.replace(relayed6, links=1)):
        run = in_process.run(in_process.WORKER_RATE, settings.data_directory, fleet)
        result.runs.append(run)
        result.rows.append(row(run))
        result.figures.append(Figure(
            f"One worker, {fleet.name} ({line_share(run, 10):.0%} of 10 GbE, "
            f"{line_share(run, 25):.0%} of 25)", run["rate"], "requests/s", "bare loop",
            run["bare-rate"], at_least=1 / 3))
    result.figures += [
        Figure(f"Instructions a request, DHCPv{family.version}",
               in_process.count_instructions(settings.data_directory, family, False),
               "instructions", "budget", MOST_INSTRUCTIONS[family.version], at_most=1) for family in FAMILIES]
    return result


def line_share(run: dict[str, Any], gigabits: int) -> float:
    return float(run["rate"] * 8 * (run["request-bytes"] + WIRE_OVERHEAD_BYTES) / (gigabits * 1e9))


def row(run: dict[str, Any]) -> dict[str, Cell]:
    return {"workload": run["workload"], "requests/s": run["rate"],
            "with a trace of all": run["traced-rate"], "bare loop": run["bare-rate"],
            "bytes a request": run["request-bytes"],
            **{f"% of {speed} GbE": round(100 * line_share(run, speed)) for speed in (10, 25)}}
