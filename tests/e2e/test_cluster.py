"""A cluster's everyday life, as docs/cluster.md has it."""

import json
import random
import shutil
import signal

from tests.e2e.api import Api
from tests.e2e.helpers.cluster import (
    CHECKPOINT, LOG, await_compaction, complaint, history, holdings, other_warnings)
from tests.e2e.helpers.events import await_delivery, events_of, hook
from tests.e2e.network import rack, site_probe
from tests.e2e.probe import mac
from tools.lab.clients import Dhclient
from tools.lab.net import lines_of, wait_until

ARCHIVE = "/leasehold/clusters/site-a/archive/"


def test_leases_and_events_outlast_a_handover_and_a_crash(site):
    first, second = site.start(rack(0), rack(0))
    probe = site_probe(site)
    addresses = [probe.acquire(mac(1)).address]

    assert first.ctl("cluster", "handover") == {"active": "pxe-2"}
    addresses.append(probe.acquire(mac(2)).address)
    second.kill()
    assert site.active(first)
    addresses.append(probe.acquire(mac(3)).address)

    assert list(first.leases()) == addresses
    assert first.leasectl("--json", "events").stdout.count('"granted"') == 3
    assert first.leasectl("verify").returncode == 0


def test_node_with_a_stale_file_joins_and_takes_over_all_that_is_shared(site):
    heard = site.lab.directory / "heard"
    first, = site.start(rack(0))
    current = rack(0).replace("10.0.0.100-", "10.0.0.150-") + hook('cat >> "$1"', heard)
    first.configure_member(current)
    first.ctl("apply", first.config_file)
    first.ctl("host", "add", "node-1", "--mac", mac(1), "--address", "10.0.0.10")
    probe = site_probe(site)
    assert probe.acquire(mac(1)).address == "10.0.0.10"
    client = Dhclient(site.machine("machine"), site.lab.directory, 6)
    client.acquire()
    squatter = site.machine("squatter")
    squatter.add_address("eth0", "10.0.0.150/24")
    wait_until(lambda: squatter.run("bash", "-c", "echo > /dev/udp/10.0.0.99/9")
               and "observed" in [each["type"] for each in events_of(first)], "an observation")
    await_delivery(first)

    second = site.node(rack(0))
    second.configure_member(rack(0), workers=2)
    second.start()
    second.process.send_signal(signal.SIGHUP)
    second.process.wait_for("a standby does not apply its file at SIGHUP")
    assert "active server, pxe-1" in complaint(second, "apply", second.config_file)
    site.await_copies(first)
    shared = [holdings(first), history(first), first.ctl("versions"), first.ctl("hosts")]
    first.stop()
    site.active(second)

    assert [holdings(second), history(second), second.ctl("versions"),
            second.ctl("hosts")] == shared
    assert "version 2 stays in force, and differs from" in second.process.output()
    assert second.ctl("status")["workers"] == 2
    assert [each["address"] for each in second.ctl("observed")] == ["10.0.0.150"]
    assert probe.acquire(mac(2)).address == "10.0.0.151"
    # A Release names the DUID that the client knows, and is not heard under another.
    client.release()
    wait_until(lambda: len(second.leases()) == 2, "the release")
    await_delivery(second)
    numbers = [json.loads(line)["seq"] for line in lines_of(heard)]
    assert numbers == list(range(numbers[0], second.view()["event"] + 1))

    second.ctl("apply", second.config_file)
    assert second.ctl("pools")["pools"][0]["size"] == 100
    assert not other_warnings(second)


def test_status_and_handover_say_who_is_active_and_what_stands_in_the_way(site):
    first, = site.start(rack(0))
    assert "no standby is ready" in complaint(first, "cluster", "handover")
    second, third = site.node(rack(0)).start(), site.node(rack(0)).start()
    site.await_copies(first)

    wait_until(lambda: second.leasectl("cluster", "status").stdout == (
        "Cluster site-a, as pxe-2 sees it:\n\n"
        "NODE   ROLE     LAST EVENT\n"
        "pxe-1  active            2\n"
        "pxe-2  standby           2\n"
        "pxe-3  standby           2\n"), "the table of the manual")
    assert second.leasectl("cluster", "status").returncode == 0
    assert "site-a, as pxe-2: standby; pxe-1 is active" in second.leasectl("status").stdout
    assert "active server, pxe-1" in complaint(second, "cluster", "handover")
    assert "no standby named pxe-9" in complaint(first, "cluster", "handover", "--to", "pxe-9")
    assert "pxe-1 is the active server" in complaint(first, "cluster", "handover", "--to", "pxe-1")
    done = first.leasectl("cluster", "handover", "--to", "pxe-3")
    assert (done.returncode, done.stdout) == (0, "pxe-3 is now the active server.\n")
    assert site_probe(site).acquire(mac(1)).server == third.address

    second.namespace.ip("link set eth0 down")
    wait_until(lambda: "unfit" in third.leasectl("cluster", "status").stdout, "an unfit node")
    assert second.leasectl("status").returncode == 1
    assert not second.leasectl("--json", "status").stdout.count('"up": true')
    assert "no standby named pxe-2" in complaint(third, "cluster", "handover", "--to", "pxe-2")


