"""Debian's clients against each driver."""

import filecmp
import os
from datetime import datetime, timezone

import pytest

from tests.e2e.capture import Capture
from tests.e2e.network import DRIVERS, SERVER_ADDRESS, in_rack, rack
from tests.e2e.probe import DISCOVER, mac
from tools.lab.clients import Dhclient, Dhcpcd, Udhcpc
from tools.lab.net import wait_until

CLIENTS = [(Dhclient, 4), (Dhclient, 6), (Dhcpcd, 4), (Dhcpcd, 6), (Udhcpc, 4)]


def end_of(lease):
    return datetime.fromisoformat(lease["ends"])


@pytest.mark.parametrize("driver", DRIVERS)
@pytest.mark.parametrize("way", ["direct", "relayed"])
@pytest.mark.parametrize(("kind", "family"), CLIENTS)
def test_client_leases_renews_and_releases(network, kind, family, way, driver):
    settings = 'lease-time = "24s"' if (kind, family) == (Dhclient, 6) else ""
    server = network.serve(rack(0, settings) + rack(1, settings), driver)
    capture = Capture(network.switch, "port0", network.directory)
    machine = network.machine() if way == "direct" else network.relayed_machine(family)
    client = kind(machine, network.directory, family)

    address = client.acquire()
    granted = server.leases()[address]
    assert in_rack(0 if way == "direct" else 1, address)
    assert (granted["state"], granted["mac"]) == ("active", machine.mac("eth0"))

    def renewal_moves_the_end():
        assert client.renew() == address
        return end_of(server.leases()[address]) > end_of(granted)

    wait_until(renewal_moves_the_end, "a longer lease")

    end = end_of(server.leases()[address])
    client.release()
    wait_until(lambda: not server.leases(), "the release")
    assert datetime.now(timezone.utc) < end, "the lease expired instead"

    assert capture.faults_in_replies(at_least=3) == []


@pytest.mark.parametrize("driver", DRIVERS)
def test_boot_files_are_served_from_the_same_address(network, driver):
    network.serve(rack(0), driver)
    files = network.directory / "files"
    files.mkdir()
    (files / "image").write_bytes(os.urandom(300_000))
    network.host.spawn("busybox", "httpd", "-f", "-h", files)
    network.host.spawn("dnsmasq", "--no-daemon", "--conf-file=/dev/null", "--port=0",
                       "--enable-tftp", f"--tftp-root={files}").wait_for("TFTP root")
    machine = network.machine()
    Udhcpc(machine, network.directory).acquire()
    machine.add_address("eth0", "fd00::99/64")

    for scheme in ("tftp", "http"):
        for host in (SERVER_ADDRESS[4], f"[{SERVER_ADDRESS[6]}]"):
            copy = network.directory / "copy"
            machine.run("curl", "-sSf", "--noproxy", "*", "--retry", 5, "--retry-connrefused",
                        "-o", copy, f"{scheme}://{host}/image")
            assert filecmp.cmp(copy, files / "image", shallow=False)
            copy.unlink()


@pytest.mark.parametrize("driver", DRIVERS)
def test_port_still_hears_after_more_frames_than_it_has_buffers(network, driver):
    network.serve(rack(0) + "[limits]\nclient-rate = 0\n", driver)
    probe = network.probe()
    for _ in range(1_000):
        for _ in range(39):
            probe.send(DISCOVER, mac(1))
        probe.discover(mac(1))
    assert in_rack(0, probe.acquire(mac(2)).address)
