"""Leasehold and a bare echo on one kind of port, loaded in turn."""

import contextlib
import functools
import os
import signal
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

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


@dataclass
class Pair:
    """Each is stopped while the other runs, so folding takes no time from the echo, and has to
    catch up during Leasehold's own runs."""

    fleet: Fleet
    driver: str
    seconds: float
    rig: Rig
    server: Server
    echo_rig: Rig
    echo: Process
    rested_at: float = 0

    def load_leasehold(self, window: int, *options: Word) -> Run:
        """No machine asks twice, so a run ends early when the whole fleet has booted."""
        time.sleep(max(0, self.rested_at - time.monotonic()))
        with resumed(self.server.process):
            run = rates.durable_load(self.rig, self.server, self.fleet, self.driver, self.seconds,
                                     window, "--count", self.fleet.machines, *options)
        self.rested_at = time.monotonic() + LEAST_PAUSE_S
        return run

    def load_echo(self, window: int, *options: Word) -> Run:
        # The far end answers no ARP, and over memif takes a frame for any MAC.
        rig = self.echo_rig
        next_hop = "02:00:00:00:00:01" if rig.memif else rig.server.mac(INTERFACE)
        with resumed(self.echo):
            return rates.load(rig, self.fleet, f"bare echo, {self.driver}", self.seconds, window,
                              "--mode", "echo", "--server-mac", next_hop, *options)


def set_aside(process: Process) -> None:
    """Stops it, with its worker pinned as `cores` would pin it. The kernel would else often wake
    the worker on the generator's core during a nap, and leave both there for milliseconds."""
    process.send_signal(signal.SIGSTOP)
    for thread in Path(f"/proc/{process.pid}/task").iterdir():
        with contextlib.suppress(FileNotFoundError):
            if (thread / "comm").read_text().startswith("worker-"):
                os.sched_setaffinity(int(thread.name), CORES[:1])


@contextlib.contextmanager
def resumed(process: Process) -> Iterator[None]:
    process.send_signal(signal.SIGCONT)
    yield
    process.send_signal(signal.SIGSTOP)


@contextlib.contextmanager
def paired(settings: Settings, fleet: Fleet, driver: str, echo_syncs: bool) -> Iterator[Pair]:
    with fresh_rig(settings.data_directory, fleet.family, memif=driver == "memif") as echo_rig:
        echo = start_echo(echo_rig, driver, echo_syncs)
        set_aside(echo)
        with serving_fleet(settings, fleet, driver) as (rig, server):
            set_aside(server.process)
            yield Pair(fleet, driver, 0.3 if settings.quick else 1, rig, server, echo_rig, echo)
            server.kill()  # Its store is not used again.


@functools.cache
def best_windows(settings: Settings, driver: str) -> tuple[int, int]:
    """Leasehold's and the echo's."""
    with paired(settings, cases(settings)[0], driver, echo_syncs=False) as pair:
        trials = [(pair.load_leasehold(each), pair.load_echo(each)) for each in WINDOWS[driver]]
    ours, echo = (max(side, key=rate)["window"] for side in zip(*trials))
    return ours, echo


@functools.cache
def peaks(settings: Settings, fleet: Fleet, driver: str) -> tuple[list[Run], list[Run]]:
    """Leasehold's runs and the echo's."""
    window, echo_window = best_windows(settings, driver)
    with paired(settings, fleet, driver, echo_syncs=False) as pair:
        pair.load_leasehold(window)  # Leaves the store something to fold.
        turns = [(pair.load_echo(echo_window), pair.load_leasehold(window))
                 for _ in range(settings.runs)]
    return [ours for _, ours in turns], [echo for echo, _ in turns]


def against_echo(settings: Settings, driver: str, wire: str, least_ratio: float) -> Result:
    result = Result(
        f"{cases(settings)[0].machines:,} machines that hold leases boot again in random order "
        f"over {wire}, for a second or until all have. Leasehold syncs before each ACK and folds "
        "meanwhile, and only an exchange that wrote a change counts. A bare echo on a port of the "
        f"same kind takes turns with it. A rate is the median of {settings.runs}.")
    for fleet in cases(settings):
        ours, echo = peaks(settings, fleet, driver)
        result.runs += ours + echo
        result.rows += [rates.row(median_run(runs)) for runs in (ours, echo)]
        result.figures.append(Figure(
            f"Durable on {wire}", rate(median_run(ours)), "exchanges/s", "a bare echo",
            rate(median_run(echo)), at_least=least_ratio, case=fleet.case))
    result.targets.append(Target("under 1% of the exchanges are lost or refused", met=all(
        100 * (run["lost"] + run["refused"]) < run["started"] for run in result.runs)))
    return result
