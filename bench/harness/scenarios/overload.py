"""Ten times the load that a throttled server can take, and one machine that never stops asking."""

import contextlib
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from bench.harness import throttles
from bench.harness.output import progress
from bench.harness.rig import V4, Rig, Summary, fresh_rig
from bench.harness.scenario import Cell, Result, Settings, Target
from bench.harness.servers import Leasehold
from bench.harness.start import memory_of
from tools.lab.net import LabError, Word, wait_until
from tools.lab.server import Server

PROGRAMS = [throttles.SLOW_DISK_LIBRARY]

OVERLOAD = 10
LEAST_SHARE_OF_PEAK = 0.8
MOST_GROWTH_MIB = 16  # The leases that are granted meanwhile take some of it.
MOST_LOG_LINES = 5
MOST_DELAY_MS = {"p50": 1, "p99": 10}
TIMEOUT_S = 4  # RFC 2131 §4.1: the first retransmission.
# The peak's loop is closed. Its pace only keeps the first window from overflowing the port's ring.
PEAK_WINDOW, PEAK_PACE = 8192, 50_000
HOLDERS = 300_000  # So many that none is still waiting when its next turn comes.
NEWCOMERS = 3_000_000
BYSTANDERS, BYSTANDER_RATE = 1000, 200

Throttle = Callable[[Rig, Server], contextlib.AbstractContextManager[None]]


@dataclass(frozen=True)
class Load:
    name: str
    mode: str
    throttle: Throttle
    settling_s: float
    measured_s: float
    with_bystanders: bool = False


@dataclass(frozen=True)
class Reading:
    time_s: float
    acks: int
    bystanders_acks: int
    anonymous_bytes: int
    log_lines: int


def measure(settings: Settings) -> Result:
    # Compaction begins after 10 s, and takes its share of the disk from then on.
    settling_s, measured_s = (2, 3) if settings.quick else (11, 10)
    result = Result(
        f"The server's disk syncs {throttles.DISK_BYTES_A_SECOND:,} bytes a second. Its peak is "
        f"the rate with {PEAK_WINDOW:,} exchanges under way. A new server is then offered "
        f"{OVERLOAD} times that, whatever it answers. An ACK is useful if it comes within "
        f"{TIMEOUT_S} s. They are counted for {measured_s} s, after {settling_s} s of that load. "
        f"Bystanders renew {BYSTANDER_RATE} leases a second. For the row of the processor, the "
        f"server is instead stopped for {1000 * throttles.STOPPED_S:g} ms after each "
        f"{1000 * throttles.RUNNING_S:g} ms. The noisy machine meets a server at full speed.")
    newcomers = Load("new clients, slow disk", "lease", throttles.slow_disk, settling_s, measured_s,
                     with_bystanders=True)
    renewals = Load("renewals, slow disk", "renew", throttles.slow_disk, settling_s, measured_s)
    starved = Load("new clients, slow processor", "lease", throttles.slow_processor, 2,
                   measured_s / 2)
    for load in (newcomers, renewals):
        judge_flood(result, load, *compare(settings, result, load))
    compare(settings, result, starved)
    judge_noise(settings, result)
    return result


@contextlib.contextmanager
def fresh_server(settings: Settings) -> Iterator[tuple[Rig, Server]]:
    with fresh_rig(settings.data_directory, V4) as rig:
        with Leasehold("af-xdp").running(rig, env=throttles.disk_environment(rig)) as server:
            yield rig, server


def clients(count: int, *options: Word) -> list[Word]:
    return [*V4.storm_options(), "--clients", count, "--timeout", TIMEOUT_S, "--retries", 0,
            "--duration", 600, *options]


def bystanders(*options: Word) -> list[Word]:
    return clients(BYSTANDERS, "--mode", "renew", "--rate", BYSTANDER_RATE,
                   "--mac-offset", NEWCOMERS, *options)


def lines_in(file: Path) -> int:
    return file.read_bytes().count(b"\n") if file.exists() else 0


