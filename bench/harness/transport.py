"""Leasehold, a bare echo and an echo that syncs, on one kind of port and loaded in turn."""

import contextlib
import functools
import mmap
import os
import signal
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from bench.harness import rates
from bench.harness.fleet import Fleet, cases
from bench.harness.peers import start_echo
from bench.harness.rates import median_run, rate
from bench.harness.rig import CORES, INTERFACE, Rig, fresh_rig
from bench.harness.scenario import Figure, Result, Run, Settings, Target
from bench.harness.servers import serving_fleet
from tools.lab.net import Process, Word
from tools.lab.server import Server

# A ring overflows at a wide window, and a group commit starves at a narrow one.
WINDOWS = {"af-xdp": (512, 1024, 2048), "memif": (2048, 4096, 8192, 16_384)}
# A machine that asks again within a second renews nothing, and so writes no change.
LEAST_PAUSE_S = 1.0
# More than a run adds to the store's files and memory.
WARM_BYTES = 400 << 20


@dataclass
class Echo:
    name: str
    fleet: Fleet
    seconds: float
    rig: Rig
    process: Process

    def load(self, window: int, *options: Word) -> Run:
        # The far end answers no ARP, and over memif takes a frame for any MAC.
        next_hop = "02:00:00:00:00:01" if self.rig.memif else self.rig.server.mac(INTERFACE)
        with resumed(self.process):
            return rates.load(self.rig, self.fleet, self.name, self.seconds, window,
                              "--mode", "echo", "--server-mac", next_hop, *options)


@dataclass
class Contenders:
    """Each is stopped while another runs, so compaction takes no time from an echo, and has to
    catch up during Leasehold's own runs."""

    fleet: Fleet
    driver: str
    seconds: float
    rig: Rig
    server: Server
    bare_echo: Echo
    syncing_echo: Echo
    rested_at: float = 0

    def load_leasehold(self, window: int, *options: Word) -> Run:
        """No machine asks twice, so a run ends early when the whole fleet has booted."""
        time.sleep(max(0, self.rested_at - time.monotonic()))
        with resumed(self.server.process):
            run = rates.durable_load(self.rig, self.server, self.fleet, self.driver, self.seconds,
                                     window, "--count", self.fleet.machines, *options)
        self.rested_at = time.monotonic() + LEAST_PAUSE_S
        return run


class Peaks(NamedTuple):
    leasehold: list[Run]
    bare_echo: list[Run]
    syncing_echo: list[Run]


def set_aside(process: Process) -> None:
    """Stops it, with its worker pinned as `cores` would pin it. The kernel would else often wake
    the worker on the generator's core during a nap, and leave both there for milliseconds."""
    process.send_signal(signal.SIGSTOP)
    for thread in Path(f"/proc/{process.pid}/task").iterdir():
        with contextlib.suppress(FileNotFoundError):
            if (thread / "comm").read_text().startswith("worker-"):
                os.sched_setaffinity(int(thread.name), CORES[:1])


def warm_free_memory() -> None:
    """A virtual machine gives its free pages back to the host, and the first touch of one then
    stops the core. The pages that were freed last are used first."""
    with mmap.mmap(-1, WARM_BYTES, flags=mmap.MAP_PRIVATE) as memory:
        memory.madvise(mmap.MADV_HUGEPAGE)
        memory[::mmap.PAGESIZE] = bytes(WARM_BYTES // mmap.PAGESIZE)


@contextlib.contextmanager
def resumed(process: Process) -> Iterator[None]:
    warm_free_memory()
    process.send_signal(signal.SIGCONT)
    yield
    process.send_signal(signal.SIGSTOP)


@contextlib.contextmanager
def contenders(settings: Settings, fleet: Fleet, driver: str) -> Iterator[Contenders]:
    seconds = 0.3 if settings.quick else 1
    with contextlib.ExitStack() as stack:
        def echo(name: str, syncs: bool) -> Echo:
            rig = stack.enter_context(
                fresh_rig(settings.data_directory, fleet.family, memif=driver == "memif"))
            process = start_echo(rig, driver, syncs)
            set_aside(process)
            return Echo(f"{name}, {driver}", fleet, seconds, rig, process)

        echoes = echo("bare echo", False), echo("echo that syncs", True)
        rig, server = stack.enter_context(serving_fleet(settings, fleet, driver))
        set_aside(server.process)
        yield Contenders(fleet, driver, seconds, rig, server, *echoes)
        server.kill()  # Its store is not used again.


@functools.cache
def best_windows(settings: Settings, driver: str) -> list[int]:
    """In the order of Peaks."""
    with contenders(settings, cases(settings)[0], driver) as each:
        trials = [(each.load_leasehold(window), each.bare_echo.load(window),
                   each.syncing_echo.load(window)) for window in WINDOWS[driver]]
    return [max(side, key=rate)["window"] for side in zip(*trials)]


@functools.cache
def peaks(settings: Settings, fleet: Fleet, driver: str) -> Peaks:
    window, bare_window, syncing_window = best_windows(settings, driver)
    runs = Peaks([], [], [])
    with contenders(settings, fleet, driver) as each:
        each.load_leasehold(window)  # Leaves the store something to compact.
        for _ in range(settings.runs):
            runs.syncing_echo.append(each.syncing_echo.load(syncing_window))
            runs.bare_echo.append(each.bare_echo.load(bare_window))
            runs.leasehold.append(each.load_leasehold(window))
    return runs


def against_echo(settings: Settings, driver: str, wire: str, least_ratio: float) -> Result:
    result = Result(
        f"{cases(settings)[0].machines:,} machines that hold leases boot again in random order "
        f"over {wire}, for a second or until all have. Leasehold syncs before each ACK and "
        "compacts meanwhile, and only an exchange that wrote a change counts. A bare echo and one "
        "that holds each frame for a sync take turns with it, on ports of the same kind. "
        f"A rate is the median of {settings.runs}.")
    for fleet in cases(settings):
        sides = peaks(settings, fleet, driver)
        result.runs += [run for runs in sides for run in runs]
        ours, bare, syncing = medians = [median_run(runs) for runs in sides]
        result.rows += map(rates.row, medians)
        result.figures += [
            Figure(name, value, "exchanges/s", "a bare echo", rate(bare), at_least=least,
                   case=fleet.case)
            for name, value, least in (
                (f"Durable on {wire}", rate(ours), least_ratio),
                (f"An echo that syncs on {wire}", rate(syncing), None),
                (f"The generator's limit on {wire}", rate(ours) / ours["generator-cpu"], None))]
    result.targets.append(Target("under 1% of the exchanges are lost or refused", met=all(
        100 * (run["lost"] + run["refused"]) < run["started"] for run in result.runs)))
    return result
