"""One worker on a ring port: requests a second against the wire, and instructions a request."""

from bench.harness import in_process
from bench.harness.fleet import cases
from bench.harness.scenario import Figure, Result, Settings, median

PROGRAMS = [in_process.WORKER_RATE]
MOST_INSTRUCTIONS = 1300
# Preamble, frame check sequence and gap.
WIRE_OVERHEAD_BYTES = 24
COLUMNS = {"rate": "requests/s", "first-boot-rate": "first boot", "renewal-rate": "renewals",
           "traced-rate": "with a trace of all", "bare-rate": "bare loop",
           "request-bytes": "bytes a request"}


def measure(settings: Settings) -> Result:
    result = Result(
        f"{cases(settings)[0].machines:,} relayed machines, a tenth of them reserved, boot a "
        "second time in random order, and check every reply. Only the worker's poll loop is timed, "
        f"and nothing is stored. A rate is the median of {settings.runs}. Callgrind counts "
        f"instructions for {in_process.COUNTED_MACHINES:,} machines.")
    for fleet in cases(settings):
        runs = in_process.runs(in_process.WORKER_RATE, settings, fleet)
        result.runs += runs
        result.rows.append({"workload": fleet.name,
                            **{name: round(median(runs, key)) for key, name in COLUMNS.items()}})
        gigabit_rate = 1e9 / 8 / (median(runs, "request-bytes") + WIRE_OVERHEAD_BYTES)
        result.figures += [
            Figure("One worker", median(runs, "rate"), "requests/s", against, reference,
                   at_least=least, case=fleet.case)
            for against, reference, least in (("10 GbE", 10 * gigabit_rate, 1),
                                              ("25 GbE", 25 * gigabit_rate, None),
                                              ("a bare loop", median(runs, "bare-rate"), None))]
    result.figures += [
        Figure("A request", count, "instructions", "the budget", MOST_INSTRUCTIONS, at_most=1,
               case=case)
        for case, count in in_process.count_instructions(settings.data_directory).items()]
    return result
