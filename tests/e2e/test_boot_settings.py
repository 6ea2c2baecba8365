"""Router advertisements as a kernel takes them, and switching what a host boots."""

import pytest

from tests.e2e.network import SERVER_CIDRS, port, rack
from tests.e2e.probe import mac
from tools.lab.net import veth, wait_until

ADVERTISED = '[[subnet]]\ncidr = "fd00::/64"\nrouter-advertisements = true\n'
PROFILES = f"""
    [boot.install]
    bios = "install.0"
    [[host]]
    name = "node-1"
    macs = ["{mac(1)}"]
    boot = "install"
"""
RESCUE = '[boot.rescue]\nbios = "rescue.0"\n'


@pytest.mark.parametrize("driver", ["af-xdp", "tap"])
def test_machine_learns_the_prefix_and_a_default_route_only_if_asked(network, driver):
    server = network.serve(ADVERTISED, driver)
    machine = network.machine()
    machine.sysctl("net.ipv6.conf.eth0.accept_ra=2")

    def routes():
        return machine.ip("-6 route")

    wait_until(lambda: "fd00::/64" in routes(), "the prefix")
    assert "default" not in routes()
    assert "fd00::" not in machine.ip("-6 address")

    server.config_file.write_text(server.config_file.read_text() + "default-route = true\n")
    server.ctl("apply", server.config_file)
    wait_until(lambda: "default via fe80::" in routes(), "the default route")


def test_two_ports_in_one_bridge_advertise_through_a_change(network):
    veth(network.host, "eth1", network.lab.namespace("other"), "eth0")
    network.host.ip("address flush dev eth0")
    network.host.bridge("br0", "eth0", "eth1")
    network.host.add_address("br0", *SERVER_CIDRS, "fe80::1/64")
    server = network.server(port("eth0") + port("eth1") + ADVERTISED).start()
    machine = network.machine()
    machine.sysctl("net.ipv6.conf.eth0.accept_ra=2")
    wait_until(lambda: "fd00::/64" in machine.ip("-6 route"), "the prefix")

    server.config_file.write_text(server.config_file.read_text() + "default-route = true\n")
    server.ctl("apply", server.config_file)

    wait_until(lambda: "default via fe80::" in machine.ip("-6 route"), "the default route")


def test_advertisements_for_a_relayed_subnet_draw_a_warning(network):
    server = network.serve(ADVERTISED.replace("fd00", "fd01"))
    [warning] = wait_until(lambda: server.ctl("status")["warnings"], "the warning")
    assert "fd01::/64" in warning


def test_switched_profile_outlasts_apply_and_restart_until_it_is_reset(network):
    server = network.serve(rack(0) + PROFILES + RESCUE)

    def profile():
        return server.ctl("hosts")[0]["boot"]

    assert profile() == "install"
    server.ctl("host", "boot", "node-1", "disk")
    server.configure(port("eth0") + rack(0, 'lease-time = "1h"') + PROFILES + RESCUE)
    server.ctl("apply", server.config_file)
    assert profile() == "disk"
    server.kill()
    server.start()
    assert profile() == "disk"

    server.ctl("host", "boot", "node-1", "rescue")
    server.configure(port("eth0") + rack(0) + PROFILES)
    assert "node-1" in server.leasectl("apply", server.config_file).stderr
    assert "no boot profile" in server.leasectl("host", "boot", "node-1", "nothing").stderr
    assert "no boot profile" in server.leasectl(
        "host", "add", "node-2", "--circuit-id", "swp7", "--boot", "nothing").stderr

    server.ctl("host", "boot", "node-1")
    assert profile() == "install"
