"""Nodes that have lost etcd, and clusters that have lost a node."""

import random
import shutil
import signal
import time

from tests.e2e.api import Api
from tests.e2e.disks import FLEET, SmallDisk
from tests.e2e.helpers.cluster import LOG, complaint, holdings, listed
from tests.e2e.helpers.events import events_of
from tests.e2e.helpers.lifecycle import refusal
from tests.e2e.network import rack, site_probe
from tests.e2e.probe import ACK, DISCOVER, NAK, OFFER, mac
from tools.lab.faults import partition
from tools.lab.net import wait_until
from tools.lab.server import program


def pool(first, last, settings=""):
    return (f'[[subnet]]\ncidr = "10.0.0.0/24"\nprobe = false\n{settings}\n'
            f'pool = [{{ range = "10.0.0.{first}-10.0.0.{last}" }}]\n')


def await_grace(*nodes):
    wait_until(lambda: all(node.view().get("in-grace") for node in nodes), "the nodes' graces")


def warnings_of(node):
    return "\n".join(Api(node)("GET", "/v1/status")["warnings"])


def await_withholding(node, dead):
    """The warning may come before the leases are marked, which is looked at five times a second."""
    wait_until(lambda: f"withheld for {dead.name}" in warnings_of(node), "a warning")
    time.sleep(1)


def story_of(node, address):
    return [each["type"] for each in events_of(node) if each["address"] == address]


def is_offered_nothing(probe, client):
    return not probe.heard(OFFER, probe.send(DISCOVER, client), wait_s=0.7)


def test_hosts_and_holders_are_served_without_etcd_and_the_events_follow(site):
    listed_host = site.lab.directory / "hosts"
    listed_host.write_text(f"{mac(7)},10.0.0.7\n")
    subnets = pool(100, 199) + f'[dnsmasq]\nhosts-file = "{listed_host}"\n'
    first, second = site.start(subnets, subnets)
    first.ctl("host", "add", "node-9", "--mac", mac(9), "--address", "10.0.0.9")
    probe = site_probe(site)
    held = probe.acquire(mac(1))
    site.await_graces()
    ends = first.leases()[held.address]["ends"]

    site.etcd.kill()
    await_grace(first, second)
    assert "its grace ends at" in first.leasectl("status").stdout
    assert "no active server" in complaint(first, "host", "add", "a", "--mac", mac(8))
    Api(first)("GET", "/activez", status=503)
    assert probe.heard(ACK, probe.send_in("rebinding", held), wait_s=10).address == held.address
    assert is_offered_nothing(probe, mac(2))
    assert is_offered_nothing(probe, mac(7)), "the nodes have not agreed on dnsmasq's files"
    first.kill()
    second.stop()
    second.launch()
    await_grace(second)
    assert probe.acquire(mac(9)).address == "10.0.0.9"
    assert probe.acquire(mac(1)).address == held.address

    site.etcd.start()
    site.active(second)
    assert probe.discover(mac(7)).address == "10.0.0.7"
    assert story_of(second, "10.0.0.9") == ["granted"]
    assert story_of(second, held.address)[:2] == ["granted", "renewed"]
    assert second.leases()[held.address]["ends"] > ends
    assert not site.etcd.keys("/leasehold/clusters/site-a/inbox/")
    assert listed(second) == [("pxe-1", "dead"), ("pxe-2", "active")]
    wait_until(lambda: "no standby is left" in warnings_of(second), "a warning")
    assert "withheld for pxe-1" in warnings_of(second)

    first.start()
    wait_until(lambda: not warnings_of(second), "calm")
    assert listed(second) == [("pxe-1", "standby"), ("pxe-2", "active")]


