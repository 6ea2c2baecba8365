"""What the server and its hooks may do once the ports are open."""

import os
import pwd
import signal
import sys

import pytest

from tests.e2e.helpers.events import await_delivery, hook
from tests.e2e.helpers.lifecycle import refusal
from tests.e2e.helpers.memif import await_offer
from tests.e2e.helpers.privileges import (AS_NOBODY, BPF, DAC_OVERRIDE, IPC_LOCK,
                                          NET_BIND_SERVICE_ADMIN_AND_RAW, credentials, start)
from tests.e2e.network import SERVER_CIDRS, in_rack, port, rack, twin_port
from tests.e2e.probe import mac
from tests.e2e.threads import thread_statuses
from tools.lab.net import wait_until
from tools.lab.server import program

NOBODY = pwd.getpwnam("nobody")


def on_eth0(network, driver="auto"):
    network.host.add_address("eth0", *SERVER_CIDRS)
    return port("eth0", driver) + rack(0)


def expected(user, capabilities):
    uid, gid = (NOBODY.pw_uid, NOBODY.pw_gid) if user else (0, os.getgid())
    groups = os.getgrouplist("nobody", gid) if user else os.getgroups()
    return {"Uid": {uid}, "Gid": {gid}, "Groups": set(groups), "CapInh": 0, "CapPrm": capabilities,
            "CapEff": capabilities, "CapBnd": 0, "CapAmb": 0, "NoNewPrivs": 1}


@pytest.mark.parametrize("user", ["", AS_NOBODY], ids=["root", "nobody"])
@pytest.mark.parametrize("driver, own_needs",
                         [("af-xdp", BPF | IPC_LOCK), ("af-packet", IPC_LOCK), ("tap", 0)])
def test_every_thread_keeps_only_what_its_ports_need(network, driver, own_needs, user):
    config = twin_port("wire0", "tap") + rack(0) if driver == "tap" else on_eth0(network, driver)
    server = start(network, user + config, workers=2)
    threads = {thread: credentials(status) for thread, status in thread_statuses(server).items()}

    kept = NET_BIND_SERVICE_ADMIN_AND_RAW | own_needs | (0 if user else DAC_OVERRIDE)
    assert any(name.startswith(("eal-intr", "dpdk-intr")) for _, name in threads)
    assert threads == dict.fromkeys(threads, expected(user, kept))


@pytest.mark.parametrize("user, prefix", [
    ("", []), (AS_NOBODY, []),
    ("", ["setpriv", "--inh-caps=+net_raw", "--ambient-caps=+net_raw"]),
    ("", ["setpriv", "--bounding-set=-setpcap"]),
], ids=["root", "nobody", "ambient", "fixed-bounding-set"])
def test_hook_has_no_capability_descriptor_or_blocked_signal(network, user, prefix):
    out = network.directory / "out"
    out.touch()
    out.chmod(0o666)
    script = f"exec > {out}; echo HOME:$HOME; echo Open: $(ls /proc/self/fd); cat /proc/self/status"
    server = start(network, user + on_eth0(network) + hook(script), prefix=prefix)
    await_delivery(server)

    status = out.read_text()
    assert {**credentials(status), "CapBnd": 0} == expected(user, 0)
    assert "Open: 0 1 2 3\n" in status  # the last is ls's own
    assert f"SigBlk:\t{0:016}" in status
    assert not user or f"HOME:{NOBODY.pw_dir}\n" in status


def test_user_takes_over_the_store_that_root_made(network):
    config = on_eth0(network)
    server = start(network, config)
    probe = network.probe()
    address = probe.acquire(mac(1)).address
    server.kill()

    server.configure(AS_NOBODY + config)
    start(network, server=server)

    assert address in server.leases()
    assert probe.acquire(mac(2)).address != address
    assert {path.owner() for path in [server.data_dir, *server.data_dir.iterdir()]} == {"nobody"}


