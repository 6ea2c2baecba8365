"""What the server tells systemd. tests/e2e/installed has it under a real one."""

import signal
import socket
import threading

import pytest

from tests.e2e.disks import SlowDisk, fleet_server
from tests.e2e.helpers.disk_faults import await_state
from tests.e2e.helpers.events import await_delivery, hook
from tests.e2e.network import in_rack, rack
from tests.e2e.probe import REQUEST, mac
from tests.e2e.threads import frozen
from tools.lab.net import wait_until


class Manager:
    """It reads all the time, as systemd does: a full socket would hold up the sender."""

    def __init__(self, lab):
        self._path = str(lab.directory / "notify")
        self._socket = lab.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
        self._socket.bind(self._path)
        self.environment = {"NOTIFY_SOCKET": self._path, "WATCHDOG_USEC": "1000000"}
        self.heard = []
        reader = threading.Thread(target=self._read)
        reader.start()
        lab.callback(reader.join)
        lab.callback(self._socket.shutdown, socket.SHUT_RD)

    def _read(self):
        while message := self._socket.recv(4096):
            self.heard += message.decode().splitlines()

    def count(self, line):
        """Of all that has been sent so far."""
        mark = f"MARK={len(self.heard)}"
        self._socket.sendto(mark.encode(), self._path)
        wait_until(lambda: mark in self.heard, "the socket to be read")
        return self.heard.count(line)

    def await_line(self, line, times=1):
        wait_until(lambda: self.heard.count(line) >= times, f"{line}, {times} times")

    def await_watchdog(self, times=3):
        self.await_line("WATCHDOG=1", self.count("WATCHDOG=1") + times)

    def await_status(self, text):
        wait_until(lambda: any(text in line for line in self.heard), f"a status with {text!r}")

    def phases(self):
        return [line for line in self.heard if line.startswith(("READY", "RELOADING", "STOPPING"))]


@pytest.fixture
def manager(network):
    return Manager(network.lab)


def test_server_reports_readiness_reload_and_stop(network, manager):
    server = fleet_server(network)
    server.launch(env=manager.environment)
    manager.await_line("READY=1")
    assert server.ctl("status")["serving"]
    assert in_rack(0, network.probe().acquire(mac(1)).address)
    manager.await_status("Serving; version: 1, leases: 1")

    server.config_file.write_text(server.config_file.read_text().replace("0.199", "0.200"))
    server.process.send_signal(signal.SIGHUP)
    manager.await_line("READY=1", times=2)
    assert server.ctl("status")["config-version"] == 2

    server.stop()
    manager.await_line("STOPPING=1")
    assert manager.phases() == ["READY=1", "RELOADING=1", "READY=1", "STOPPING=1"]


def test_refused_file_ends_the_reload_with_a_warning(network, manager):
    server = fleet_server(network).start(env=manager.environment)
    manager.await_line("READY=1")
    server.configure("nonsense")
    server.process.send_signal(signal.SIGHUP)
    manager.await_line("READY=1", times=2)
    manager.await_status("version: 1, leases: 0, warnings: 1")


def test_start_that_waits_for_the_disk_is_not_ready(network, manager):
    server, disk = fleet_server(network), SlowDisk(network)
    server.start().stop()
    server.config_file.write_text(server.config_file.read_text().replace("0.199", "0.200"))
    disk.stall()
    server.launch(disk.prefix, manager.environment)
    disk.await_held()
    assert manager.count("READY=1") == 0
    disk.resume()
    manager.await_line("READY=1")


@pytest.mark.parametrize("thread", ["worker-0", "expiry", "ports"])
def test_watchdog_is_not_fed_while_a_thread_is_stuck(network, manager, thread):
    server = fleet_server(network).start(env=manager.environment)
    manager.await_watchdog()
    with frozen(server, thread):
        fed = manager.count("WATCHDOG=1")
        wait_until(lambda: any("are stuck" in line and thread in line
                               for line in server.process.output().splitlines()), "the complaint")
        # One round may have been on its way, and one may count a beat from before.
        assert manager.count("WATCHDOG=1") <= fed + 2
    manager.await_watchdog()


def test_watchdog_is_fed_while_the_disk_is_stalled(network, manager):
    server, disk = fleet_server(network), SlowDisk(network)
    server.start(disk.prefix, manager.environment)
    probe = network.probe()
    offer = probe.discover(mac(1))
    disk.stall()
    probe.send(REQUEST, offer.mac, offer)
    await_state(server, "stalled")
    server.process.send_signal(signal.SIGHUP)
    manager.await_watchdog(times=8)
    disk.resume()


def test_hook_inherits_nothing_of_the_manager(network, manager):
    out = network.directory / "out"
    server = fleet_server(network, hook(f"env > {out}")).start(env=manager.environment)
    await_delivery(server)
    variables = {line.partition("=")[0] for line in out.read_text().splitlines()}
    assert "PATH" in variables
    assert not variables & manager.environment.keys()


def test_standby_is_ready(site, manager):
    site.node(rack(0)).start()
    standby = site.node(rack(0))
    standby.launch(env=manager.environment)
    manager.await_line("READY=1")
    manager.await_status("In cluster site-a; role: standby")
    manager.await_watchdog()


def test_node_without_its_etcd_does_not_hold_up_the_boot(site, manager):
    site.etcd.kill()
    node = site.node(rack(0))
    node.launch(env=manager.environment)
    manager.await_line("READY=1")
    manager.await_status("role: no-quorum")
    manager.await_watchdog()

    site.etcd.start()
    manager.await_status("Serving")
