"""`leasectl shadow` beside a real dnsmasq."""

import json
import signal

from tests.e2e.network import SERVER_CIDRS, port
from tests.e2e.udhcpc import FIRMWARE, told
from tools.lab.clients import Dhclient
from tools.lab.net import wait_until
from tools.lab.server import program

LIKE_DNSMASQ = """
    [boot.default]
    uefi-x64 = "ipxe.efi"
    [[subnet]]
    cidr = "10.0.0.0/24"
    lease-time = "1h"
    options.routers = ["10.0.0.1"]
    options.dns-servers = ["10.0.0.99"]
    options.broadcast-address = "10.0.0.255"
    [[subnet.pool]]
    range = "10.0.0.100-10.0.0.199"
    [[subnet]]
    cidr = "fd00::/64"
    lease-time = "1h"
    options.dns-servers = ["fd00::53"]
    [[subnet.pool]]
    range = "fd00::100-fd00::1ff"
"""


def test_the_one_differing_option_is_named_with_its_client_and_nothing_is_sent(network):
    host, directory = network.host, network.directory
    host.add_address("eth0", *SERVER_CIDRS)
    host.link_local("eth0")
    file, capture = directory / "new.toml", directory / "seen.pcap"
    file.write_text(port("eth0") + LIKE_DNSMASQ)
    dump = host.spawn("tcpdump", "-Z", "root", "--immediate-mode", "-Ui", "eth0", "-w", capture)
    dump.wait_for("listening")
    shadow = host.spawn(program("leasectl"), "--json", "shadow", file)
    shadow.wait_for("Listening")
    host.spawn(
        "/usr/sbin/dnsmasq", "--no-daemon", "--conf-file=/dev/null", "--port=0", "--no-ping",
        "--leasefile-ro", "--dhcp-range=10.0.0.100,10.0.0.199,1h", "--dhcp-boot=ipxe.efi",
        "--dhcp-range=fd00::100,fd00::1ff,1h", "--dhcp-option=6,10.0.0.53",
        "--dhcp-option=option6:dns-server,[fd00::53]").wait_for("DHCPv6, IP range")
    machine = network.machine()
    assert told(network, machine, *FIRMWARE)["dns"] == "10.0.0.53"
    Dhclient(machine, directory, 6).acquire()

    shadow.send_signal(signal.SIGINT)
    assert shadow.wait() == 0
    report = json.loads(shadow.output().split("\n", 1)[1])
    assert report["differences"] == [{
        "client": machine.mac("eth0"), "request": "discover", "field": "dns-servers",
        "theirs": "10.0.0.53", "ours": "10.0.0.99"}]
    assert report["compared"] - report["differing"] >= 2  # Those of DHCPv6.

    def from_capture():
        return host.run(program("leasectl"), "shadow", file, "--pcap", capture, check=False).stdout

    wait_until(lambda: "dns-servers: 1 client" in from_capture(), "the same from a capture")
    dump.stop()
    assert bytes([10, 0, 0, 99]) not in capture.read_bytes()

    file.write_text(file.read_text().replace("10.0.0.99", "10.0.0.53"))
    assert ", 0 with a difference" in from_capture()
    file.write_text(file.read_text().replace('"1h"', '"1h"\nknown-only = true'))
    assert "none: not-known" in from_capture()
