"""What clients and consumers see when another server takes over."""

import json
import select
import time
from datetime import datetime

import pytest

from tests.e2e.disks import SlowDisk
from tests.e2e.helpers.cluster import listed
from tests.e2e.network import rack
from tests.e2e.probe import ACK, DISCOVER, OFFER, REQUEST, Probe, mac
from tools.lab.clients import Dhclient
from tools.lab.cluster import Site
from tools.lab.faults import partition, paused
from tools.lab.frames import answer_in
from tools.lab.net import lines_of, wait_until


class RebindingDhclient(Dhclient):
    settings = "supersede dhcp-rebinding-time 4;\nbackoff-cutoff 2;\n"


@pytest.fixture
def site(network):
    site = Site(network.lab)
    site.etcd.start()
    return site


@pytest.fixture
def probe(site):
    return Probe(site.lab.enter_context(site.machine("probe").packet_socket("eth0")))


def pair(site, subnets):
    """The active node, and a standby that it knows of."""
    first, second = site.node(subnets).start(), site.node(subnets).start()
    await_standby(first)
    return first, second


def await_standby(active):
    wait_until(lambda: "standby" in [node["role"] for node in active.view()["nodes"]], "a standby")


def events_of(node, address):
    events = map(json.loads, node.leasectl("--json", "events").stdout.splitlines())
    return [event for event in events if event["address"] == address]


def story_of(node, address):
    return [event["type"] for event in events_of(node, address)]


def senders_of_answers(wire):
    senders = set()
    while select.select([wire], [], [], 0)[0]:
        if answer := answer_in(wire.recv(2048)):
            senders.add(answer.sender)
    return senders


def test_dhclient_keeps_its_addresses_across_a_crash_and_a_handover(site):
    """Over IPv4 it asks the server that it knows, in vain, and then rebinds."""
    first, second = pair(site, rack(0).replace('"fd00::/64"', '"fd00::/64"\nlease-time = "16s"'))
    machine = site.machine("machine")
    clients = [RebindingDhclient(machine, site.lab.directory, family) for family in (4, 6)]
    for client in clients:
        client.start()
    addresses = [client.bound() for client in clients]

    first.kill()
    site.active(second)
    assert [client.renew() for client in clients] == addresses
    first.start()
    await_standby(second)
    assert second.ctl("cluster", "handover") == {"active": first.name}
    second.stop()
    assert [client.renew() for client in clients] == addresses

    for address in addresses:
        granted, *later = story_of(first, address)
        assert (granted, set(later)) == ("granted", {"renewed"})


def test_draining_lease_ends_with_one_event_on_the_new_server(site, probe):
    heard = site.lab.directory / "heard"
    subnets = rack(0, 'lease-time = "10s"') + f"""
        [[notify]]
        name = "ends"
        events = ["expired"]
        exec = ["/usr/bin/tee", "-a", "{heard}"]
    """
    first, second = pair(site, subnets)
    address = probe.acquire(mac(1)).address
    first.configure_member(subnets.replace("10.0.0.100-", "10.0.0.150-"))
    first.ctl("apply", first.config_file)
    assert first.leases()[address]["state"] == "draining"

    first.kill()
    wait_until(lambda: lines_of(heard), "the consumer to hear of the end")
    assert story_of(second, address) == ["granted", "draining", "expired"]
    assert json.loads(heard.read_text())["seq"] == events_of(second, address)[-1]["seq"]
    assert events_of(second, address)[-1]["draining"]
    first.start()
    assert story_of(first, address) == ["granted", "draining", "expired"]


def test_server_that_wakes_after_a_takeover_answers_nothing(site, probe):
    first, second = pair(site, rack(0))
    stale_offer = probe.discover(mac(1))
    assert stale_offer.server == first.address

    # Cut off from etcd, it cannot learn that it has been replaced.
    with partition(first.namespace, [site.etcd.members[0].address]):
        with paused(first):
            site.active(second)
            assert probe.acquire(mac(2)).address == stale_offer.address
            # These wait in its ring. Its table would have it offer, and refuse.
            waiting = [probe.send(DISCOVER, mac(number)) for number in range(3, 23)]
            waiting.append(probe.send(REQUEST, mac(23), stale_offer))
            wait_until(lambda: probe.heard(OFFER, waiting[-2], wait_s=1), "the new server's offers")
            wire = site.lab.enter_context(site.machine("listener").packet_socket("eth0"))
        wait_until(lambda: first.role() == "no-quorum", "the old server to step down")
        assert probe.discover(mac(24)).server == second.address

    await_standby(second)
    assert senders_of_answers(wire) == {second.namespace.mac("eth0")}
    assert first.leases()[stale_offer.address]["mac"] == mac(2)


@pytest.mark.parametrize("end", ["own", "switch's"])
def test_server_whose_port_goes_down_hands_over(site, probe, end):
    first, second = pair(site, rack(0))
    address = probe.acquire(mac(1)).address
    namespace, interface = first.namespace, "eth0"
    if end != "own":
        index = namespace.ip("-brief link show eth0").split()[0].partition("@if")[2]
        ports = json.loads(site.switch.ip("-json link show"))
        namespace = site.switch
        interface = next(port["ifname"] for port in ports if port["ifindex"] == int(index))

    namespace.ip(f"link set {interface} down")
    site.active(second)
    ack = probe.acquire(mac(1))
    assert (ack.address, ack.server) == (address, second.address)
    wait_until(lambda: first.role() == "unfit", "the old server to be unfit")
    namespace.ip(f"link set {interface} up")
    await_standby(second)


@pytest.mark.parametrize("role", ["active", "standby"])
def test_server_whose_disk_hangs_loses_its_place_until_it_is_back(network, site, probe, role):
    disk = SlowDisk(network)
    hanging, sound = site.node(rack(0)), site.node(rack(0))
    for node in (hanging, sound) if role == "active" else (sound, hanging):
        node.start(disk.prefix if node is hanging else ())

    disk.stall()
    try:
        ack = wait_until(lambda: probe.heard(
            ACK, probe.send(REQUEST, mac(1), probe.discover(mac(1))), wait_s=1), "an ACK")
        assert ack.server == sound.address
        wait_until(lambda: (hanging.name, "dead") in listed(sound),
                   "the hanging server's session to end")
    finally:
        disk.resume()
    await_standby(sound)
    assert hanging.leases()[ack.address]["mac"] == mac(1)


def test_node_that_misses_an_entry_of_the_log_says_so_and_does_not_take_over(site, probe):
    first, second = pair(site, rack(0))
    second.stop()
    probe.acquire(mac(1))
    first.stop()
    site.etcd.etcdctl("del", "--prefix", "/leasehold/clusters/site-a/log/")

    second.launch()
    assert second.process.wait() == 1
    assert "lacks entry" in second.runs.pop().output()


def test_node_that_has_missed_a_whole_term_ends_none_of_its_leases_early(site, probe):
    """A newcomer with nobody to ask sets its lease clock back to the time of the last entry."""
    first, second = pair(site, rack(0, 'lease-time = "10m"'))
    with partition(second.namespace, [site.etcd.members[0].address]):
        wait_until(lambda: (second.name, "dead") in listed(first), "the standby's session to end")
        first.stop()
        newcomer = site.node(rack(0)).start()
        site.active(newcomer)
        promised_until = time.time() + 600
        address = probe.acquire(mac(1)).address
        newcomer.stop()

    ends = site.active(second).leases()[address]["ends"]
    whole_seconds = 1.5
    assert datetime.fromisoformat(ends).timestamp() >= promised_until - whole_seconds
