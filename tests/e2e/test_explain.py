"""Why did this machine not boot? One command names the cause, and the line behind it."""

import pytest

from tests.e2e.disks import SlowDisk
from tests.e2e.helpers.explain import records, tracing
from tests.e2e.network import rack
from tests.e2e.probe import DISCOVER, REQUEST, mac
from tests.e2e.udhcpc import FIRMWARE, told
from tools.lab.clients import Dhclient
from tools.lab.net import wait_until

SITE = rack(0) + f"""
    [[subnet]]
    cidr = "10.1.0.0/24"
    [[subnet.pool]]
    range = "10.1.0.100-10.1.0.199"
    known-only = true

    [[subnet]]
    cidr = "fd01::/64"
    known-only = true
    [[subnet.pool]]
    range = "fd01::100-fd01::1ff"

    [boot.default]
    uefi-x64 = "shim.efi"

    [[host]]
    name = "node-9"
    macs = ["{mac(9)}"]
    addresses = ["10.1.0.9", "fd01::9"]
    lease-time = "2h"

    [[class]]
    name = "switches"
    match.vendor-class = "onie*"
    ignore = true
"""


@pytest.fixture
def server(network):
    return network.serve(SITE)


def explain(server, *words):
    return server.ctl("explain", *words)


def line_behind(server, step):
    assert step["file"] == str(server.config_file)
    return server.config_file.read_text().splitlines()[step["line"] - 1].strip()


def test_each_refusal_is_named_with_its_key_and_line(server):
    for words, reason, key, line in [
        (["--subnet", "10.1.0.0/24"], "not-known", "subnet.pool.known-only", "known-only = true"),
        (["--relay", "fd01::1"], "not-known", "subnet.known-only", "known-only = true"),
        (["--arch", "uefi-arm64"], "no-boot-file", "boot.default.uefi-arm64", "[boot.default]"),
        (["--vendor-class", "onie_x86"], "ignored", "class.ignore", "ignore = true"),
    ]:
        answer = explain(server, "--mac", mac(1), *words)
        assert (answer["reason"], answer["cause"]["key"]) == (reason, key)
        assert line_behind(server, answer["cause"]) == line
    lost = server.leasectl("explain", "--mac", mac(1), "--relay", "10.9.0.1")
    assert lost.returncode == 0
    assert "No reply: relay 10.9.0.1 is in no subnet" in lost.stdout


def test_it_tells_what_a_real_client_then_gets_and_changes_nothing(network, server):
    machine = network.machine()
    events = server.ctl("status")["store"]["head"]
    answer = explain(server, "--mac", machine.mac("eth0"), "--arch", "uefi-x64")
    status = server.ctl("status")
    assert (status["store"]["head"], status["leases"]["offered"]) == (events, 0)

    got, fields = told(network, machine, *FIRMWARE), answer["reply"]["fields"]
    assert (got["ip"], got["boot_file"], got["router"]) == (
        fields["address"], fields["boot-file"], fields["routers"])
    steps = {step["key"]: step for step in answer["steps"]}
    assert line_behind(server, steps["boot.default.uefi-x64"]) == 'uefi-x64 = "shim.efi"'
    later = server.leasectl("explain", "--mac", machine.mac("eth0")).stdout
    assert f"it holds {got['ip']}" in later


def test_a_host_is_looked_for_where_its_address_is(server):
    answer = explain(server, "--mac", mac(9))
    assert answer["outcome"] == "OFFER of 10.1.0.9."
    steps = {step["key"]: step for step in answer["steps"]}
    assert line_behind(server, steps["host.lease-time"]) == 'lease-time = "2h"'
    assert explain(server, "--mac", mac(9), "--subnet", "fd01::/64", "--arch", "7")["outcome"] == (
        "ADVERTISE of fd01::9, with the boot file tftp://[fd00::1]/shim.efi.")


def test_a_full_pool_is_named_and_a_file_that_widens_it_can_be_tried(network):
    server = network.serve(SITE.replace("10.0.0.199", "10.0.0.101"))
    probe = network.probe()
    probe.acquire(mac(1)), probe.acquire(mac(2))
    answer = explain(server, "--mac", mac(3))
    assert answer["reason"] == "pool-full"
    assert "of 2 addresses, 2 are leased" in answer["outcome"]
    assert line_behind(server, answer["cause"]) == 'range = "10.0.0.100-10.0.0.101"'

    wider = network.directory / "wider.toml"
    wider.write_text(server.config_file.read_text().replace("10.0.0.101", "10.0.0.102"))
    assert explain(server, "--mac", mac(3), "--config", wider)["outcome"] == "OFFER of 10.0.0.102."
    assert server.ctl("status")["config-version"] == 1


