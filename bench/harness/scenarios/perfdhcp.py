"""Drops at a steady 5,000 exchanges a second, as Kea's own generator counts them."""

import re

from bench.harness.output import progress
from bench.harness.rig import FAMILIES, INTERFACE, ON_GENERATOR_CORE, POOL_SIZE, Rig, fresh_rig
from bench.harness.scenario import Result, Settings, Target
from bench.harness.servers import Leasehold
from tools.lab.net import LabError

RATE = 5000
# perfdhcp's pacing falls a little short of what it is asked for.
LEAST_RATE = 0.99 * RATE
SERVER = Leasehold("af-xdp")
EXIT_WITH_DROPS = 3


def measure(settings: Settings) -> Result:
    duration_s = 2 if settings.quick else 30
    result = Result(f"perfdhcp, as a relay, offers {SERVER.name} {RATE:,} new clients a second "
                    f"for {duration_s} s. A reply later than 1 s is a drop.")
    for family in FAMILIES:
        protocol = f"DHCPv{family.version}"
        with fresh_rig(settings.data_directory, family) as rig, SERVER.running(rig):
            report = run_perfdhcp(rig, duration_s)
            overflowed = socket_overflows(rig)
        figures = read_report(report, duration_s)
        progress(f"{protocol}, perfdhcp: {figures['drops']} drops")
        result.runs.append({"family": family.version, "report": report})
        result.rows.append({"protocol": protocol, **figures, "dropped by its socket": overflowed})
        result.targets.append(Target(
            f"{protocol}: {RATE:,} a second within 1%, and none dropped, rejected or given twice",
            met=is_clean(figures)))
    return result


def run_perfdhcp(rig: Rig, duration_s: int) -> str:
    family = rig.family
    rig.generator.add_address(INTERFACE, family.on_wire(family.generator))
    rig.generator.link_local(INTERFACE)
    # Unrelayed, all its DHCPv6 clients would send from one MAC, and so be one machine.
    as_relay = ["-A", "1"] if family.version == 6 else []
    done = rig.generator.run(
        *ON_GENERATOR_CORE, "/usr/sbin/perfdhcp", f"-{family.version}", *as_relay,
        "-l", family.generator, "-r", RATE, "-p", duration_s, "-R", POOL_SIZE, "-u",
        "-g", "single", "-W", 1_000_000, family.server, check=False, timeout_s=duration_s + 60)
    if done.returncode not in (0, EXIT_WITH_DROPS):
        raise LabError(f"perfdhcp exited with {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def socket_overflows(rig: Rig) -> int:
    """After a slow sync, one commit's ACKs may be more than perfdhcp's socket holds."""
    counters = rig.generator.run("nstat", "-asz", "UdpRcvbufErrors", "Udp6RcvbufErrors").stdout
    return sum(int(count) for count in re.findall(r"Errors +(\d+)", counters))


def read_report(report: str, duration_s: int) -> dict[str, int]:
    def both_halves(label: str) -> list[int]:
        counts = re.findall(rf"^{label}: (\d+)$", report, re.MULTILINE)
        if len(counts) != 2:
            raise LabError(f"perfdhcp's report lacks its two {label!r} lines:\n{report}")
        return [int(count) for count in counts]

    completed = both_halves("received packets")[1]
    return {
        "exchanges/s": round(completed / duration_s),
        "started": both_halves("sent packets")[0],
        "completed": completed,
        "drops": sum(both_halves("drops")),
        "rejected": sum(both_halves("rejected leases")),
        "given twice": sum(both_halves("non unique addresses")),
    }


def is_clean(figures: dict[str, int]) -> bool:
    faults = figures["drops"] + figures["rejected"] + figures["given twice"]
    return faults == 0 and figures["exchanges/s"] >= LEAST_RATE
