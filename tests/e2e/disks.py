"""Disks that fill and stall, and a load to put on them."""

import errno
import os
from pathlib import Path

from tests.e2e.network import SERVER_CIDRS, port, rack
from tools.lab.net import lines_of, wait_until
from tools.lab.server import BUILD, program

FLEET = """
    [[subnet]]
    cidr = "10.64.0.0/16"
    lease-time = "2h"
    pool = [{ range = "10.64.0.10-10.64.255.254" }]
"""


def fleet_server(network, more=""):
    """Not yet started."""
    network.host.add_address("eth0", *SERVER_CIDRS)
    network.host.link_local("eth0")
    return network.server(port("eth0", "af-packet") + rack(0) + FLEET + more)


class Load:
    """New machines behind a relay, until it is stopped or `clients` have a lease."""

    def __init__(self, network, clients=60_000, name="relay"):
        self._log = network.directory / f"{name}.acks"
        self._log.touch()
        self.process = network.machine(name).spawn(
            program("leasestorm"), "-i", "eth0", "--server", "10.0.0.1", "--source", "10.0.0.2",
            "--subnet", "10.64.0.0/16", "--clients", clients, "--rate", 2000, "--window", 256,
            "--ack-log", self._log)

    def holders(self):
        return {address: mac for mac, address, _ in map(str.split, lines_of(self._log))}

    def finish(self):
        assert self.process.stop() == 0, self.process.output()
        return self.holders()


def holders(server):
    return {address: lease["mac"] for address, lease in server.leases().items()}


class SmallDisk:
    """A tmpfs on `mount_point` for programs that are run with `prefix`, and at `path` for us."""

    def __init__(self, network, mount_point, size="16m"):
        mount_point.mkdir(exist_ok=True)
        holder = network.host.spawn(
            "unshare", "--mount", "sh", "-ec",
            f'mount -n -t tmpfs -o size={size} tmpfs "$0"; echo mounted; exec sleep 3600',
            mount_point)
        holder.wait_for("mounted")
        self.prefix = ["nsenter", f"--mount=/proc/{holder.pid}/ns/mnt"]
        self.path = Path(f"/proc/{holder.pid}/root{mount_point}")

    def fill(self, leaving=0):
        disk = os.statvfs(self.path)
        with (self.path / "filler").open("wb", buffering=0) as filler:
            try:
                filler.write(bytes(disk.f_bavail * disk.f_frsize - leaving))
            except OSError as error:
                assert error.errno == errno.ENOSPC

    def free(self):
        (self.path / "filler").unlink()


class SlowDisk:
    """For a server that is run with `prefix`; see hold_sync.cc."""

    SYNCS = ("log", "pages")

    def __init__(self, network):
        self._gates = network.directory / "gates"
        self._gates.mkdir()
        self.prefix = ["env", f"LD_PRELOAD={BUILD}/tests/e2e/hold_sync.so",
                       f"HOLD_SYNC={self._gates}"]

    def stall(self):
        for sync in self.SYNCS:
            (self._gates / sync).touch()

    def await_held(self):
        wait_until((self._gates / "held").exists, "a commit to reach its sync")

    def resume(self):
        for sync in self.SYNCS:
            (self._gates / sync).unlink()
