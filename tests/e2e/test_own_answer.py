"""Under default settings, no machine gets an answer that was meant for another."""

import pytest

from tests.e2e.helpers.changes import edit, refusal
from tests.e2e.helpers.neighbours import both_families
from tests.e2e.helpers.one_holder import PROFILES
from tests.e2e.probe import mac
from tests.e2e.scripted import FIRMWARE, PXE_BIOS, Relay, at, foretold, host, serve, unprobed
from tools.lab.frames import Ask
from tools.lab.net import wait_until

RELAY = Relay("10.1.0.1", b"swp1", b"leaf-1")


def boot_on_port(wire, family, number, relay):
    """The address and the file that new firmware on swp1 is offered, as `explain` must foretell."""
    expected = foretold(wire.server, "--mac", mac(number), "--relay", relay, "--circuit-id", "swp1",
                        "--arch", "uefi-x64")
    offer = wire.client(family, mac(number), Relay(relay, b"swp1"), options=FIRMWARE[family],
                        asks=[59, 67]).acquire()
    assert offer.address == expected["address"]
    assert offer.boot_file in expected.values()
    return offer.address, offer.boot_file.rpartition("/")[2]


@both_families
def test_port_of_a_host_with_an_address_belongs_to_that_link(network, family):
    racks = "".join(unprobed(family, rack, pool=(100, 100)) for rack in (1, 2, 3))
    server, wire = serve(network, racks + PROFILES)

    def adding(name, address):
        return ("host", "add", name, "--circuit-id", "swp1", "--address", address,
                "--boot", "install")

    server.ctl(*adding("node-1", at(family, 1, 10)))
    assert boot_on_port(wire, family, 3, at(family, 3, 1)) == (at(family, 3, 100), "discover.0")

    server.ctl(*adding("node-2", at(family, 2, 10)))
    for rack in (1, 2):
        assert boot_on_port(wire, family, rack, at(family, rack, 1)) == (
            at(family, rack, 10), "install.0")
    assert "node-1" in refusal(server, *adding("rival", at(family, 1, 11)))


@both_families
def test_port_of_a_host_with_a_relay_belongs_to_that_relay(network, family):
    first, second, third = (at(family, 1, number) for number in (1, 2, 3))
    server, wire = serve(network, unprobed(family, 1) + PROFILES + host(
        "node-1", f'circuit-id = "swp1"\nrelay = ["{first}"]\nboot = "install"'))
    server.ctl("host", "add", "node-2", "--circuit-id", "swp1", "--relay", second)

    for number, (relay, name) in enumerate([(first, "node-1"), (second, "node-2"), (third, None)]):
        lease = wire.client(family, mac(number), Relay(relay, b"swp1")).acquire()
        assert server.leases()[lease.address]["host"] == name


def test_port_of_a_host_with_neither_address_nor_relay_is_on_every_link(network):
    server, wire = serve(network, unprobed(4, 1) + unprobed(4, 2) + PROFILES + host(
        "first-port", 'circuit-id = "swp1"\nboot = "install"'))

    for rack in (1, 2):
        assert boot_on_port(wire, 4, rack, at(4, rack, 1)) == (at(4, rack, 100), "install.0")


def test_only_boot_firmware_gets_the_bios_loader(network):
    server, wire = serve(network, unprobed(4, 1, "bootp = true") + unprobed(6, 1) + PROFILES + host(
        "relic", f'mac = "{mac(9)}"\naddress = "10.1.0.9"'))

    def file_for(options):
        return wire.client(4, mac(1), RELAY, options=options, asks=[66, 67]).discover().boot_file

    assert file_for(PXE_BIOS) == file_for({60: b"PXEClient"}) == "discover.0"
    assert wire.client(4, mac(9), RELAY, bootp=True).discover().boot_file == "discover.0"
    assert file_for({60: b"onie_vendor:x86_64-accton_as7712_32x-r0"}) == ""
    assert file_for({}) == ""
    assert wire.client(6, mac(1), Relay("fd01::1"), asks=[59]).discover().boot_file == ""
    assert "boot-file" not in foretold(server, "--mac", mac(1), "--relay", RELAY.address,
                                       "--vendor-class", "onie_vendor:x86_64")


def test_switch_gets_the_boot_file_option_of_its_subnet(network):
    url = "http://[fd00::2]/ztp.py"
    server, wire = serve(network, unprobed(4, 1, 'options.bootfile-name = "ztp.py"')
                         + unprobed(6, 1, f'options.bootfile-url = "{url}"') + PROFILES)

    assert wire.client(4, mac(1), RELAY, asks=[67]).discover().boot_file == "ztp.py"
    assert wire.client(6, mac(1), Relay("fd01::1"), asks=[59]).discover().boot_file == url


