"""What a sweep of 100,000 stale observations takes from the rate of new leases."""

import ipaddress
import struct
import time
from typing import Any

from bench.harness.output import progress
from bench.harness.rig import INTERFACE, LINKS, POOL_SIZE, V4, Rig, fresh_rig
from bench.harness.scenario import Result, Settings, Target, median
from bench.harness.servers import Leasehold
from tools.lab.net import wait_until
from tools.lab.server import Server

OBSERVATIONS = 100_000
MOST_LOSS = 0.1
CLAIMS_A_SECOND = 10_000
BURST = 100
LAST_PROBES_S = 4
MACHINES = LINKS * POOL_SIZE
KEEP = '[observe]\nforget-after = "1h"\n'
FORGET = '[observe]\nforget-after = "1s"\n'


def measure(settings: Settings) -> Result:
    pairs, duration_s = (1, 2) if settings.quick else (3, 3)
    result = Result(
        f"{OBSERVATIONS:,} machines announce themselves by ARP and fall silent. Then new DHCPv4 "
        f"leases a second on af-xdp, the median of {pairs} runs of {duration_s} s each, with "
        "`forget-after` an hour and a second in turn.")
    with fresh_rig(settings.data_directory, V4) as rig:
        with Leasehold("af-xdp", KEEP).running(rig) as server:
            populate(rig, server, OBSERVATIONS)
            for number in range(2 * pairs):
                set_sweep(server, going=number % 2 == 1)
                result.runs.append(run(rig, server, number, duration_s))
                progress(f"run {number + 1}: {result.runs[-1]['rate']:,.0f} a second")
    plain, swept = result.runs[::2], result.runs[1::2]
    for name, runs in (("none", plain), ("under way", swept)):
        result.rows.append({"sweep": name, "leases a second": round(median(runs, "rate")),
                            "forgotten meanwhile": round(median(runs, "forgotten"))})
    result.targets += [
        Target("each sweep goes on from before its run until after it",
               met=all(each["forgotten"] > 0 and each["left"] > 0 for each in swept)),
        Target(f"a sweep lowers the rate by at most {MOST_LOSS:.0%}",
               met=median(swept, "rate") >= (1 - MOST_LOSS) * median(plain, "rate"))]
    return result


def run(rig: Rig, server: Server, number: int, duration_s: int) -> dict[str, Any]:
    before = count_observed(server)
    summary = rig.storm(*V4.storm_options(), "--clients", MACHINES, "--count", MACHINES,
                        "--duration", duration_s, "--window", 1024, "--mac-offset", number << 24)
    left = count_observed(server)
    return {**summary, "forgotten": before - left, "left": left}


def count_observed(server: Server) -> int:
    return int(server.ctl("status")["observed"]["addresses"])


def observed(server: Server) -> set[str]:
    return {each["address"] for each in server.ctl("observed")}


def populate(rig: Rig, server: Server, count: int) -> None:
    """The server sheds what it takes for a flood, so machines that it missed speak again."""
    first = ipaddress.IPv4Address(V4.subnets()[0].first)
    machines = {str(first + number) for number in range(count)}

    def announce_the_missing() -> bool:
        missing = machines - observed(server)
        with rig.generator.packet_socket(INTERFACE) as wire:
            for number, address in enumerate(missing):
                wire.send(announcement(ipaddress.IPv4Address(address).packed))
                if number % BURST == 0:
                    time.sleep(BURST / CLAIMS_A_SECOND)
        return not missing

    wait_until(announce_the_missing, f"{count:,} observations", timeout_s=600)
    wait_until(lambda: int(server.ctl("status")["store"]["head"]) > count, "them to be stored", 600)


def announcement(address: bytes) -> bytes:
    """RFC 5227 §2.3."""
    mac = b"\x06\x00" + address
    return struct.pack("!6s6s3H2BH6s4s6x4s", b"\xff" * 6, mac, 0x806, 1, 0x800, 6, 4, 1, mac,
                       address, address)


def set_sweep(server: Server, going: bool) -> None:
    """Returns once the first probes have gone unanswered, or the last."""
    text, before = server.config_file.read_text(), count_observed(server)
    server.config_file.write_text(text.replace(*((KEEP, FORGET) if going else (FORGET, KEEP))))
    server.ctl("apply", server.config_file)
    if going:
        wait_until(lambda: count_observed(server) < before, "an observation to be forgotten")
    else:
        time.sleep(LAST_PROBES_S)
