"""The wire, the address plan and the cores, which are the same for every server."""

import contextlib
import copy
import ipaddress
import json
import os
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tools.lab.net import Lab, LabError, Word, veth
from tools.lab.nic import tap_nic
from tools.lab.server import program

INTERFACE = "eth0"
LEASE_TIME_S = 3600
STORM_TIMEOUT_S = 300
# The address plan of the scenarios that bring no fleet.
LINKS = 16
POOL_SIZE = 250_000

# Two cores: the generator is held to the second, and the server may use whatever it leaves free.
CORES = sorted(os.sched_getaffinity(0))[:2]
ON_SERVER_CORES = ["taskset", "-c", ",".join(map(str, CORES))]
ON_GENERATOR_CORE = ["taskset", "-c", str(CORES[-1])]

Summary = dict[str, Any]


@dataclass(frozen=True)
class Subnet:
    cidr: str
    first: str
    last: str


@dataclass(frozen=True)
class Family:
    version: int
    server: str
    generator: str
    wire: str
    all_links: str
    link_length: int

    def links(self) -> list[Subnet]:
        """The subnets behind the relays that leasestorm plays."""
        subnets = ipaddress.ip_network(self.all_links).subnets(new_prefix=self.link_length)
        return [with_pool(str(next(subnets))) for _ in range(LINKS)]

    def subnets(self) -> list[Subnet]:
        return [with_pool(self.wire), *self.links()]

    def storm_options(self) -> list[Word]:
        return ["--subnet", self.links()[0].cidr, "--links", LINKS]

    def on_wire(self, address: str) -> str:
        return f"{address}/{ipaddress.ip_network(self.wire).prefixlen}"


V4 = Family(4, "10.0.0.1", "10.0.0.2", "10.0.0.0/14", "10.64.0.0/10", 14)
V6 = Family(6, "fd00::1", "fd00::2", "fd00::/64", "fd00:1::/48", 64)
FAMILIES = (V4, V6)


def with_pool(cidr: str) -> Subnet:
    first = ipaddress.ip_network(cidr).network_address + 256
    return Subnet(cidr, str(first), str(first + POOL_SIZE - 1))


@dataclass(frozen=True)
class Nic:
    """A multi-queue TAP device. The program that plays its hardware has the generator's core."""

    queues: int
    busy_queues: int


class Rig:
    """A server's namespace and a generator's, joined by a veth, a NIC or a memif socket."""

    def __init__(self, lab: Lab, family: Family, memif: bool, nic: Nic | None) -> None:
        self.family = family
        self.directory = lab.directory
        # Socket paths must be short, wherever the data lies.
        self.run_directory = Path(lab.enter_context(tempfile.TemporaryDirectory()))
        self.server = lab.namespace("server")
        self.generator = lab.namespace("generator")
        self.memif = self.run_directory / "memif.sock" if memif else None
        if nic:
            hardware = tap_nic(self.server, INTERFACE, self.generator, INTERFACE, nic.queues,
                               nic.busy_queues)
            os.sched_setaffinity(hardware.pid, CORES[-1:])
        elif not memif:
            veth(self.server, INTERFACE, self.generator, INTERFACE)
        if not memif:
            self._address_wire()

    def also_carrying(self, family: Family) -> "Rig":
        """The same veth, for a second family."""
        other = copy.copy(self)
        other.family = family
        other._address_wire()
        return other

    def _address_wire(self) -> None:
        family = self.family
        self.server.add_address(INTERFACE, family.on_wire(family.server))
        self.server.ip(f"route add {family.all_links} via {family.generator}")
        if family == V6:
            self.server.link_local(INTERFACE)

    def storm_command(self, *options: Word) -> list[str]:
        """leasestorm for firmware-shaped machines behind relays, with a summary in JSON."""
        wire: list[Word] = ["--interface", INTERFACE]
        if self.memif:
            wire = ["--memif", self.memif]
        shape = [] if "--shape" in options else ["--shape", "mixed"]
        return self.generator.command(
            *ON_GENERATOR_CORE, program("leasestorm"), "--json", *wire, *shape,
            "--server", self.family.server, "--source", self.family.generator, *options)

    def storm(self, *options: Word) -> Summary:
        """The summary of a run in which no reply broke a rule."""
        done = subprocess.run(self.storm_command(*options), capture_output=True, text=True,
                              timeout=STORM_TIMEOUT_S)
        if done.returncode != 0:
            raise LabError(f"leasestorm exited with {done.returncode}:\n{done.stdout}{done.stderr}")
        summary: Summary = json.loads(done.stdout)
        if not summary["completed"]:
            raise LabError(f"the server completed no exchange:\n{done.stdout}")
        return summary

    @contextlib.contextmanager
    def storming(self, *options: Word) -> Iterator[Summary]:
        """A run in the background, which ends with the block. Its summary is filled in then."""
        summary: Summary = {}
        with subprocess.Popen(self.storm_command(*options), stdout=subprocess.PIPE) as storm:
            try:
                yield summary
            finally:
                storm.send_signal(signal.SIGINT)
                output = storm.communicate()[0]
        if not output:
            raise LabError(f"leasestorm exited with {storm.returncode}")
        summary.update(json.loads(output))


@contextlib.contextmanager
def fresh_rig(data_directory: Path, family: Family, memif: bool = False,
              nic: Nic | None = None) -> Iterator[Rig]:
    with tempfile.TemporaryDirectory(dir=data_directory) as directory, Lab(Path(directory)) as lab:
        yield Rig(lab, family, memif, nic)