def test_a_stalled_store_is_named_by_explain_and_by_trace(network):
    disk = SlowDisk(network)
    server = network.serve(SITE, prefix=disk.prefix)
    probe = network.probe()
    offer = probe.discover(mac(1))
    trace = tracing(server, "--reason", "store-stalled", "--count", 1)
    disk.stall()
    probe.send(REQUEST, offer.mac, offer)
    wait_until(lambda: explain(server, "--mac", mac(1))["reason"] == "store-stalled", "the cause")
    assert records(trace)[0]["reply"]["fields"]["address"] == offer.address
    disk.resume()


def test_a_request_for_another_server_is_named_live_and_from_the_capture(network, server):
    capture, probe = network.directory / "trace.pcapng", network.probe()
    offer = probe.discover(mac(1))
    live = tracing(server, "--mac", mac(1), "--count", 1)
    saved = tracing(server, "--reason", "other-server", "--count", 1, "--pcap", capture)
    probe.discover(mac(2))
    offer.server = "10.0.0.66"
    probe.send(REQUEST, offer.mac, offer)

    [record] = records(live)
    assert (record["reason"], record["request"]["fields"]["server-id"]) == (
        "other-server", "10.0.0.66")
    assert saved.wait() == 0
    [answer] = explain(server, "--pcap", capture)
    assert answer["outcome"] == "No reply: it is for another server, 10.0.0.66 (other-server)."
    dissected = network.host.run("tshark", "-r", capture, "-T", "fields", "-e", "frame.comment",
                                 "-e", "dhcp.option.dhcp_server_id", timeout_s=120).stdout
    assert "(other-server)" in dissected and dissected.endswith("\t10.0.0.66\n")


def test_traces_by_host_and_subnet_see_their_own_exchanges_on_any_worker(network):
    server = network.serve(SITE, workers=2)
    by_subnet = tracing(server, "--subnet", "fd00::/64", "--count", 2)
    by_host = tracing(server, "--host", "node-9", "--count", 1)
    probe = network.probe()
    probe.acquire(mac(1))
    probe.send(DISCOVER, mac(9))
    address = Dhclient(network.machine(), network.directory, 6).acquire()

    assert {record["reply"]["fields"]["address"] for record in records(by_subnet)} == {address}
    assert [(record["host"], record["mac"]) for record in records(by_host)] == [("node-9", mac(9))]


def test_a_fifth_trace_is_refused_and_a_running_one_does_not_hold_up_a_stop(server):
    traces = [tracing(server) for _ in range(4)]
    assert "4 traces are running" in server.leasectl("trace").stderr
    assert traces[0].stop() == 0
    wait_until(lambda: server.leasectl("trace", "--for", 1).returncode == 0, "its seat to be free")
    assert "such as pool-full" in server.leasectl("trace", "--reason", "poolfull").stderr
    server.stop()
    assert [trace.wait() for trace in traces[1:]] == [1, 1, 1]


def test_an_option_is_credited_to_the_line_that_sets_it(network):
    server = network.serve(rack(0) + f"""
        [options]
        domain-name = "outer.example"
        ntp-servers = ["10.0.0.4"]
        log-servers = ["10.0.0.5"]
        dns-servers = ["10.0.0.2", "fd00::2"]
        [options.v6]
        domain-search = ["six.example"]

        [[subnet]]
        cidr = "10.1.0.0/24"
        [subnet.options]
        interface-mtu = 9000
        42 = ["10.0.0.4"]
        [[subnet.pool]]
        range = "10.1.0.100-10.1.0.199"
        options.root-path = "/srv"
        options.interface-mtu = 9000

        [[subnet]]
        cidr = "fd01::/64"
        pool = [{{ range = "fd01::100-fd01::1ff" }}]

        [[host]]
        name = "n1"
        mac = "{mac(1)}"
        [host.options]
        domain-name = "inner.example"
    """)

    def sources(subnet):
        steps = explain(server, "--mac", mac(1), "--subnet", subnet)["steps"]
        return {step["text"].split()[0]: (step["key"], line_behind(server, step))
                for step in steps if step["topic"] == "option" and step["key"] != "host.name"}

    servers = ("options", 'dns-servers = ["10.0.0.2", "fd00::2"]')
    assert sources("10.1.0.0/24") == {
        "subnet-mask": ("subnet.cidr", 'cidr = "10.1.0.0/24"'),
        "dns-servers": servers,
        "log-servers": ("options", 'log-servers = ["10.0.0.5"]'),
        "ntp-servers": ("subnet.options", '42 = ["10.0.0.4"]'),
        "root-path": ("subnet.pool.options", 'options.root-path = "/srv"'),
        "interface-mtu": ("subnet.pool.options", "options.interface-mtu = 9000"),
        "domain-name": ("host.options", 'domain-name = "inner.example"')}
    assert sources("fd01::/64") == {
        "dns-servers": servers, "domain-search": ("options", 'domain-search = ["six.example"]')}