def test_warning_of_a_service_goes_with_the_active_role(site):
    relayed = '\n[[subnet]]\ncidr = "fd00:99::/64"\nrouter-advertisements = true\n'
    first, second = site.start(rack(0) + relayed, rack(0) + relayed)

    def warns(node):
        return "gets no router advertisements" in node.leasectl("status").stdout

    wait_until(lambda: warns(first), "the first node's warning")
    first.ctl("cluster", "handover")
    wait_until(lambda: warns(second), "the second node's warning")
    wait_until(lambda: first.role() == "standby", "the first node to stand by")
    assert not warns(first)


def test_empty_and_long_absent_nodes_catch_up_after_a_large_file_has_outgrown_the_log(site):
    first, absent = site.start(rack(0), rack(0), settings='log-size = "64KiB"')
    probe = site_probe(site)
    ended = probe.acquire(mac(1)).address
    first.ctl("host", "add", "gone", "--mac", mac(9))
    site.await_copies(first)
    absent.stop()
    first.ctl("release", ended)
    first.ctl("host", "remove", "gone")
    needed = site.etcd.keys(LOG)[-1]

    # Even compressed, the first is more than etcd takes in a request.
    for size in (1_800_000, 40_000):
        noise = random.Random(size).randbytes(size).hex()
        checkpoint = site.etcd.etcdctl("get", CHECKPOINT).stdout
        first.configure_member(f"{rack(0)}# {noise}", settings='log-size = "64KiB"')
        first.ctl("apply", first.config_file)
        wait_until(lambda: site.etcd.etcdctl("get", CHECKPOINT).stdout != checkpoint,
                   "the next checkpoint")
    wait_until(lambda: needed not in site.etcd.keys(LOG), "the log to be deleted")
    await_compaction(site.etcd)
    probe.acquire(mac(2))

    empty = site.node(rack(0))
    for node in (absent, empty):
        node.start()
        assert "loading the cluster's checkpoint" in node.process.output()
        site.await_copies(first, node)
        assert holdings(node) == holdings(first) != {}
        assert node.ctl("versions") == first.ctl("versions")
        assert not node.ctl("hosts")
        assert history(node) == history(first)
        assert node.ctl("verify")["head"] == first.view()["event"]

    first.kill()
    shutil.rmtree(first.data_dir)
    active = site.active(absent, empty)
    large = sorted(each["version"] for each in active.ctl("versions"))[1]
    active.ctl("rollback", large)
    assert len(Api(active)("GET", "/v1/config")) > 3_600_000
    first.start()
    site.await_copies(active)
    assert holdings(first) == holdings(active)
    assert history(first) == history(active)


def test_node_that_joins_gets_the_history_that_the_archive_has_without_a_gap(site):
    def past(node):
        return [(each["seq"], each["time"], each["type"]) for each in events_of(node)]

    def join_anew():
        second.stop()
        shutil.rmtree(second.data_dir)
        second.start()
        site.await_copies(first)
        assert second.leasectl("verify").returncode == 0
        assert holdings(second) == holdings(first)
        return past(second)

    first, second = (site.node(rack(0), settings='log-size = "64KiB"') for _ in range(2))
    first.configure_alone(rack(0))
    first.start()
    probe = site_probe(site)
    first.ctl("release", probe.acquire(mac(1)).address)
    # The names do not compress, so that the events of these hosts outgrow the archive.
    Api(first)("POST", "/v1/hosts", {"add": [
        {"name": random.Random(number).randbytes(30).hex(), "macs": [mac(number)]}
        for number in range(100, 2100)]})
    first.ctl("release", probe.acquire(mac(2)).address)
    first.stop()
    site.etcd.etcdctl("put", ARCHIVE + "other-founding/1-1-1-1", "stale")
    first.configure_member(rack(0), settings='log-size = "64KiB"')
    first.start()
    second.start()
    site.await_copies(first)

    chunks = site.etcd.keys(ARCHIVE)
    assert len(chunks) > 3 and not any("other-founding" in key for key in chunks)
    assert sum(int(key.split("-")[-1]) for key in chunks) <= 64 << 10
    whole = past(first)
    starts = [int(key.split("/")[-1].split("-")[0]) - 1 for key in chunks]
    assert starts[0] > 0 and past(second) == whole[starts[0]:]

    site.etcd.etcdctl("del", chunks[1])
    assert join_anew() == whole[starts[2]:]
    site.etcd.etcdctl("put", chunks[-2], "damaged")
    assert join_anew() == whole[starts[-1]:]
    assert f"cannot read {chunks[-2]}" in second.process.output()
    first.stop()
    site.active(second)
    assert "released" in second.leasectl("show", mac(2)).stdout
