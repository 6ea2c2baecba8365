"""Real firmware boots from the manual's PXE host."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.e2e.network import SERVER_ADDRESS, SERVER_CIDRS, in_rack, port, rack
from tools.lab.clients import start_relay
from tools.lab.firmware import (BIOS, BootFailure, Machine, advertise_router, serve_boot_files,
                                uefi)
from tools.lab.net import veth, wait_until
from tools.lab.server import ROOT

MAC = "52:54:00:12:34:56"
EXAMPLE = (ROOT / "packaging/examples/pxe-host.toml").read_text()
PXE_HOST = EXAMPLE.replace('"eth1"', '"eth0"')
PROFILE = EXAMPLE[EXAMPLE.index("[boot.default]"):]
IPV4_ONLY, IPV6_ONLY = SERVER_CIDRS[:1], SERVER_CIDRS[1:]


def pxe_host(network, config=PXE_HOST, cidrs=SERVER_CIDRS, linux=False):
    network.host.add_address("eth0", *cidrs)
    network.host.link_local("eth0")
    serve_boot_files(network.host, network.directory / "files", linux)
    return network.server(config).start()


def one_subnet(cidr, settings):
    return f'{port("eth0")}{PROFILE}[[subnet]]\ncidr = "{cidr}"\nboot = "default"\n{settings}\n'


def linux_host(network, settings):
    config = one_subnet("fd00::/64", f"router-advertisements = true\n{settings}")
    return pxe_host(network, config, IPV6_ONLY, linux=True)


def machine(network, mac=MAC):
    return Machine(network.switch, network.directory, mac)


def leased(server, family):
    """The machine's one address."""
    [address] = (each for each in server.leases("--mac", MAC) if (":" in each) == (family == 6))
    return address


def at_every_stage(address):
    return {"uefi": address, "ipxe6": address, "linux": address}


def holders_in_events(server):
    lines = server.leasectl("--json", "events", "--after", 0).stdout.splitlines()
    events = (event for event in map(json.loads, lines) if event["address"])
    return {(event["address"], event["mac"]) for event in events}


def test_the_manual_shows_the_example_that_is_tested():
    assert f"```toml\n{EXAMPLE}```" in (ROOT / "docs/network-boot.md").read_text()


def test_the_web_server_sends_no_body_after_head(network):
    serve_boot_files(network.host, network.directory / "files")
    reply = network.host.run("curl", "-sSf", "--noproxy", "*", "--http1.0", "--request", "HEAD",
                             "--ignore-content-length", "http://127.0.0.1/boot.ipxe")
    assert reply.stdout == ""


def test_bios_reaches_the_script(network):
    server = pxe_host(network)
    assert machine(network).boot(BIOS)["ipxe4"] == leased(server, 4)


@pytest.mark.parametrize("family", [4, 6])
@pytest.mark.parametrize("protocol", ["PXE", "HTTP"])
def test_uefi_reaches_the_script(network, protocol, family):
    # iPXE asks in both families, so the host has an address in just the one under test.
    server = pxe_host(network, cidrs=IPV4_ONLY if family == 4 else IPV6_ONLY)
    stages = machine(network).boot(uefi(protocol, family))
    assert stages["uefi"] == stages[f"ipxe{family}"] == leased(server, family)
    [web_log] = network.directory.glob("*-nginx.log")
    assert ("GET /snponly.efi" in web_log.read_text()) == (protocol == "HTTP")


@pytest.mark.parametrize("firmware", [BIOS, uefi("PXE", 4)], ids=["BIOS", "UEFI"])
def test_a_proxy_boots_a_machine_that_has_its_address_from_another_server(network, firmware):
    server = pxe_host(network, one_subnet("10.0.0.0/24", "proxy = true"), IPV4_ONLY)
    other = network.machine("other")
    other.add_address("eth0", "10.0.0.2/24")
    other.spawn("dnsmasq", "--no-daemon", "--conf-file=/dev/null", "--port=0", "--no-ping",
                "--leasefile-ro", "--dhcp-range=10.0.0.77,10.0.0.77").wait_for("IP range")

    assert machine(network).boot(firmware)["ipxe4"] == "10.0.0.77"
    assert server.leases("--state", "active") == {}


