"""Starting, refusing to start, and stopping."""

import signal
from datetime import datetime, timezone

import pytest

from tests.e2e.capture import Capture
from tests.e2e.helpers.lifecycle import refusal
from tests.e2e.network import SERVER_CIDRS, in_rack, port, rack, twin_port
from tests.e2e.probe import mac
from tools.lab.clients import Dhclient, Udhcpc
from tools.lab.net import wait_until, with_private
from tools.lab.server import program


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT], ids=lambda number: number.name)
def test_signal_stops_the_server_cleanly(network, number):
    server = network.serve(rack(0), "af-xdp")
    assert "xdp" in network.host.ip("link show eth0")

    server.process.send_signal(number)

    assert server.process.wait() == 0
    assert "xdp" not in network.host.ip("link show eth0")
    assert server.leasectl("status").returncode == 1


def test_restart_keeps_the_leases(network):
    server = network.serve(rack(0))
    probe = network.probe()
    address = probe.acquire(mac(1)).address
    before = server.leases()

    server.stop()
    server.start()

    assert server.leases()[address]["ends"] == before[address]["ends"]
    assert probe.acquire(mac(2)).address != address
    assert probe.acquire(mac(1)).address == address


def test_lease_expires_and_its_address_is_given_again(network):
    server = network.serve('[[subnet]]\ncidr = "10.0.0.0/24"\nlease-time = "8s"\n'
                           '[[subnet.pool]]\nrange = "10.0.0.100-10.0.0.100"')
    probe = network.probe()
    probe.acquire(mac(1))
    end = datetime.fromisoformat(server.leases()["10.0.0.100"]["ends"])

    wait_until(lambda: not server.leases(), "the lease to expire")

    assert datetime.now(timezone.utc) >= end
    assert probe.acquire(mac(2)).address == "10.0.0.100"


def test_second_server_on_one_data_directory_is_refused(network):
    first = network.serve(rack(0))

    message = refusal(first)

    assert str(first.data_dir) in message and "another" in message
    address = network.probe().acquire(mac(1)).address
    assert address in first.leases()


def test_missing_interface_is_named_with_the_remedy(network):
    message = refusal(network.server(port("eth7") + rack(0)))
    assert "no interface eth7" in message and "ip link" in message


@pytest.mark.parametrize("driver", ["auto", "af-xdp", "af-packet", "tap"])
def test_missing_privilege_is_named(network, driver):
    network.host.add_address("eth0", *SERVER_CIDRS)
    config = twin_port("wire0", driver) if driver == "tap" else port("eth0", driver)
    message = refusal(network.server(config + rack(0)), "setpriv", "--bounding-set=-all")
    assert "CAP_NET_" in message


def test_trial_needs_no_file_and_leaves_a_configured_server_alone(network):
    network.host.add_address("eth0", *SERVER_CIDRS)
    mounts = {path: network.directory / path.replace("/", "-") for path in ("/run", "/var/lib")}
    for folder in mounts.values():
        folder.mkdir()
    trial = network.host.spawn(*with_private(mounts), program("leasehold"), "--interface", "eth0",
                               "--pool", "10.0.0.100-10.0.0.199", name="leasehold",
                               env={"TMPDIR": str(network.directory)})

    address = Udhcpc(network.machine(), network.directory).acquire()

    assert in_rack(0, address)
    assert address in network.host.run(*with_private(mounts), program("leasectl"), "leases").stdout
    assert not list(mounts["/var/lib"].glob("leasehold/*.mdb"))
    assert trial.stop() == 0


def test_server_keeps_its_duid_across_a_crash(network):
    server = network.serve(rack(0))
    capture = Capture(network.switch, "port0", network.directory)

    Dhclient(network.machine("before"), network.directory, 6).acquire()
    server.kill()
    server.start()
    Dhclient(network.machine("after"), network.directory, 6).acquire()

    def duids_of_both_clients():
        rows = {row[0] for row in capture.fields("dhcpv6.msgtype == 7", "dhcpv6.duid.bytes")}
        return [set(row.split(",")) for row in rows] if len(rows) >= 2 else None

    first, second = wait_until(duids_of_both_clients, "a Reply to each client")
    assert len(first & second) == 1