def test_ipxe_that_cannot_fetch_its_script_gets_the_loader(network):
    http, https, tftp, pxe = 19, 20, 21, 33
    scripts = {scheme: f"{scheme}://10.0.0.2/boot.ipxe" for scheme in ("http", "https", "tftp")}
    server, wire = serve(network, "".join(
        unprobed(4, rack, f'boot = "{scheme}"')
        + f'[boot.{scheme}]\nbios = "undionly.kpxe"\nipxe = "{script}"\n'
        for rack, (scheme, script) in enumerate(scripts.items(), 1)))

    def files_for(*features):
        listed = b"\xb1\x05\x01\x80\x86\x10\x0e" + b"".join(bytes([n, 1, 1]) for n in features)
        options = {**PXE_BIOS, 77: b"iPXE", 175: listed}
        return [wire.client(4, mac(1), Relay(at(4, rack, 1)), options=options, asks=[67])
                .discover().boot_file for rack in (1, 2, 3)]

    assert files_for(http, https, tftp, pxe) == files_for() == list(scripts.values())
    assert files_for(http, tftp, pxe) == [scripts["http"], "undionly.kpxe", scripts["tftp"]]
    assert files_for(tftp, pxe) == ["undionly.kpxe", "undionly.kpxe", scripts["tftp"]]


def storage_class(condition):
    return f"""
        [[class]]
        name = "storage"
        match = {{ {condition} }}
        lease-time = "2h"
        options.domain-name = "storage.example"
    """


@pytest.mark.parametrize("condition", [
    'circuit-id = "swp1"', 'remote-id = "leaf-*"', 'relay = "10.1.0.1"'])
def test_unicast_renewal_is_in_the_classes_of_the_relayed_request(network, condition):
    server, wire = serve(network, unprobed(4, 1))
    early, late = (wire.client(4, mac(number), RELAY, asks=[15]) for number in (1, 2))
    outsider = wire.client(4, mac(3), Relay("10.1.0.2", b"swp2", b"spine-1"), asks=[15])
    leases = [early.acquire(), outsider.acquire()]
    server.ctl("apply", edit(server, unprobed(4, 1) + storage_class(condition)))
    leases.append(late.acquire())

    def terms():
        renewals = (each.renew(lease) for each, lease in zip((early, outsider, late), leases))
        return [(each.lease_time, each.options.get(15)) for each in renewals]

    member = (7200, b"storage.example")
    assert terms() == [member, (600, None), member]
    server.kill()
    server.start()
    assert terms() == [member, (600, None), member]


CODES = range(128, 128 + 64)


def test_each_of_64_classes_counts_and_one_more_is_dropped_aloud(network):
    classes = "".join(f"""
        [[class]]
        name = "class-{code}"
        match.vendor-class = "{'many*' if code in CODES else 'many-more'}"
        options.{code} = {{ type = "u8", value = {code} }}
    """ for code in [*CODES, 224])
    server, wire = serve(network, unprobed(4, 1) + classes)

    options = wire.client(4, mac(1), RELAY, options={60: b"many"}, asks=CODES).acquire().options

    assert [code for code in CODES if options.get(code) != bytes([code])] == []
    excessive = wire.client(4, mac(2), RELAY, options={60: b"many-more"})
    assert excessive.ask_once(Ask.DISCOVER).dropped == "too-many-classes"
    assert server.ctl("explain", "--mac", mac(2), "--relay", RELAY.address,
                      "--vendor-class", "many-more")["reason"] == "too-many-classes"


def test_each_of_64_tag_sets_counts_and_one_more_is_dropped_aloud(network):
    hosts, opts = network.directory / "hosts", network.directory / "opts"
    tags = ",".join(f"set:t{code}" for code in CODES)
    hosts.write_text(f"{mac(1)},{tags}\n{mac(2)},{tags},set:t224\n")
    opts.write_text("".join(f"tag:t{code},{code},10.0.0.{code}\n" for code in [*CODES, 224]))
    server, wire = serve(
        network, unprobed(4, 1) + f'[dnsmasq]\nhosts-file = "{hosts}"\nopts-file = "{opts}"\n')
    assert server.ctl("status")["warnings"] == []

    options = wire.client(4, mac(1), RELAY, options={57: (1500).to_bytes(2, "big")},
                          asks=CODES).acquire().options

    assert [code for code in CODES if code not in options] == []
    assert wire.client(4, mac(2), RELAY).ask_once(Ask.DISCOVER).dropped == "too-many-tag-sets"


def drain_after_shortening(network, family, seconds):
    """A lease of a day is renewed for `seconds`, and then loses its pool."""
    server, wire = serve(network, unprobed(family, 1, 'lease-time = "1d"'))
    client = wire.client(family, mac(1), Relay(at(family, 1, 1)))
    lease = client.acquire()
    promised = server.leases()[lease.address]["ends"]
    shorter = f"lease-time = {seconds}"
    server.ctl("apply", edit(server, unprobed(family, 1, shorter)))
    assert (lease.lease_time, client.renew(lease).lease_time) == (86400, seconds)
    server.ctl("apply", edit(server, unprobed(family, 1, shorter, pool=None)))
    return server, client, lease, promised


@both_families
def test_draining_tells_no_more_than_the_client_was_last_told(network, family):
    server, client, lease, promised = drain_after_shortening(network, family, 120)

    left = client.renew(lease).lease_time
    assert 0 < left <= 120
    server.kill()
    server.start()
    assert 0 < client.renew(lease).lease_time <= left
    assert server.leases("--state", "draining")[lease.address]["ends"] == promised


@both_families
def test_draining_lease_is_held_in_silence_past_the_end_last_told(network, family):
    server, client, lease, promised = drain_after_shortening(network, family, 1)

    def is_silent():
        reply = client.ask_once(Ask.RENEW, lease)
        assert reply.dropped or reply.lease_time == 1
        return reply.dropped

    wait_until(is_silent, "the end that it was told")
    assert server.leases("--state", "draining")[lease.address]["ends"] == promised
