"""Names, placeholders, and choices by relay; and that `diff` and `explain` tell the truth."""

import pytest

from tests.e2e.helpers.changes import edit, refusal
from tests.e2e.helpers.explain import records, tracing
from tests.e2e.helpers.neighbours import Rack, both_families, power_off
from tests.e2e.helpers.no_waiting import trade_addresses
from tests.e2e.helpers.one_holder import holder
from tests.e2e.probe import mac
from tests.e2e.scripted import PXE_BIOS, Relay, Wire, at, foretold, host, serve, subnet, unprobed
from tests.e2e.udhcpc import told
from tools.lab.frames import Ask
from tools.lab.net import wait_until

RELAY4, RELAY6 = Relay("10.1.0.1"), Relay("fd01::1")
NAMES = {1: "node-1.lab.example", 2: "node-2", 3: "not a host name"}
NAMED = "".join(host(name, f'mac = "{mac(number)}"') for number, name in NAMES.items())


def names_told(wire, number):
    """Option 12, and the names in the FQDN options of DHCPv4 and DHCPv6."""
    four = wire.client(4, mac(number), RELAY4, options={81: b"\5\0\0\4self"}, asks=[12]).acquire()
    six = wire.client(6, mac(number), RELAY6, options={39: b"\1\4self"}, asks=[39]).acquire()
    return four.options.get(12), four.options.get(81, b"")[3:], six.options.get(39, b"")[1:]


def test_real_client_learns_the_name_of_its_host(network):
    server, machine = network.serve(unprobed(4, 0)), network.machine()
    server.ctl("host", "add", "node-1", "--mac", machine.mac("eth0"), "--address", "10.0.0.10")

    assert told(network, machine).get("hostname") == "node-1"


def test_host_is_told_its_name_if_it_asks_and_the_name_is_valid(network):
    server, wire = serve(network, unprobed(4, 1) + unprobed(6, 1) + NAMED + host(
        "node-4", f'mac = "{mac(4)}"\noptions.host-name = "chosen"'))
    whole, partial = b"\6node-1\3lab\7example\0", b"\6node-2"

    assert names_told(wire, 1) == (b"node-1.lab.example", whole, whole)
    assert names_told(wire, 2) == (b"node-2", partial, partial)
    assert names_told(wire, 3)[0] is None
    assert names_told(wire, 4)[0] == b"chosen"
    assert names_told(wire, 9)[0] is None
    assert not {12, 81} & {*wire.client(4, mac(1), RELAY4, asks=[1, 3]).acquire().options}
    assert 39 not in wire.client(6, mac(1), RELAY6).acquire().options
    assert foretold(server, "--mac", mac(1), "--relay", RELAY4.address)["host-name"] == NAMES[1]


def test_names_can_be_withheld_everywhere_or_in_one_table(network):
    off = "options.host-name = false"
    server, wire = serve(network, unprobed(4, 1) + unprobed(6, 1) + NAMED)
    assert names_told(wire, 2)[0] == b"node-2"

    for config in [unprobed(4, 1) + unprobed(6, 1) + NAMED + "[options]\nhost-name = false",
                   unprobed(4, 1, off) + unprobed(6, 1, off) + NAMED,
                   unprobed(4, 1) + unprobed(6, 1) + host("node-2", f'mac = "{mac(2)}"\n{off}')]:
        server.ctl("apply", edit(server, config))
        assert names_told(wire, 2) == (None, b"\4self", b"")


def test_placeholders_are_filled_in_boot_names_and_text_options(network):
    server, wire = serve(network, unprobed(4, 1) + unprobed(6, 1) + NAMED + """
        [boot.default]
        uefi-x64 = "tftp://{server}/{name}/{address}.efi"
        [options]
        root-path = "{server}:/roots/{name}/{address}/{mac}"
        v6.1000 = { type = "text", value = "{name} {address}" }
    """)

    # Names and addresses of several lengths, which one remembered reply must not mix up.
    for number, name in [(1, NAMES[1]), (2, NAMES[2]), (9, mac(9).replace(":", "-"))] * 2:
        expected = foretold(server, "--mac", mac(number), "--relay", RELAY4.address, "--arch", 7)
        four = wire.client(4, mac(number), RELAY4, options={60: b"PXEClient", 93: b"\0\7"},
                           asks=[17, 67]).acquire()
        assert four.boot_file == f"tftp://10.0.0.1/{name}/{four.address}.efi"
        assert four.boot_file == expected["boot-file"]
        assert four.options[17].decode() == f"10.0.0.1:/roots/{name}/{four.address}/{mac(number)}"
        six = wire.client(6, mac(number), RELAY6, options={61: b"\0\7"}, asks=[59, 1000]).acquire()
        assert six.boot_file.replace("[", "").replace("]", "") == (
            f"tftp://fd00::1/{name}/{six.address}.efi")
        assert six.options[1000].decode() == f"{name} {six.address}"


