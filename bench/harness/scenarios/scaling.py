"""Ten times the leases, hosts or links: the time and the memory that each one costs."""

import dataclasses
from collections.abc import Callable

from bench.harness import in_process
from bench.harness.fleet import Fleet, fleets
from bench.harness.rig import V4
from bench.harness.scenario import Figure, Result, Settings, median
from bench.harness.start import Start, leasehold_starts

PROGRAMS = [in_process.WORKER_RATE]
MOST_GROWTH = 1.5


def measure(settings: Settings) -> Result:
    fleet = fleets(settings)[0]
    tenth = Fleet(V4, fleet.machines // 10, fleet.hosts // 10, fleet.links // 10)
    nothing = Fleet(V4, fleet.hosts, hosts=0, links=1)
    result = Result(
        "What each lease, host or link adds to the time to the first answer and to the resident "
        "memory, over the same server with none; and a worker's time for a request.")

    def fastest(sized: Fleet, filled: bool) -> Start:
        return leasehold_starts(settings, sized, filled)[0]

    def empty(**counts: int) -> Start:
        return fastest(dataclasses.replace(nothing, **counts), False)

    def leases(count: int) -> tuple[Start, Start]:
        sized = fleet if count == fleet.machines else tenth
        return fastest(sized, True), fastest(sized, False)

    compare(result, "lease", fleet.machines, leases)
    # A tenth of the fleet's own hosts or links would cost too little to measure.
    compare(result, "host", 2 * fleet.hosts, lambda count: (empty(hosts=count), empty()))
    compare(result, "link", 10 * fleet.links,
            lambda count: (empty(links=count, machines=count), empty()))
    small_ns, large_ns = (
        1e9 / median(in_process.runs(in_process.WORKER_RATE, settings, each), "rate")
        for each in (tenth, fleet))
    result.figures.append(Figure("Ten times all three: a worker's time a request", large_ns, "ns",
                                 "a tenth of the fleet", small_ns, at_most=MOST_GROWTH))
    return result


def compare(result: Result, unit: str, many: int,
            with_and_without: Callable[[int], tuple[Start, Start]]) -> None:
    times_us, sizes = [], []
    for count in (many // 10, many):
        loaded, base = with_and_without(count)
        times_us.append(1e6 * (loaded.seconds - base.seconds) / count)
        sizes.append((loaded.resident_bytes - base.resident_bytes) / count)
        result.rows.append({"unit": unit, "count": count, "start s": loaded.seconds,
                            "with none s": base.seconds, "µs each": times_us[-1],
                            "B each": round(sizes[-1])})
    for what, symbol, (small, large) in (("start time", "µs", times_us), ("memory", "B", sizes)):
        result.figures.append(Figure(f"Among {many:,} {unit}s, {what} a {unit}", large, symbol,
                                     f"{many // 10:,} {unit}s", small, at_most=MOST_GROWTH))
