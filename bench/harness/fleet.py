"""The machines that leasestorm plays, and the network that a server must know to serve them.

bench/fleet/workload.cc writes Leasehold's configuration. The other servers get its address plan
from here: a link has its relay first, then its reserved addresses, then its pool. Addresses are
numbers, as there are millions.
"""

import functools
import ipaddress
import socket
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, replace

from bench.harness.rig import V4, V6, Family, Subnet
from bench.harness.scenario import Settings
from tools.lab.net import Word
from tools.lab.server import BUILD

FIRST_MAC = 0x02_4c_00_00_00_00
FLEET_CONFIG = "bench/fleet/fleet_config"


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
    boots: bool = True  # Whether Kea's replies carry boot files and name servers.
    varied: bool = False

    @property
    def name(self) -> str:
        links = "one link" if self.links == 1 else f"{self.links:,} links"
        return f"DHCPv{self.family.version}, {'varied' if self.varied else links}"

    @property
    def case(self) -> str:
        """Its column of the speed table."""
        return f"DHCPv{self.family.version}{', varied' * self.varied}"

    def words(self) -> list[str]:
        """As the programs of bench/fleet take it."""
        counts = (self.family.version, self.machines, self.hosts, self.links)
        return [*map(str, counts), "varied" if self.varied else "plain"]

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
        return ["--subnet", self.subnet(0).cidr, "--links", self.links, "--clients", self.machines,
                "--shape", "varied" if self.varied else "mixed"]

    def toml(self) -> str:
        return subprocess.check_output([BUILD / FLEET_CONFIG, *self.words()], text=True)


def fleets(settings: Settings) -> tuple[Fleet, Fleet, Fleet]:
    """The workload, the same as one flat link, and the same for DHCPv6."""
    machines = 100_000 if settings.quick else 1_000_000
    hosts, links = machines // 10, machines // 250
    return (Fleet(V4, machines, hosts, links), Fleet(V4, machines, hosts, 1),
            Fleet(V6, machines, hosts, links))


def cases(settings: Settings) -> list[Fleet]:
    """Each family with the plain and the varied fleet."""
    v4, _, v6 = fleets(settings)
    return [replace(fleet, varied=varied) for fleet in (v4, v6) for varied in (False, True)]
