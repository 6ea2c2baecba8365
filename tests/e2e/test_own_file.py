"""The server's own file, beside changes that came through the API."""

import signal

import pytest

from tests.e2e.helpers.changes import edit
from tests.e2e.network import rack
from tools.lab.net import wait_until


def subnet(number, settings=""):
    return f'[[subnet]]\ncidr = "10.{number}.0.0/24"\n{settings}\n'


def racks(server):
    return {int(each["cidr"].split(".")[1]): each.get("lease-time")
            for each in server.ctl("subnets") if "." in each["cidr"]}


def reload(server):
    """Returns once the server has said what came of it."""
    def outcomes():
        return sum("stays in force" in line for line in server.process.lines())

    before = outcomes()
    server.process.send_signal(signal.SIGHUP)
    wait_until(lambda: outcomes() > before, "the reload")


def restart(server):
    server.kill()
    server.start()


@pytest.mark.parametrize("load", [reload, restart])
def test_only_the_edits_of_the_file_are_applied(network, load):
    server = network.serve(subnet(0) + subnet(1) + subnet(2) + subnet(3))
    server.ctl("subnet", "add", "10.7.0.0/24")
    server.ctl("subnet", "set", "10.1.0.0/24", "--lease-time", "1h")
    version = server.ctl("subnet", "remove", "10.2.0.0/24")["config-version"]

    load(server)
    status = server.ctl("status")
    assert (status["config-version"], status["warnings"]) == (version, [])
    assert status["drift"]["tables"] == [
        "subnet 10.1.0.0/24 differs", "subnet 10.7.0.0/24 is not in the file",
        "subnet 10.2.0.0/24 is only in the file"]
    assert "subnet 10.7.0.0/24 is not in the file" in server.leasectl("status").stdout

    for lease_time in ["2h", "3h"]:
        edit(server, subnet(0, f'lease-time = "{lease_time}"') + subnet(1) + subnet(2) + subnet(4))
        load(server)
        assert racks(server) == {0: lease_time, 1: "1h", 4: None, 7: None}

    server.ctl("apply", server.config_file)
    assert racks(server) == {0: "3h", 1: None, 2: None, 4: None}
    assert server.ctl("status")["drift"] is None


def test_table_that_both_have_changed_is_refused_until_they_agree(network):
    server = network.serve(subnet(0) + subnet(1))
    for minutes in range(10, 62):  # More than the versions that are kept.
        server.ctl("subnet", "set", "10.1.0.0/24", "--lease-time", f"{minutes}m")
    edit(server, subnet(0) + subnet(1, 'lease-time = "2h"') + subnet(2))
    reload(server)
    [warning] = server.ctl("status")["warnings"]
    assert "subnet 10.1.0.0/24 was changed here and also through the API" in warning
    assert racks(server) == {0: None, 1: "61m"}

    edit(server, subnet(0) + subnet(1, "lease-time='61m'  # as in force"))
    server.process.send_signal(signal.SIGHUP)
    wait_until(lambda: not server.ctl("status")["warnings"], "the reload")


def test_another_text_under_the_name_of_the_file_is_a_change_by_others(network):
    server = network.serve(subnet(0))
    original = server.config_file.read_text()
    network.host.run("curl", "-sSf", "--noproxy", "*", "--unix-socket", server.socket, "-X", "PUT",
                     "--data-binary", original + subnet(7),
                     f"http://localhost/v1/config?file={server.config_file}")
    reload(server)
    assert set(racks(server)) == {0, 7}


@pytest.mark.parametrize("load", [reload, restart])
def test_file_that_was_cut_short_is_not_loaded(network, load):
    server = network.serve("".join(map(subnet, range(40))))
    edit(server, subnet(0))
    load(server)
    assert "39 of the 40 subnets" in server.ctl("status")["warnings"][0]
    assert len(racks(server)) == 40
    server.ctl("apply", server.config_file, "--confirm")
    assert server.ctl("status")["warnings"] == []


def test_sighup_on_any_node_of_a_cluster_keeps_a_rack(site):
    first, second = site.start(rack(0), rack(0))
    first.ctl("subnet", "add", "10.7.0.0/24")
    reload(first)
    site.await_copies(first)
    first.ctl("cluster", "handover")
    reload(second)
    assert second.ctl("status")["drift"]["tables"] == ["subnet 10.7.0.0/24 is not in the file"]

    second.config_file.write_text(second.config_file.read_text() + subnet(8))
    reload(second)
    assert set(racks(second)) == {0, 7, 8}
