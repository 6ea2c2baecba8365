"""Twenty minutes of churn, applies and a lagging consumer: does anything keep growing?"""

import contextlib
import ipaddress
import re
import statistics
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from bench.harness import slow_webhook
from bench.harness.output import progress
from bench.harness.rig import FAMILIES, INTERFACE, V4, V6, Rig, Summary, fresh_rig
from bench.harness.scenario import Result, Settings, Target
from bench.harness.start import memory_of
from tools.lab.server import Server

DURATION_S = 1200
LINKS = 4
POOL_SIZE = 600
POOL_SHIFTS = (0, 150, 300, 150)
LEASE_TIME_S = 10
NEWCOMERS_A_SECOND = 60
RENEWALS_A_SECOND = 65
RENEWING_CLIENTS = 260
ADDED_HOSTS = 10
ROUND_S = 2
WEBHOOK_PORT = 8080
MIB = 1 << 20


@dataclass(frozen=True)
class Gauge:
    name: str
    slack: float  # What the last third's median may exceed the middle third's by.


# A third has 100,000 exchanges, so a leak of eleven bytes in each would exceed a MiB. The file
# never shrinks, and takes a step of about a MiB at each new peak of pages that cannot be reused.
GAUGES = (Gauge("resident, MiB", 2), Gauge("resident and anonymous, MiB", 1),
          Gauge("descriptors", 1), Gauge("threads", 0), Gauge("data.mdb, MiB", 1.5),
          Gauge("its pages in use, MiB", 0.25))

Sample = dict[str, float]


def measure(settings: Settings) -> Result:
    duration_s = 60 if settings.quick else DURATION_S
    result = Result(
        f"For {duration_s} s, in each family, {NEWCOMERS_A_SECOND} clients a second that were "
        f"never seen take a lease of {LEASE_TIME_S} s and let it expire, and {RENEWALS_A_SECOND} "
        f"renew. Every {ROUND_S} s an apply moves every pool, one host is added and one removed. A "
        "webhook is too slow for a journal of 256 KiB. The figures are medians of each third.")
    with fresh_rig(settings.data_directory, V4) as rig:
        webhook = rig.server.spawn(sys.executable, slow_webhook.__file__, WEBHOOK_PORT)
        rigs = [rig, rig.also_carrying(V6)]
        server = Server(rig.server, rig.directory, "")
        server.socket = rig.run_directory / "api.sock"
        server.configure(configuration(0))
        server.start()
        with contextlib.ExitStack() as stack:
            result.runs = [summary for each in rigs for summary in start_load(stack, each)]
            samples = churn(server, duration_s)
        events = server.ctl("status")["store"]["head"]
        server.stop()
        gaps = webhook.output().count("fell off the journal")
    judge_load(result, duration_s, len(samples), events, gaps)
    judge_growth(result, samples)
    result.runs.append({"samples": samples})
    return result


def configuration(shift: int) -> str:
    text = (f'journal-size = "256KiB"\n[[port]]\ninterface = "{INTERFACE}"\n'
            f'[[notify]]\nname = "slow"\nwebhook = "http://127.0.0.1:{WEBHOOK_PORT}/"\n'
            '[[notify]]\nname = "prompt"\nexec = ["/bin/true"]\nevents = ["applied"]\n')
    for family in FAMILIES:
        for subnet in family.links()[:LINKS]:
            first = ipaddress.ip_address(subnet.first) + shift
            text += (f'[[subnet]]\ncidr = "{subnet.cidr}"\nlease-time = {LEASE_TIME_S}\n'
                     f'probe = false\n[[subnet.pool]]\nrange = "{first}-{first + POOL_SIZE - 1}"\n')
    return text


def start_load(stack: contextlib.ExitStack, rig: Rig) -> list[Summary]:
    common = ["--subnet", rig.family.links()[0].cidr, "--links", str(LINKS), "--duration", "3600"]
    first_mac = rig.family.version << 24
    newcomers = rig.storming(*common, "--rate", NEWCOMERS_A_SECOND, "--clients", 1 << 17,
                             "--mac-offset", first_mac)
    holders = rig.storming(*common, "--rate", RENEWALS_A_SECOND, "--clients", RENEWING_CLIENTS,
                           "--mac-offset", first_mac + (1 << 20), "--mode", "renew")
    return [stack.enter_context(newcomers), stack.enter_context(holders)]


def churn(server: Server, duration_s: int) -> list[Sample]:
    """One sample a round, taken when the round's changes have settled."""
    samples = []
    began = time.monotonic()
    for number in range(1, duration_s // ROUND_S + 1):
        server.configure(configuration(POOL_SHIFTS[number % len(POOL_SHIFTS)]))
        server.ctl("apply", server.config_file)
        replace_a_host(server, number)
        time.sleep(max(ROUND_S / 4, began + number * ROUND_S - time.monotonic()))
        samples.append(sample(server))
        if number % 15 == 0:
            progress(f"{number * ROUND_S} s: "
                     + "; ".join(f"{name}: {value:.4g}" for name, value in samples[-1].items()))
    return samples


def replace_a_host(server: Server, number: int) -> None:
    address = ipaddress.ip_address(V4.links()[0].first) - 1 - number % (2 * ADDED_HOSTS)
    server.ctl("host", "add", f"added-{number}", "--mac", f"0e00{number:08x}",
               "--address", str(address))
    if number > ADDED_HOSTS:
        server.ctl("host", "remove", f"added-{number - ADDED_HOSTS}")


def sample(server: Server) -> Sample:
    process = Path(f"/proc/{server.process.pid}")
    resident, anonymous = memory_of(server.process)
    values = (resident / MIB, anonymous / MIB, len(list((process / "fd").iterdir())),
              len(list((process / "task").iterdir())),
              (server.data_dir / "data.mdb").stat().st_size / MIB, used_bytes(server) / MIB)
    return {gauge.name: value for gauge, value in zip(GAUGES, values)}


def used_bytes(server: Server) -> int:
    tables = server.namespace.run("mdb_stat", "-a", server.data_dir).stdout
    return 4096 * sum(map(int, re.findall(r"(?:Branch|Leaf|Overflow) pages: (\d+)", tables)))


def judge_load(result: Result, duration_s: int, applies: int, events: int, gaps: int) -> None:
    """A server that did nothing would level off too."""
    completed, lost, violations = (sum(run[key] for run in result.runs)
                                   for key in ("completed", "lost", "violations"))
    offered = duration_s * len(FAMILIES) * (NEWCOMERS_A_SECOND + RENEWALS_A_SECOND)
    result.targets += [
        Target(f"the load was served: {completed:,} exchanges, {events:,} events and {applies} "
               f"applies; {lost} lost, {violations} wrong",
               met=completed > 0.9 * offered and lost == violations == 0),
        Target(f"the consumer fell off the journal: {gaps} times", met=gaps > 0)]


def judge_growth(result: Result, samples: list[Sample]) -> None:
    third = len(samples) // 3
    for gauge in GAUGES:
        values = [each[gauge.name] for each in samples]
        first, middle, last = (statistics.median_low(values[start:start + third])
                               for start in (0, third, len(values) - third))
        result.rows.append({"measure": gauge.name, "first third": first, "middle third": middle,
                            "last third": last, "most": max(values)})
        result.targets.append(Target(f"{gauge.name}: grows by at most {gauge.slack}",
                                     met=last <= middle + gauge.slack))