def run(settings: Settings, load: Load, rate: int, window: int) -> Summary:
    """Clients that are to renew get their leases before the throttle closes."""
    with fresh_server(settings) as (rig, server), contextlib.ExitStack() as stack:
        acks, bystanders_acks = rig.directory / "acks", rig.directory / "bystanders-acks"
        others: Summary = {}
        if load.with_bystanders:
            others = stack.enter_context(rig.storming(*bystanders("--ack-log", bystanders_acks)))
            wait_until(lambda: lines_in(bystanders_acks) >= BYSTANDERS, "the bystanders' leases")
        storm = rig.storming(*clients(HOLDERS if load.mode == "renew" else NEWCOMERS),
                             "--mode", load.mode, "--rate", rate, "--window", window,
                             "--ack-log", acks)
        if load.mode == "renew":
            summary = stack.enter_context(storm)
            wait_until(lambda: lines_in(acks) >= HOLDERS, "the clients' leases")
            stack.enter_context(load.throttle(rig, server))
        else:
            stack.enter_context(load.throttle(rig, server))
            summary = stack.enter_context(storm)

        def read_after(seconds: float) -> Reading:
            time.sleep(seconds)
            return Reading(time.monotonic(), lines_in(acks), lines_in(bystanders_acks),
                           memory_of(server.process)[1], lines_in(server.process.log))

        quiet_log_lines = lines_in(server.process.log)
        first, last = read_after(load.settling_s), read_after(load.measured_s)
        status = server.ctl("status")
    seconds = last.time_s - first.time_s
    bystanders_rate = (last.bystanders_acks - first.bystanders_acks) / seconds
    useful = (last.acks - first.acks) / seconds + bystanders_rate
    progress(f"{load.name}, window {window:,}: {useful:,.0f} useful a second")
    return {**summary, "load": load.name, "window": window, "useful": useful,
            "offered": summary["started"] / summary["seconds"],
            "growth-mib": (last.anonymous_bytes - first.anonymous_bytes) / 2**20,
            "log-lines": last.log_lines - quiet_log_lines,
            "server-drops": status["drops"], "ports": status["ports"],
            "bystanders": {**others, "useful": bystanders_rate}}


def compare(settings: Settings, result: Result, load: Load) -> tuple[Summary, Summary]:
    peak = run(settings, replace(load, with_bystanders=False), PEAK_PACE, PEAK_WINDOW)
    if not peak["useful"]:
        raise LabError(f"{load.name}: the throttled server acknowledged nothing")
    rate = round(OVERLOAD * peak["useful"])
    flood = run(settings, load, rate, 2 * TIMEOUT_S * rate)
    result.runs += [peak, flood]
    row: dict[str, Cell] = {
        "load": load.name, "peak/s": round(peak["useful"]), "offered/s": round(flood["offered"]),
        "useful/s": round(flood["useful"]),
        "% of peak": round(100 * flood["useful"] / peak["useful"]),
        "memory growth, MiB": flood["growth-mib"], "log lines": flood["log-lines"]}
    result.rows.append(row)
    return peak, flood


def judge_flood(result: Result, load: Load, peak: Summary, flood: Summary) -> None:
    claims = {
        f"the generator kept up, and {flood['violations']} replies were wrong":
            flood["offered"] >= 0.9 * OVERLOAD * peak["useful"] and not flood["violations"],
        f"the useful rate stays above {LEAST_SHARE_OF_PEAK:.0%} of the peak":
            flood["useful"] > LEAST_SHARE_OF_PEAK * peak["useful"],
        f"memory grows by less than {MOST_GROWTH_MIB} MiB": flood["growth-mib"] < MOST_GROWTH_MIB,
        f"the log gains at most {MOST_LOG_LINES} lines": flood["log-lines"] <= MOST_LOG_LINES}
    if load.with_bystanders:
        others = flood["bystanders"]
        claims[f"99% of the bystanders are answered: {others['lost']} of {others['started']:,} "
               f"lost, the slowest ACK after {others['ack-latency-ms']['max']:,.0f} ms"] = (
            others["loss"] < 0.01 and others["useful"] > 0.8 * BYSTANDER_RATE)
    result.targets += [Target(f"{load.name}: {claim}", met) for claim, met in claims.items()]


def judge_noise(settings: Settings, result: Result) -> None:
    """The noisy machine takes a lease and gives it back, repeating each message until answered."""
    turns = bystanders("--count", BYSTANDER_RATE * (2 if settings.quick else 5))
    with fresh_server(settings) as (rig, _):
        alone = rig.storm(*turns)
        with rig.storming(*V4.storm_options(), "--clients", 1, "--mode", "release", "--duration",
                          600, "--timeout", "0.000001", "--retries", 200) as noise:
            beside = rig.storm(*turns)
    result.runs += [alone, beside, noise]
    noise_rate = noise["sent"] / noise["seconds"]
    result.targets.append(Target(
        f"a machine that sends {noise_rate:,.0f} requests a second costs the others "
        f"{beside['lost']} of {beside['started']:,} exchanges",
        met=beside["lost"] == 0 and noise_rate > 10_000))
    for percentile, most_ms in MOST_DELAY_MS.items():
        before, after = (each["ack-latency-ms"][percentile] for each in (alone, beside))
        result.targets.append(Target(
            f"it adds less than {most_ms} ms to their ACKs' {percentile}: {before:.2f} ms without "
            f"it, {after:.2f} ms with it", met=after < before + most_ms))
