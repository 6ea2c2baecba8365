"""Afterwards, the server tells what each machine asked, and why one was turned away."""

import pytest

from tests.e2e.api import Api
from tests.e2e.disks import SlowDisk
from tests.e2e.network import rack
from tests.e2e.probe import REQUEST, mac
from tests.e2e.scripted import FIRMWARE, Relay, at, foretold, host, serve, unprobed
from tests.e2e.udhcpc import FIRMWARE as UEFI
from tests.e2e.udhcpc import told
from tools.lab.frames import Ask
from tools.lab.net import wait_until

PROFILES = """
    [boot.default]
    bios = "undionly.kpxe"
    uefi-x64 = "shim.efi"
    [boot.rescue]
    uefi-arm64 = "rescue.efi"
"""
PXE6 = {**FIRMWARE[6], 16: b"\0\0\1\x57\0\x09PXEClient"}


def racks(family):
    return (rack(0) + PROFILES + unprobed(family, 1)
            + unprobed(family, 2, "known-only = true"))


def firmware(wire, family, number, relay):
    return wire.client(family, mac(number), relay, options=PXE6 if family == 6 else FIRMWARE[4])


def facts(decision, *keys):
    return tuple(decision[key] for key in keys)


def test_a_real_clients_boot_is_shown_as_it_was_answered_then(network):
    machine = network.machine()
    server = network.serve(rack(0) + PROFILES + host("n1", f'mac = "{machine.mac("eth0")}"'))
    got = told(network, machine, *UEFI)
    server.ctl("host", "boot", "n1", "disk")
    for query in f"mac={machine.mac('eth0')}", "host=n1", f"address={got['ip']}":
        boot = Api(server)("GET", f"/v1/show?{query}")["last-boot"]
        assert facts(boot, "host", "stage", "answer", "address", "boot-file", "reason") == (
            "n1", "pxe", "ack", got["ip"], "shim.efi", None)
    text = server.leasectl("show", "n1").stdout
    assert text.startswith("Host n1, boots disk\n") and "shim.efi" in text

    told(network, machine, *UEFI)
    boot = server.ctl("show", "n1")["last-boot"]
    assert facts(boot, "boot-file", "boot-profile", "reason") == (None, "disk", None)
    assert server.ctl("refused")["refused"] == []


@pytest.mark.parametrize("family", [4, 6])
def test_each_kind_of_trouble_is_listed_until_it_is_mended(network, family):
    hosts = (host("moved", f'mac = "{mac(3)}"\naddress = "{at(family, 2, 3)}"')
             + host("arm", f'mac = "{mac(4)}"\nboot = "rescue"'))
    server, wire = serve(network, racks(family) + hosts)
    api = Api(server)
    first, second, lost = (Relay(at(family, each, 1), b"swp\x1b1", b"tor") for each in (1, 2, 7))
    stranger = wire.client(family, mac(1), second)
    stranger.ask_once(Ask.DISCOVER)
    for number in 20, 21:
        wire.client(family, mac(number), lost).ask_once(Ask.DISCOVER)
    wire.client(family, mac(3), first).discover()
    firmware(wire, family, 4, first).discover()

    listed = api("GET", "/v1/refused")["refused"]
    assert [facts(entry, "kind", "mac", "reason", "count") for entry in listed] == [
        ("no-boot-file", mac(4), "no-boot-file", 1), ("wrong-rack", mac(3), None, 1),
        ("refused", mac(21), "unknown-link", 2), ("refused", mac(1), "not-known", 1)]
    assert api("GET", "/v1/refused?limit=1")["omitted"] == 3
    shown = api("GET", f"/v1/show?mac={mac(1)}")["last-request"]
    assert facts(shown, "relay", "circuit-id", "remote-id", "answer", "reason") == (
        second.address, "swp\\x1b1", "tor", None, "not-known")
    for words in ["refused"], ["show", mac(1)]:
        text = server.leasectl(*words).stdout
        assert "swp\\x1b1 on tor" in text and "known-only" in text
    assert server.ctl("explain", "--mac", mac(1))["reason"] == "not-known"
    assert server.ctl("explain", "--mac", mac(20))["reason"] == "unknown-link"
    assert server.ctl("explain", "--mac", mac(4))["reason"] == "no-boot-file"

    with server.config_file.open("a") as file:
        file.write(unprobed(family, 7) + host("new", f'mac = "{mac(1)}"'))
    server.ctl("apply", server.config_file)
    server.ctl("host", "boot", "arm", "disk")
    for client in stranger, wire.client(family, mac(22), lost), wire.client(family, mac(3), second):
        client.acquire()
    assert server.leasectl("refused").stdout == "No machine or relay is being turned away.\n"


