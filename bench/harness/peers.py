"""The other far ends: ISC dhcpd and dnsmasq for DHCPv4, which both sync, and a bare echo."""

import ipaddress

from bench.harness.fleet import Fleet
from bench.harness.rig import INTERFACE, LEASE_TIME_S, ON_SERVER_CORES, Rig
from tools.lab.net import Process
from tools.lab.server import BUILD

BARE_ECHO = "bench/fleet/bare_echo"


def start_dhcpd(rig: Rig, fleet: Fleet) -> None:
    def block(cidr: str, body: str) -> str:
        network = ipaddress.ip_network(cidr)
        return f"subnet {network.network_address} netmask {network.netmask} {{ {body} }}\n"

    config, leases = rig.directory / "dhcpd.conf", rig.directory / "dhcpd.leases"
    config.write_text(
        f"authoritative; ping-check false; default-lease-time {LEASE_TIME_S};\n"
        + block(rig.family.wire, "")
        + "".join(block(subnet.cidr, f"range {subnet.first} {subnet.last};")
                  for subnet in map(fleet.subnet, range(fleet.links))))
    leases.touch()
    rig.server.spawn(*ON_SERVER_CORES, "/usr/sbin/dhcpd", "-d", "--no-pid", "-cf", config,
                     "-lf", leases, INTERFACE, name="dhcpd").wait_for("Server starting service")


def start_dnsmasq(rig: Rig, fleet: Fleet) -> None:
    ranges = (f"--dhcp-range={subnet.first},{subnet.last},"
              f"{ipaddress.ip_network(subnet.cidr).netmask},{LEASE_TIME_S}"
              for subnet in map(fleet.subnet, range(fleet.links)))
    rig.server.spawn(
        *ON_SERVER_CORES, "/usr/sbin/dnsmasq", "--no-daemon", "--conf-file=/dev/null", "--port=0",
        "--log-facility=-", "--quiet-dhcp", "--no-ping", "--dhcp-authoritative",
        f"--dhcp-lease-max={fleet.machines}", f"--dhcp-leasefile={rig.directory}/dnsmasq.leases",
        *ranges, name="dnsmasq").wait_for("IP range")


def start_echo(rig: Rig, driver: str, syncs: bool) -> Process:
    file = [rig.directory / "echo.log"] * syncs
    echo = rig.server.spawn(*ON_SERVER_CORES, BUILD / BARE_ECHO, driver, rig.memif or INTERFACE,
                            *file, name="echo")
    echo.wait_for("ready")
    return echo
