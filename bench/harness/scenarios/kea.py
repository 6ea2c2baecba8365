"""New leases a second: Leasehold against Kea, on the same veth with the same generator."""

import itertools
from typing import Any

from bench.harness.output import progress
from bench.harness.rig import FAMILIES, LINKS, Family, fresh_rig
from bench.harness.scenario import Cell, Result, Settings, Target
from bench.harness.servers import Contender, Kea, Leasehold

TARGET_RATIO = 5
KEAS: tuple[Contender, ...] = (Kea(threads=0), Kea(threads=2), Kea(threads=4))
LEASEHOLDS: tuple[Contender, ...] = (Leasehold("af-xdp"), Leasehold("af-packet"))
# Kea's socket overflows at a wide window, and a group commit starves at a narrow one.
WINDOWS = (64, 256, 1024)

Run = dict[str, Any]


def measure(settings: Settings) -> Result:
    duration_s, repeats = (1, 1) if settings.quick else (5, 3)
    result = Result(
        f"Firmware-shaped clients behind {LINKS} relays take one new lease each, from an empty "
        f"store, for {duration_s} s. A row is the median of {repeats} at the server's best window "
        f"among {WINDOWS}. Leasehold syncs before each ACK; Kea does not.")
    for family in FAMILIES:
        runs: dict[Contender, list[Run]] = {server: [] for server in (*KEAS, *LEASEHOLDS)}
        # The servers alternate, so that a slow spell of the machine falls on all of them.
        for _, window, server in itertools.product(range(repeats), WINDOWS, runs):
            runs[server].append(run_once(settings, family, server, window, duration_s))
        result.runs += itertools.chain(*runs.values())
        compare(family, {server: best_median(its) for server, its in runs.items()}, result)
    return result


def run_once(settings: Settings, family: Family, server: Contender, window: int,
             duration_s: int) -> Run:
    with fresh_rig(settings.data_directory, family) as rig, server.serving(rig):
        summary = rig.storm(duration_s, "--window", window, "--retries", 0)
    progress(f"DHCPv{family.version}, {server.name}, window {window}: {summary['rate']:,.0f}/s")
    return {"family": family.version, "server": server.name, "window": window, **summary}


def best_median(runs: list[Run]) -> Run:
    def median_at(window: int) -> Run:
        ranked = sorted((run for run in runs if run["window"] == window), key=rate)
        return ranked[len(ranked) // 2]

    return max(map(median_at, WINDOWS), key=rate)


def rate(run: Run) -> float:
    return float(run["rate"])


def compare(family: Family, best: dict[Contender, Run], result: Result) -> None:
    kea_rate = max(rate(best[kea]) for kea in KEAS)
    result.rows += [row(run, kea_rate) for run in best.values()]
    result.targets.append(Target(
        f"DHCPv{family.version}: {LEASEHOLDS[0].name} at {TARGET_RATIO} times the fastest Kea",
        met=rate(best[LEASEHOLDS[0]]) >= TARGET_RATIO * kea_rate))


def row(run: Run, kea_rate: float) -> dict[str, Cell]:
    return {
        "protocol": f"DHCPv{run['family']}",
        "server": run["server"],
        "exchanges/s": round(rate(run)),
        "times Kea": rate(run) / kea_rate,
        "window": run["window"],
        "lost or refused": run["lost"] + run["refused"],
        "ACK p99 ms": run["ack-latency-ms"]["p99"],
        "generator CPU %": round(100 * run["generator-cpu"]),
    }
