"""Configuration changes with 100,000 hosts: requests lost to applies, and the cost of one host."""

import contextlib
import ipaddress
import statistics
import time
from collections.abc import Iterator

from bench.harness.output import progress
from bench.harness.rig import V4, Rig, fresh_rig
from bench.harness.scenario import Result, Settings, Target
from bench.harness.servers import Leasehold
from tools.lab.server import Server

HOSTS = 100_000
FEW_HOSTS = 100
RATE = 5000
CLIENTS = 200_000
ADDITIONS = 200


def measure(settings: Settings) -> Result:
    applies = 5 if settings.quick else 100
    result = Result(
        f"While {CLIENTS:,} relayed clients lease and renew at {RATE:,} a second, never "
        f"retransmitting, a file with {HOSTS:,} hosts is applied {applies} times, each time with "
        f"another pool. `leasectl host add` is the median of {ADDITIONS}, sync included.")
    apply_under_load(settings, applies, result)
    few, many = (time_to_add_a_host_ms(settings, count) for count in (FEW_HOSTS, HOSTS))
    for count, time_ms in ((FEW_HOSTS, few), (HOSTS, many)):
        result.rows.append({"measure": f"adding a host among {count:,}, ms", "value": time_ms})
    result.targets.append(Target(
        f"adding a host among {HOSTS:,} takes at most twice as long as among {FEW_HOSTS}",
        met=many <= 2 * few))
    return result


def host_tables(count: int) -> str:
    first = ipaddress.ip_address("10.128.0.1")
    return '[[subnet]]\ncidr = "10.128.0.0/14"\n' + "".join(
        f'[[host]]\nname = "node-{number}"\nmacs = ["0a00{number:08x}"]\n'
        f'addresses = ["{first + number}"]\n' for number in range(count))


@contextlib.contextmanager
def server_with(settings: Settings, hosts: int) -> Iterator[tuple[Rig, Server]]:
    with fresh_rig(settings.data_directory, V4) as rig:
        with Leasehold("af-xdp", host_tables(hosts)).running(rig) as server:
            yield rig, server


def apply_under_load(settings: Settings, applies: int, result: Result) -> None:
    with server_with(settings, HOSTS) as (rig, server):
        text = server.config_file.read_text()
        pool_end = V4.links()[0].last
        times_s = []
        with rig.storming(*V4.storm_options(), "--clients", CLIENTS, "--mode", "renew",
                          "--rate", RATE, "--retries", 0, "--duration", 3600) as summary:
            for number in range(1, applies + 1):
                shrunk = str(ipaddress.ip_address(pool_end) - number)
                server.config_file.write_text(text.replace(f'-{pool_end}"', f'-{shrunk}"'))
                times_s.append(seconds_for(server, "apply", str(server.config_file)))
                progress(f"apply {number}: {times_s[-1]:.2f} s")
        version = server.ctl("status")["config-version"]
    dropped = summary["lost"] + summary["refused"] + summary["violations"]
    result.runs.append(summary)
    result.rows += [{"measure": name, "value": value} for name, value in (
        ("applies", version - 1),
        ("one apply, median s", statistics.median(times_s)),
        ("exchanges meanwhile", summary["completed"]),
        ("lost, refused or wrong", dropped),
        ("slowest ACK, ms", summary["ack-latency-ms"]["max"]))]
    result.targets.append(Target(f"{applies} applies drop no request",
                                 met=dropped == 0 and version - 1 == applies))


def time_to_add_a_host_ms(settings: Settings, hosts: int) -> float:
    first = ipaddress.ip_address("10.131.0.1")
    with server_with(settings, hosts) as (_, server):
        return 1000 * statistics.median(
            seconds_for(server, "host", "add", f"added-{number}", "--mac", f"0e00{number:08x}",
                        "--address", str(first + number)) for number in range(ADDITIONS))


def seconds_for(server: Server, *command: str) -> float:
    start = time.perf_counter()
    server.ctl(*command)
    return time.perf_counter() - start
