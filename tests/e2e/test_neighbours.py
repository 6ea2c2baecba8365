"""No address is stuck: real machines are observed, probed, forgotten and released."""

import socket
import struct
import time

import pytest

from tests.e2e.helpers.neighbours import Rack, both_families, power_off
from tests.e2e.probe import DECLINE, mac
from tools.lab.clients import Dhclient, Dhcpcd, Udhcpc
from tools.lab.net import veth, wait_until
from tools.lab.trials import repeating


@pytest.mark.parametrize("found_by", ["traffic", "probe", "relayed-probe"])
@both_families
def test_address_set_by_hand_is_skipped_while_it_lives_and_then_forgotten(
        network, family, found_by):
    rack = Rack(network, family, relayed=found_by == "relayed-probe")
    pool = "" if found_by == "traffic" else "probe = true"
    server = rack.serve(rack.config(100, pool))
    taken, bmc, client = rack.address(100), rack.machine("bmc", 100), rack.client("client")
    if found_by == "traffic":
        rack.overhear(bmc, taken)
    client.start()
    first = rack.await_observed(taken)
    assert first["mac"] == (None if rack.relayed else bmc.mac("eth0"))
    rack.apply(rack.config(101, pool))
    assert client.bound() == rack.address(101)

    rack.crash_and_restart()
    restored = rack.observed()[taken]
    assert (restored["mac"], restored["first-seen"]) == (first["mac"], first["first-seen"])

    rack.apply(rack.config(101, pool, forget_after="1s"))
    sightings = set()
    wait_until(lambda: sightings.add(rack.observed()[taken]["last-seen"]) or len(sightings) > 2,
               "the quiet machine to answer two probes")
    assert rack.history(taken) == ["observed"]

    power_off(bmc)
    wait_until(lambda: rack.history(taken) == ["observed", "forgotten"], "it to be forgotten")
    assert not rack.observed()
    assert rack.client("next").acquire() == taken
    assert len(server.leases()) == 2


@pytest.mark.parametrize("family, driver", [(4, "tap"), (6, "af-packet")])
def test_full_pool_takes_the_oldest_observed_address_that_is_silent(network, family, driver):
    rack = Rack(network, family)
    rack.serve(rack.config(102), driver)
    for number in (100, 101, 102):
        machine = rack.machine(f"bmc{number}", number)
        rack.overhear(machine, rack.address(number))
        if number != 100:
            power_off(machine)

    assert rack.client("client").acquire() == rack.address(101)
    wait_until(lambda: list(rack.observed()) == [rack.address(100), rack.address(102)],
               "the lease to end the observation")


def test_declined_address_returns_to_a_full_pool_once_it_is_silent(network):
    rack = Rack(network, 4)
    server, firmware = rack.serve(rack.config(100)), network.probe()
    lease = firmware.acquire(mac(1))
    firmware.send(DECLINE, mac(1), lease)
    rack.await_observed(lease.address)
    assert server.leases()[lease.address]["state"] == "declined"
    assert " 1 address\n" in server.leasectl("status").stdout

    assert rack.client("client").acquire() == lease.address


def test_inform_from_behind_a_relay_is_observed_and_released(network):
    rack = Rack(network, 4, relayed=True)
    server, address = rack.serve(rack.config(101)), rack.address(100)
    bmc = rack.machine("bmc", 100)
    informer = Dhcpcd(bmc, network.directory).inform(rack.cidr(100))
    assert rack.await_observed(address)["mac"] == bmc.mac("eth0")
    informer.kill()
    power_off(bmc)

    server.ctl("release", address)
    rack.crash_and_restart()
    assert not rack.observed()


@both_families
def test_leased_address_on_another_machine_is_a_conflict(network, family):
    rack = Rack(network, family)
    server, holder = rack.serve(rack.config(100)), rack.client("holder")
    address, intruder = holder.acquire(), rack.machine("intruder", 100)

    conflict = rack.overhear(intruder, address)

    macs = intruder.mac("eth0"), holder.machine.mac("eth0")
    assert (conflict["mac"], conflict["conflict-with"]) == macs
    assert server.leases()[address]["mac"] == macs[1]
    shown = server.leasectl("show", address).stdout
    assert all(word in shown for word in (*macs, "granted")), shown


@both_families
def test_reserving_an_observed_address_succeeds_with_a_warning(network, family):
    rack = Rack(network, family)
    server, address = rack.serve(rack.config(101)), rack.address(100)
    former, client = rack.machine("former", 100), rack.client("client")
    rack.overhear(former, address)
    power_off(former)

    done = server.leasectl("host", "add", "node", "--mac", client.machine.mac("eth0"),
                           "--address", address)

    assert done.returncode == 0 and former.mac("eth0") in done.stdout + done.stderr, done
    assert client.acquire() == address