@pytest.mark.parametrize("profile", ["", '[boot.default]\nbios = "pxelinux.0"'],
                         ids=["no-file", "file"])
def test_proxy_sends_the_options_that_firmware_asks_for(network, profile):
    server, wire = serve(network, unprobed(4, 0, """
        proxy = true
        options.tftp-server-name = "10.0.0.2"
        options.root-path = "/unasked"
        options.vendor-encapsulated-options = { 9 = { type = "text", value = "Raspberry Pi Boot" } }
    """, pool=None) + profile)

    offer = wire.client(4, mac(1), options=PXE_BIOS, asks=[43, 60, 66, 67]).discover()

    assert b"\x09\x11Raspberry Pi Boot" in offer.options.get(43, b"")
    assert (offer.options[60], offer.options[66]) == (b"PXEClient", b"10.0.0.2")
    assert (offer.address, offer.boot_file) == (None, "pxelinux.0" if profile else "")
    assert 17 not in offer.options
    assert server.ctl("explain", "--mac", mac(1), "--arch", "bios")["reply"]["type"] == "offer"


def test_vendor_option_can_have_a_sub_option_zero(network):
    server, wire = serve(network, unprobed(4, 1) + """
        [options.vendor-encapsulated-options]
        0 = { type = "text", value = "junos.tgz" }
        1 = { type = "text", value = "leaf.conf" }
    """)

    offer = wire.client(4, mac(1), RELAY4, asks=[43]).discover()

    assert offer.options[43].removesuffix(b"\xff") == b"\0\x09junos.tgz\1\x09leaf.conf"


def test_interface_id_chooses_the_subnet_of_a_relay_with_no_link_address(network):
    server, wire = serve(network, "".join(
        unprobed(6, rack, f'interface-id = "vlan{rack}"', (100, 100)) for rack in (1, 2)))

    for rack in (1, 2):
        client = wire.client(6, mac(rack), Relay("fd09::1", b"vlan%d" % rack, names_link=False))
        lease = client.acquire()
        assert lease.address == client.renew(lease).address == at(6, rack, 100)


@both_families
def test_class_can_match_the_relay_or_the_subnet(network, family):
    cidrs = [f"{at(family, rack, 0)}/{24 if family == 4 else 64}" for rack in (2, 3)]
    conditions = {1: f'relay = "{at(family, 1, 1)}"', 2: f'relay = ["{cidrs[0]}"]',
                  3: f'subnet = "{cidrs[1]}"'}
    server, wire = serve(network, "".join(unprobed(family, rack) for rack in (1, 2, 3)) + "".join(
        f'[[class]]\nname = "class-{hours}"\nmatch.{condition}\nlease-time = "{hours}h"\n'
        for hours, condition in conditions.items()))

    for number, (rack, relay, seconds) in enumerate(
            [(1, 1, 3600), (1, 2, 600), (2, 7, 7200), (3, 1, 10800)]):
        relay = at(family, rack, relay)
        steps = server.leasectl("explain", "--mac", mac(number), "--relay", relay).stdout
        client = wire.client(family, mac(number), Relay(relay))
        lease = client.acquire()
        assert lease.lease_time == client.renew(lease).lease_time == seconds
        assert (f"class-{rack}" in steps) == (seconds != 600)


def test_prefix_that_is_reserved_goes_to_its_host_alone(network):
    first, second, third, fourth = (f"fd00:1:0:{n}00::/56" for n in (4, 5, 6, 7))
    server, wire = serve(network, unprobed(6, 0) + """
        [[subnet.pool]]
        prefix = "fd00:1:0:400::/54"
        delegated-length = 56
    """ + host("edge-1", f'mac = "{mac(1)}"\nprefixes = ["{first}"]'))
    server.ctl("host", "add", "edge-2", "--mac", mac(2), "--prefix", third)
    server.kill()
    server.start()

    def router(number):
        return wire.client(6, mac(number), wants_prefix=True)

    assert {router(number).acquire().address for number in (7, 8)} == {second, fourth}
    assert router(9).discover().address is None
    assert [router(number).acquire().address for number in (1, 2)] == [first, third]
    for unfit in ["fd00:1:0:500::/60", first]:
        assert unfit.split("/")[0] in refusal(
            server, "host", "add", "edge-3", "--mac", mac(3), "--prefix", unfit)


