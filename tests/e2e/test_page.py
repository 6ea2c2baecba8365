"""The status page in Chromium."""

import json
import signal

import pytest

from tests.e2e.api import Api
from tests.e2e.browser import browser_in
from tests.e2e.disks import SlowDisk
from tests.e2e.helpers.page import RACKS, SITE, boot, import_leases, move_pool
from tests.e2e.network import SERVER_CIDRS, port
from tests.e2e.probe import DISCOVER, REQUEST, mac
from tests.e2e.remote import ADDRESS, TOKEN, listening_server
from tests.e2e.scripted import PXE_BIOS, Relay, Wire
from tests.e2e.udhcpc import FIRMWARE, told
from tools.lab.frames import Ask
from tools.lab.net import wait_until

PAGE = f"http://{ADDRESS}/"
SECURE_PAGE = f"https://{ADDRESS}/"
MARKUP = "<img src=//a.test/x onerror=alert(1)><b>"


@pytest.fixture
def browser(network):
    """The test fails on a complaint that it has not taken, or a request to another origin."""
    with browser_in(network.host, network.directory) as browser:
        yield browser
        assert browser.complaints() == []
        asked = [url for url in browser.requests() if url != "data:,"]
        assert asked
        assert [url for url in asked if not url.startswith((PAGE, SECURE_PAGE))] == []


def log_in(browser, page=PAGE):
    browser.driver.get(page)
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
    browser.await_text("#pool-count", "13–23")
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
    browser.await_text(".outcome", "OFFER of 10.0.0.2")
    browser.await_text(".explain dl", "fleet.toml:")
    browser.choose("#asker", "BIOS")
    browser.await_text(".outcome", "no-boot-file")
    assert browser.texts("main img, main b") == []

    told(network, machine, *FIRMWARE, "-C")
    browser.submit("#search input", machine.mac("eth0").upper().replace(":", "-"))
    browser.await_text(".boot li", "iPXE", "no lease yet")
    browser.await_text("#explanation", "ipxe.efi")
    browser.choose("#asker", "Operating system")
    assert "ipxe.efi" not in browser.await_text("#explanation", "OFFER")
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


def test_machines_page_follows_the_machine_and_keeps_the_readers_place(network, browser):
    server = listening_server(network, SITE).start()
    api, machine = Api(server), network.machine()
    api("PUT", "/v1/hosts/n2", {"macs": [machine.mac("eth0"), mac(7)], "addresses": ["10.0.0.7"]})
    log_in(browser, PAGE + "#q=10.0.0.7")
    browser.await_text(".outcome", "OFFER of 10.0.0.7")
    browser.click("h1 a")
    browser.await_text("h1", "Host n2")
    browser.await_text(".outcome", "OFFER of 10.0.0.7")
    browser.choose("#asker", "UEFI x64")
    browser.await_text("#explanation", "ipxe.efi")
    menu = browser.focused()

    boot(network, machine, "n2")
    told(network, machine, "-C", "-x", "61:ff0102")
    wait_until(lambda: len(browser.texts(".boot .reached")) == 3, "the boot")
    api("PUT", "/v1/config", api("GET", "/v1/config").replace("ipxe.efi", "snp.efi"))
    browser.await_text("#explanation", "snp.efi")
    assert browser.focused() == menu and menu.get_attribute("id") == "asker"

    api("POST", "/v1/release?host=n2")
    told(network, machine, "-C", "-x", "61:ff0102")
    browser.await_text("#found", "no network boot")
    assert browser.texts(".boot .reached h3") == ["Operating system"]


