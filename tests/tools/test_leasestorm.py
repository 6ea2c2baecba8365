"""The whole program, against a server that shares nothing with it: dnsmasq."""

import json
import signal

import pytest

from tools.lab.net import Lab, lines_of, veth, wait_until
from tools.lab.server import Server, program

RELAYED_V4 = ["--server", "10.0.0.1", "--source", "10.0.0.2", "--subnet", "10.64.0.0/24"]
RELAYED_V6 = ["--server", "fd00::1", "--source", "fd00::2", "--subnet", "fd00:1::/64"]
RANGES = ["10.0.0.100,10.0.0.119", "10.64.0.100,10.64.0.119,255.255.255.0",
          "fd00::100,fd00::1ff,64", "fd00:1::100,fd00:1::1ff,64"]


class Wire:
    def __init__(self, lab):
        self.directory = lab.directory
        self.ack_log = lab.directory / "acks"
        self.server, self.fleet = lab.namespace("server"), lab.namespace("fleet")
        veth(self.server, "eth0", self.fleet, "eth0")
        self.server.add_address("eth0", "10.0.0.1/24", "fd00::1/64")
        self.server.ip("route add 10.64.0.0/16 via 10.0.0.2")
        self.server.link_local("eth0")

    def serve(self, lease_file="leases"):
        dnsmasq = self.server.spawn(
            "/usr/sbin/dnsmasq", "--no-daemon", "--conf-file=/dev/null", "--port=0", "--no-ping",
            "--interface=eth0", "--dhcp-sequential-ip", "--dhcp-authoritative",
            f"--dhcp-leasefile={self.directory / lease_file}",
            *(f"--dhcp-range={addresses},10m" for addresses in RANGES))
        dnsmasq.wait_for("started")
        return dnsmasq

    def storm(self, *options):
        """One client at a time, as dnsmasq would offer them all the same address."""
        return self.fleet.spawn(program("leasestorm"), "--interface", "eth0", "--json",
                                "--window", 1, "--retries", 250, "--ack-log", self.ack_log,
                                *options)

    def acks(self):
        return [line.split() for line in lines_of(self.ack_log)]


@pytest.fixture
def wire(tmp_path):
    with Lab(tmp_path) as lab:
        yield Wire(lab)


@pytest.mark.parametrize("wiring", [["-4"], ["-6"], RELAYED_V4, RELAYED_V6],
                         ids=["direct-v4", "direct-v6", "relayed-v4", "relayed-v6"])
def test_ack_log_holds_what_the_server_granted(wire, wiring):
    server = wire.serve()
    storm = wire.storm(*wiring, "--clients", 8, "--shape", "mixed", "--mode", "renew")
    assert storm.wait() == 0, storm.output()
    summary = json.loads(storm.output())
    assert (summary["leases"], summary["renewals"], summary["lost"]) == (8, 8, 0)

    server.stop()
    rows = [line.split() for line in (wire.directory / "leases").read_text().splitlines()]
    granted = {row[2] for row in rows if row[0] != "duid"}
    assert len(granted) == 8
    assert {address for _, address, _ in wire.acks()} == granted


def test_server_that_comes_back_without_its_leases_is_caught(wire):
    server = wire.serve()
    storm = wire.storm(*RELAYED_V4, "--clients", 100000, "--timeout", 0.25, "--rate", 20)
    wait_until(wire.acks, "a first lease")
    server.kill()
    wire.serve(lease_file="empty")
    wait_until(lambda: len(wire.acks()) > 20, "more leases than the pool has addresses")
    storm.send_signal(signal.SIGINT)
    assert storm.wait() == 1
    assert json.loads(storm.output())["violations-by-kind"]["duplicate-address"] > 0


def test_sigterm_ends_a_run_with_its_summary(wire):
    wire.serve()
    storm = wire.storm("--clients", 4, "--rate", 20, "--duration", 600)
    wait_until(wire.acks, "a first lease")
    assert storm.stop() == 0
    assert json.loads(storm.output())["leases"] == len(wire.acks())


def test_memif_carries_more_frames_than_its_rings_count(wire):
    """Against Leasehold, as dnsmasq has no memif. A ring's positions wrap at 65,536."""
    socket = wire.directory / "memif.sock"
    server = Server(wire.server, wire.directory, f"""
        [[port]]
        interface = "{socket}"
        driver = "memif"
        addresses = ["10.1.0.1/24"]
        [[subnet]]
        cidr = "10.64.0.0/16"
        [[subnet.pool]]
        range = "10.64.1.0-10.64.99.0"
    """).start()
    command = [program("leasestorm"), "--memif", socket, "--json", "--server", "10.1.0.1",
               "--source", "10.1.0.2", "--subnet", "10.64.0.0/16", "--window", 4000,
               "--clients", 4000, "--retries", 250, "--mode", "renew"]
    summary = json.loads(wire.fleet.run(*command, "--warm-up", "--count", 70_000).stdout)
    assert (summary["leases"], summary["renewals"], summary["lost"]) == (0, 70_000, 0)

    storm = wire.fleet.spawn(*command, "--rate", 20, "--duration", 600, "--ack-log", wire.ack_log)
    wait_until(wire.acks, "a lease over the second connection")
    server.kill()
    assert storm.wait() == 2
    assert "the server hung up" in storm.output()


def test_silence_is_reported(wire):
    done = wire.fleet.run(program("leasestorm"), "-i", "eth0", "--clients", 5, "--timeout", 0.01,
                          check=False)
    assert done.returncode == 3
    assert "5 lost (100.00%)" in done.stdout
    assert "nothing answered on eth0" in done.stderr


@pytest.mark.parametrize("options, complaint", [
    (["-i", "eth9"], "there is no interface eth9"),
    (["--memif", "/nonexistent/memif.sock"], "start a server with a memif port there"),
    ([], "--interface or --memif is required"),
    (["-i", "lo"], "lo is not Ethernet"),
    (["-i", "eth0", "--ack-log", "/"], "cannot write --ack-log /"),
])
def test_unusable_setup_is_named(wire, options, complaint):
    done = wire.fleet.run(program("leasestorm"), *options, check=False)
    assert done.returncode == 2
    assert complaint in done.stderr
