"""The machines that leasestorm plays, and the network that a server must know to serve them.

The plan is that of bench/fleet/workload.cc: a link has its relay first, then its reserved
addresses, then its pool. Addresses are numbers here, as there are millions.
"""

import functools
import ipaddress
import socket
from collections.abc import Iterator
from dataclasses import dataclass

from bench.harness.rig import LEASE_TIME_S, V4, V6, Family, Subnet
from bench.harness.scenario import Settings
from tools.lab.net import Word

FIRST_MAC = 0x02_4c_00_00_00_00

PROFILES = """
[options]
dns-servers = ["10.0.0.2", "10.0.0.3", "fd00::2"]
domain-search = ["lab.example"]

[boot.default]
bios = "undionly.kpxe"
uefi-x64 = "ipxe.efi"
http-x64 = "http://{server}/ipxe.efi"
ipxe = "http://{server}/boot.ipxe?mac={mac}"
"""


def mac_of(machine: int) -> str:
    return (FIRST_MAC + machine).to_bytes(6, "big").hex(":")


def duid_of(machine: int) -> str:
    """Every fourth machine is no firmware, and has a DUID-LL in place of a DUID-UUID."""
    head = "00:04:4c:53:54:4d:00:00:10:00:80:00" if machine % 4 else "00:03:00:01"
    return f"{head}:{mac_of(machine)}"


@dataclass(frozen=True)
class Fleet:
    family: Family
    machines: int
    hosts: int  # The first machines, which have a reserved address.
    links: int
    boots: bool = True  # Whether replies carry boot files and name servers.

    @property
    def name(self) -> str:
        links = "one link" if self.links == 1 else f"{self.links:,} links"
        return f"DHCPv{self.family.version}, {links}"

    @functools.cached_property
    def _host_bits(self) -> int:
        fitting = (self.machines // self.links + self.hosts // self.links + 8).bit_length()
        return fitting if self.family == V4 else 64

    @functools.cached_property
    def _first_address(self) -> int:
        return int(ipaddress.ip_network(self.family.all_links).network_address)

    def _address(self, link: int, offset: int) -> str:
        number = self._first_address + (link << self._host_bits) + offset
        if self.family.version == 4:
            return socket.inet_ntoa(number.to_bytes(4, "big"))
        return socket.inet_ntop(socket.AF_INET6, number.to_bytes(16, "big"))

    def relay(self, link: int) -> str:
        return self._address(link, 1)

    def subnet(self, link: int) -> Subnet:
        length = (32 if self.family == V4 else 128) - self._host_bits
        last = min(1 << self._host_bits, 1 << 24) - 2
        return Subnet(f"{self._address(link, 0)}/{length}",
                      self._address(link, self.hosts // self.links + 3), self._address(link, last))

    def places(self, count: int) -> Iterator[tuple[int, int, str]]:
        """Machine, link and address: the reserved one, or one of the pool that is nobody else's."""
        for machine in range(count):
            index, link = divmod(machine, self.links)
            yield machine, link, self._address(link, index + (2 if machine < self.hosts else 3))

    def storm_options(self) -> list[Word]:
        return ["--subnet", self.subnet(0).cidr, "--links", self.links, "--clients", self.machines]

    def toml(self) -> str:
        parts = [PROFILES if self.boots else ""]
        for link in range(self.links):
            subnet = self.subnet(link)
            parts.append(f'[[subnet]]\ncidr = "{subnet.cidr}"\nlease-time = {LEASE_TIME_S}\n')
            if self.family == V4:
                parts.append(f'options = {{ routers = ["{self.relay(link)}"] }}\n')
            parts.append(f'[[subnet.pool]]\nrange = "{subnet.first}-{subnet.last}"\n')
        parts += (f'[[host]]\nname = "node-{machine}"\nmacs = ["{mac_of(machine)}"]\n'
                  f'addresses = ["{address}"]\n' for machine, _, address in self.places(self.hosts))
        return "".join(parts)


def fleets(settings: Settings) -> tuple[Fleet, Fleet, Fleet]:
    """The workload, the same as one flat link, and the same for DHCPv6."""
    machines = 100_000 if settings.quick else 1_000_000
    hosts, links = machines // 10, machines // 250
    return (Fleet(V4, machines, hosts, links), Fleet(V4, machines, hosts, 1),
            Fleet(V6, machines, hosts, links))