def test_last_boot_begins_where_the_machine_started_over(network, browser):
    listening_server(network, SITE).start()
    browser.driver.get(PAGE)

    def last_boot(*events):
        """Each is a minute, a type, a stage and perhaps an IAID. Returns each step's minute."""
        history = [dict(zip(("type", "stage", "iaid"), rest), mac=mac(1), address="10.0.0.9",
                        time=f"2031-04-05T06:{minute:02}:00Z") for minute, *rest in events]
        return browser.driver.execute_script("""
            const card = (await import("./page/timeline.js")).bootCard(arguments[0], false);
            return card && [...card.querySelectorAll("li")].map(
              (step) => step.querySelector("time")?.dateTime.slice(14, 16) ?? "--").join(" ");
            """, history)

    booted = [(1, "granted", "pxe"), (2, "renewed", "ipxe"), (3, "renewed", "system")]
    assert last_boot(*booted, (50, "renewed", "system")) == "01 02 03"
    assert last_boot(*booted, (4, "granted", "system", 1)) == "01 02 03"
    assert last_boot(*booted, (5, "granted", "system")) == "-- -- 05"
    assert last_boot(*booted, (5, "renewed", "pxe"), (6, "renewed", "system")) == "05 -- 06"
    assert last_boot(*booted[:2], (50, "granted", "system")) == "-- -- 50"
    assert last_boot(*booted[:2], (50, "renewed", "ipxe")) == "-- 50 --"
    assert last_boot((9, "renewed", "system")) is False


def test_page_recovers_from_whatever_failed_in_its_first_load(network, browser):
    listening_server(network, SITE).start()
    browser.block("*/page/dom.js", "*/v1/*", "*/page/icon.svg")
    browser.driver.get(PAGE + "#q=10.0.0.101")
    browser.block("*/v1/*", "*/page/icon.svg")
    browser.await_text("#alarm", "The server does not answer")
    browser.block("*/v1/search*")
    browser.await_text("#login", "asks for")
    assert browser.texts("#alarm p, #login-error") == []
    browser.submit("#login input", TOKEN)
    browser.await_text("#alarm", "The server does not answer")
    browser.block()
    browser.await_text(".standing", "10.0.0.101", "free")
    assert all("Failed to load" in each for each in browser.complaints())


def test_no_refresh_takes_the_keyboards_focus(network, browser):
    api = Api(listening_server(network, SITE + RACKS).start())
    import_leases(api, [("10.1.4.1", mac(1), "")])
    log_in(browser)
    browser.await_text("#events", "10.1.4.1")
    browser.focus("#events a[href$='10.1.4.1']")
    link = browser.focused()
    import_leases(api, [(f"10.2.4.{n}", mac(n), "") for n in range(2, 30)])
    browser.await_text("#events", "10.2.4.29")
    assert (browser.focused(), link.text) == (link, "10.1.4.1")

    browser.focus("#pools .heading a[href*='10.1.4.0']")
    link = browser.focused()
    import_leases(api, [(f"10.1.5.{n}", mac(100 + n), "") for n in range(99)])
    wait_until(lambda: "100 leased" in browser.texts(".pool")[1], "the pool to move up")
    assert browser.focused() == link

    browser.click("#pools-next")
    browser.await_text("#pool-count", "13–23")
    assert browser.focused().get_attribute("id") == "pools-next"


def test_page_fits_a_phone_and_finds_both_machines_of_a_name(network, browser):
    name = "Büro-" + "x" * 70
    config = SITE + RACKS + '[[subnet]]\ncidr = "10.99.0.0/24"\n'
    server = listening_server(network, config).start()
    api, wire = Api(server), Wire(network, server)
    api("POST", "/v1/hosts", {"add": [
        {"name": name, "macs": [mac(1)], "addresses": ["10.99.0.5"], "labels": {"k": "v" * 60}}]})
    wire.client(4, mac(3), Relay("10.99.0.1", b"Ethernet1/8" * 9)).ask_once(Ask.DISCOVER)
    wire.client(4, mac(1), Relay("10.99.0.1", b"Ethernet1/7" * 5)).acquire()
    wire.client(4, mac(2), options={12: name.encode()}).acquire()
    address = wire.client(6, mac(2)).acquire().address
    api("PUT", "/v1/config", api("GET", "/v1/config").replace('[{ range = "fd00::/64" }]', "[]"))
    log_in(browser)

    def assert_fits():
        for width in (320, 390, 700, 1280):
            browser.resize(width)
            assert browser.overflowing() == [], width

    browser.await_text("#draining", address)
    browser.await_text("#refused", mac(3))
    browser.submit("#pool-filter", "10.99.")
    browser.await_text(".reservations", "10.99.0.0/24", "100%", "1 leased of 1 reserved")
    assert_fits()
    browser.submit("#search input", name)
    browser.await_text("#found tr", mac(2), name)
    assert_fits()
    browser.click("#found .names a")
    browser.await_text(".outcome", "10.99.0.5")
    assert_fits()
    browser.submit("#search input", address)
    browser.await_text("#explanation", "its last request")
    assert_fits()


