"""Machines near the server and behind a relay."""

import pytest

from tests.e2e.scripted import Relay

PROFILES = """
    [boot.default]
    bios = "discover.0"
    uefi-x64 = "discover.0"
    [boot.install]
    bios = "install.0"
    uefi-x64 = "install.0"
"""

near_and_far = pytest.mark.parametrize("family, relayed", [(4, False), (6, False), (4, True)])


def relay_of(rack):
    return Relay(rack.address(1)) if rack.relayed else None


def holder(rack, client, name="holder"):
    """A running machine with a lease, for which `client` speaks."""
    machine = rack.machine(name)
    client.mac = machine.mac("eth0")
    lease = client.acquire()
    rack.configure(machine, lease.address)
    return machine, lease