def test_what_a_cut_off_node_serves_goes_to_nobody_else_until_it_is_declared_dead(site):
    first, second = site.start(pool(100, 101), pool(100, 101))
    first.ctl("host", "add", "node-9", "--mac", mac(9), "--address", "10.0.0.9")
    probe = site_probe(site)
    first.ctl("release", probe.acquire(mac(5)).address)
    held, other = probe.acquire(mac(1)), probe.acquire(mac(2))
    first.ctl("release", other.address)
    site.await_graces()
    assert probe.discover(mac(3)).address == other.address, "a whole cluster reuses at once"
    assert "pxe-2 is running" in complaint(first, "cluster", "declare-dead", "pxe-2")
    assert "no other node is named" in complaint(first, "cluster", "declare-dead", "pxe-7")

    with partition(second.namespace, [site.etcd.members[0].address]):
        await_grace(second)
        wait_until(lambda: ("pxe-2", "dead") in listed(first), "the node to be missed")
        await_withholding(first, second)
        fresh = probe.acquire(mac(3))
        # The node that knows nothing of this lease does not refuse it.
        xid = probe.send_in("rebinding", fresh)
        assert probe.heard(ACK, xid, wait_s=10) and not probe.heard(NAK, xid, wait_s=0.3)
        first.ctl("release", held.address)
        first.ctl("release", fresh.address)
        first.ctl("host", "remove", "node-9")
        first.ctl("host", "add", "node-8", "--mac", mac(8), "--address", "10.0.0.9")

        assert probe.acquire(mac(4)).address == fresh.address
        assert is_offered_nothing(probe, mac(6)) and is_offered_nothing(probe, mac(8))
        assert first.ctl("status")["drops"]["address-withheld"] > 0
        second.kill()
        first.ctl("cluster", "declare-dead", "pxe-2")
        assert probe.acquire(mac(8)).address == "10.0.0.9"
        assert probe.acquire(mac(6)).address == held.address
    assert site.etcd.keys("/leasehold/clusters/site-a/state/declared-dead")
    assert ("pxe-2", "dead") in listed(first)
    first.ctl("cluster", "declare-dead", "pxe-2", "--forget")
    assert listed(first) == [("pxe-1", "active")]


def test_renewals_that_are_written_behind_survive_a_handover_and_a_crash(site):
    first, second = site.start(pool(100, 100), pool(100, 100), settings="write-behind-rate = 1")
    probe = site_probe(site)
    held = probe.acquire(mac(1))
    site.await_graces()

    def renew_behind(node):
        """A renewal within the second of the last one changes nothing."""
        before = node.counter("written_behind_total")
        assert probe.heard(ACK, probe.send_in("rebinding", held), wait_s=10)
        return node.counter("written_behind_total") > before

    def renewals_at(node):
        return story_of(node, held.address).count("renewed")

    wait_until(lambda: renew_behind(first), "a renewal to be written behind")
    wait_until(lambda: renewals_at(second) == renewals_at(first) > 0, "its event")
    wait_until(lambda: renew_behind(first), "another")
    first.ctl("cluster", "handover")
    assert "taking in" not in second.process.output(), "a handover leaves no spool"
    assert renewals_at(second) >= 2

    site.await_graces()
    wait_until(lambda: renew_behind(second), "the other node to write behind")
    time.sleep(1.1)
    site.etcd.members[0].process.send_signal(signal.SIGSTOP)
    assert renew_behind(second), "the ACK does not wait for etcd"
    second.kill()
    site.etcd.members[0].process.send_signal(signal.SIGCONT)
    site.active(first).ctl("release", held.address)
    assert is_offered_nothing(probe, mac(2))
    second.start()
    wait_until(lambda: held.address in first.leases(), "the spooled renewal")


def test_grace_ends_and_then_its_addresses_are_reused(site):
    subnets = pool(100, 100, 'lease-time = "2s"')
    first, second = site.start(subnets, subnets, settings='grace = "6s"')
    probe = site_probe(site)
    site.await_graces()
    held = probe.acquire(mac(1))
    site.await_copies(first)
    with partition(second.namespace, [site.etcd.members[0].address]):
        await_grace(second)
        assert is_offered_nothing(probe, mac(2))
        wait_until(lambda: "no grace left" in warnings_of(second), "the grace to end")
        assert probe.acquire(mac(2)).address == held.address
        assert probe.discover(mac(2)).server == first.address


def test_serving_alone_is_one_command_and_so_is_the_way_back(site):
    first, second = site.start(rack(0, "probe = false"), rack(0, "probe = false"))
    probe = site_probe(site)
    granted = [probe.acquire(mac(1)).address]
    site.await_graces()
    assert "run this on the active node" in complaint(second, "cluster", "serve-alone")
    assert "does not serve alone" in complaint(first, "cluster", "rejoin")

    # The active node gets ahead of the one that will serve alone.
    with partition(second.namespace, [site.etcd.members[0].address]):
        granted.append(probe.acquire(mac(2)).address)
        first.stop()
        site.etcd.kill()
        await_grace(second)
    assert second.ctl("cluster", "serve-alone")["role"] == "alone"
    second.ctl("host", "add", "node-9", "--mac", mac(9), "--address", "10.0.0.9")
    granted.insert(0, probe.acquire(mac(9)).address)
    assert "no quorum" in complaint(second, "cluster", "rejoin")
    second.stop()
    assert second.start().role() == "alone"
    Api(second)("GET", "/activez")

    site.etcd.start()
    wait_until(lambda: site.etcd.keys("/leasehold/clusters/site-a/state/alone"), "its mark")
    first.launch()
    first.process.wait_for("pxe-2 serves alone")
    assert "pxe-2 serves alone already" in complaint(first, "cluster", "serve-alone")
    assert second.ctl("cluster", "rejoin")["role"] == "active"
    wait_until(lambda: list(second.leases()) == granted, "the other node's lease")
    site.await_copies(second)
    second.ctl("cluster", "handover")
    assert list(first.leases()) == granted
    assert [host["name"] for host in first.ctl("hosts")] == ["node-9"]


