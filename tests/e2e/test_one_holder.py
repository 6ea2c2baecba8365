"""Under default settings, no address goes to two machines."""

import shutil
import time
import uuid
from datetime import datetime

import pytest

from tests.e2e.helpers.backup import restore
from tests.e2e.helpers.changes import edit, refusal
from tests.e2e.helpers.neighbours import Rack, both_families, power_off
from tests.e2e.helpers.one_holder import PROFILES, holder, near_and_far, relay_of
from tests.e2e.network import port
from tests.e2e.probe import mac
from tests.e2e.scripted import FIRMWARE, PXE_BIOS, Relay, Wire, at, host, serve, subnet
from tools.lab.frames import Ask
from tools.lab.net import wait_until, with_private

BRIEF = 'lease-time = "1s"'
A_MONTH_LATER = ["unshare", "--time", "--boottime", 30 * 86400]


def reasons_to_probe(server):
    return [window["reason"] for window in server.ctl("status")["probing"]]


def await_certainty(server):
    wait_until(lambda: not server.ctl("status").get("probing"), "the probing to end")


def serve_settled(rack, last, settings=""):
    """A server whose store is no longer new. Its pool begins at 100."""
    server = rack.serve(subnet(rack.family, int(rack.relayed), BRIEF, (100, last)))
    await_certainty(server)
    rack.apply(subnet(rack.family, int(rack.relayed), settings, (100, last)))
    return server, Wire(rack.network, server)


@pytest.mark.parametrize("relayed", [False, True], ids=["direct", "relayed"])
@both_families
def test_new_store_gives_out_no_address_that_a_quiet_machine_holds(network, family, relayed):
    rack = Rack(network, family, relayed)
    rack.serve(rack.config(107))
    rack.machine("veteran", 100).add_address("eth0", *map(rack.cidr, range(101, 107)))

    assert rack.client("newcomer").acquire() == rack.address(107)


def test_status_says_why_and_until_when_it_probes_and_a_restart_changes_neither(network):
    began = time.time()
    server = network.serve(subnet(4, 0, 'lease-time = "2h"') + subnet(4, 1, 'lease-time = "5m"')
                           + subnet(4, 2, 'lease-time = "infinite"'))

    def ends():
        [window] = server.ctl("status")["probing"]
        assert window["reason"] == "new-store"
        return datetime.fromisoformat(window["until"]).timestamp()

    first = ends()
    assert began - 2 <= first - 7200 <= time.time() + 2
    assert "Probing" in server.leasectl("status").stdout
    server.kill()
    server.start()
    assert ends() == pytest.approx(first, abs=1)


def test_only_a_few_addresses_are_probed_ahead_and_only_on_a_link_in_use(network):
    server, wire = serve(network, subnet(4, 0))
    server.kill()
    server.start()
    assert not wire.probed()

    first = wire.client(4, mac(1)).acquire().address
    stock = wait_until(lambda: wire.probed() - {first}, "a stock of addresses", timeout_s=20)
    assert wire.client(4, mac(2)).acquire().address in stock
    assert len(wire.probed()) <= 2 + 8


@pytest.mark.parametrize("table", ["pool_settings", "settings"], ids=["pool", "subnet"])
def test_probing_can_be_turned_off(network, table):
    server, wire = serve(network, subnet(4, 0, **{table: "probe = false"}))

    assert wire.client(4, mac(1)).acquire().address == "10.0.0.100"
    assert not wire.probed()
    assert reasons_to_probe(server) == []


@near_and_far
def test_lease_that_a_backup_lacks_stays_with_its_machine(network, family, relayed):
    rack, backup = Rack(network, family, relayed), network.directory / "backup"
    server, wire = serve_settled(rack, 100)
    server.ctl("backup", backup)
    veteran, newcomer = (wire.client(family, mac(number), relay_of(rack)) for number in (1, 2))
    _, lease = holder(rack, veteran)

    restore(server, backup)

    assert newcomer.ask_once(Ask.DISCOVER).address is None
    assert veteran.renew(lease).address == lease.address
    assert reasons_to_probe(server) == ["restored"]


@near_and_far
def test_lease_of_a_backup_that_has_since_passed_on_is_not_given_back(network, family, relayed):
    rack, backup = Rack(network, family, relayed), network.directory / "backup"
    server, wire = serve_settled(rack, 100)
    former, present = (wire.client(family, mac(number), relay_of(rack)) for number in (1, 2))
    former.acquire()
    server.ctl("backup", backup)
    server.ctl("release", rack.address(100))
    _, lease = holder(rack, present)

    restore(server, backup)

    assert former.ask_once(Ask.DISCOVER).address is None
    assert present.renew(lease).address == lease.address


def test_lease_of_a_backup_is_given_back_if_its_address_is_silent(network):
    rack, backup = Rack(network, 4), network.directory / "backup"
    server, wire = serve_settled(rack, 101)
    client = wire.client(4, mac(1))
    address = client.acquire().address
    server.ctl("backup", backup)

    restore(server, backup)

    assert client.acquire().address == address
    assert "revoked" not in rack.history(address)