@pytest.mark.parametrize("family", [4, 6])
def test_uefi_reaches_the_script_from_behind_a_relay(network, family):
    server = pxe_host(network, PXE_HOST + rack(1, 'boot = "default"').replace("rack-1", "far"))
    router, far_switch = network.machine("router"), network.lab.namespace("far-switch")
    veth(router, "eth1", far_switch, "uplink")
    far_switch.bridge("br0", "uplink")
    router.add_address("eth0", "10.0.0.2/24", "fd00::2/64")
    router.add_address("eth1", "10.1.0.1/24", "fd01::1/64")
    router.sysctl("net.ipv4.ip_forward=1", "net.ipv6.conf.all.forwarding=1")
    network.host.ip("route add 10.1.0.0/24 via 10.0.0.2")
    network.host.ip("route add fd01::/64 via fd00::2")
    start_relay(router, "eth1", "eth0", SERVER_ADDRESS[family])
    if family == 6:
        advertise_router(router, network.directory, "eth1", "fd01::/64")

    stages = Machine(far_switch, network.directory, MAC).boot(uefi("PXE", family))
    assert stages["uefi"] == stages[f"ipxe{family}"] == leased(server, family)
    assert in_rack(1, stages["uefi"])


def test_uefi_ipxe_and_linux_all_get_the_one_reserved_address_twice_in_a_row(network):
    server = linux_host(network, f'[[host]]\nname = "node-1"\nmac = "{MAC}"\naddress = "fd00::10"')
    node = machine(network)
    for _ in range(2):
        assert node.boot(uefi("PXE", 6)) == at_every_stage("fd00::10")
    assert holders_in_events(server) == {("fd00::10", MAC)}


def test_a_known_machine_boots_on_one_pool_lease_and_then_on_its_static_address(network):
    server = linux_host(network, 'pool = [{ range = "fd00::100-fd00::1ff", known-only = true }]')
    server.ctl("host", "add", "node-1", "--mac", MAC)
    node = machine(network)
    stages = node.boot(uefi("PXE", 6))
    assert stages == at_every_stage(leased(server, 6)) and in_rack(0, stages["linux"])
    assert holders_in_events(server) == {(stages["linux"], MAC)}

    stranger = "52:54:00:65:43:21"
    with pytest.raises(BootFailure, match="No configuration methods"):
        machine(network, stranger).boot(BIOS)
    assert server.leases("--mac", stranger) == {}

    server.ctl("host", "add", "node-1", "--mac", MAC, "--address", "fd00::10")
    assert node.boot(uefi("PXE", 6)) == at_every_stage("fd00::10")


def test_a_labelled_rack_is_installed_once_through_a_resync_and_then_boots_its_disks(network):
    config = PXE_HOST.replace("default", "installer")
    server = pxe_host(network, config, linux=True)
    firmware = {"52:54:00:00:01:01": BIOS, "52:54:00:00:01:02": uefi("PXE", 6),
                "52:54:00:00:02:01": BIOS}
    inventory = network.directory / "machines.csv"
    inventory.write_text("Name,MAC address,Primary IPv6,Rack\n" + "".join(
        f"node-{number},{mac},fd00::1{number}/64,r{mac[13]}\n"
        for number, mac in enumerate(firmware)))
    machines = {mac: Machine(network.switch, network.directory, mac, has_disk=True)
                for mac in firmware}
    server.ctl("host", "import", inventory)
    server.ctl("host", "boot", "--label", "rack", "disk")
    assert server.ctl("host", "boot", "--label", "rack=r1", "installer", "--once")["updated"] == 2

    def power_on(pool, macs):
        return pool.map(lambda mac: machines[mac].boot(firmware[mac]), macs)

    with ThreadPoolExecutor(len(machines)) as pool:
        boots = power_on(pool, machines)
        wait_until(server.leases, "the first firmware to get its address", timeout_s=3600)
        assert not server.ctl("host", "import", inventory, "--exactly")["changed"]
        assert [stages.get("linux", "disk") for stages in boots] == ["fd00::10", "fd00::11", "disk"]

        wait_until(lambda: not server.ctl("hosts", "--boot", "installer"), "the boots to end")
        assert not server.ctl("host", "import", inventory, "--exactly")["changed"]
        assert list(power_on(pool, list(machines)[:2])) == [{"disk": ""}] * 2
