"""From each of the three old servers to Leasehold and back, under real clients."""

import contextlib
import json
import os
import pty
import re
import signal
import subprocess

import pytest

from tests.e2e.network import SERVER_CIDRS, rack, site_probe
from tests.e2e.old_servers import Dhcpd, Dnsmasq, Kea
from tests.e2e.probe import mac
from tools.lab.clients import Dhclient, Dhcpcd, Udhcpc
from tools.lab.net import wait_until
from tools.lab.server import program

OPTIONS = {
    4: {"subnet_mask": "255.255.255.0", "routers": "10.0.0.1", "domain_name": "lab.example",
        "domain_name_servers": "10.0.0.53 10.0.0.54", "dhcp_lease_time": "600",
        "dhcp_server_identifier": "10.0.0.1"},
    6: {"dhcp6_name_servers": "fd00::53"},
}
# What no client of the test holds, and each old server must still take from an export.
RARE_LEASES = r"""address,mac,state,ends,client-id,duid,iaid,hostname
10.0.0.198,02:00:00:00:00:98,active,never,01:22:5c:0a,,,a\x22;}\x0a0 b
10.0.0.197,,declined,2036-01-01T00:00:00Z,,,,
fd00::1f8,,active,never,,00:04:22:5c:0a,4294967295,
fd00::1f7,,declined,2036-01-01T00:00:00Z,,,0,
fd00:1:0:100::/56,,active,2036-01-01T00:00:00Z,,00:04:01:02,1,
"""


@contextlib.contextmanager
def paused(clients):
    """dhclient renews unasked, and would meet the moment at which nobody has its lease."""
    processes = [client.process for client in clients if isinstance(client, Dhclient)]
    for process in processes:
        process.send_signal(signal.SIGSTOP)
    yield
    for process in processes:
        process.send_signal(signal.SIGCONT)


def join(network, kind, family, name):
    client = kind(network.machine(name), network.directory, family)
    if (kind, family) == (Dhcpcd, 6):
        client.settings = "option dhcp6_name_servers\n"
    client.start()
    return client


def options_of(client):
    return {name: client.latest().get(f"new_{name}") for name in OPTIONS[client.family]}


def assert_all_renew(addresses):
    for client, address in addresses.items():
        assert client.renew() == address
        assert client.latest()["reason"] in ("RENEW", "RENEW6")
        assert options_of(client) == OPTIONS[client.family]
        assert client.bindings() == [address]


@pytest.mark.parametrize("kind", [Dhcpd, Dnsmasq, Kea])
def test_clients_keep_addresses_and_options_there_and_back(network, kind):
    network.host.add_address("eth0", *SERVER_CIDRS)
    network.host.link_local("eth0")
    old = kind(network.host, network.directory)
    old.start()
    config = network.host.run(program("leasectl"), "import-config", "--from", old.name,
                              *map(old.path, old.configs), "--interface", "eth0").stdout
    clients = [join(network, Dhclient, 4, "a"), join(network, Dhcpcd, 6, "b")]
    if kind is not Dnsmasq:  # Its shortest lease would keep dhclient waiting for a minute.
        clients.append(join(network, Dhclient, 6, "c"))
    addresses = {client: client.bound() for client in clients}
    for client in clients:
        assert options_of(client) == OPTIONS[client.family]

    with paused(clients):
        old.stop()
        server = network.server(re.sub(r"(?m)^\[server\]\n", "", config))
        report = server.ctl("import-leases", "--config", server.config_file, "--from", old.name,
                            "--keep-duid", *map(old.path, old.lease_files))
        assert (report["active"], report["skipped"]) == (len(clients), [])
        server.start()
    assert_all_renew(addresses)

    newcomers = [join(network, Dhclient, 4, "d"), join(network, Dhcpcd, 6, "e")]
    addresses |= {client: client.bound() for client in newcomers}
    assert {address: lease["mac"] for address, lease in server.leases().items()} == {
        address: client.machine.mac("eth0") for client, address in addresses.items()}
    (network.directory / "rare.csv").write_text(RARE_LEASES)
    assert server.ctl("import-leases", "--from", "csv", network.directory / "rare.csv")["imported"]

    with paused(addresses):
        for path, options in old.lease_files.items():
            exported = server.leasectl("export-leases", "--to", old.name, *options)
            assert exported.returncode == 0, exported.stderr
            old.path(path).write_text(exported.stdout)
        server.stop()
        old.start()
        assert old.complaints_made() == []
        for number, wish in enumerate([addresses[newcomers[0]], "10.0.0.198"]):
            rival = Udhcpc(network.machine(f"rival{number}"), network.directory)
            rival.wish = wish
            assert rival.acquire() != wish
    assert_all_renew(addresses)