def test_renewal_gets_its_address_back_after_the_store_is_lost(network):
    duid = 'duid = "00:03:00:01:02:00:00:00:00:01"\n'
    server, wire = serve(network, subnet(4, 1) + subnet(6, 1))
    server.configure(duid + port("eth0") + subnet(4, 1) + subnet(6, 1))
    server.stop()
    server.start()
    clients = [wire.client(family, mac(1), Relay(at(family, 1, 1))) for family in (4, 6)]
    leases = [client.acquire() for client in clients]

    server.stop()
    shutil.rmtree(server.data_dir)
    server.start()

    for client, lease in zip(clients, leases):
        assert client.renew(lease).address == lease.address
        assert server.leases()[lease.address]["mac"] == mac(1)


@near_and_far
def test_clock_far_ahead_loses_neither_a_running_machine_nor_the_events(network, family, relayed):
    rack = Rack(network, family, relayed)
    server, wire = serve_settled(rack, 102)
    running, returning, gone, newcomer = (
        wire.client(family, mac(number), relay_of(rack)) for number in range(4))
    _, kept = holder(rack, running)
    regained = returning.acquire()
    abandoned = gone.acquire()

    server.stop()
    server.start(A_MONTH_LATER)
    wait_until(lambda: not server.leases(), "the leases to end")

    assert returning.renew(regained).address == regained.address
    assert newcomer.acquire().address == abandoned.address
    assert running.renew(kept).address == kept.address
    assert rack.history(abandoned.address) == ["granted", "expired", "granted"]
    assert reasons_to_probe(server) == ["clock"]


def test_reboot_after_a_gap_starts_the_probing_and_a_restart_does_not(network):
    server = network.serve(subnet(4, 0, BRIEF) + subnet(4, 1, BRIEF))
    await_certainty(server)
    server.ctl("apply", edit(server, subnet(4, 0, BRIEF) + subnet(4, 1)))
    Wire(network, server).client(4, mac(1), Relay("10.1.0.1")).acquire()
    server.stop()
    assert reasons_to_probe(server.start()) == []

    boot_id = network.directory / "boot-id"
    boot_id.write_text(f"{uuid.uuid4()}\n")
    server.stop()
    time.sleep(2)  # The gap: more than half of the shortest lease time, in whole seconds.
    server.start(with_private({"/proc/sys/kernel/random/boot_id": boot_id}))
    assert reasons_to_probe(server) == ["clock"]


def test_range_that_is_added_is_probed(network):
    rack = Rack(network, 4)
    server, wire = serve_settled(rack, 100)
    rack.machine("veteran", 101)
    assert wire.client(4, mac(1)).acquire().address == "10.0.0.100"
    assert not wire.probed()

    rack.apply(subnet(4, 0, pool=(100, 102)))

    assert wire.client(4, mac(2)).acquire().address == "10.0.0.102"
    assert reasons_to_probe(server) == ["new-pool"]


def test_neither_a_joining_node_nor_a_takeover_starts_the_probing(site):
    first, = site.start(subnet(4, 0, BRIEF))
    await_certainty(first)
    first.configure_member(subnet(4, 0))
    first.ctl("apply", first.config_file)

    second = site.node(subnet(4, 0)).start()
    site.await_copies(first)
    first.ctl("cluster", "handover")

    assert reasons_to_probe(site.active(second)) == []


ROUTED = subnet(4, 1, """
    options.routers = ["10.1.0.254"]
    options.classless-static-routes = ["10.8.0.0/16 via 10.1.0.253"]
""")


def test_reserving_a_router_a_relay_or_the_server_is_refused(network):
    config = subnet(4, 0) + subnet(6, 0) + ROUTED + subnet(6, 1)
    server, wire = serve(network, config)
    for family in (4, 6):
        wire.client(family, mac(1), Relay(at(family, 1, 1))).acquire()

    for address in ["10.1.0.254", "10.1.0.253", "10.0.0.1", "fd00::1", "10.1.0.1", "fd01::1"]:
        assert address in refusal(server, "host", "add", "node", "--mac", mac(2),
                                  "--address", address)
        file = edit(server, config + host("node", f'mac = "{mac(2)}"\naddress = "{address}"'))
        assert address in refusal(server, "apply", file)
        if address.startswith("10.1.0.25"):
            assert address in refusal(server, "check", file)
    assert server.ctl("hosts") == []

    server.ctl("release", "10.1.0.1")
    server.ctl("host", "add", "node", "--mac", mac(2), "--address", "10.1.0.1")


def test_store_that_reserves_a_router_opens_with_a_warning_and_withholds_it(network):
    server, wire = serve(network, subnet(4, 1))
    server.ctl("host", "add", "node", "--mac", mac(1), "--address", "10.1.0.254")
    server.ctl("apply", edit(server, ROUTED))
    server.stop()
    server.start()

    assert wire.client(4, mac(1), Relay("10.1.0.1")).acquire().address == "10.1.0.100"
    assert any("10.1.0.254" in warning for warning in server.ctl("status")["warnings"])


