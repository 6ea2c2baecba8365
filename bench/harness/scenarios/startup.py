"""The time from exec to the first answer with the fleet's leases, and the memory a lease."""

from bench.harness import rates
from bench.harness.fleet import Fleet, fleets
from bench.harness.kea import Kea
from bench.harness.rig import fresh_rig
from bench.harness.scenario import Cell, Figure, Result, Settings
from bench.harness.start import Start, knocking, leasehold_starts

MOST_TIME = 0.1
MOST_BYTES = 200


def measure(settings: Settings) -> Result:
    fleet = fleets(settings)[0]
    result = Result(
        f"Each server starts with {fleet.hosts:,} hosts on {fleet.links:,} links, and "
        f"{fleet.machines:,} leases or none, from files in the page cache, while a DISCOVER comes "
        "every 2 ms. A lease's memory is the difference in resident bytes, mapped files included.")
    ours, ours_empty = (median(leasehold_starts(settings, fleet, filled))
                        for filled in (True, False))
    kea = Start(**rates.kea_filled(settings, fleet)["start"])
    kea_empty = kea_start_without_leases(settings, fleet)
    result.rows = [row("Leasehold", ours, ours_empty, fleet), row("Kea", kea, kea_empty, fleet)]
    ours_bytes, kea_bytes = (float(each["B a lease"]) for each in result.rows)
    result.figures = [
        Figure(f"Start with {fleet.machines:,} leases, to the first answer", ours.seconds, "s",
               "Kea", kea.seconds, at_most=MOST_TIME),
        Figure(f"Memory a lease (Kea: {kea_bytes:.0f} B)", ours_bytes, "B", "budget", MOST_BYTES,
               at_most=1)]
    return result


def median(starts: list[Start]) -> Start:
    return starts[len(starts) // 2]


def kea_start_without_leases(settings: Settings, fleet: Fleet) -> Start:
    kea = Kea(fleet, rates.kea_small(settings, fleet.family)[0].threads)
    with fresh_rig(settings.data_directory, fleet.family) as rig:
        with knocking(rig, fleet) as finish, kea.running(rig) as process:
            return finish(process)


def row(server: str, filled: Start, empty: Start, fleet: Fleet) -> dict[str, Cell]:
    return {"server": server, "first answer s": filled.seconds, "without leases s": empty.seconds,
            "resident MiB": filled.resident_bytes >> 20,
            "without leases MiB": empty.resident_bytes >> 20,
            "B a lease": round((filled.resident_bytes - empty.resident_bytes) / fleet.machines),
            "of them anonymous": round(
                (filled.anonymous_bytes - empty.anonymous_bytes) / fleet.machines)}
