"""The status page in Chromium, and the routes that it reads."""

from urllib.parse import quote

import pytest

from tests.e2e.api import Api
from tests.e2e.browser import browser_in
from tests.e2e.disks import SlowDisk
from tests.e2e.probe import DISCOVER, REQUEST, mac
from tests.e2e.remote import ADDRESS, TOKEN, listening_server
from tests.e2e.udhcpc import FIRMWARE, IPXE, told
from tools.lab.net import wait_until

PAGE = f"http://{ADDRESS}/"
MARKUP = "<img src=//a.test/x onerror=alert(1)><b>"
SITE = """
    [[subnet]]
    cidr = "10.0.0.0/24"
    boot = "default"
    pool = [{ range = "10.0.0.100-10.0.0.102" }]
    [[subnet]]
    cidr = "fd00::/64"
    link = "Rack-6"
    pool = [{ range = "fd00::/64" }]
    [boot.default]
    uefi-x64 = "ipxe.efi"
    ipxe = "http://{server}/boot.ipxe"
    [[host]]
    name = "Node-1"
    macs = ["52:54:00:13:2c:8d"]
    addresses = ["10.0.0.102"]
"""
RACKS = "".join(f'[[subnet]]\ncidr = "10.{n}.0.0/16"\npool = [{{ range = "10.{n}.4.0/22" }}]\n'
                for n in range(1, 21))


def boot(network, machine, hostname):
    """Each stage has an identity of its own, as real ones do."""
    told(network, machine, *FIRMWARE, "-C")
    told(network, machine, *IPXE)
    return told(network, machine, "-C", "-x", "61:ff0102", "-x", "12:" + hostname.encode().hex())


def move_pool(server, to):
    api = Api(server)
    moved = api("GET", "/v1/config").replace("10.0.0.100-10.0.0.102", to)
    api("PUT", "/v1/config?file=fleet.toml", moved)


@pytest.fixture
def browser(network):
    """The test fails on a complaint that it has not taken, or a request to another origin."""
    with browser_in(network.host, network.directory) as browser:
        yield browser
        assert browser.complaints() == []
        asked = [url for url in browser.requests() if url != "data:,"]
        assert asked and [url for url in asked if not url.startswith(PAGE)] == []


def log_in(browser):
    browser.driver.get(PAGE)
    browser.submit("#login input", TOKEN)
    browser.await_text("#state", "Serving")


def test_page_tells_of_a_boot_a_full_pool_and_a_drain_and_keeps_markup_as_text(network, browser):
    server = listening_server(network, SITE + RACKS).start()
    machine, probe = network.machine(), network.probe()
    address = boot(network, machine, MARKUP)["ip"]
    probe.acquire(mac(1))
    log_in(browser)

    browser.await_text(".pool.full", "10.0.0.100-10.0.0.102", "Full", "2 leased")
    assert [len(browser.texts(f".pool.full .cell.{kind}")) for kind in ("active", "reserved")] == [
        2, 1]
    browser.await_text("#pool-count", "22 pools", "1 full")
    browser.await_text("#events", MARKUP)
    wait_until(lambda: probe.send(DISCOVER, mac(2)) and browser.texts("#drops strong"), "a rate")
    browser.await_text("#drops", "pool-full", "Every address of the pools is taken")
    browser.click("#pools-next")
    browser.await_text("#pool-count", "13–22")
    browser.submit("#pool-filter", "rack-6")
    browser.await_text("#pool-count", "2 of 22 pools")

    move_pool(server, "10.0.0.20-10.0.0.29")
    browser.await_text("#draining", "10.0.0.100-10.0.0.101", " min")
    browser.click("#draining a")
    browser.await_text("#result tr", address, "draining", MARKUP)

    browser.submit("#search input", "ONERROR")
    browser.await_text("h1", machine.mac("eth0"))
    assert browser.texts(".boot .reached h3") == ["Firmware PXE", "iPXE", "Operating system"]
    browser.await_text(".standing", MARKUP, "no pool or reservation covers it")
    browser.click(".explain button")
    browser.await_text(".outcome", "OFFER of 10.0.0.2")
    browser.await_text(".explain dl", "fleet.toml:")
    browser.click(".explain option:nth-child(2)")
    browser.click(".explain button")
    browser.await_text(".outcome", "no-boot-file")
    assert browser.texts("main img, main b") == []

    told(network, machine, *FIRMWARE, "-C")
    browser.submit("#search input", machine.mac("eth0").upper().replace(":", "-"))
    browser.await_text(".boot li", "iPXE", "no lease yet")
    browser.submit("#search input", "node-1")
    browser.await_text(".standing", "10.0.0.102", "reserved for host Node-1")
    browser.submit("#search input", MARKUP + "?")
    browser.await_text("#result", "Nothing found", MARKUP)


