"""Under default settings, no machine waits for an address that it could have."""

import pytest

from tests.e2e.helpers.neighbours import Rack, both_families, power_off
from tests.e2e.helpers.no_waiting import A_DAY, trade_addresses
from tests.e2e.helpers.one_holder import near_and_far
from tests.e2e.probe import mac
from tests.e2e.scripted import Relay, Wire, at, host, serve, subnet, unprobed
from tools.lab.frames import Ask
from tools.lab.net import wait_until

OLD_BOARD, NEW_BOARD = mac(1), mac(2)
DUID = "00:02:00:00:ab:11:01:02:03:04:05:06:07:08"  # It has no MAC in it.


def fit_board(server, board, *addresses):
    server.ctl("host", "add", "node", "--mac", board, "--address", *addresses)


def is_stand_in(lease, address):
    return lease.address == address and lease.lease_time <= 60


@pytest.mark.parametrize("pool", [None, (100, 199)], ids=["no-pool", "pool"])
def test_replaced_board_gets_the_addresses_of_its_host(network, pool):
    rack = Rack(network, 4)
    server = rack.serve(subnet(4, 0, A_DAY, pool) + subnet(6, 0, A_DAY, pool))
    wire = Wire(network, server)
    reserved = {4: "10.0.0.10", 6: "fd00::10"}
    fit_board(server, OLD_BOARD, *reserved.values())
    for family in reserved:
        wire.client(family, OLD_BOARD).acquire()

    fit_board(server, NEW_BOARD, *reserved.values())

    for family, address in reserved.items():
        lease = wire.client(family, NEW_BOARD).acquire()
        assert (lease.address, lease.lease_time) == (address, 86400)
        assert rack.history(address)[-2:] == ["revoked", "granted"]


@both_families
def test_new_board_has_a_short_stand_in_until_the_old_one_is_silent(network, family):
    rack = Rack(network, family)
    server = rack.serve(subnet(family, 0, A_DAY, (100, 100)))
    wire, reserved, machine = Wire(network, server), rack.address(10), rack.machine("old")
    fit_board(server, machine.mac("eth0"), reserved)
    rack.configure(machine, wire.client(family, machine.mac("eth0")).acquire().address)
    fit_board(server, NEW_BOARD, reserved)
    board = wire.client(family, NEW_BOARD)

    stand_in = board.acquire()

    assert is_stand_in(stand_in, rack.address(100)), stand_in
    assert is_stand_in(board.renew(stand_in), rack.address(100))
    assert server.leases()[reserved]["mac"] == machine.mac("eth0")

    power_off(machine)
    wait_until(lambda: board.renew(stand_in) and reserved not in server.leases(),
               "a renewal of the stand-in to end the old lease", timeout_s=20)
    lease = board.acquire()
    assert (lease.address, lease.lease_time) == (reserved, 86400)
    assert list(server.leases()) == [reserved]


@both_families
def test_new_board_behind_a_relay_must_be_on_the_port_of_the_old_one(network, family):
    rack = Rack(network, family, relayed=True)
    server = rack.serve(subnet(family, 1, A_DAY, (100, 100)))
    wire, reserved = Wire(network, server), rack.address(10)

    def on_port(board, circuit_id, remote_id):
        return wire.client(family, board, Relay(rack.address(1), circuit_id, remote_id)).acquire()

    fit_board(server, OLD_BOARD, reserved)
    on_port(OLD_BOARD, b"swp1", b"leaf-1")
    fit_board(server, NEW_BOARD, reserved)

    assert is_stand_in(on_port(NEW_BOARD, b"swp2", b"leaf-1"), rack.address(100))
    assert is_stand_in(on_port(NEW_BOARD, b"swp1", b"leaf-2"), rack.address(100))
    assert server.leases()[reserved]["mac"] == OLD_BOARD
    assert on_port(NEW_BOARD, b"swp1", b"leaf-1").address == reserved
    assert rack.history(reserved)[-2:] == ["revoked", "granted"]


@both_families
def test_old_board_keeps_its_lease_if_no_probe_can_be_sent(network, family):
    server, wire = serve(network, subnet(family, 1, A_DAY, (100, 100)))
    reserved, relay = at(family, 1, 10), Relay(at(family, 1, 1), b"swp1")
    fit_board(server, OLD_BOARD, reserved)
    wire.client(family, OLD_BOARD, relay).acquire()
    fit_board(server, NEW_BOARD, reserved)

    assert is_stand_in(wire.client(family, NEW_BOARD, relay).acquire(), at(family, 1, 100))
    assert server.leases()[reserved]["mac"] == OLD_BOARD


