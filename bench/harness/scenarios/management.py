"""The time that `leasectl` takes to list, show, release and apply on a full server."""

import contextlib
import ipaddress
import statistics
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from bench.harness.fleet import Fleet, duid_of, fleets, mac_of
from bench.harness.rig import LEASE_TIME_S, V4, Family, fresh_rig
from bench.harness.scenario import Figure, Result, Settings
from bench.harness.servers import Leasehold, await_compaction, serving_fleet
from tools.lab.net import LabError, Word
from tools.lab.server import Server, program

RUNS = 5
POOLS = (1000, 4000)
LEASES_IN_A_POOL = 10
MOST_RATIO = 5  # In proportion, and a quarter more for caches that the larger one outgrows.

Command = Callable[[int], list[Word]]  # Given the number of the run.


def measure(settings: Settings) -> Result:
    v4, _, v6 = fleets(settings)
    result = Result(
        f"The server has imported {v4.machines:,} leases, and has {v4.hosts:,} hosts on "
        f"{v4.links:,} links. Each apply gives one subnet another pool and one more line, which "
        f"moves every host down the file. The applies among many pools change one of them, and "
        f"each pool has {LEASES_IN_A_POOL} leases. A time is the whole command's: the median of "
        f"{RUNS}.")
    for fleet in (v4, v6):
        time_fleet(settings, fleet, result)
        few, many = (time_pools(settings, fleet.family, count, result) for count in POOLS)
        result.figures.append(Figure(
            f"Apply among {POOLS[1]:,} pools of one subnet, DHCPv{fleet.family.version}", many,
            "ms", f"{POOLS[0]:,} pools", few, at_most=MOST_RATIO))
    return result


def time_fleet(settings: Settings, fleet: Fleet, result: Result) -> None:
    with serving_fleet(settings, fleet, "af-packet", filled=False) as (_, server):
        fill(server, fleet.family, (address for _, _, address in fleet.places(fleet.machines)))
        pool = fleet.subnet(fleet.links // 2)
        commands: dict[str, Command] = {
            "leases": lambda _: ["leases"],
            "leases --json": lambda _: ["leases", "--json"],
            "show MAC": lambda run: ["show", mac_of(fleet.machines // 2 + run)],
            "show HOST": lambda run: ["show", f"node-{run}"],
            "release --mac": lambda run: ["release", "--mac", mac_of(fleet.machines // 2 + run)],
            "release --host": lambda run: ["release", "--host", f"node-{run}"],
            "apply of one changed subnet": shrinking(server, pool.last)}
        for name, command in commands.items():
            median_ms(server, fleet.family, name, command, result)
        if (active := server.ctl("status")["leases"]["active"]) != fleet.machines - 2 * RUNS:
            raise LabError(f"{active} of {fleet.machines} leases are left by {2 * RUNS} releases")


def time_pools(settings: Settings, family: Family, count: int, result: Result) -> float:
    with serving_pools(settings, family, count) as (server, last):
        return median_ms(server, family, f"apply among {count:,} pools", shrinking(server, last),
                         result)


@contextlib.contextmanager
def serving_pools(settings: Settings, family: Family, count: int) -> Iterator[tuple[Server, str]]:
    """The server, and the end of its last pool."""
    size = 2 * LEASES_IN_A_POOL
    cidr = "10.128.0.0/14" if family == V4 else "fd00:2::/64"
    starts = [ipaddress.ip_network(cidr).network_address + 256 + size * pool
              for pool in range(count)]
    tables = f'[[subnet]]\ncidr = "{cidr}"\nprobe = false\n' + "".join(
        f'[[subnet.pool]]\nrange = "{start}-{start + size - 1}"\n' for start in starts)
    with fresh_rig(settings.data_directory, family) as rig:
        with Leasehold("af-packet", tables).running(rig) as server:
            fill(server, family, (str(start + offset) for start in starts
                                  for offset in range(LEASES_IN_A_POOL)))
            yield server, str(starts[-1] + size - 1)


def fill(server: Server, family: Family, addresses: Iterable[str]) -> None:
    """By an import, which any release can do whatever the format of its store."""
    path = server.config_file.with_name("kea.csv")
    count = write_leases(path, family, addresses)
    report = server.ctl("import-leases", "--from", "kea", path)
    if report["active"] != count:
        raise LabError(f"only {report['active']} of {count} leases came in: {report}")
    await_compaction(server)


def write_leases(path: Path, family: Family, addresses: Iterable[str]) -> int:
    times = f"{LEASE_TIME_S},{int(time.time()) + LEASE_TIME_S}"
    rows = [f"{address},{mac_of(machine)},{times},0,machine-{machine}"
            + (",\n" if family == V4 else f",{duid_of(machine)},0,1,128\n")
            for machine, address in enumerate(addresses)]
    columns = "address,hwaddr,valid_lifetime,expire,state,hostname"
    columns += ",client_id\n" if family == V4 else ",duid,lease_type,iaid,prefix_len\n"
    path.write_text(columns + "".join(rows))
    return len(rows)


def shrinking(server: Server, pool_end: str) -> Command:
    text = server.config_file.read_text()
    if text.count(f'-{pool_end}"\n') != 1:
        raise LabError(f"no one pool ends at {pool_end}")
    path = server.socket.with_name("next.toml")

    def command(run: int) -> list[Word]:
        end = ipaddress.ip_address(pool_end) - 1 - run
        path.write_text(text.replace(f'-{pool_end}"\n', f'-{end}"\n' + "# shrunk\n" * (run + 1)))
        return ["apply", path]

    return command


def median_ms(server: Server, family: Family, name: str, command: Command, result: Result) -> float:
    times_ms = []
    for run in range(RUNS):
        words = [program("leasectl"), "--socket", server.socket, *command(run)]
        began = time.perf_counter()
        subprocess.run(list(map(str, words)), stdout=subprocess.DEVNULL, check=True)
        times_ms.append(1000 * (time.perf_counter() - began))
    median = statistics.median(times_ms)
    result.rows.append({"command": name, "family": f"DHCPv{family.version}", "ms": median})
    result.runs.append({**result.rows[-1], "runs-ms": times_ms})
    return median
