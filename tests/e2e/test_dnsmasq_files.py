"""[dnsmasq] under Ironic's own provider, and under files as Neutron writes them."""

import json
import signal
import sys
from pathlib import Path

from tests.e2e.network import rack
from tests.e2e.udhcpc import FIRMWARE, IPXE, told
from tools.lab.clients import Dhclient
from tools.lab.net import wait_until
from tools.lab.server import BUILD, ROOT


def test_ironic_drives_a_node_from_deployment_to_cleaning(network):
    directory = network.directory
    for name in ("hosts", "opts"):
        (directory / name).mkdir()
    server = network.serve(rack(0, "known-only = true") + f"""
        [dnsmasq]
        hosts-dir = "{directory}/hosts"
        opts-dir = "{directory}/opts"
        lease-file = "{directory}/leases"
    """)
    node = network.machine()

    def ironic(step):
        return network.host.run(sys.executable, Path(__file__).with_name("ironic_conductor.py"),
                                directory, node.mac("eth0"), step, timeout_s=120).stdout

    ironic("prepare")
    firmware = told(network, node, *FIRMWARE)
    assert (firmware["boot_file"], firmware["siaddr"]) == ("snponly.efi", "10.0.0.9")
    ipxe = told(network, node, *IPXE)
    assert (ipxe["boot_file"], ipxe["ip"]) == ("http://10.0.0.9:8080/boot.ipxe", firmware["ip"])
    assert server.ctl("status")["warnings"] == []

    wait_until(lambda: firmware["ip"] in (directory / "leases").read_text(), "the lease file")
    assert json.loads(ironic("addresses")) == [firmware["ip"]]

    ironic("clean")
    wait_until(lambda: server.ctl("hosts")[0]["ignore"], "the node to be ignored")
    node.spawn("busybox", "udhcpc", "-f", "-i", "eth0", "-t", 0, "-T", 1, "-s", "/bin/true")
    wait_until(lambda: "ignored" in server.ctl("status")["drops"], "its request to be dropped")


def test_neutrons_files_are_followed_across_replacement_and_restart(network):
    directory, machine = network.directory, network.machine()
    mac = machine.mac("eth0")

    def replace(name, text):
        (directory / "draft").write_text(text)
        (directory / "draft").replace(directory / name)

    def port(address):
        return (f"{mac},tag:dhcpv6,host-6.openstacklocal.,[fd00::10],[fd00::11],set:port-1\n"
                f"{mac},host-4.openstacklocal.,{address},set:port-1\n")

    replace("host", port("10.0.0.10"))
    replace("opts", "tag:subnet-1,option:router\n"
                    "tag:subnet-1,option:dns-server,10.0.0.53,10.0.0.54\n"
                    "tag:port-1,tag:!ipxe,67,undionly.kpxe\n")
    server = network.serve(rack(0, 'tags = ["subnet-1"]') + f"""
        [dnsmasq]
        hosts-file = "{directory}/host"
        opts-file = "{directory}/opts"
    """)
    first = told(network, machine, *FIRMWARE)
    assert (first["ip"], first["dns"], first["boot_file"]) == (
        "10.0.0.10", "10.0.0.53 10.0.0.54", "undionly.kpxe")
    assert "router" not in first
    assert Dhclient(machine, directory, 6).acquire() == "fd00::10"

    server.kill()
    server.start()
    assert {lease["state"] for lease in server.ctl("leases")} == {"active"}

    replace("host", "not a line\n" + port("10.0.0.20"))
    server.process.send_signal(signal.SIGHUP)
    [warning] = wait_until(lambda: server.ctl("status")["warnings"], "the bad line's report")
    assert f"{directory}/host:1: " in warning
    assert server.leases()["10.0.0.10"]["state"] == "draining"
    assert told(network, machine)["ip"] == "10.0.0.20"

    other = network.machine("other")
    replace("host", port("10.0.0.20").replace(mac, other.mac("eth0")))
    wait_until(lambda: "10.0.0.20 is leased to" in server.leasectl(
        "explain", "--mac", other.mac("eth0"), "--subnet", "10.0.0.0/24").stdout, "the new port")
    for words in (["eth0", "10.0.0.20", mac], ["--iface", "eth0", "--ip", "fd00::10", "--iaid", 1]):
        network.host.run(ROOT / "packaging/hooks/dhcp_release", *words, env={
            "LEASEHOLD_SOCKET": str(server.socket), "PATH": f"{BUILD}/bin:/usr/bin:/bin"})
    assert "10.0.0.20" not in server.leases()
    assert told(network, other)["ip"] == "10.0.0.20"
    assert "fd00::10" not in server.leases()
    steps = server.ctl("explain", "--mac", other.mac("eth0"))["steps"]
    assert [step["line"] for step in steps if step["text"].startswith("dns-servers")] == [2]
