"""The time to an ACK at half of the peak rate, against the disk's own time for such a commit."""

import os
import statistics
import tempfile
import time
from pathlib import Path

from bench.harness import rates
from bench.harness.fleet import fleets
from bench.harness.scenario import Figure, Result, Settings, Target
from bench.harness.servers import serving_fleet

TARGET_RATIO = 3
CHANGE_BYTES = 96
PAGE = 4096
FILE_BYTES = 32 << 20
OPEN_WINDOW = 65_536  # So wide that no request is held back by those before it.


def measure(settings: Settings) -> Result:
    fleet = fleets(settings)[0]
    seconds = 2 if settings.quick else 12
    result = Result(
        f"The fleet of `durable` asks at half of the peak rate for {seconds} s or two rounds. "
        "The disk's own commit is the median time to write and sync the mean batch at "
        f"{CHANGE_BYTES} bytes a change, and then one page that would point to it.")
    for driver in ("af-xdp", "memif"):
        offered = round(rates.rate(rates.leasehold_rate(settings, fleet, driver, "lease")) / 2)
        with serving_fleet(settings, fleet, driver) as (rig, server):
            run = rates.durable_load(rig, server, fleet, driver, seconds, OPEN_WINDOW,
                                     "--rate", offered, "--count", 2 * fleet.machines)
        batch = max(1, round(run["changes"] / run["commits"]))
        disk = statistics.quantiles(commit_times_ms(settings.data_directory, batch), n=100)
        ack = run["ack-latency-ms"]
        result.runs.append(run)
        result.rows.append({
            "driver": driver, "offered/s": offered, "lost": run["lost"], "batch": batch,
            "ACK p50 ms": ack["p50"], "ACK p99 ms": ack["p99"], "disk p50 ms": disk[49],
            "disk p99 ms": disk[98], "p99 to p99": ack["p99"] / disk[98]})
        result.figures.append(Figure(
            f"ACK latency at half of peak, 99th percentile, {driver}", ack["p99"], "ms",
            f"the disk's median commit of {batch:,} changes", disk[49], at_most=TARGET_RATIO))
        result.targets.append(Target(f"{driver}: too few are lost to hide in the percentile",
                                     met=run["loss"] < 0.001))
    return result


def commit_times_ms(directory: Path, batch: int) -> list[float]:
    """In a file that is written beforehand, so that the file system has nothing to journal."""
    data = os.urandom(-(-batch * CHANGE_BYTES // PAGE) * PAGE)
    times_ms = []
    with tempfile.TemporaryFile(dir=directory) as file:
        file.write(bytes(FILE_BYTES))
        file.flush()
        os.sync()
        for number in range(500):
            start = time.perf_counter()
            for part, offset in ((data, PAGE + number * len(data) % (FILE_BYTES // 2)),
                                 (data[:PAGE], 0)):
                os.pwrite(file.fileno(), part, offset)
                os.fdatasync(file.fileno())
            times_ms.append(1000 * (time.perf_counter() - start))
    return times_ms