def dnsmasq_file(directory, *last_bytes):
    path = directory / "dnsmasq.leases"
    path.write_text("".join(f"0 02:00:00:00:01:{n:02x} 10.0.0.{n} * *\n" for n in last_bytes))
    return path


def test_faulty_file_changes_nothing_and_a_dry_run_reports(network):
    server = network.serve(rack(0), "af-packet")
    path = dnsmasq_file(network.directory, 100, 50)
    path.write_text(path.read_text() + "5 02:00:00:00:00:07 10.0.0.107 * *\n0 02:00:00:0")
    command = ["import-leases", "--from", "dnsmasq", path]

    refused = server.leasectl(*command)
    assert refused.returncode == 1 and f"{path}:4: " in refused.stderr
    assert server.leasectl(*command, "--allow-truncated", "--dry-run").stdout.splitlines() == [
        "would import 2 leases: 1 active, 1 draining, 0 declined",
        "would skip 1: expired, released or free", "  10.0.0.107",
        "would skip 1: cut short by the end of its file", f"  {path}:4"]
    assert server.leases() == {}

    server.ctl(*command, "--allow-truncated")
    exported = json.loads(server.leasectl("export-leases", "--to", "json").stdout)
    assert exported == server.ctl("leases") and len(exported) == 2


def test_keas_older_files_are_read_first_whether_named_or_not(network):
    server = network.serve(rack(0), "af-packet")
    files = []
    for suffix, lifetimes in {"": {100: 0}, ".1": {100: 9, 101: 9}, ".2": {101: 0, 102: 9}}.items():
        files.append(network.directory / f"kea-leases4.csv{suffix}")
        files[-1].write_text("address,hwaddr,client_id,valid_lifetime,expire,state\n" + "".join(
            f"10.0.0.{n},,01:{n:02x},{time},4000000000,0\n" for n, time in lifetimes.items()))
    for named in (files[:1], files):
        report = server.ctl("import-leases", "--from", "kea", *named)
        assert report["files"] == [str(path) for path in reversed(files)]
        assert list(server.leases()) == ["10.0.0.101", "10.0.0.102"]


def test_progress_shows_on_a_terminal_only(network):
    server = network.serve(rack(0), "af-packet")
    command = ["import-leases", "--from", "dnsmasq", dnsmasq_file(network.directory, 100)]
    assert server.leasectl(*command).stderr == ""
    screen, terminal = pty.openpty()
    with open(screen, "rb", buffering=0) as shown, open(terminal, "wb") as stderr:
        subprocess.run([program("leasectl"), "--socket", server.socket, *command], check=True,
                       stdout=subprocess.DEVNULL, stderr=stderr)
        assert b"% reading" in os.read(shown.fileno(), 4096)


def test_import_and_duid_outlast_a_takeover(site, network):
    active, standby = site.start(rack(0), rack(0))
    path = dnsmasq_file(network.directory, *range(100, 199))
    command = ["import-leases", "--from", "dnsmasq", path]
    assert "standby" in standby.leasectl(*command).stderr
    assert active.ctl(*command, "--duid", "00:04:01")["active"] == 99
    active.ctl("cluster", "handover")
    assert site_probe(site).acquire(mac(1)).address == "10.0.0.199"
    report = standby.ctl(*command)
    assert (report["unchanged"], report["server-duid"]) == (99, "00:04:01")


@pytest.mark.parametrize("before_the_start", [True, False])
def test_lease_file_that_the_server_takes_over_is_imported(network, before_the_start):
    leases = dnsmasq_file(network.directory, 100)
    (network.directory / "dnsmasq.conf").write_text(
        f"dhcp-range=10.0.0.100,10.0.0.101,255.255.255.0\ndhcp-leasefile={leases}\n")
    network.host.add_address("eth0", *SERVER_CIDRS)
    config = network.host.run(program("leasectl"), "import-config", "--from", "dnsmasq",
                              network.directory / "dnsmasq.conf", "--interface", "eth0").stdout
    server = network.server(config)
    command = ["import-leases", "--from", "dnsmasq", leases]
    if before_the_start:
        assert server.ctl(*command, "--config", server.config_file)["active"] == 1
        server.start()
    else:
        server.start()
        wait_until(lambda: not leases.read_text(), "the server to take the file over")
        assert server.ctl(*command)["active"] == 1
    assert network.probe().acquire("02:00:00:00:02:01").address == "10.0.0.101"
    wait_until(lambda: len(leases.read_text().splitlines()) == 2, "both leases in the file")
