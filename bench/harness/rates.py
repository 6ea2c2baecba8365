"""Exchanges a second of each server. Scenarios share these runs, so each is made once."""

import functools
import itertools
import struct
import time
from typing import Any

from bench.harness.fleet import Fleet, fleets
from bench.harness.kea import Kea
from bench.harness.output import progress
from bench.harness.peers import start_echo
from bench.harness.rig import INTERFACE, Family, Rig, fresh_rig
from bench.harness.scenario import Cell, Settings
from bench.harness.servers import serving_fleet
from bench.harness.start import knocking
from tools.lab.net import Word
from tools.lab.server import Server

# A socket overflows at a wide window, and a group commit starves at a narrow one.
KEA_WINDOWS = (64, 256)
WINDOWS = {"af-xdp": (512, 1024, 2048), "memif": (4096, 8192, 16_384)}
KEA_THREADS = (0, 2, 4)
# Where the number of the last commit lies in each of LMDB's two meta pages.
LMDB_COMMIT_OFFSETS = (144, 4096 + 144)

Run = dict[str, Any]

seeds = itertools.count(2)


def rate(run: Run) -> float:
    return float(run["rate"])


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
    exchanges = run["completed"] + (fleet.machines if "--warm-up" in options else 0)
    repeats = max(0, exchanges - changes)
    return {**run, "rate": rate(run) * max(0, 1 - repeats / run["completed"]), "repeats": repeats,
            "changes": changes, "commits": commits_of(server) - commits_before,
            "folded": changes - (after["backlog"] - before["backlog"]),
            "backlog": after["backlog"], "leases-held": fleet.machines}


def commits_of(server: Server) -> int:
    with (server.data_dir / "data.mdb").open("rb") as file:
        pages = file.read(8192)
    return max(int(struct.unpack_from("Q", pages, offset)[0]) for offset in LMDB_COMMIT_OFFSETS)


@functools.cache
def leasehold_rate(settings: Settings, fleet: Fleet, driver: str, mode: str) -> Run:
    """The trials choose the window. They also make as many changes as there are leases, so that
    the measured run finds the backlog that it leaves."""
    most_s = 1 if settings.quick else 8
    windows = WINDOWS[driver]
    with serving_fleet(settings, fleet, driver) as (rig, server):
        trials = [load(rig, fleet, "trial", most_s, window, "--count",
                       fleet.machines // len(windows)) for window in windows]
        options: list[Word] = ["--mode", mode, "--count", 3 * fleet.machines]
        if mode == "renew":
            options.append("--warm-up")
            time.sleep(1)  # Or the warm-up's repeats of the last trial would count against the run.
        return durable_load(rig, server, fleet, driver, most_s, max(trials, key=rate)["window"],
                            *options)


def small_fleet(family: Family, machines: int = 200_000) -> Fleet:
    """Few links, no hosts and no options: Kea searches its subnets one by one."""
    return Fleet(family, machines, hosts=0, links=16, boots=False)


@functools.cache
def kea_small(settings: Settings, family: Family) -> tuple[Kea, Run]:
    """The fastest set-up, granting new leases from an empty file."""
    fleet = small_fleet(family)
    runs = []
    for kea in (Kea(fleet, threads) for threads in KEA_THREADS):
        with fresh_rig(settings.data_directory, family) as rig, kea.running(rig):
            runs += [(kea, load(rig, fleet, kea.name, 0.5 if settings.quick else 2, window,
                                "--mac-offset", window << 20, "--timeout", "0.25"))
                     for window in KEA_WINDOWS]
    return max(runs, key=lambda each: rate(each[1]))


@functools.cache
def kea_filled(settings: Settings, fleet: Fleet) -> Run:
    """With Leasehold's configuration and leases, and the threads that did best without them."""
    kea = Kea(fleet, kea_small(settings, fleet.family)[0].threads, filled=True)
    with fresh_rig(settings.data_directory, fleet.family) as rig:
        with knocking(rig, fleet) as finish, kea.running(rig) as process:
            start = finish(process)
            run = load(rig, fleet, kea.name, 1 if settings.quick else 3, KEA_WINDOWS[0])
    return {**run, "leases-held": fleet.machines, "start": vars(start)}


def kea_best(settings: Settings, family: Family) -> float:
    """The divisor: Kea's highest rate in this family, on any workload."""
    filled = (kea_filled(settings, fleet) for fleet in fleets(settings) if fleet.family == family)
    return max(map(rate, (kea_small(settings, family)[1], *filled)))


def echo_rate(settings: Settings, fleet: Fleet, driver: str) -> Run:
    with fresh_rig(settings.data_directory, fleet.family, memif=driver == "memif") as rig:
        start_echo(rig, driver)
        # The far end answers no ARP, and over memif takes a frame for any MAC.
        next_hop = "02:00:00:00:00:01" if rig.memif else rig.server.mac(INTERFACE)
        return max((load(rig, fleet, f"bare echo, {driver}", 0.3 if settings.quick else 1.5, window,
                         "--mode", "echo", "--server-mac", next_hop)
                    for window in WINDOWS[driver][:2]), key=rate)


def row(run: Run, kea_rate: float) -> dict[str, Cell]:
    return {
        "workload": run["workload"],
        "leases held": run.get("leases-held", 0),
        "server": run["server"],
        "a second": round(rate(run)),
        "times Kea": rate(run) / kea_rate,
        "window": run["window"],
        "lost or refused": run["lost"] + run["refused"],
        "folded %": round(100 * run["folded"] / run["changes"]) if run.get("changes") else "",
        "generator CPU %": round(100 * run["generator-cpu"]),
    }