def test_directory_that_holds_other_things_keeps_its_owner(network):
    config = on_eth0(network)
    server = start(network, config)
    server.stop()
    (server.data_dir / "notes").touch()

    server.configure(AS_NOBODY + config)
    start(network, server=server)

    assert server.data_dir.owner() == (server.data_dir / "notes").owner() == "root"
    assert network.probe().acquire(mac(1)).address in server.leases()


@pytest.mark.parametrize("link", [os.symlink, os.link], ids=["symbolic", "hard"])
def test_link_in_the_data_directory_leads_root_to_no_other_file(network, link):
    server = network.server(AS_NOBODY + on_eth0(network))
    bystander = network.directory / "bystander"
    bystander.write_text("root's own")
    start(network, server=server)
    server.stop()
    (server.data_dir / "lock.mdb").unlink()
    link(bystander, server.data_dir / "lock.mdb")

    assert "lock.mdb: Permission denied" in refusal(server)
    assert (bystander.owner(), bystander.read_text()) == ("root", "root's own")


def test_only_a_link_of_roots_leads_to_the_data_directory(network):
    server = network.server(AS_NOBODY + on_eth0(network))
    elsewhere = network.directory / "elsewhere"
    elsewhere.mkdir()
    server.data_dir.symlink_to(elsewhere)

    os.lchown(server.data_dir, NOBODY.pw_uid, -1)
    assert f"{server.data_dir} is a symbolic link" in refusal(server)
    assert elsewhere.owner() == "root"

    os.lchown(server.data_dir, 0, -1)
    start(network, server=server)
    assert (elsewhere / "data.mdb").owner() == "nobody"


def test_socket_admits_the_user_and_not_the_rest_of_its_group(network):
    server = start(network, AS_NOBODY + on_eth0(network))

    def connect_as(uid):
        script = f"import socket; socket.socket(socket.AF_UNIX).connect('{server.socket}')"
        return network.host.run("setpriv", f"--reuid={uid}", f"--regid={NOBODY.pw_gid}",
                                "--clear-groups", sys.executable, "-c", script, check=False)

    assert connect_as(NOBODY.pw_uid).returncode == 0
    assert "Permission denied" in connect_as(pwd.getpwnam("daemon").pw_uid).stderr


def test_reload_of_a_file_that_the_user_cannot_read_says_so(network):
    server = network.server(AS_NOBODY + on_eth0(network))
    server.config_file.chmod(0o600)
    start(network, server=server)

    server.process.send_signal(signal.SIGHUP)

    server.process.wait_for(f"{server.config_file}: Permission denied")
    assert "Permission denied" in server.ctl("status")["warnings"][0]
    assert in_rack(0, network.probe().acquire(mac(1)).address)


def test_change_of_user_waits_for_a_restart(network):
    config = on_eth0(network)
    server = start(network, config)
    server.configure(AS_NOBODY + config)
    server.process.send_signal(signal.SIGHUP)
    server.process.wait_for("by then: server.user")


def test_memif_peer_may_come_after_the_change_of_user(network):
    path = network.directory / "memif.sock"
    start(network, AS_NOBODY + twin_port(path, "memif") + rack(0))
    await_offer(path, mac(1))


def test_server_still_ends_with_a_parent_that_asked_for_that(network):
    server = network.server(AS_NOBODY + on_eth0(network))
    parent = network.host.spawn("sh", "-c", 'setpriv --pdeathsig TERM "$@" & wait', "sh",
                                program("leasehold"), "--config", server.config_file)
    parent.wait_for("serving")
    parent.stop()
    wait_until(lambda: "stopping" in parent.output(), "the server to stop")


def test_unknown_user_is_named_before_anything_is_made(network):
    server = network.server('user = "no-such-user"\n' + on_eth0(network))
    assert "no user no-such-user; make one with `useradd" in refusal(server)
    assert not server.data_dir.exists()


def test_server_that_cannot_change_its_user_does_not_serve(network):
    server = network.server(AS_NOBODY + on_eth0(network))
    assert "cannot become user nobody" in refusal(server, "setpriv", "--bounding-set=-setgid")