def test_page_asks_for_the_token_and_cannot_be_calm_about_a_stall_or_a_lost_server(
        network, browser):
    disk = SlowDisk(network)
    server = listening_server(network, SITE).start(disk.prefix)
    browser.driver.get(PAGE)
    browser.submit("#login input", "wrong")
    browser.await_text("#login-error", "did not accept")
    assert ["401" in each for each in browser.complaints()] == [True]
    log_in(browser)
    browser.driver.refresh()
    browser.await_text("#state", "Serving")
    assert browser.driver.execute_script("return [localStorage.length, document.cookie]") == [0, ""]

    probe = network.probe()
    offer = probe.discover(mac(1))
    disk.stall()
    probe.send(REQUEST, offer.mac, offer)
    browser.await_text("#alarm", "The disk is stalled")
    browser.await_text("#warnings", "check the device")
    assert "stalled" in browser.driver.title
    disk.resume()
    wait_until(lambda: not browser.texts("#alarm p"), "the alarm to end")
    assert browser.complaints() == []

    server.stop()
    browser.await_text("#alarm", "The server does not answer")
    server.start()
    browser.await_text("#state", "Serving")
    assert all("Failed to load" in each for each in browser.complaints())


def test_page_needs_no_token_through_a_forwarded_socket(network, browser):
    server = network.serve(SITE, "af-packet")
    network.host.spawn("socat", "-d", "-d", "tcp-listen:8067,bind=127.0.0.1,fork",
                       f"unix-connect:{server.socket}").wait_for("listening on")
    browser.driver.get(PAGE + "#q=10.0.0.101")
    browser.await_text(".standing", "10.0.0.101", "free")


def test_search_reads_what_is_typed_in_each_way(network):
    api = Api(network.serve(SITE, "af-packet"))
    named = boot(network, network.machine(), "Db-7")["ip"]
    plain = network.probe().acquire(mac(0x2c8d)).address

    def search(text, more=""):
        found = api("GET", f"/v1/search?text={quote(text)}{more}")
        return (found["subject"], [lease["address"] for lease in found["leases"]], found["hosts"],
                found["complete"])

    assert search(" dB-") == (None, [named], [], True)
    assert search("2C-8D") == (None, [plain], ["Node-1"], True)
    assert search("02aa.0000.2c8d") == ({"mac": mac(0x2c8d)}, [plain], [], True)
    assert search("Node-1") == ({"host": "Node-1"}, [], ["Node-1"], True)
    assert search(plain) == ({"address": plain}, [plain], [], True)
    assert search("10.0.0.0/24") == (None, [named, plain], ["Node-1"], True)
    assert search("10.0.0.0/24", "&limit=1") == (None, [named], ["Node-1"], False)
    api("POST", f"/v1/release?address={named}")
    assert (search("db-7")[1], search("10.0.0.0/24")[1]) == ([named], [plain])
    for bad in ["", "%20", "a" * 256]:
        assert "1 to 255 bytes" in api("GET", "/v1/search?text=" + bad, status=400)["error"]


def test_maps_put_each_lease_in_its_cell(network):
    api = Api(network.serve(SITE + RACKS, "af-packet"))
    rows = "".join(f"active,{address},{mac(n)},2099-01-01T00:00:00Z\n" for n, address in enumerate(
        ["10.7.4.0", "10.7.4.3", "10.7.4.4", "10.7.7.255"], 1))
    api("POST", "/v1/leases/import", "state,address,mac,ends\n" + rows)

    page = api("GET", "/v1/pools/maps?limit=3&skip=1")
    assert (page["total"], page["matching"], page["full"]) == (22, 22, 0)
    drawn = page["pools"][0]["map"]
    assert (drawn["cell-size"], drawn["active"]) == (4, [2, 1] + [0] * 253 + [1])
    assert api("GET", "/v1/pools/maps?filter=10.7.200.1")["pools"] == page["pools"][:1]
    assert api("GET", "/v1/pools/maps?filter=fd00")["pools"][0]["map"]["cell-size"] == 1 << 54
    assert api("GET", "/v1/pools/maps?filter=ACK-6")["matching"] == 2
    assert api("GET", "/v1/pools/maps?skip=99")["pools"] == []


def test_store_keeps_each_events_boot_stage(network):
    server = network.serve(SITE, "af-packet")
    address = boot(network, network.machine(), "a")["ip"]
    server.stop()
    api = Api(server.start())
    history = api("GET", f"/v1/show?address={address}")["history"]
    assert list(dict.fromkeys(each["stage"] for each in history)) == ["pxe", "ipxe", "system"]
    assert api("GET", f"/v1/show?address={address}&events=1")["history"] == history[-1:]