@pytest.mark.parametrize("family, relayed", [(4, True), (6, False)])
def test_released_address_is_given_out_last(network, family, relayed):
    rack = Rack(network, family, relayed)
    server, client = rack.serve(rack.config(101)), rack.client("first")
    address = client.acquire()
    client.process.kill()
    power_off(client.machine)

    server.ctl("release", "--mac", client.machine.mac("eth0"))
    rack.crash_and_restart()

    assert rack.client("second").acquire() != address
    assert rack.client("third").acquire() == address


@pytest.mark.parametrize("family, relayed", [(4, False), (6, True)])
def test_lease_ends_early_only_if_its_machine_is_silent(network, family, relayed):
    rack = Rack(network, family, relayed)
    server = rack.serve(rack.config(101))
    alive, dead = rack.client("alive"), rack.client("dead")
    kept, lost = alive.acquire(), dead.acquire()
    alive.process.kill()  # Now only its answers to probes speak for it.
    rack.configure(alive.machine, kept)
    power_off(dead.machine)

    rack.apply(rack.config(101, 'reclaim-after = "5s"'))

    wait_until(lambda: lost not in server.leases(), "the silent machine's lease to end")
    assert list(server.leases()) == [kept]
    assert rack.history(lost)[-1] == "revoked"


def test_release_of_a_host_covers_its_bridge_and_both_members(network):
    rack = Rack(network, 4)
    subnet6 = '[[subnet]]\ncidr = "fd00::/64"\n'
    server = rack.serve(rack.config(110) + subnet6 + 'pool = [{ range = "fd00::100/120" }]')
    node, members = network.lab.namespace("node"), ["nic0", "nic1"]
    for member in members:
        veth(network.switch, member, node, member)
        network.switch.ip(f"link set {member} master br0")
    macs = [*map(node.mac, members), mac(1)]
    server.ctl("host", "add", "node", *(word for each in macs for word in ("--mac", each)))
    bystander = network.probe().acquire(mac(2)).address

    # The firmware tries each NIC; then the system bridges them, and sets one address by hand.
    firmware = network.probe(node, "nic0")
    declined = firmware.acquire(macs[0])
    firmware.send(DECLINE, macs[0], declined)
    rack.await_observed(declined.address)
    leased4 = network.probe(node, "nic1").acquire(macs[1]).address
    node.bridge("eth0")
    node.ip(f"link set eth0 address {macs[2]}")
    for member in members:
        node.ip(f"link set {member} down master eth0")
        node.ip(f"link set {member} type bridge_slave isolated on")  # or it would be a loop
        node.ip(f"link set {member} up")
    leased6 = Dhclient(node, network.directory, family=6).acquire()
    rack.configure(node, "10.0.0.50")
    assert rack.overhear(node, "10.0.0.50")["mac"] == macs[2]
    power_off(node)
    rack.apply(rack.config(110) + subnet6)  # The IPv6 lease is now in no range.
    rack.crash_and_restart()

    held = {declined.address, leased4, leased6, "10.0.0.50"}
    assert {each["address"] for each in server.ctl("show", "node")["addresses"]} == held
    planned = server.ctl("release", "--host", "node", "--dry-run")
    assert {each["address"] for each in planned["leases"] + planned["observed"]} == held
    assert {*server.leases(), *rack.observed()} == held | {bystander}

    server.ctl("release", "--host", "node")
    assert {*server.leases(), *rack.observed()} == {bystander}
    rack.crash_and_restart()
    assert {*server.leases(), *rack.observed()} == {bystander}
    server.ctl("host", "add", "heir", "--mac", mac(3), "--address", leased4)
    assert network.probe().acquire(mac(3)).address == leased4


def test_flood_of_arp_neither_exhausts_the_pool_nor_hides_a_live_machine(network):
    rack = Rack(network, 4)
    rack.serve(rack.config(103))
    rack.overhear(rack.machine("bmc", 100), rack.address(100))
    wire = network.lab.enter_context(network.machine("flooder").packet_socket("eth0"))

    def claim_the_pool(count):
        for number in range(100, 104):
            sender = bytes.fromhex(mac(count * 4 + number).replace(":", ""))
            address = socket.inet_aton(rack.address(number))
            wire.send(struct.pack("!6s6s3H2BH6s4s6x4s", b"\xff" * 6, sender, 0x806, 1, 0x800, 6, 4,
                                  1, sender, address, address))
        rounds.append(count)

    rounds, began = [], time.monotonic()
    with repeating(claim_the_pool, pause_s=0.002):
        wait_until(lambda: len(rounds) > 500 and len(rack.observed()) == 4, "the pool's marking")
        address = Udhcpc(network.machine(), network.directory).acquire()

    assert address != rack.address(100)
    # An address is written ten times a second at most, after a first burst.
    assert len(rack.history(rack.address(100))) <= 52 + 10 * (time.monotonic() - began)
