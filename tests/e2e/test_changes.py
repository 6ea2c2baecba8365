"""The configuration changes under a running server."""

import signal

import pytest

from tests.e2e.helpers.changes import edit, refusal
from tests.e2e.probe import mac
from tools.lab.clients import Dhclient, Udhcpc
from tools.lab.net import wait_until

HELD = {4: "10.0.0.150", 6: "fd00::150"}


def subnets(first, last, lease_time="10m"):
    return f"""
        [[subnet]]
        cidr = "10.0.0.0/24"
        lease-time = "{lease_time}"
        pool = [{{ range = "10.0.0.{first}-10.0.0.{last}" }}]

        [[subnet]]
        cidr = "fd00::/64"
        lease-time = "{lease_time}"
        pool = [{{ range = "fd00::{first}-fd00::{last}" }}]
    """


@pytest.mark.parametrize("way", ["apply", "crash"])
@pytest.mark.parametrize("family", [4, 6])
def test_lease_outlives_its_range_and_ends_aloud(network, family, way):
    heard = network.directory / "heard"
    heard.touch()
    hook = f"""
        [[notify]]
        name = "provisioner"
        events = ["expired"]
        exec = ["/bin/sh", "-c", 'echo "$@" >> {heard}', "hook", "{{type}}", "{{address}}"]
    """
    server = network.serve(subnets(150, 150, "20s") + hook)
    client = Dhclient(network.machine(), network.directory, family)
    address = client.acquire()
    assert address == HELD[family]

    edit(server, subnets(100, 120, "20s") + hook)
    if way == "apply":
        assert server.ctl("apply", server.config_file)["displaced"] == 1
    else:
        server.kill()
        server.start()
    draining = server.leases()[address]
    assert draining["state"] == "draining"

    assert client.renew() == address
    assert server.leases()[address] == draining
    client.process.kill()

    wait_until(heard.read_text, "the hook to hear of the end")
    assert address not in server.leases()
    successor = network.machine("successor")
    server.ctl("host", "add", "db-1", "--mac", successor.mac("eth0"), "--address", address)
    assert Dhclient(successor, network.directory, family).acquire() == address
    assert heard.read_text() == f"expired {address}\n"


def test_diff_tells_what_would_drain_and_changes_nothing(network):
    server = network.serve(subnets(150, 150))
    network.probe().acquire(mac(1))
    lease = server.leases()["10.0.0.150"]
    file = edit(server, subnets(100, 120), workers=2)

    diff = server.ctl("diff", file)
    assert [each["address"] for each in diff["leases"]] == ["10.0.0.150"]
    assert diff["last-ends"] == lease["ends"]
    assert diff["needs-restart"] == ["server.workers"]
    text = server.leasectl("diff", file).stdout
    assert "- subnet 10.0.0.0/24, pool 10.0.0.150-10.0.0.150" in text
    assert "~ server, workers: 1 -> 2" in text
    assert "1 lease would drain" in text
    assert server.leases()["10.0.0.150"] == lease
    assert server.ctl("status")["config-version"] == 1


def test_status_and_pools_show_what_drains_until_a_rollback_restores_it(network):
    server = network.serve(subnets(150, 150))
    network.probe().acquire(mac(1))
    ends = server.leases()["10.0.0.150"]["ends"]
    server.ctl("apply", edit(server, subnets(100, 120)))

    status = server.ctl("status")
    assert (status["leases"]["draining"], status["draining-until"]) == (1, ends)
    [draining] = server.ctl("pools")["draining"]
    assert (draining["subnet"], draining["leases"], draining["until"]) == ("10.0.0.0/24", 1, ends)
    assert ends in server.leasectl("pools").stdout

    assert server.ctl("rollback", 1)["restored"] == 1
    assert server.leases()["10.0.0.150"]["state"] == "active"
    assert [(each["version"], each["cause"], each["current"]) for each in server.ctl("versions")] \
        == [(1, "start", False), (2, "apply", False), (3, "rollback to 1", True)]
    assert "leasectl versions" in refusal(server, "rollback", 9)


def test_rollback_outlasts_a_restart_until_the_file_is_applied_again(network):
    server = network.serve(subnets(150, 150))
    server.ctl("apply", edit(server, subnets(100, 120)))
    server.ctl("rollback", 1)
    server.stop()
    server.start()
    assert network.probe().acquire(mac(1)).address == "10.0.0.150"
    assert server.ctl("status")["drift"]["tables"] == [
        "subnet 10.0.0.0/24 differs", "subnet fd00::/64 differs"]

    assert server.ctl("apply", server.config_file)["displaced"] == 1
    assert server.ctl("status")["drift"] is None


def test_refuse_names_the_addresses(network):
    server = network.serve(subnets(150, 150))
    network.probe().acquire(mac(1))
    message = refusal(server, "apply", edit(server, subnets(100, 120)), "--on-removal", "refuse")
    assert f"10.0.0.150 is held by {mac(1)}" in message
    assert server.ctl("status")["config-version"] == 1


@pytest.mark.parametrize("way", ["apply", "sighup", "restart"])
def test_invalid_file_changes_nothing(network, way):
    server = network.serve(subnets(150, 150))
    client = Udhcpc(network.machine(), network.directory)
    address = client.acquire()
    file = edit(server, subnets(150, 150).replace("10.0.0.150-10.0.0.150", "10.0.1.1-10.0.1.9"))

    if way == "apply":
        message = refusal(server, "apply", file)
    else:
        if way == "sighup":
            server.process.send_signal(signal.SIGHUP)
        else:
            server.stop()
            server.start()
        [message] = wait_until(lambda: server.ctl("status")["warnings"], "the warning")
    assert f"{file}:" in message and "outside its subnet" in message
    assert client.renew() == address
    assert server.ctl("status")["config-version"] == 1


def test_hosts_are_kept_across_apply_and_restart(network):
    server = network.serve(subnets(100, 120))
    server.ctl("host", "add", "node 1", "--mac", mac(1), mac(2).upper(), "--address", "10.0.0.10",
               "--address", "fd00::10")
    server.ctl("apply", edit(server, subnets(100, 130)))
    server.kill()
    server.start()

    [host] = server.ctl("hosts")
    assert (host["name"], host["macs"]) == ("node 1", [mac(1), mac(2)])
    assert network.probe().acquire(mac(2)).address == "10.0.0.10"
    assert '"node 1"' in refusal(server, "host", "add", "node-2", "--mac", mac(1))

    assert server.ctl("host", "remove", "node 1")["displaced"] == 1
    assert server.ctl("hosts") == []
    assert server.leases()["10.0.0.10"]["state"] == "draining"
    assert "no host" in refusal(server, "host", "remove", "node 1")
