"""Ports that stop receiving though their interface looks well, on a multi-queue NIC."""

import fcntl
import struct
import subprocess
from pathlib import Path

import pytest

from tests.e2e.api import Api
from tests.e2e.helpers.interface_faults import await_health, await_warning, first_port
from tests.e2e.helpers.ports import machine_on_own_cable
from tests.e2e.helpers.privileges import AS_NOBODY, start
from tests.e2e.network import SERVER_ADDRESS, SERVER_CIDRS, in_rack, port, rack, twin_port
from tests.e2e.probe import DISCOVER, OFFER, mac
from tools.lab.clients import Dhcpcd, Udhcpc
from tools.lab.net import wait_until

QUEUES = 8
every_driver = pytest.mark.parametrize("driver", ["auto", "af-xdp"])


def serve(network, driver):
    network.plug_nic(QUEUES)
    return start(network, AS_NOBODY + port("nic0", driver) + rack(0), workers=2)


def check_every_queue(network, queues=QUEUES):
    """The NIC deals requests to its queues in turn, and none is sent twice."""
    probe = network.probe()
    probe.acquire(mac(100))
    for number in range(queues):
        assert probe.heard(OFFER, probe.send(DISCOVER, mac(number)), wait_s=30)


def xdp_program(network, interface="nic0"):
    words = network.host.ip(f"link show {interface}").split()
    return int(words[words.index("prog/xdp") + 2]) if "prog/xdp" in words else None


def check_not_ready(server, words):
    await_warning(server, words)
    assert not first_port(server)["up"]
    assert "stopped receiving" in Api(server)("GET", "/readyz", status=503)["error"]
    Api(server)("GET", "/healthz")


def check_ready(server):
    await_health(server)
    Api(server)("GET", "/readyz")


@every_driver
def test_interface_that_is_down_at_the_start_is_served_once_it_is_up(network, driver):
    other = network.probe(machine_on_own_cable(network, 1))
    network.plug_nic(QUEUES)
    network.host.ip("link set nic0 down")
    ports = port("nic0", driver) + port("eth1")
    server = start(network, AS_NOBODY + ports + rack(0) + rack(1), workers=2)
    await_warning(server, "nic0 is down")
    assert not first_port(server)["up"]
    assert in_rack(1, other.acquire(mac(1)).address)

    network.host.ip("link set nic0 up")

    check_ready(server)
    check_every_queue(network)


def test_detached_filter_is_attached_again(network):
    server = serve(network, "af-xdp")
    program = xdp_program(network)

    network.host.ip("link set nic0 xdp off")

    server.process.wait_for("its XDP filter was detached")
    check_every_queue(network)
    check_ready(server)
    assert xdp_program(network) == program


def test_strangers_program_stays_and_af_packet_serves_until_it_goes(network):
    server = serve(network, "af-xdp")
    stranger = network.directory / "pass.o"
    subprocess.run(["clang-19", "-target", "bpf", "-O2", "-c", "-xc", "-", "-o", stranger],
                   input=b'__attribute__((section("xdp"))) int pass() { return 2; }', check=True)

    network.host.ip(f"-force link set nic0 xdp object {stranger} section xdp")
    program = xdp_program(network)

    await_warning(server, f"af-packet is used in place of af-xdp, because XDP program {program}")
    check_every_queue(network)
    assert xdp_program(network) == program
    Api(server)("GET", "/readyz")

    network.host.ip("link set nic0 xdp off")
    check_ready(server)
    assert first_port(server)["driver"] == "af-xdp"
    check_every_queue(network)


def test_queue_that_the_device_gains_is_bound(network):
    server = serve(network, "af-xdp")
    set_interface, multi_queue_tap = 0x400454ca, 0x1102

    with network.host.entered(), open("/dev/net/tun", "r+b", buffering=0) as queue:
        fcntl.ioctl(queue, set_interface, struct.pack("16sH22x", b"nic0", multi_queue_tap))
        wait_until(lambda: first_port(server)["queues"] == QUEUES + 1, "the new queue")
    wait_until(lambda: first_port(server)["queues"] == QUEUES, "the queue to go")

    assert Path(f"/proc/{server.process.pid}/maps").read_text().count("socket:") == 4 * QUEUES
    check_every_queue(network)


@every_driver
def test_interface_that_joins_a_bridge_answers_from_its_addresses(network, driver):
    server = serve(network, driver)
    machine = network.machine()
    network.host.ip("link add br0 address 02:00:00:00:00:b0 up type bridge mcast_snooping 0")

    network.host.ip("link set nic0 master br0")
    network.host.ip("address flush dev nic0")
    network.host.add_address("br0", *SERVER_CIDRS)

    check_ready(server)
    for client in (Udhcpc(machine, network.directory), Dhcpcd(machine, network.directory, 6)):
        assert client.acquire() == client.renew()
    assert "%br0:67" in network.host.run("ss", "-uln").stdout

    network.host.ip("link delete br0")
    network.host.add_address("nic0", *SERVER_CIDRS)
    check_every_queue(network)


@every_driver
def test_renamed_interface_is_served_until_another_takes_its_name(network, driver):
    server = serve(network, driver)

    network.host.ip("link set nic0 down")
    network.host.ip("link set nic0 name lan0 up")

    await_warning(server, "its interface is named lan0 now")
    check_every_queue(network)

    network.host.ip("address flush dev lan0")
    network.plug_nic(QUEUES)
    check_ready(server)
    check_every_queue(network)
    assert xdp_program(network, "lan0") is None


@every_driver
def test_nic_that_is_made_again_with_more_queues_is_served_and_others_meanwhile(network, driver):
    other = network.probe(machine_on_own_cable(network, 1))
    nic = network.plug_nic(QUEUES)
    server = start(network, AS_NOBODY + port("nic0", driver) + port("eth1") + rack(0) + rack(1))

    nic.kill()
    check_not_ready(server, "port nic0: its ")  # it may be seen to lose its queues before it goes
    assert in_rack(1, other.acquire(mac(1)).address)
    network.plug_nic(64)

    check_ready(server)
    check_every_queue(network, 64)


def serve_own_wire(network):
    network.make_eth0_a_bare_wire()
    server = start(network, AS_NOBODY + twin_port("wire0", "tap") + rack(0), workers=2)
    network.host.bridge("br0", "eth0", "wire0")
    return server


def check_both_sides(network, name="machine"):
    machine = network.machine(name)
    assert in_rack(0, Udhcpc(machine, network.directory).acquire())
    machine.run("busybox", "ping", "-c1", "-w30", SERVER_ADDRESS[4])


def test_deleted_twin_is_made_again_once_its_name_is_free(network):
    server = serve_own_wire(network)
    address = network.host.mac("twin0")

    network.host.ip("link set twin0 down")
    network.host.ip("link set twin0 name renamed up")
    check_both_sides(network, "early")
    network.host.ip("link add twin0 type bridge")
    network.host.ip("link delete renamed")
    check_not_ready(server, "its twin has vanished; the port does not open")
    network.host.ip("link delete twin0")

    check_ready(server)
    assert network.host.mac("twin0") == address
    check_both_sides(network)


def test_deleted_wire_is_made_again_and_its_twin_stays(network):
    server = serve_own_wire(network)
    twin = network.host.ip("link show twin0").split()[0]

    network.host.ip("link delete wire0")

    server.process.wait_for("its wire was deleted")
    check_ready(server)
    network.host.ip("link set wire0 master br0")
    check_both_sides(network)
    assert network.host.ip("link show twin0").split()[0] == twin
