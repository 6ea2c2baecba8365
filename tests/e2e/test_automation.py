"""Programs that change hosts and subnets lose nothing, and leave a record."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.e2e.api import Api
from tests.e2e.helpers.changes import refusal
from tests.e2e.network import rack
from tests.e2e.probe import mac

PROFILES = '[boot.installer]\nbios = "install.0"\n[boot.rescue]\nbios = "rescue.0"\n'
EVERY_KEY = {
    "macs": [mac(1), mac(2)], "client-ids": ["01:02:03"], "addresses": ["10.0.0.10", "fd00::10"],
    "uuids": ["00112233-4455-6677-8899-aabbccddeeff"], "relays": ["10.0.0.2"], "remote-id": "tor",
    "circuit-ids": ["swp7", {"hex": "00:04"}], "boot": "installer", "lease-time": "1h",
    "options": {"domain-name": "lab.example", "bootfile-name": "{mac}.0", "host-name": False},
    "labels": {"rack": "r1"}}
FILE_HOST = f"""
    [[host]]
    name = "filed"
    mac = "{mac(99)}"
    options.dns-servers = ["10.0.0.2", "fd00::2"]
    options.bootfile-name = "{{mac}}"
    options.host-name = false
"""


@pytest.fixture
def api(network):
    return Api(network.serve(rack(0, 'boot = "installer"') + PROFILES + FILE_HOST))


def node(number, **settings):
    return {"name": f"n{number}", "macs": [f"52:54:00:01:{number >> 8:02x}:{number & 255:02x}"],
            **settings}


def names(api, query="source=api"):
    return [host["name"] for host in api("GET", f"/v1/hosts?{query}")["hosts"]]


def boot_of(api, name="n1"):
    return api("GET", f"/v1/hosts/{name}")["boot"]


@pytest.mark.parametrize("settings", [{}, {"boot": None}, {"boot": "installer"}])
@pytest.mark.parametrize("way", ["add", "update"])
def test_inventory_that_is_sent_again_leaves_a_switched_host_on_its_disk(api, way, settings):
    inventory = {way: [node(1, **settings), node(2)]}
    api("POST", "/v1/hosts", inventory)
    version = api.server.ctl("host", "boot", "n1", "disk")["config-version"]

    again = api("POST", "/v1/hosts", inventory)
    assert (again["changed"], again["config-version"], again["unchanged"]) == (False, version, 2)
    assert api("POST", "/v1/hosts", {way: [node(1, address="10.0.0.11", **settings)]})["updated"]
    api.server.kill()
    api.server.start()
    assert boot_of(api) == "disk"

    api("POST", "/v1/hosts", {way: [node(1, boot="rescue")]})
    api.server.kill()
    api.server.start()
    assert boot_of(api) == "rescue"


@pytest.mark.parametrize("settings, between", [
    ({}, ("PATCH", {"boot": "disk"})), ({"boot": "installer"}, ("PUT", node(1)))])
def test_request_that_asks_for_no_installer_never_leads_to_one(api, settings, between):
    api("PUT", "/v1/hosts/n1", node(1, **settings))
    api.server.ctl("host", "boot", "n1", "disk")
    api(between[0], "/v1/hosts/n1", between[1])
    api("PUT", "/v1/hosts/n1", node(1, **settings))
    assert boot_of(api) == "disk"


def test_host_that_drops_out_or_is_renamed_comes_back_on_its_disk(api):
    text = api("GET", "/v1/config")
    api("PUT", "/v1/hosts", {"hosts": [node(1), node(2), node(3)]})
    for name in ["n1", "n2", "n3", "filed"]:
        api.server.ctl("host", "boot", name, "disk")
    api.server.ctl("host", "remove", "n3")
    api("PUT", "/v1/hosts", {"hosts": [node(1) | {"name": "db1"}]})
    api("PUT", "/v1/config", text.replace(FILE_HOST, ""))

    api.server.ctl("rollback", 1)
    api("POST", "/v1/hosts", {"add": [node(2), node(3)]})
    assert names(api, "boot=disk") == ["db1", "filed", "n2"]
    api.server.kill()
    api.server.start()
    assert names(api, "boot=disk") == ["db1", "filed", "n2"]


def test_copy_that_was_read_earlier_does_not_undo_a_switch(api):
    api("PUT", "/v1/hosts/n1", node(1))
    api.server.ctl("host", "boot", "n1", "installer")
    stale = api("GET", "/v1/hosts/n1")
    api.server.ctl("host", "boot", "n1", "disk")
    assert not api("PUT", "/v1/hosts/n1", stale)["changed"]
    api("PUT", "/v1/hosts/n1", stale | {"boot": "rescue"})
    assert boot_of(api) == "rescue"

    api.server.ctl("host", "boot", "n1", "disk")
    api("PATCH", "/v1/hosts/n1", {"boot": "rescue"})
    assert boot_of(api) == "rescue"


def test_host_add_changes_only_what_it_names(api):
    api("PUT", "/v1/hosts/n1", EVERY_KEY)
    api.server.ctl("host", "boot", "n1", "disk")
    before = api("GET", "/v1/hosts/n1")
    api.server.ctl("host", "add", "n1", "--mac", mac(3), "--label", "rack=", "role=db")
    assert api("GET", "/v1/hosts/n1") == before | {"macs": [mac(3)], "labels": {"role": "db"}}

    api.server.ctl("host", "add", "n1", "--mac", mac(3), "--replace")
    assert (api("GET", "/v1/hosts/n1")["addresses"], boot_of(api)) == ([], "disk")


def test_what_get_gives_put_takes(api):
    dice = random.Random(7)
    for _ in range(30):
        keys = ["macs", "circuit-ids", *dice.sample(sorted(EVERY_KEY), dice.randint(0, 9))]
        api("PUT", "/v1/hosts/n1", {key: EVERY_KEY[key] for key in keys})
        read = api("GET", "/v1/hosts/n1")
        assert not api("PUT", "/v1/hosts", api("GET", "/v1/hosts"))["changed"]
        api("DELETE", "/v1/hosts/n1")
        api("PUT", "/v1/hosts/n1", read)
        assert api("GET", "/v1/hosts/n1") == read
    for subnet in api("GET", "/v1/subnets")["subnets"]:
        assert not api("PUT", f"/v1/subnets/{subnet['cidr']}", subnet)["changed"]


def test_set_is_made_exact_within_its_labels(api):
    api("PUT", "/v1/hosts", {"hosts": [node(n, labels={"rack": f"r{n % 2}"}) for n in range(4)]})
    wanted = {"hosts": [node(1, labels={"rack": "r1"}), node(5, labels={"rack": "r1"})]}

    would = api("PUT", "/v1/hosts?label=rack=r1&dry-run=true", wanted)
    assert [(each["action"], each["object"]) for each in would["objects"]] == [
        ("removed", "host n3"), ("added", "host n5")]
    assert names(api) == ["n0", "n1", "n2", "n3"]
    assert api("PUT", "/v1/hosts?label=rack=r1", wanted)["objects"] == would["objects"]
    assert names(api, "") == ["filed", "n0", "n1", "n2", "n5"]
    assert "all pages" in api("PUT", "/v1/hosts", api("GET", "/v1/hosts?limit=1"), 400)["error"]


def test_filters_select_hosts(api):
    api("POST", "/v1/hosts", {"add": [
        node(1, labels={"rack": "r1", "gpu": True}, address="10.0.0.11"),
        node(2, labels={"rack": "r1"}, boot="rescue"), node(3, labels={"rack": 2})]})
    for query, expected in {
        "label=rack=r1": ["n1", "n2"], "label=rack=r1,!gpu": ["n2"], "label=gpu": ["n1"],
        "label=rack!=r1": ["filed", "n3"], "label=rack=2": ["n3"], "boot=rescue": ["n2"],
        "subnet=10.0.0.0/24": ["n1"], "address=10.0.0.11": ["n1"], f"mac={mac(99)}": ["filed"],
        "source=file": ["filed"],
    }.items():
        assert names(api, query) == expected, query
    for selector in ["", ",", "rack=", "rack=r1,", "rack==r1", "=r1", "rack!=r1%20role=db"]:
        api("DELETE", f"/v1/hosts?label={selector}", status=400)
    api("GET", "/v1/hosts?boot=instaler", status=400)
    assert "no host has the labels" in api("DELETE", "/v1/hosts?label=x")["warnings"][0]
    assert "no host has the labels" in refusal(api.server, "host", "boot", "--label", "x", "disk")


def test_bulk_error_names_each_host_once_and_a_retry_is_safe(api):
    wrong = [node(1), node(2, address="nowhere"), node(3, boot="none"), {"name": "n4"}]
    reasons = api("POST", "/v1/hosts", {"add": wrong}, 409)["reasons"]
    assert [reason.split('"')[1] for reason in reasons] == ["n2", "n3", "n4"]
    assert all(reason.count('host "') == 1 for reason in reasons)
    twins = [node(1), node(1) | {"name": "twin"}]
    assert len(api("POST", "/v1/hosts", {"add": twins}, 409)["reasons"]) == 1

    api("POST", "/v1/hosts", {"add": [node(1)]})
    swap = {"add": [node(2)], "remove": ["n1"]}
    assert [api("POST", "/v1/hosts", swap)["changed"] for _ in range(2)] == [True, False]


def test_second_writer_of_a_stale_configuration_is_refused(api):
    text, tag = api("GET", "/v1/config"), {"If-Match": api.etag}
    api("PUT", "/v1/hosts/n1", node(1))
    api("PUT", "/v1/config", text + rack(1), headers=tag)
    new_tag = api.etag
    api("PUT", "/v1/config", text + rack(2), 412, tag)
    api("POST", "/v1/versions/1/rollback", None, 412, tag)
    api("PUT", "/v1/config", text + rack(1), 412, tag)
    assert (api("GET", "/v1/config"), api.etag) == (text + rack(1), new_tag)
    assert "has changed" in refusal(api.server, "apply", api.server.config_file, "--if-version", 1)


@pytest.mark.parametrize("path", ["/v1/hosts/n1", "/v1/subnets/10.7.0.0/24"])
def test_second_writer_of_a_stale_object_is_refused(api, path):
    new = node(1) if "hosts" in path else {}
    api("PUT", path, new, 412, {"If-Match": "*"})
    api("PUT", path, new, headers={"If-None-Match": "*"})
    api("PUT", path, new | {"lease-time": "3h"}, 412, {"If-None-Match": "*"})
    api("GET", path)
    tag = {"If-Match": api.etag}
    api("PATCH", path, {"lease-time": "1h"}, headers=tag)
    api("PATCH", path, {"lease-time": "2h"}, 412, tag)
    api("DELETE", path, None, 412, tag)


def test_racks_that_are_added_at_once_are_all_kept(api):
    def add(number):
        client = Api(api.server)
        if number % 2:
            return client("PUT", f"/v1/subnets/10.{number}.0.0/24", {})
        while True:
            text = client("GET", "/v1/config") + f'\n[[subnet]]\ncidr = "10.{number}.0.0/24"\n'
            response, _ = client.exchange("PUT", "/v1/config", text, {"If-Match": client.etag})
            if response.status != 412:
                return response

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(add, range(1, 17)))
    assert len(api("GET", "/v1/subnets")["subnets"]) == 2 + 16


def test_subnet_is_changed_alone(api):
    text = api("GET", "/v1/config")
    server = api.server
    add = ["subnet", "add", "10.7.0.0/24", "--router", "10.7.0.1", "--pool", "10.7.0.9-10.7.0.19"]
    assert [server.ctl(*add)["changed"] for _ in range(2)] == [True, False]
    assert "exists already" in refusal(server, "subnet", "add", "10.7.0.0/24")
    message = refusal(server, "subnet", "set", "10.7.0.0/24", "--pool", "1.1.1.1")
    assert "subnet 10.7.0.0/24: pool" in message and "outside its subnet" in message
    server.ctl("subnet", "set", "10.7.0.0/24", "--link", 'a "b"\\')
    assert server.ctl("subnets")[-1] == {
        "cidr": "10.7.0.0/24", "link": 'a "b"\\', "options": {"routers": ["10.7.0.1"]},
        "pool": [{"range": "10.7.0.9-10.7.0.19"}]}
    closed = {"range": "10.7.0.9", "known-only": True}
    api("PATCH", "/v1/subnets/10.7.0.0/24", {"pool": [closed]})
    server.ctl("subnet", "set", "10.7.0.0/24", "--pool", "10.7.0.9", "10.7.0.20")
    assert server.ctl("subnets")[-1]["pool"] == [closed, {"range": "10.7.0.20"}]
    server.ctl("subnet", "remove", "10.7.0.0/24")
    assert server.leasectl("config").stdout.strip() == text.strip()


def test_change_that_hits_most_of_a_fleet_needs_confirming(api):
    server = api.server
    small = api("GET", "/v1/config")
    subnets = [f'[[subnet]]\ncidr = "10.1.{n}.0/24"\n' for n in range(40)]
    api("PUT", "/v1/config", small + "".join(subnets))
    cut_short = small + "".join(subnets[:10])
    assert "30 of the 42 subnets" in api("PUT", "/v1/config", cut_short, 409)["error"]
    assert "--confirm" in api("POST", "/v1/config/diff", cut_short)["warnings"][0]
    assert "--confirm" in refusal(server, "rollback", 1)
    api("PUT", "/v1/config", small + "".join(subnets[:20]))
    server.ctl("rollback", 1, "--confirm")

    fleet = [node(n, labels={"site": "a"}) for n in range(150)]
    api("PUT", "/v1/hosts", {"hosts": fleet})
    assert "140 of the 150" in api("PUT", "/v1/hosts", {"hosts": fleet[:10]}, 409)["error"]
    reinstall = ["host", "boot", "--label", "site=a", "installer", "--once"]
    assert "150 of the 151" in refusal(server, *reinstall)
    assert server.ctl(*reinstall, "--confirm")["updated"] == 150
    assert server.ctl("host", "boot", "--label", "site=a", "disk")["updated"] == 150
    assert "150 of the 151" in api("PATCH", "/v1/hosts?label=site", {"boot": None}, 409)["error"]
    assert server.ctl("host", "remove", "--label", "site=a", "--confirm")["removed"] == 150

    hosts = "".join(f'[[host]]\nname = "{each["name"]}"\nmacs = {each["macs"]}\n' for each in fleet)
    api("PUT", "/v1/config", small + hosts)
    assert "150 of the 151 hosts in the file" in api("PUT", "/v1/config", small, 409)["error"]


def test_each_change_is_an_event_and_a_line_that_say_who_did_what(api):
    server = api.server
    server.ctl("host", "add", "n1", "--mac", mac(1))
    server.ctl("host", "add", "n1", "--address", "10.0.0.11")
    server.ctl("host", "boot", "n1", "rescue", "--once", "--then", "disk")
    server.ctl("host", "remove", "n1", "--dry-run")
    server.ctl("subnet", "add", "10.7.0.0/24")

    changes = server.ctl("changes", "--limit", 5)[::-1]
    assert [(each["action"], each["object"], each["detail"]) for each in changes] == [
        ("added", "host n1", f"macs {mac(1)}"), ("updated", "host n1", "addresses 10.0.0.11"),
        ("switched", "host n1", "to rescue for one boot, and then to disk"),
        ("applied", "version 5", "the configuration (edit)"),
        ("added", "subnet 10.7.0.0/24", None)]
    for each in changes:
        assert each["author"].endswith("root")
        assert f"{each['author']} {each['action']} {each['object']}" in server.process.output()
    assert server.ctl("changes", "--host", "n1") == changes[2::-1]
    assert server.ctl("versions")[-1]["author"] == changes[0]["author"]
    applied = api("GET", "/v1/events?type=applied")["events"]
    assert [each["config-version"] for each in applied] == [1, 2, 3, 4, 5]