@near_and_far
def test_hosts_that_trade_addresses_get_them_when_both_reboot(network, family, relayed):
    rack = Rack(network, family, relayed)
    left, right = trade_addresses(rack, [mac(1), mac(2)])

    assert left.ask_once(Ask.DISCOVER).address is None  # The other has not started over yet.
    assert right.acquire().address == rack.address(10)
    assert left.acquire().address == rack.address(11)

    for number in (10, 11):
        assert rack.history(rack.address(number))[-2:] == ["replaced", "granted"]


@both_families
def test_late_discover_does_not_end_the_lease_of_a_machine_that_answers(network, family):
    rack = Rack(network, family)
    machines = [rack.machine("left"), rack.machine("right")]
    clients = trade_addresses(rack, [machine.mac("eth0") for machine in machines])
    for machine, number in zip(machines, (10, 11)):
        rack.configure(machine, rack.address(number))
    before = rack.server.leases()

    for client in clients * 2:
        assert client.ask_once(Ask.DISCOVER).address is None

    assert rack.server.leases() == before


@both_families
def test_bond_renews_from_the_other_mac_of_its_host(network, family):
    server, wire = serve(
        network, unprobed(family, 0)
        + host("pooled", f'macs = ["{mac(1)}", "{mac(2)}"]')
        + host("fixed", f'macs = ["{mac(3)}", "{mac(4)}"]\naddress = "{at(family, 0, 10)}"'))

    for first in (1, 3):
        duid = {"duid": bytes([0, 2, 0, 0, 0, 9, first])} if family == 6 else {}
        active, backup, stranger = (wire.client(family, mac(number), **duid)
                                    for number in (first, first + 1, 9))
        lease = active.acquire()
        for member in (backup, active, backup):
            renewal = member.renew(lease)
            assert (renewal.address, renewal.lease_time) == (lease.address, 600)
        if family == 4:
            assert stranger.ask_once(Ask.RENEW, lease).address is None
    assert sorted(lease["host"] for lease in server.leases().values()) == ["fixed", "pooled"]


@pytest.mark.parametrize("relay", [None, Relay("10.1.0.1")], ids=["direct", "relayed"])
def test_nonsense_in_ciaddr_is_ignored_while_a_client_selects(network, relay):
    server, wire = serve(network, unprobed(4, 0) + unprobed(4, 1))

    for number, ciaddr in enumerate(["255.255.255.255", "127.0.0.1", "224.0.0.1", "192.0.2.7"]):
        lease = wire.client(4, mac(number), relay, ciaddr=ciaddr).acquire()
        assert lease.address == at(4, int(bool(relay)), 100 + number)


def import_leases(network, server, *leases):
    """Each is an address or prefix and a DUID."""
    file = network.directory / "leases.csv"
    file.write_text("address,state,ends,duid,iaid\n" + "".join(
        f"{address},active,2099-01-01T00:00:00Z,{duid},1\n" for address, duid in leases))
    return server.ctl("import-leases", "--from", "csv", file)


@pytest.mark.parametrize("address", ["fd00::150", "fd00::10"], ids=["pool", "reserved"])
def test_client_imported_without_a_mac_solicits_and_gets_its_address(network, address):
    server, wire = serve(network, subnet(6, 0))
    if address == "fd00::10":
        server.ctl("host", "add", "node", "--mac", mac(1), "--address", address)
    import_leases(network, server, (address, DUID))

    client = wire.client(6, mac(1), duid=bytes.fromhex(DUID.replace(":", "")))

    assert client.acquire().address == address
    assert [(each["address"], each["mac"], each["state"]) for each in server.ctl("leases")] == [
        (address, mac(1), "active")]


DELEGATING = subnet(6, 0) + '[[subnet.pool]]\nprefix = "fd00:1::/54"\ndelegated-length = 56\n'
WIDE, INSIDE_IT = ("fd00:1::/55", DUID), ("fd00:1:0:100::/60", DUID + ":01")


def skipped_in(report):
    return {each["reason"]: each["count"] for each in report["skipped"]}


def test_overlapping_prefixes_do_not_refuse_an_import(network):
    server, wire = serve(network, DELEGATING)
    routers = [wire.client(6, mac(number), wants_prefix=True) for number in (1, 2, 3)]

    report = import_leases(network, server, WIDE, INSIDE_IT, ("fd00::150", DUID))

    assert skipped_in(report) == {"overlap": 1}
    assert {address: lease["state"] for address, lease in server.leases().items()} == {
        "fd00:1::": "draining", "fd00::150": "active"}
    assert {router.acquire().address for router in routers[:2]} == {
        "fd00:1:0:200::/56", "fd00:1:0:300::/56"}
    assert routers[2].discover().address is None


def test_prefix_inside_one_of_an_earlier_import_is_skipped_as_an_overlap(network):
    server = network.serve(DELEGATING)
    import_leases(network, server, WIDE)

    assert skipped_in(import_leases(network, server, INSIDE_IT)) == {"overlap": 1}