def test_reader_logs_in_over_tls_and_sees_who_changed_what_and_who_was_refused(network, browser):
    directory = network.directory
    # Not Ed25519, which no browser takes.
    network.host.run("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "group:P-256",
                     "-nodes", "-subj", "/CN=api", "-keyout", directory / "key",
                     "-out", directory / "crt")
    tokens = {"read": "r" * 32, "hosts": "h" * 32}
    table = (f'[api]\nlisten = "{ADDRESS}"\n'
             f'certificate-file = "{directory}/crt"\nkey-file = "{directory}/key"\n')
    for name, role in [("wall", "read"), ("netbox", "hosts")]:
        (directory / name).write_text(tokens[role])
        table += f'[[api.token]]\nname = "{name}"\nfile = "{directory}/{name}"\nrole = "{role}"\n'
    network.host.add_address("eth0", *SERVER_CIDRS)
    server = network.server(table + port("eth0", "af-packet") + SITE).start()
    wire = Wire(network, server)

    def as_netbox(path, body):
        network.host.run("curl", "-fsk", "-X", "PUT", "--oauth2-bearer", tokens["hosts"],
                         "--json", json.dumps(body), SECURE_PAGE + path)

    browser.driver.get(SECURE_PAGE)
    browser.await_text("#login", "asks for a token")
    assert browser.texts("main") == browser.complaints() == []
    browser.submit("#login input", "wrong")
    browser.await_text("#login-error", "did not accept")
    assert ["401" in each for each in browser.complaints()] == [True]
    browser.submit("#login input", tokens["read"])
    browser.await_text("#state", "Serving")

    as_netbox("v1/hosts/n%2F2", {"macs": [mac(2)], "labels": {"rack": MARKUP}})
    as_netbox("v1/hosts/n%2F2/boot", {"profile": "default", "once": True})
    wire.client(4, mac(3), Relay("10.77.0.1", MARKUP.encode())).ask_once(Ask.DISCOVER)
    wire.client(4, mac(4), options=PXE_BIOS).discover()
    browser.await_text("#refused tr", mac(3), MARKUP, "through 10.77.0.1", "unknown-link")
    browser.await_text("#refused tr", mac(4), "no-boot-file")
    browser.await_text("#changes tr", "netbox", "added host n/2")
    browser.await_text("#events tr", "changed", "host n/2", "netbox")
    Api(server)("POST", "/v1/hosts", {"add": [{"name": f"r{n}", "macs": [mac(100 + n)]}
                                              for n in range(40)]})
    browser.await_text("#changes tr", "root", "added host r", "and 39 more")

    browser.click("#changes a[href='#host=n%2F2']")
    browser.await_text("#records .card", "Next boot", "default", "once", f"rack={MARKUP}")
    browser.await_text("#history tr", "netbox", "added host n/2")
    browser.await_text(".outcome", "OFFER")
    assert browser.texts(".history li") == []
    browser.submit("#search input", mac(3))
    browser.await_text("#records .card", "Last request", "DISCOVER", MARKUP, "unknown-link")
    browser.await_text(".outcome", "unknown-link")
    assert browser.texts("main img, main b, main p.bad") == browser.complaints() == []

    (directory / "wall").write_text("n" * 32)
    server.process.send_signal(signal.SIGHUP)
    browser.await_text("#login-error", "did not accept")
    assert browser.texts("main") == []
    browser.submit("#login input", "n" * 32)
    browser.await_text("h1", mac(3))
    assert all("401" in each for each in browser.complaints())