def test_binary_circuit_id_is_given_as_trace_prints_it(network):
    server, wire = serve(network, unprobed(4, 1))
    client = wire.client(4, mac(1), Relay("10.1.0.1", b"\0\4\1\7"))
    trace, printed = tracing(server, "--count", 1), r"\x00\x04\x01\x07"
    client.discover()
    assert records(trace)[0]["request"]["fields"]["circuit-id"] == printed

    server.ctl("host", "add", "node", "--circuit-id", printed, "--address", "10.1.0.10")

    expected = foretold(server, "--mac", mac(1), "--relay", "10.1.0.1", "--circuit-id", printed)
    assert client.acquire().address == expected["address"] == "10.1.0.10"


@both_families
def test_diff_and_refuse_count_the_leases_that_a_split_link_displaces(network, family):
    def config(link):
        return unprobed(family, 1, link, pool=None) + unprobed(family, 2, link)

    server, wire = serve(network, config('link = "rack"'))
    stranded = wire.client(family, mac(1), Relay(at(family, 1, 1))).acquire().address
    wire.client(family, mac(2), Relay(at(family, 2, 1))).acquire()
    file = edit(server, config(""))

    diff = server.ctl("diff", file)

    assert (diff["displaced"], [each["address"] for each in diff["leases"]]) == (1, [stranded])
    assert stranded in refusal(server, "apply", file, "--on-removal", "refuse")
    assert server.ctl("status")["config-version"] == 1


def test_explain_skips_the_addresses_that_the_server_skips(network):
    rack = Rack(network, 4)
    server = rack.serve(subnet(4, 0) + subnet(4, 1, pool=(1, 9)))
    wire = Wire(network, server)
    rack.machine("veteran", 100)

    direct = foretold(server, "--mac", mac(1), "--subnet", "10.0.0.0/24")
    relayed = foretold(server, "--mac", mac(2), "--relay", RELAY4.address)

    assert direct["address"] == wire.client(4, mac(1)).acquire().address == "10.0.0.101"
    assert relayed["address"] == wire.client(4, mac(2), RELAY4).acquire().address == "10.1.0.2"


def test_explain_knows_whether_the_holder_of_a_port_answers(network):
    rack, relay = Rack(network, 4, relayed=True), Relay("10.1.0.1", b"swp1")
    server = rack.serve(subnet(4, 1) + host("node", 'circuit-id = "swp1"\naddress = "10.1.0.10"'))
    wire = Wire(network, server)
    machine, _ = holder(rack, wire.client(4, mac(1), relay))
    words = "--mac", mac(2), "--relay", relay.address, "--circuit-id", "swp1"

    # The router has just looked for the address in vain, and asks again only after a second.
    wait_until(lambda: foretold(server, *words)["address"] == "10.1.0.100", "the holder's answer",
               timeout_s=10)
    power_off(machine)
    assert foretold(server, *words)["address"] == "10.1.0.10"
    assert rack.history("10.1.0.10") == ["granted"]


def test_explain_foretells_a_replaced_board_and_revokes_nothing(network):
    server, wire = serve(network, subnet(4, 0))
    server.ctl("host", "add", "node", "--mac", mac(1), "--address", "10.0.0.10")
    wire.client(4, mac(1)).acquire()
    server.ctl("host", "add", "node", "--mac", mac(2), "--address", "10.0.0.10")

    assert foretold(server, "--mac", mac(2))["address"] == "10.0.0.10"
    assert server.leases()["10.0.0.10"]["mac"] == mac(1)


def test_explain_knows_that_the_other_host_of_a_trade_has_started_over(network):
    rack = Rack(network, 6)
    left, right = trade_addresses(rack, [mac(1), mac(2)])
    words = "--mac", right.mac, "--subnet", "fd00::/64"

    assert "address" not in foretold(rack.server, *words)
    left.ask_once(Ask.DISCOVER)
    assert foretold(rack.server, *words).get("address") == right.acquire().address == "fd00::10"


def test_name_that_is_made_from_a_long_client_id_is_cut_to_fit(network):
    client_id, hosts = b"A" * 250, network.directory / "hosts"
    hosts.write_text(f"id:{client_id.hex(':')},10.1.0.10\n")
    _, wire = serve(network, subnet(4, 1, 'options.root-path = "{name}"')
                    + f'[dnsmasq]\nhosts-file = "{hosts}"\n')

    lease = wire.client(4, mac(1), Relay("10.1.0.1"), options={61: client_id, 57: b"\5\xdc"},
                        asks=[17]).acquire()

    assert lease.options[17].decode() == f"id:{client_id.hex(':')}"[:253]
