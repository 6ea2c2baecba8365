"""A NIC of many queues that carries the host's traffic too."""

import filecmp
import os
import re
import signal
import time

import pytest

from tests.e2e.helpers.interface_faults import first_port
from tests.e2e.helpers.metrics import scrape
from tests.e2e.network import SERVER_ADDRESS, in_rack, port, rack, twin_port
from tests.e2e.probe import DISCOVER, OFFER, mac
from tests.e2e.threads import thread_statuses
from tools.lab.net import wait_until
from tools.lab.server import program

WIDE_POOL = '[[subnet]]\ncidr = "10.0.0.0/16"\npool = [{ range = "10.0.1.0-10.0.255.0" }]\n'
PORTS = {"auto": port("nic0"), "af-xdp": port("nic0", "af-xdp"),
         "zero-copy": port("nic0", "af-xdp") + "zero-copy = true\n"}


def storm(machine):
    return machine.spawn(program("leasestorm"), "--interface", "eth0", "--mode", "discover",
                         "--clients", 50_000, "--rate", 20_000, "--duration", 120)


@pytest.mark.parametrize("kind, queues, workers", [
    ("auto", 256, 1), ("af-xdp", 33, 1), ("af-xdp", 64, 3), ("af-xdp", 256, 1),
    ("zero-copy", 64, 2)])
def test_request_on_each_queue_is_answered_at_once_and_counted(network, kind, queues, workers):
    network.plug_nic(queues)
    server = network.server(PORTS[kind] + WIDE_POOL, workers).start()
    probe = network.probe()
    probe.acquire(mac(0))

    for number in range(1, queues + 1):
        assert probe.heard(OFFER, probe.send(DISCOVER, mac(number)), wait_s=30)

    status = first_port(server)
    assert status["queues"] == (1 if kind == "auto" else queues)
    assert status["received"] > queues
    assert scrape(server)['port_frames_received_total{port="nic0"}'] == status["received"]


@pytest.mark.parametrize("kind", [*PORTS, "tap"])
def test_idle_queues_cost_a_spinning_worker_no_system_call(network, kind):
    if kind == "tap":
        ports = twin_port("wire0", "tap") + "queues = 4\n"
    else:
        network.plug_nic(64)
        ports = PORTS[kind] + "queues = 16\n"
    server = network.server("spin = true\n" + ports + rack(0)).start()
    if kind == "tap":
        network.make_eth0_a_bare_wire()
        network.host.bridge("br0", "eth0", "wire0")
    probe = network.probe()
    probe.acquire(mac(1))
    [worker] = [thread for thread, name in thread_statuses(server) if name == "worker-0"]

    def is_silent():
        """The kernels' own chatter may wake a queue."""
        trace = network.host.run("timeout", "-sINT", "0.5", "strace", "-p", worker, check=False)
        return re.fullmatch(r"strace: .* attached\nstrace: .* detached\n", trace.stderr)

    wait_until(is_silent, "half a second without a system call")
    assert in_rack(0, probe.acquire(mac(2)).address)


def test_auto_changes_nothing_on_the_interface_at_start_stop_or_crash(network):
    network.plug_nic(64)
    network.host.link_local("nic0")
    network.host.ip("neighbour add 10.0.0.9 lladdr 02:00:00:00:00:09 dev nic0")
    changes = network.host.spawn("ip", "monitor", "link")
    wait_until(lambda: network.host.ip("link set lo alias listening") or "lo:" in changes.output(),
               "the monitor to listen")
    server = network.server(port("nic0") + rack(0))
    probe = network.probe()

    for end in (server.kill, server.stop):
        server.start()
        probe.acquire(mac(1))
        end()

    assert "nic0" not in changes.output()
    assert "PERMANENT" in network.host.ip("neighbour show 10.0.0.9")


@pytest.mark.parametrize("kind", ["auto", "af-xdp"])
def test_download_passes_a_stopped_server_whose_rings_are_full(network, kind):
    network.plug_nic(4)
    server = network.server(PORTS[kind] + WIDE_POOL).start()
    image, copy = network.directory / "image", network.directory / "copy"
    image.write_bytes(os.urandom(5_000_000))
    network.host.spawn("busybox", "httpd", "-f", "-h", network.directory)
    machine = network.machine()
    machine.add_address("eth0", "10.0.0.9/24")

    def frames():
        return int(network.switch.run("awk", "/port1/ { print $11 }", "/proc/net/dev").stdout)

    server.process.send_signal(signal.SIGSTOP)
    flood = storm(machine)
    wait_until(lambda: frames() > 20_000, "the storm to fill the rings")
    machine.run("curl", "-sSf", "--noproxy", "*", "-o", copy, f"http://{SERVER_ADDRESS[4]}/image")
    flood.stop()
    server.process.send_signal(signal.SIGCONT)

    assert filecmp.cmp(copy, image, shallow=False)
    assert first_port(server)["device-drops"] > 0


@pytest.mark.parametrize("probing, bound", [("probe = false", 500), ("", 650)],
                         ids=["replies", "replies-and-probes"])
def test_replies_to_a_storm_leave_room_in_a_slow_links_queue(network, probing, bound):
    """The link carries 350 replies a second, and its queue holds 1,000. At most 330 replies
    wait there, with the bursts between two checks, and some 260 probes, which are short."""
    network.plug_nic(4)
    network.host.run("tc", "qdisc", "add", "dev", "nic0", "root", "tbf", "rate", "1mbit",
                     "burst", "2kb", "limit", 350_000)
    server = network.server(port("nic0") + WIDE_POOL + probing).start()

    flood = storm(network.machine())
    wait_until(lambda: first_port(server)["device-drops"] > 5000, "the storm to overflow the ring")
    time.sleep(1)
    queue = network.host.run("tc", "-s", "qdisc", "show", "dev", "nic0").stdout
    flood.stop()

    assert "dropped 0," in queue
    assert 0 < int(re.search(r"backlog \S+ (\d+)p", queue)[1]) < bound
