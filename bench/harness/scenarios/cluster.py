"""Replicated exchanges a second with three servers and three members of etcd, and etcd's size."""

import contextlib
import json
import statistics
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from bench.harness import rates
from bench.harness.fleet import Fleet, fleets
from bench.harness.machine import processor_time_ns
from bench.harness.output import progress
from bench.harness.rates import rate
from bench.harness.rig import V4, Rig, fresh_rig
from bench.harness.scenario import Figure, Result, Run, Settings, Target
from bench.harness.servers import Leasehold, filled_store, serving_fleet
from bench.harness.transport import LEAST_PAUSE_S, WINDOWS
from tools.lab.etcd import Etcd
from tools.lab.net import veth, wait_until
from tools.lab.server import Server

TARGET_RATIO = 0.7
SOAK_RATE, SOAK_MACHINES, SOAK_LOG_SIZE = 5000, 50_000, "2MiB"
MOST_GROWTH = 1.1


def measure(settings: Settings) -> Result:
    fleet = fleets(settings)[0]
    soak_s = 20 if settings.quick else 120
    result = Result(
        "The fleet of `durable` boots again, with the default settings and then with etcd before "
        "each ACK. The active server, two standbys, three members of etcd and the generator share "
        "the cores and the disk. "
        f"For etcd's size, {SOAK_MACHINES:,} machines then boot {SOAK_RATE:,} times a second "
        f"for {soak_s} s, with a `log-size` of {SOAK_LOG_SIZE}.")
    measure_rate(settings, fleet, result)
    measure_size(settings, soak_s, result)
    return result


def cluster_table(etcd: Etcd, node: str, settings: str) -> str:
    return (f'[cluster]\nname = "bench"\nnode = "{node}"\nfounding-wait = "off"\n'
            f"etcd = {json.dumps(etcd.urls())}\n{settings}")


@contextlib.contextmanager
def running_cluster(settings: Settings, fleet: Fleet, store: Path | None = None,
                    keys: str = "") -> Iterator[tuple[Rig, Server, list[Server], Etcd]]:
    """The standbys' ports lead nowhere, and etcd is on the loopback of the servers' namespace."""
    with fresh_rig(settings.data_directory, V4) as rig:
        etcd = Etcd({f"127.0.0.{number}": rig.server for number in (1, 2, 3)}, rig.directory)
        etcd.start()
        founder = Leasehold("af-xdp", cluster_table(etcd, "active", keys), fleet)
        with founder.running(rig, store) as active:
            standbys = [standby(rig, etcd, number, keys) for number in (1, 2)]
            yield rig, active, standbys, etcd
            for server in standbys:
                server.stop()


def standby(rig: Rig, etcd: Etcd, number: int, keys: str) -> Server:
    name = f"standby{number}"
    veth(rig.server, name, rig.generator, name)
    rig.server.add_address(name, f"192.168.{number}.1/24")
    server = Server(rig.server, rig.directory / name, "")
    server.socket = rig.run_directory / f"{name}.sock"
    server.configure(f'[[port]]\ninterface = "{name}"\n[[subnet]]\ncidr = "192.168.{number}.0/24"\n'
                     + cluster_table(etcd, name, keys))
    server.launch()
    server.process.wait_for("is a standby")
    return server


def last_event(server: Server) -> int:
    return int(server.ctl("cluster", "status")["event"])


def boots(settings: Settings, rig: Rig, server: Server, fleet: Fleet, name: str,
          standbys: Sequence[Server] = (), etcd: Etcd | None = None) -> list[Run]:
    """One unpaced boot of the fleet at each window."""
    parties = {"active": [server.process], "standbys": [each.process for each in standbys],
               "etcd": [each.process for each in etcd.members] if etcd else []}

    def cpu_times() -> dict[str, float]:
        return {party: sum(processor_time_ns(each.pid) / 1e9 for each in processes)
                for party, processes in parties.items()}

    def load(window: int) -> Run:
        time.sleep(LEAST_PAUSE_S)
        before = cpu_times()
        run = rates.durable_load(rig, server, fleet, name, 2 if settings.quick else 30, window,
                                 "--count", fleet.machines)
        used = {party: seconds - before[party] for party, seconds in cpu_times().items()}
        used["generator"] = run["generator-cpu"] * run["seconds"]
        return {**run, "cpu-us": {party: 1e6 * seconds / run["completed"]
                                  for party, seconds in used.items()}}

    return [load(window) for window in WINDOWS["af-xdp"]]


