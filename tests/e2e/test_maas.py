"""The maas-socket consumer and the release hook, against a mock of MAAS."""

import json
import sys

import pytest

from tests.e2e import mock_maas
from tests.e2e.helpers.events import await_delivery, await_error
from tests.e2e.network import port, rack
from tests.e2e.probe import mac
from tools.lab.clients import Dhcpcd, Udhcpc
from tools.lab.net import wait_until
from tools.lab.server import ROOT

HOOK = ROOT / "packaging/hooks/maas-release"
URL = f"http://127.0.0.1:{mock_maas.PORT}/MAAS"


class Maas:
    """On the loopback of the server's namespace."""

    def __init__(self, network):
        self.host = network.host
        self.directory = network.directory / "maas"
        self.directory.mkdir()
        self.key_file = self.directory / "key"
        self.key_file.write_text(mock_maas.KEY + "\r\n")
        self.outage = self.directory / "down"
        self.set_ranges("10.0.0.100-10.0.0.199 fd00::100-fd00::1ff")
        self.hook_command = [str(HOOK), "--url", URL, "--key-file", str(self.key_file)]
        self.feed = f'[[notify]]\nname = "maas"\nmaas-socket = "{self.directory}/dhcpd.sock"\n'
        self.hook = f'[[notify]]\nname = "hook"\nexec = {json.dumps(self.hook_command)}\n'

    def start(self):
        self.process = self.host.spawn(sys.executable, mock_maas.__file__, self.directory)
        self.process.wait_for("listening")

    def set_ranges(self, ranges):
        (self.directory / "ranges").write_text(ranges)

    def observed(self):
        return json.loads((self.directory / "observed").read_text())

    def await_observed(self, wanted):
        wait_until(lambda: self.observed() == wanted, f"MAAS to have {wanted}")

    def run_hook(self, event, *words):
        return self.host.run("sh", "-c", 'echo "$0" | "$@"', json.dumps(event),
                             *self.hook_command, *words, check=False)


@pytest.fixture
def maas(network):
    return Maas(network)


def test_maas_follows_real_clients_though_it_starts_after_them_and_a_restart(network, maas):
    server = network.serve(rack(0) + maas.feed + maas.hook)
    machine = network.machine()
    four, six = Udhcpc(machine, network.directory), Dhcpcd(machine, network.directory, 6)
    leases = {client.acquire(): machine.mac("eth0") for client in (four, six)}
    await_error(server, "MAAS is not listening", "maas")
    server.stop()
    server.start()

    maas.start()
    maas.await_observed(leases)
    four.release()
    six.release()
    maas.await_observed({})
    await_delivery(server)
    assert "/MAAS/api" not in maas.process.output()


@pytest.mark.parametrize("has_hook", [True, False])
def test_drained_address_is_freed_by_the_hook_alone_even_after_an_outage(network, maas, has_hook):
    maas.start()
    consumers = maas.feed + (maas.hook if has_hook else "")
    server = network.serve(rack(0, "lease-time = 5") + consumers)
    probe = network.probe()
    maas.outage.touch()
    address = probe.acquire(mac(1)).address
    maas.await_observed({address: mac(1)})

    maas.set_ranges("10.0.0.150-10.0.0.199")
    server.configure(port("eth0") + rack(0).replace("10.0.0.100-", "10.0.0.150-") + consumers)
    server.ctl("apply", server.config_file)
    kept = {probe.acquire(mac(2)).address: mac(2)}
    maas.process.wait_for(f"discarded expiry {address}")
    maas.await_observed({address: mac(1)} | kept)

    if has_hook:
        await_error(server, "MAAS answered 502")
        maas.outage.unlink()
        await_delivery(server)
        assert maas.observed() == kept
        assert maas.process.output().count("op=release") == 1


def test_hook_frees_nothing_but_the_record_of_a_draining_lease_that_has_ended(network, maas):
    maas.start()
    network.serve(rack(0) + maas.feed)
    address = network.probe().acquire(mac(1)).address
    maas.await_observed({address: mac(1)})
    event = {"address": address, "mac": mac(1), "state": "ended", "draining": True}

    for difference in ({"draining": False}, {"state": "draining"}, {"mac": mac(2)}, {"mac": None},
                       {"address": "10.0.0.7"}, {"prefix-length": 56}):
        assert maas.run_hook(event | difference).returncode == 0
        assert maas.observed() == {address: mac(1)}
    for _ in range(2):
        assert maas.run_hook(event, "--url", f"{URL}/api/2.0/").returncode == 0
        assert maas.observed() == {}


def test_hook_fails_with_the_cause_and_without_the_key(maas):
    def failure(*words):
        done = maas.run_hook(
            {"address": "10.0.0.7", "mac": mac(1), "state": "ended", "draining": True}, *words)
        assert done.returncode == 1
        assert "s3cret" not in done.stderr and "Traceback" not in done.stderr
        return done.stderr

    assert "cannot reach MAAS" in failure()
    maas.start()
    assert "check --url" in failure("--url", f"{URL}/elsewhere")
    maas.key_file.write_text(mock_maas.KEY + "2")
    assert "check the key" in failure()
    maas.key_file.write_text("s3cret")
    assert "holds no API key" in failure()
    maas.key_file.unlink()
    assert "No such file" in failure()