@both_families
def test_pool_keeps_back_a_relays_address_even_when_it_is_full(network, family):
    server, wire = serve(network, subnet(family, 1, pool=(1, 2)))
    relay, its_twin = Relay(at(family, 1, 1)), Relay(at(family, 1, 3))

    assert wire.client(family, mac(1), relay).acquire().address == at(family, 1, 2)
    assert wire.client(family, mac(2), relay).ask_once(Ask.DISCOVER).address is None
    server.stop()
    server.start()
    assert wire.client(family, mac(2), its_twin).ask_once(Ask.DISCOVER).address is None


@both_families
def test_port_reservation_stays_with_its_holder_while_that_answers(network, family):
    rack = Rack(network, family, relayed=True)
    reserved, relay = rack.address(10), Relay(rack.address(1), b"swp1")
    server = rack.serve(subnet(family, 1, pool=(100, 100)) + PROFILES + host(
        "node", f'circuit-id = "swp1"\naddress = "{reserved}"\nboot = "install"'))
    wire = Wire(network, server)
    node, bmc, spare = (
        wire.client(family, mac(number), relay, options=FIRMWARE[family], asks=[12, 59, 67])
        for number in (1, 2, 3))
    machine, lease = holder(rack, node)
    assert lease.address == reserved and lease.boot_file.endswith("install.0")

    second = bmc.acquire()

    assert second.address == rack.address(100) and second.boot_file.endswith("discover.0")
    assert 12 not in second.options
    assert bmc.renew(second).address == second.address
    assert node.renew(lease).address == reserved
    assert {address: each["host"] for address, each in server.leases().items()} == {
        reserved: "node", second.address: None}

    power_off(machine)
    wait_until(lambda: spare.ask_once(Ask.DISCOVER).address == reserved, "the port to change hands",
               timeout_s=20)
    assert spare.acquire().boot_file.endswith("install.0")
    assert server.leases()[reserved]["mac"] == spare.mac
    assert "replaced" in rack.history(reserved)


@both_families
def test_port_reservation_stays_with_a_user_that_has_no_lease_on_record(network, family):
    rack = Rack(network, family, relayed=True)
    server = rack.serve(subnet(family, 1, pool=(100, 100)) + PROFILES + host(
        "node", f'circuit-id = "swp1"\naddress = "{rack.address(10)}"\nboot = "install"'))
    rack.machine("node", 10)
    bmc = Wire(network, server).client(family, mac(2), Relay(rack.address(1), b"swp1"),
                                       options=FIRMWARE[family], asks=[59, 67])

    lease = bmc.acquire()

    assert lease.address == rack.address(100) and lease.boot_file.endswith("discover.0")


@both_families
def test_listed_macs_of_a_host_on_a_port_are_one_holder(network, family):
    rack = Rack(network, family, relayed=True)
    reserved, relay = rack.address(10), Relay(rack.address(1), b"swp1")
    server = rack.serve(subnet(family, 1))
    server.ctl("host", "add", "node", "--mac", mac(1), mac(2), "--circuit-id", "swp1",
               "--address", reserved)
    wire = Wire(network, server)
    assert wire.client(family, mac(1), relay).acquire().address == reserved
    rack.machine("node", 10)

    assert wire.client(family, mac(2), relay).acquire().address == reserved


def await_lapse(server):
    wait_until(lambda: server.ctl("status")["leases"]["offered"] == 0, "the offer to lapse")


def test_offer_that_a_boot_rom_uses_without_a_request_is_its_own(network):
    rack = Rack(network, 4)
    server, wire = serve_settled(rack, 101, 'offer-time = "2s"')
    machine = rack.machine("pi")
    rom = wire.client(4, machine.mac("eth0"), options=PXE_BIOS)
    address = rom.discover().address
    rack.configure(machine, address)

    machine.run("bash", "-c", "echo > /dev/udp/10.0.0.1/69")
    await_lapse(server)

    assert wire.client(4, mac(2)).acquire().address != address
    assert rack.observed()[address]["mac"] == rom.mac
    assert wire.client(4, rom.mac).acquire().address == address


def test_lapsed_offer_to_a_boot_rom_behind_a_relay_goes_last_and_is_probed(network):
    rack, relay = Rack(network, 4, relayed=True), Relay("10.1.0.1")
    server, wire = serve_settled(rack, 101, 'offer-time = "1s"')
    assert wire.client(4, mac(1), relay, options=PXE_BIOS).discover().address == "10.1.0.100"
    rack.machine("pi", 100)
    await_lapse(server)

    assert wire.client(4, mac(2), relay).acquire().address == "10.1.0.101"
    assert wire.client(4, mac(3), relay).ask_once(Ask.DISCOVER).address is None
    rack.await_observed("10.1.0.100")
