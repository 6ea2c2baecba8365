"""The packaged server in its sandbox."""

import json
import re
import socket

import pytest

from tests.e2e.helpers.events import hook
from tests.e2e.helpers.privileges import BPF, IPC_LOCK, NET_BIND_SERVICE_ADMIN_AND_RAW, credentials
from tests.e2e.installed.system import CONFIG
from tests.e2e.network import SERVER_CIDRS, in_rack, port, rack, twin_port
from tools.lab.clients import Dhclient
from tools.lab.net import wait_until


def start(network, system, more="", driver="auto"):
    network.host.add_address("eth0", *SERVER_CIDRS)
    network.host.link_local("eth0")
    system.configure(port("eth0", driver) + rack(0) + more)
    system.sh("systemctl start leasehold")


def status(system):
    return json.loads(system.sh("leasectl --json status"))


def acquire(network, name="machine", family=4):
    return Dhclient(network.machine(name), network.directory, family).acquire()


def await_restart(system):
    wait_until(lambda: system.unit("NRestarts") != "0" and system.unit("ActiveState") == "active",
               "the restart")


def remove_dpdk_beyond_dependencies(system):
    """The build needs all of DPDK, which would hide a plug-in that the package forgot."""
    listing = system.sh("dpkg-query -W -f '${Package} ${Depends}\\n' leasehold 'librte-*'")
    needs = {line.split()[0]: re.findall(r" (librte-[\w-]+)", line)
             for line in listing.splitlines()}
    waiting = ["leasehold"]
    while waiting:
        waiting += needs.pop(waiting.pop(), [])
    system.sh(f"dpkg -L {' '.join(needs)} | grep '/librte_.*so' | xargs rm")


def test_systemd_finds_no_fault_and_little_exposure(installed):
    verified = installed.run("systemd-analyze verify leasehold.service")
    assert (verified.returncode, verified.stderr) == (0, "")
    installed.sh("systemd-analyze security --offline=true --threshold=32 leasehold.service")


@pytest.mark.parametrize("driver, own_needs", [("af-xdp", BPF | IPC_LOCK), ("af-packet", IPC_LOCK)])
def test_server_serves_with_few_capabilities_and_returns_after_a_kill(network, installed, driver,
                                                                      own_needs):
    remove_dpdk_beyond_dependencies(installed)
    start(network, installed, driver=driver)
    assert in_rack(0, acquire(network))
    held = credentials(installed.sh(f"cat /proc/{installed.unit('MainPID')}/status"))
    assert held["Uid"] == {int(installed.sh("id -u leasehold"))}
    assert held["CapPrm"] == NET_BIND_SERVICE_ADMIN_AND_RAW | own_needs

    installed.sh("systemctl kill --signal=KILL leasehold")
    await_restart(installed)
    assert in_rack(0, acquire(network, "second", family=6))
    assert status(installed)["leases"]["active"] == 2
    installed.sh("systemctl stop leasehold")
    assert installed.unit("Result") == "success"


def test_ports_with_a_twin_open(network, installed):
    remove_dpdk_beyond_dependencies(installed)
    network.make_eth0_a_bare_wire()
    installed.configure(twin_port("wire0", "tap") + port("/run/leasehold/memif", "memif")
                        + 'addresses = ["10.1.0.1/24"]\n' + rack(0) + rack(1))
    installed.sh("systemctl start leasehold")
    network.host.bridge("br0", "eth0", "wire0")
    assert in_rack(0, acquire(network))


def test_reload_applies_a_good_file_and_fails_on_a_bad_or_closed_one(network, installed):
    start(network, installed)
    installed.sh(f"sed -i s/0.199/0.200/ {CONFIG}; systemctl reload leasehold")
    wait_until(lambda: "version: 2" in installed.unit("StatusText"), "the new version")

    assert installed.run(f"chmod 600 {CONFIG}; systemctl reload leasehold").returncode == 1
    installed.configure("nonsense")
    assert installed.run(f"chmod 644 {CONFIG}; systemctl reload leasehold").returncode == 1
    assert (installed.unit("ActiveState"), installed.unit("NRestarts")) == ("active", "0")
    assert status(installed)["warnings"] == []


def test_watchdog_replaces_a_server_that_stands_still(network, installed):
    installed.edit_unit("WatchdogSec=5s\nLimitCORE=0")
    start(network, installed)
    fed = installed.unit("WatchdogTimestampMonotonic")
    wait_until(lambda: installed.unit("WatchdogTimestampMonotonic") != fed, "a sign of life")
    installed.sh("systemctl kill --signal=STOP leasehold")
    await_restart(installed)
    assert "Watchdog timeout" in installed.sh("journalctl -u leasehold")
    assert in_rack(0, acquire(network))


def test_consumers_work_with_the_exceptions_that_the_manual_names(network, installed):
    installed.sh("install -d -o leasehold /var/lib/dnsmasq /var/lib/maas\n"
                 "umask 077; echo 0123456789abcdef > /etc/leasehold/token")
    maas = network.lab.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
    maas.bind(str(installed.path("/var/lib/maas/dhcpd.sock")))
    maas.settimeout(60)
    installed.sh("chown leasehold /var/lib/maas/dhcpd.sock; echo a:b:c > /etc/leasehold/maas.key")
    installed.edit_unit("ReadWritePaths=/var/lib/dnsmasq")
    start(network, installed, hook("touch /var/lib/maas/x; cat >> /var/lib/dnsmasq/heard") + """
        [[notify]]
        name = "maas"
        maas-socket = "/var/lib/maas/dhcpd.sock"
        [[notify]]
        name = "maas-release"
        exec = ["/usr/share/leasehold/hooks/maas-release",
                "--url", "http://127.0.0.1:5240/MAAS", "--key-file", "/etc/leasehold/maas.key"]
        [dnsmasq]
        lease-file = "/var/lib/dnsmasq/leases"
        [api]
        listen = "127.0.0.1:8067"
        token-file = "/etc/leasehold/token"
    """)
    address = acquire(network)

    assert json.loads(maas.recv(4096))["ip"] == address
    wait_until(lambda: all(each["lag"] == 0 for each in status(installed)["notify"]), "the hooks")
    assert address in installed.sh("cat /var/lib/dnsmasq/heard")
    assert not installed.path("/var/lib/maas/x").exists()
    wait_until(lambda: address in installed.run("cat /var/lib/dnsmasq/leases").stdout, "the file")
    assert address in installed.sh(
        "leasectl --socket http://127.0.0.1:8067 --token-file /etc/leasehold/token leases")