def test_node_whose_change_was_left_behind_hands_in_its_leases_and_says_so(site):
    first, second = site.start(pool(100, 199), pool(100, 199))
    with partition(second.namespace, [site.etcd.members[0].address]):
        address = site_probe(site).acquire(mac(1)).address
        first.ctl("host", "add", "node-9", "--mac", mac(9))
        first.stop()
        wait_until(lambda: second.role() == "no-quorum", "the outage to be noticed")
        second.ctl("cluster", "serve-alone")
    wait_until(lambda: second.leasectl("cluster", "rejoin").returncode == 0, "etcd to answer")
    assert "lacks this node's changes of the configuration" in refusal(first)
    wait_until(lambda: list(second.leases()) == [address], "the other node's lease")


def test_standby_with_a_full_disk_holds_up_no_reuse(network, site):
    first, second = site.node(pool(100, 100)).start(), site.node(pool(100, 100))
    disk = SmallDisk(network, second.data_dir)
    second.start(disk.prefix)
    site.await_graces()
    disk.fill()
    first.configure_member(f"{pool(100, 100)}# {random.Random(1).randbytes(1_500_000).hex()}")
    first.ctl("apply", first.config_file)
    await_withholding(first, second)
    probe = site_probe(site)
    first.ctl("release", probe.acquire(mac(1)).address)
    assert probe.acquire(mac(2)).address == "10.0.0.100"
    disk.free()
    wait_until(lambda: not warnings_of(first), "calm")


def test_node_whose_disk_fills_in_a_storm_hands_in_its_spool_once(network, site):
    subnets = rack(0) + FLEET + "probe = false\n"
    first, second = site.node(subnets, settings="write-behind-rate = 1"), site.node(subnets)
    disk = SmallDisk(network, first.data_dir)
    first.start(disk.prefix)
    second.start()
    site.await_graces()
    storm = site.machine("relay").spawn(
        program("leasestorm"), "-i", "eth0", "--server", "10.0.0.1", "--source", "10.0.0.250",
        "--subnet", "10.64.0.0/16", "--clients", 5000, "--count", 300_000, "--rate", 4000)
    wait_until(lambda: first.counter("written_behind_total"), "renewals")
    disk.fill()
    site.active(second)
    storm.stop()
    wait_until(lambda: first.role() == "unfit", "the former active node to stand by")
    time.sleep(1)
    assert second.process.output().count("taking in") <= 1


def test_handover_works_straight_back_and_each_shows_its_clock_in_the_log(site):
    nodes = site.start(pool(100, 199), pool(100, 199))
    for turn in range(4):
        entries = site.etcd.keys(LOG)
        assert nodes[turn % 2].ctl("cluster", "handover") == {"active": nodes[1 - turn % 2].name}
        assert site.etcd.keys(LOG) != entries
    nodes[1].kill()
    nodes[1].start()
    wait_until(lambda: listed(nodes[0]) == [("pxe-1", "active"), ("pxe-2", "standby")], "the list")
    assert listed(nodes[1]) == listed(nodes[0])


def lose_etcd(site):
    site.etcd.kill()
    shutil.rmtree(site.etcd.members[0].data_dir)
    site.etcd.start()


def test_cluster_that_has_lost_etcd_is_founded_anew_by_a_node_with_the_leases(site):
    first, second = site.start(rack(0), rack(0))
    probe = site_probe(site)
    probe.acquire(mac(1))
    site.await_graces()
    before = holdings(first)
    lose_etcd(site)
    wait_until(lambda: site.etcd.keys("/leasehold/clusters/site-a/state/checkpoint"), "a founding")
    site.await_graces()
    assert holdings(first) == holdings(second) == before

    for node in (first, second):
        node.kill()
    shutil.rmtree(second.data_dir)
    lose_etcd(site)
    first.launch()
    first.process.wait_for("this node waits for pxe-2")
    await_grace(first)
    first.stop()
    second.configure_member(rack(0), settings='founding-wait = "1m"')
    second.launch()
    wait_until(lambda: second.view().get("nodes"), "the empty node to reach etcd")
    assert second.role() == "catching-up"
    assert first.start().role() == "active"
    site.await_copies(first)
    assert holdings(second) == before


def test_empty_node_founds_the_cluster_if_nobody_comes_and_probes(site):
    node = site.node(rack(0), settings='founding-wait = "1s"').start()
    assert [each["reason"] for each in node.ctl("status")["probing"]] == ["new-store"]
