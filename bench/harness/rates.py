"""Exchanges a second of each server. Scenarios share these runs, so each is made once."""

import functools
import itertools

from bench.harness.fleet import Fleet, fleets
from bench.harness.kea import Kea
from bench.harness.output import progress
from bench.harness.rig import Family, Rig, fresh_rig
from bench.harness.scenario import Cell, Run, Settings
from bench.harness.start import knocking
from tools.lab.net import Word
from tools.lab.server import Server

# A socket overflows at a wide window.
KEA_WINDOWS = (64, 256)
KEA_THREADS = (0, 2, 4)

seeds = itertools.count(2)


def rate(run: Run) -> float:
    return float(run["rate"])


def median_run(runs: list[Run]) -> Run:
    return sorted(runs, key=rate)[len(runs) // 2]


def load(rig: Rig, fleet: Fleet, server: str, seconds: float, window: int, *options: Word) -> Run:
    """The fleet's machines in a new order."""
    summary = rig.storm(*fleet.storm_options(), "--seed", next(seeds), "--window", window,
                        "--duration", str(seconds), "--retries", 0, *options)
    progress(f"{fleet.name}, {server}, window {window}: {rate(summary):,.0f}/s")
    return {"workload": fleet.name, "server": server, "window": window, **summary}


def durable_load(rig: Rig, server: Server, fleet: Fleet, driver: str, seconds: float, window: int,
                 *options: Word) -> Run:
    """As `load`, but an exchange that stored nothing, being a repeat, does not count."""
    before, commits_before = server.ctl("status")["store"], commits_of(server)
    run = load(rig, fleet, f"Leasehold, {driver}", seconds, window, *options)
    after = server.ctl("status")["store"]
    changes = after["head"] - before["head"]
    repeats = max(0, run["completed"] - changes)
    return {**run, "rate": rate(run) * (1 - repeats / run["completed"]), "repeats": repeats,
            "changes": changes, "commits": commits_of(server) - commits_before,
            "backlog": after["backlog"], "leases-held": fleet.machines}


def commits_of(server: Server) -> int:
    return server.counter("commit_duration_seconds_count")


def small_fleet(family: Family, machines: int = 200_000) -> Fleet:
    """Few links, no hosts and no options: Kea searches its subnets one by one."""
    return Fleet(family, machines, hosts=0, links=16, boots=False)


def kea_on_new_machines(settings: Settings, kea: Kea, windows: list[int]) -> list[Run]:
    """One run for each window, from an empty file."""
    with fresh_rig(settings.data_directory, kea.fleet.family) as rig, kea.running(rig):
        return [load(rig, kea.fleet, kea.name, 0.3 if settings.quick else 1, window,
                     "--mac-offset", number << 24, "--timeout", "0.25")
                for number, window in enumerate(windows)]


@functools.cache
def kea_small(settings: Settings, family: Family) -> tuple[Kea, Run]:
    """The set-up that trials find fastest at granting new leases, and its median run."""
    set_ups = [Kea(small_fleet(family), threads) for threads in KEA_THREADS]
    kea, trial = max(((each, run) for each in set_ups
                      for run in kea_on_new_machines(settings, each, list(KEA_WINDOWS))),
                     key=lambda each: rate(each[1]))
    return kea, median_run(kea_on_new_machines(settings, kea, [trial["window"]] * settings.runs))


@functools.cache
def kea_filled(settings: Settings, fleet: Fleet) -> Run:
    """With Leasehold's configuration and leases, and the threads that did best without them."""
    kea = Kea(fleet, kea_small(settings, fleet.family)[0].threads, filled=True)
    with fresh_rig(settings.data_directory, fleet.family) as rig:
        with knocking(rig, fleet) as finish, kea.running(rig) as process:
            start = finish(process)
            runs = [load(rig, fleet, kea.name, 1, KEA_WINDOWS[0]) for _ in range(settings.runs)]
    return {**median_run(runs), "leases-held": fleet.machines, "start": vars(start)}


def kea_best(settings: Settings, family: Family) -> float:
    """With nothing to hold it back, unless it does better on the fleet."""
    fleet = next(each for each in fleets(settings) if each.family == family)
    return max(rate(kea_small(settings, family)[1]), rate(kea_filled(settings, fleet)))


def row(run: Run) -> dict[str, Cell]:
    return {
        "workload": run["workload"],
        "leases held": run.get("leases-held", 0),
        "server": run["server"],
        "a second": round(rate(run)),
        "window": run["window"],
        "lost or refused": run["lost"] + run["refused"],
        "generator CPU %": round(100 * run["generator-cpu"]),
    }
