"""Interfaces that go down, change their address, vanish and return."""

import os
from pathlib import Path

import pytest

from tests.e2e.helpers.interface_faults import await_health, await_warning, first_port
from tests.e2e.helpers.ports import machine_on_own_cable
from tests.e2e.helpers.privileges import AS_NOBODY, start
from tests.e2e.network import SERVER_CIDRS, in_rack, port, rack
from tests.e2e.probe import mac
from tools.lab.clients import Dhclient
from tools.lab.net import veth, wait_until

every_driver = pytest.mark.parametrize("driver", ["af-xdp", "af-packet"])
every_user = pytest.mark.parametrize("user", ["", AS_NOBODY], ids=["root", "nobody"])


def serve(network, user, driver):
    network.host.add_address("eth0", *SERVER_CIDRS)
    return start(network, user + port("eth0", driver) + rack(0))


def await_closing(server):
    await_warning(server, "eth0: its interface has vanished")


def plug_in_again(network):
    network.plug(network.host)
    network.host.add_address("eth0", *SERVER_CIDRS)


@every_user
@every_driver
def test_interface_that_goes_down_is_served_once_it_is_up(network, driver, user):
    server = serve(network, user, driver)
    probe = network.probe()
    address = probe.acquire(mac(1)).address

    network.host.ip("link set eth0 down")
    await_warning(server, "eth0 is down")
    assert not first_port(server)["up"]
    network.host.ip("link set eth0 up")
    await_health(server)

    assert probe.acquire(mac(2)).address != address
    assert probe.acquire(mac(1)).address == address


@every_user
@every_driver
def test_replies_follow_the_interfaces_address(network, driver, user):
    server = serve(network, user, driver)
    probe = network.probe()
    address = probe.acquire(mac(1)).address

    network.host.link_local("eth0")
    network.host.ip("address flush dev eth0")
    await_warning(server, "eth0 has no address")
    network.host.add_address("eth0", "10.0.0.9/24")
    await_health(server)

    reply = probe.acquire(mac(1))
    assert (reply.address, reply.server) == (address, "10.0.0.9")


@every_user
@every_driver
def test_vanished_interface_is_served_when_it_returns_and_others_meanwhile(network, driver, user):
    other = network.probe(machine_on_own_cable(network, 1))
    network.host.add_address("eth0", *SERVER_CIDRS)
    server = start(network, user + port("eth0", driver) + port("eth1", driver) + rack(0) + rack(1),
                   workers=2)
    machine = network.machine()
    probe = network.probe(machine)
    address = probe.acquire(mac(1)).address

    network.host.ip("link delete eth0")
    await_closing(server)
    log = server.process.output()
    assert in_rack(1, other.acquire(mac(2)).address)
    assert not first_port(server)["up"]
    assert server.process.output() == log
    plug_in_again(network)
    await_health(server)

    assert first_port(server)["driver"] == driver
    assert probe.acquire(mac(1)).address == address
    assert in_rack(0, Dhclient(machine, network.directory, 6).acquire())
    assert in_rack(1, other.acquire(mac(3)).address)
    server.stop()
    assert "xdp" not in network.host.ip("link show")


@every_driver
def test_interface_replaced_again_and_again_costs_no_descriptors(network, driver):
    """Each takes the index of the last, so that only the port's sockets can tell."""
    server = serve(network, AS_NOBODY, driver)
    probe = network.probe()
    index = network.host.ip("link show eth0").split(":")[0]

    def descriptors():
        return len(os.listdir(Path(f"/proc/{server.process.pid}/fd")))

    at_first = descriptors()
    for number in range(4):
        network.host.ip("link delete eth0")
        network.host.ip(f"link add eth0 index {index} up type veth peer name again "
                        f"netns {network.switch.pid}")
        network.switch.ip("link set again master br0 up")
        network.host.add_address("eth0", *SERVER_CIDRS)
        probe.acquire(mac(number))

    wait_until(lambda: descriptors() <= at_first, "the old descriptors to close")


def test_bridge_that_is_made_anew_is_served(network):
    def make_bridge():
        network.host.bridge("br0", "eth0")
        network.host.add_address("br0", *SERVER_CIDRS)

    make_bridge()
    start(network, AS_NOBODY + port("br0") + rack(0))
    probe = network.probe()
    address = probe.acquire(mac(1)).address

    network.host.ip("link delete br0")
    make_bridge()

    assert probe.acquire(mac(1)).address == address


@every_driver
def test_interface_that_was_lent_to_another_namespace_is_served_again(network, driver):
    server = serve(network, AS_NOBODY, driver)
    container = network.lab.namespace("container")

    network.host.ip(f"link set eth0 netns {container.pid}")
    await_closing(server)
    container.ip(f"link set eth0 netns {network.host.pid}")
    network.host.ip("link set eth0 up")
    network.host.add_address("eth0", *SERVER_CIDRS)

    await_health(server)
    assert in_rack(0, network.probe().acquire(mac(1)).address)


def test_port_that_cannot_open_again_says_why_and_keeps_trying(network):
    server = serve(network, AS_NOBODY, "af-xdp")
    network.host.ip("link delete eth0")
    await_closing(server)

    network.host.ip("tuntap add eth0 mode tun")
    network.host.ip("link set eth0 up")
    await_warning(server, "does not open")
    network.host.ip("link delete eth0")
    veth(network.switch, "again", network.host, "eth0")
    network.switch.ip("link set again master br0")
    network.host.add_address("eth0", *SERVER_CIDRS)

    await_health(server)
    assert in_rack(0, network.probe().acquire(mac(1)).address)
    assert server.process.output().count("does not open") <= 2  # a try may meet the deletion


@every_user
def test_restart_after_a_kill_gets_af_xdp_back(network, user):
    server = serve(network, user, "af-xdp")
    probe = network.probe()
    address = probe.acquire(mac(1)).address

    server.kill()
    assert "xdp" in network.host.ip("link show eth0")
    start(network, server=server)

    assert first_port(server)["driver"] == "af-xdp"
    assert address in server.leases()
    assert probe.acquire(mac(2)).address != address
