"""A flood of requests that are all unlike: its cost, and what it does to the fleet's requests."""

from bench.harness import in_process
from bench.harness.fleet import cases
from bench.harness.scenario import Figure, Result, Settings, median

FLOOD = "bench/fleet/flood"
PROGRAMS = [FLOOD]
MOST_SLOWING = 1.2


def measure(settings: Settings) -> Result:
    result = Result(
        "The worker of `worker` gets the fleet's requests with their options shuffled, a random "
        "list of parameters, and two unknown options of random lengths. Then such bursts and the "
        "fleet's own take turns. Each burst is timed by itself, and a time is the median of "
        f"{settings.runs}.")
    for fleet in cases(settings):
        runs = in_process.run(FLOOD, settings.data_directory, fleet)["runs"]
        alone, flood, mixed = (median(runs, key)
                               for key in ("fleet-ns", "flood-ns", "fleet-in-flood-ns"))
        result.runs += [{"workload": fleet.name, **run} for run in runs]
        result.rows.append({"workload": fleet.name, "fleet ns": alone, "flood ns": flood,
                            "fleet in the flood ns": mixed})
        result.figures += [
            Figure("A request of a flood", flood, "ns", "one of the fleet", alone, case=fleet.case),
            Figure("One of the fleet in a flood", mixed, "ns", "no flood", alone,
                   at_most=MOST_SLOWING, case=fleet.case)]
    return result
