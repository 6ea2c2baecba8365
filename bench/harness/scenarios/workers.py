"""Two workers against one, and the cost of handing a request to the worker that owns its link."""

from bench.harness import in_process
from bench.harness.fleet import fleets
from bench.harness.scenario import Figure, Result, Settings

TWO_WORKERS = "bench/fleet/two_workers"
PROGRAMS = [TWO_WORKERS]


def measure(settings: Settings) -> Result:
    fleet = fleets(settings)[0]
    result = Result(
        "Two cores leave none for a generator, so each worker feeds itself the DISCOVERs of "
        f"{fleet.machines:,} machines from memory, and nothing is stored. Two workers get either "
        "the requests of their own links, or requests at random, as RSS would deal them.")
    run = in_process.run(TWO_WORKERS, settings.data_directory, fleet)
    one, own, dealt = run["one"], run["own-links"], run["at-random"]
    result.runs.append(run)
    result.rows = [
        {"workers": name, "offers/s": each["rate"], "times one": each["rate"] / one["rate"],
         "handed over %": round(100 * each["handed-over"]),
         "answered %": round(100 * each["answered"])}
        for name, each in (("one", one), ("two, own links", own), ("two, at random", dealt))]
    own_ns, dealt_ns = (2e9 / each["rate"] for each in (own, dealt))
    result.figures = [
        Figure("Two workers, each given its own links", own["rate"], "offers/s", "one worker",
               one["rate"]),
        Figure(f"Two workers, {dealt['handed-over']:.0%} handed over", dealt["rate"], "offers/s",
               "one worker", one["rate"]),
        Figure("One hand-off, both cores' time", (dealt_ns - own_ns) / dealt["handed-over"], "ns",
               "a request", own_ns)]
    return result
