"""The whole server on a ring port for a minute, each ACK synced, against a worker with no store."""

import statistics

from bench.harness import in_process
from bench.harness.fleet import cases
from bench.harness.scenario import Figure, Result, Run, Settings, Target

SUSTAINED = "bench/fleet/sustained"
PROGRAMS = [SUSTAINED]
LEAST_RATIO = 0.6
MOST_GROWTH = 1.5


def measure(settings: Settings) -> Result:
    result = Result(
        "The worker's own thread replays a recording of the fleet's boot onto a ring port, by the "
        "wall clock, while the daemon's threads commit and compact. There is one run of "
        f"{6 if settings.quick else 60} s for each fleet, and its rate is the median of its five "
        "parts. The same worker with no store is fed in the same way, for five shorter parts.")
    for fleet in cases(settings):
        run = in_process.run(SUSTAINED, settings.data_directory, fleet)
        stored, unstored = (statistics.median(run[key]) for key in ("rates", "unstored-rates"))
        result.runs.append(run)
        result.rows.append({
            "workload": fleet.name, "requests/s": stored, "slowest part": min(run["rates"]),
            "with no store": unstored, "ACKs": run["acks"], "changes": run["changes"],
            "highest backlog": max(run["peak-backlogs"])})
        result.figures.append(Figure("The whole server on a ring port", stored, "requests/s",
                                     "no store", unstored, at_least=LEAST_RATIO, case=fleet.case))
        result.targets += proofs(fleet.case, run)
    return result


def proofs(case: str, run: Run) -> list[Target]:
    """A backlog that grew steadily would end at two and a half times the second part's."""
    peaks = run["peak-backlogs"]
    return [
        Target(f"{case}: every request is answered, and each ACK wrote a change",
               met=run["unanswered"] == 0 and run["changes"] >= run["acks"] > 0),
        Target(f"{case}: compaction keeps up, so the backlog stays bounded",
               met=peaks[-1] <= MOST_GROWTH * max(peaks[:2]) and max(peaks) < run["changes"] / 2)]
