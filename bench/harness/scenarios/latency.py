"""The time to an ACK at half of the peak rate, against the disk and against an echo that syncs."""

import mmap
import os
import statistics
import tempfile
import time
from pathlib import Path

from bench.harness import peers, transport
from bench.harness.fleet import Fleet, cases
from bench.harness.scenario import Figure, Result, Run, Settings, Target, median

PROGRAMS = [peers.BARE_ECHO]
WIRES = {"memif": "memif", "af-xdp": "a veth"}
MOST_MEDIAN, MOST_TAIL = 3, 1.5
CHANGE_BYTES = 96
PAGE = 4096
SYNCS = 400
OPEN_WINDOW = 65_536  # So wide that no request is held back by those before it.
LATENCY = "ack-latency-ms"


def measure(settings: Settings) -> Result:
    result = Result(
        "The fleets of `memif` and `durable` ask at half of the peak rate, whether or not they are "
        "answered. An echo that holds each frame for a sync of one page takes turns with the "
        "server. The disk's sync is a direct, synchronous write of the server's mean batch, at "
        f"{CHANGE_BYTES} bytes a change, while nothing else runs. Each figure is the median of "
        f"{settings.runs} runs.")
    for driver in WIRES:
        for fleet in cases(settings):
            compare(settings, fleet, driver, result)
    return result


def compare(settings: Settings, fleet: Fleet, driver: str, result: Result) -> None:
    offered = round(median(transport.peaks(settings, fleet, driver).leasehold, "rate") / 2)
    ours: list[Run] = []
    echo: list[Run] = []
    with transport.contenders(settings, fleet, driver) as each:
        each.load_leasehold(OPEN_WINDOW, "--rate", offered)  # Leaves the store a backlog.
        for _ in range(settings.runs):
            echo.append(each.syncing_echo.load(OPEN_WINDOW, "--rate", offered))
            run = each.load_leasehold(OPEN_WINDOW, "--rate", offered)
            batch = max(1, round(run["changes"] / run["commits"]))
            ours.append(run | {"batch": batch, "sync-ms": sync_ms(settings.data_directory, batch)})
    result.runs += ours + echo
    sync, loss = median(ours, "sync-ms"), max(median(ours, "loss"), median(echo, "loss"))
    p50, p99, echo_p50, echo_p99 = (median(runs, LATENCY, share) for runs in (ours, echo)
                                    for share in ("p50", "p99"))
    result.rows.append({
        "driver": driver, "workload": fleet.name, "offered/s": offered, "lost %": 100 * loss,
        "batch": round(median(ours, "batch")), "sync ms": sync, "ACK p50 ms": p50,
        "ACK p99 ms": p99, "echo p50 ms": echo_p50, "echo p99 ms": echo_p99})
    result.figures += [
        Figure(f"ACK at half of peak on {WIRES[driver]}, median", p50, "ms", "the disk's sync",
               sync, at_most=MOST_MEDIAN, case=fleet.case),
        Figure(f"An echo that syncs on {WIRES[driver]}, median", echo_p50, "ms", "the disk's sync",
               sync, case=fleet.case),
        Figure(f"ACK at half of peak on {WIRES[driver]}, 99th percentile", p99, "ms",
               "an echo that syncs", echo_p99, at_most=MOST_TAIL, case=fleet.case)]
    result.targets.append(Target(
        f"{driver}, {fleet.case}: too few are lost to hide in the percentile", met=loss < 0.001))


def sync_ms(directory: Path, batch: int) -> float:
    """The median, in a file that is written beforehand, so the file system journals nothing."""
    size = -(-batch * CHANGE_BYTES // PAGE) * PAGE
    times_ms = []
    with tempfile.NamedTemporaryFile(dir=directory) as file, mmap.mmap(-1, size) as aligned:
        file.write(bytes(SYNCS * size))
        file.flush()
        os.fsync(file.fileno())
        aligned.write(os.urandom(size))
        with open(os.open(file.name, os.O_WRONLY | os.O_DIRECT | os.O_DSYNC), "wb", 0) as direct:
            for _ in range(SYNCS):
                start = time.perf_counter()
                direct.write(aligned)
                times_ms.append(1000 * (time.perf_counter() - start))
    return statistics.median(times_ms)