def test_a_lease_in_one_family_does_not_hide_a_refusal_in_the_other(network):
    server, wire = serve(network, racks(4) + unprobed(6, 2))
    api = Api(server)
    client = wire.client(4, mac(1), Relay("10.2.0.1"))
    client.ask_once(Ask.DISCOVER)
    assert server.leasectl("show", mac(1)).stdout.count("not-known") == 1
    lease = wire.client(6, mac(1), Relay("fd02::1")).acquire()
    listed = api("GET", "/v1/refused")["refused"]
    assert [facts(entry, "family", "reason") for entry in listed] == [(4, "not-known")]
    wire.client(4, mac(2), Relay("10.2.0.1")).ask_once(Ask.DISCOVER)
    server.ctl("host", "add", "n1", "--mac", mac(1))

    for query in f"mac={mac(1)}", "host=n1", f"address={lease.address}":
        shown = api("GET", f"/v1/show?{query}")
        assert (shown["last-request"]["family"], shown["refused"]) == (6, listed)
    text = server.leasectl("show", mac(1)).stdout
    assert "Still listed as refused in IPv4" in text and "not-known" in text
    client.acquire()
    assert server.ctl("show", mac(1))["refused"] == []


def test_explain_agrees_with_the_last_request_or_says_what_that_got(network):
    classes = "".join(
        f'[[class]]\nname = "c{code}"\nmatch = {{option = {{{code} = "bmc-*"}}}}\nignore = true\n'
        for code in (12, 40))
    server, wire = serve(network, racks(4) + unprobed(6, 1) + classes)
    relay, relay6 = Relay("10.1.0.1"), Relay("fd01::1")

    def explained(client):
        client.ask_once(Ask.DISCOVER)
        real = server.ctl("show", client.mac)["last-request"]["reason"]
        answer = server.ctl("explain", "--mac", client.mac)
        return real, answer["reason"], [step["text"] for step in answer["steps"]
                                        if "its real request" in step["text"]]

    for client in (wire.client(4, mac(1), relay, options={12: b"bmc-1"}),
                   wire.client(4, mac(2), relay, bootp=True),
                   wire.client(6, mac(3), relay6, wants_prefix=True)):
        real, reason, notes = explained(client)
        assert real and (reason, notes) == (real, []), client.mac
    for client in (wire.client(4, mac(4), relay), firmware(wire, 4, 5, relay),
                   wire.client(6, mac(6), relay6)):
        assert explained(client) == (None, None, []), client.mac

    real, reason, [note] = explained(wire.client(4, mac(7), relay, options={40: b"bmc-1"}))
    assert reason is None and f"which got no reply ({real})" in note


def test_the_lease_tells_the_port_of_a_renewal_and_what_a_restart_forgets(network):
    by_port = host("n1", 'circuit-id = "swp1"\naddress = "10.1.0.9"')
    server, wire = serve(network, racks(4) + by_port)
    client = firmware(wire, 4, 1, Relay("10.1.0.1", b"swp1"))
    client.renew(client.acquire())
    keys = "request", "answer", "relay", "circuit-id", "stage", "boot-file"
    assert facts(server.ctl("show", "n1")["last-request"], *keys) == (
        "request", "ack", "10.1.0.1", "swp1", "pxe", "undionly.kpxe")
    server.stop()
    server.start()
    assert facts(Api(server)("GET", f"/v1/show?mac={mac(1)}")["last-boot"], *keys) == (
        None, "ack", "10.1.0.1", "swp1", "pxe", None)
    assert facts(foretold(server, "--mac", mac(1)), "address", "boot-file") == (
        "10.1.0.9", "undionly.kpxe")


def test_an_ack_that_never_left_is_not_shown_as_the_answer(network):
    disk = SlowDisk(network)
    server = network.serve(rack(0), prefix=disk.prefix)
    probe = network.probe()
    offer = probe.discover(mac(1))
    disk.stall()
    probe.send(REQUEST, offer.mac, offer)
    wait_until(lambda: facts(server.ctl("show", mac(1))["last-request"], "answer", "reason") == (
        None, "store-stalled"), "the cause")
    disk.resume()


def test_requests_are_logged_from_the_change_that_asks_for_it(network):
    server, wire = serve(network, racks(4))
    relay = Relay("10.1.0.1", b"swp1")
    wire.client(4, mac(1), relay).acquire()
    text = server.config_file.read_text()
    server.config_file.write_text(text.replace("[server]", "[server]\nlog-requests = true"))
    assert server.ctl("apply", server.config_file)["needs-restart"] == []
    lease = wire.client(4, mac(2), relay, options={**FIRMWARE[4], 12: b"a\nb"}).acquire()

    server.process.wait_for("DHCPACK")
    machine = f"{mac(2)} (a\\x0ab) via 10.1.0.1"
    assert [line.partition("info: ")[2] for line in server.process.output().splitlines()
            if "info: DHCP" in line] == [
        f"DHCPDISCOVER from {machine} circuit-id swp1",
        f"DHCPOFFER on {lease.address} to {machine} boot-file undionly.kpxe",
        f"DHCPREQUEST for {lease.address} from {machine} circuit-id swp1",
        f"DHCPACK on {lease.address} to {machine} boot-file undionly.kpxe"]