def at_best_window(runs: list[Run]) -> list[Run]:
    """The best is the one with the highest median, of those that lose no exchange."""
    def merit(alike: list[Run]) -> tuple[bool, float]:
        return not any(run["lost"] for run in alike), rate(rates.median_run(alike))

    return max(([run for run in runs if run["window"] == window] for window in WINDOWS["af-xdp"]),
               key=merit)


def await_standbys(active: Server, standbys: Sequence[Server]) -> float:
    """Returns the seconds that it took."""
    began = time.monotonic()
    wait_until(lambda: all(last_event(each) == last_event(active) for each in standbys),
               "the standbys to catch up")
    return time.monotonic() - began


def measure_rate(settings: Settings, fleet: Fleet, result: Result) -> None:
    """The set-ups take turns, since a virtual machine's speed drifts by a tenth in minutes. The
    result is the turn with the median ratio."""
    store = filled_store(settings, fleet)
    keys = {"cluster": "", "etcd first": 'write-behind-rate = "off"'}
    runs: dict[str, list[Run]] = defaultdict(list)
    lag_s = 0.0
    for _ in range(settings.runs):
        with serving_fleet(settings, fleet, "af-xdp") as (rig, server):
            runs["alone"] += boots(settings, rig, server, fleet, "alone")
        for name, text in keys.items():
            with running_cluster(settings, fleet, store, text) as (rig, active, standbys, etcd):
                runs[name] += boots(settings, rig, active, fleet, name, standbys, etcd)
                lag_s = max(lag_s, await_standbys(active, standbys))
    turns = sorted(zip(*map(at_best_window, runs.values())),
                   key=lambda turn: rate(turn[1]) / rate(turn[0]))
    progress("ratios: " + " ".join(f"{rate(turn[1]) / rate(turn[0]):.2f}" for turn in turns))
    alone, run, written_through = turns[len(turns) // 2]
    lost = sum(turn[1]["lost"] for turn in turns)
    for each in (alone, run, written_through):
        result.runs.append(each)
        result.rows.append({"server": each["server"], "a second": round(rate(each)),
                            "window": each["window"], "lost": each["lost"],
                            **{f"{party}, µs": used for party, used in each["cpu-us"].items()}})
    result.figures.append(Figure(f"Replicated on veth with af-xdp, {fleet.name}", rate(run),
                                 "exchanges/s", "a lone server", rate(alone),
                                 at_least=TARGET_RATIO))
    result.targets.append(Target(f"no exchange is lost: {lost:,} were", lost == 0))
    result.targets.append(Target(f"the standbys kept up: they had it all {lag_s:.1f} s after the "
                                 "run", met=lag_s < 1))


def measure_size(settings: Settings, seconds: int, result: Result) -> None:
    fleet = rates.small_fleet(V4, SOAK_MACHINES)
    with running_cluster(settings, fleet, keys=f'log-size = "{SOAK_LOG_SIZE}"') as cluster:
        rig, _, _, etcd = cluster
        sizes = []
        with rig.storming(*fleet.storm_options(), "--rate", SOAK_RATE, "--duration", 600,
                          "--count", 2 * SOAK_RATE * seconds) as load:
            for _ in range(seconds):
                time.sleep(1)
                sizes.append(etcd.status(etcd.members[0])["dbSize"] / 2**20)
        head = etcd.etcdctl("get", "--print-value-only", "/leasehold/clusters/bench/state/head")
    commits, log_bytes, _ = json.loads(head.stdout)
    third = seconds // 3
    middle, last = statistics.median(sizes[third:-third]), statistics.median(sizes[-third:])
    progress("etcd's file, MiB: " + " ".join(f"{size:.1f}" for size in sizes[::max(1, third // 4)]))
    result.runs.append({**load, "etcd-mib": sizes})
    result.targets.append(Target(
        f"etcd's file levels off: {middle:.1f} MiB in the middle third and {last:.1f} in the last, "
        f"after {load['completed']:,} exchanges in {commits:,} commits of "
        f"{log_bytes / 2**20:.0f} MiB", met=last < MOST_GROWTH * middle))
