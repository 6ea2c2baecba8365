"""The API as its description has it, and as a script meets it."""

import json
from urllib.parse import quote

import pytest

from tests.e2e.api import DESCRIPTION, OPERATIONS, Api
from tests.e2e.network import rack, site_probe
from tests.e2e.probe import mac
from tools.lab.clients import Udhcpc
from tools.lab.net import wait_until
from tools.lab.server import program

NODE = {"macs": ["52:54:00:00:00:01"]}
ENDLESS_OPERATIONS = {"GET /v1/trace"}  # See test_explain.py.
# Any node takes these.
NODE_OPERATIONS = {f"POST /v1/cluster/{name}" for name in ("declare-dead", "serve-alone", "rejoin")}
CLUSTER_OPERATIONS = {"GET /v1/cluster", "POST /v1/cluster/handover", *NODE_OPERATIONS}
MONITORING_TARGETS = ["/", "/page/main.js", "/metrics", "/healthz", "/readyz", "/v1/reasons",
                      "/v1/pools/maps", "/v1/search?text=10.0.0.0/24"]


@pytest.fixture
def api(network):
    return Api(network.serve(rack(0) + '[[notify]]\nname = "a"\nexec = ["false"]', "af-packet"))


def test_description_has_the_routes_of_the_server_and_no_others(api):
    assert set(api("GET", "/v1")["routes"]) == set(OPERATIONS)
    assert api("GET", "/v1/openapi.json") == DESCRIPTION


def test_every_route_answers_as_described(network, api):
    """A new route needs a call here."""
    Udhcpc(network.machine(), network.directory).acquire()
    api("GET", "/v1")
    api("GET", "/v1/openapi.json")
    for target in MONITORING_TARGETS:
        api("GET", target)
    moved = api("GET", "/v1/config").replace("10.0.0.100-10.0.0.199", "10.0.0.20-10.0.0.29")
    assert api("POST", "/v1/config/diff?file=moved.toml", moved)["changes"]
    assert api("GET", f"/v1/explain?mac={mac(7)}&arch=bios")["reason"] == "no-boot-file"
    assert api("POST", f"/v1/explain?mac={mac(7)}", moved)["outcome"] == "OFFER of 10.0.0.20."
    assert api("PUT", "/v1/config?on-removal=refuse", moved, status=409)["reasons"]
    assert api("PUT", "/v1/config", moved)["leases"]
    assert api("GET", "/v1/status")["ports"]
    assert api("GET", "/v1/status")["notify"]
    assert api("GET", "/v1/pools")["draining"]
    assert api("GET", "/v1/leases?state=draining&subnet=10.0.0.0/24&limit=1")["leases"]
    assert api("GET", "/v1/events?after=0&type=applied,granted&limit=2")["next"] == 3
    assert api("GET", "/v1/events?stream=another", status=410)["oldest"] == 1

    first = min(each["version"] for each in api("GET", "/v1/versions")["versions"])
    assert "10.0.0.199" in api("GET", f"/v1/versions/{first}")
    assert api("POST", f"/v1/versions/{first}/rollback")["restored"] == 1

    api("PUT", "/v1/hosts/a", NODE | {"addresses": ["10.0.0.10"]})
    api("POST", "/v1/hosts", {"add": [{"name": "b", "client-ids": ["01:02"]}]})
    assert api("GET", "/v1/hosts?limit=1")["next"] == "a"
    assert api("GET", "/v1/hosts/a")["addresses"] == ["10.0.0.10"]
    assert api("GET", "/v1/show?host=a")["addresses"][0]["reserved-for"] == "a"
    api("PUT", "/v1/hosts/a/boot", {"profile": "disk"})
    assert api("GET", "/v1/hosts/a")["boot"] == "disk"
    api("PATCH", "/v1/hosts/a", {"labels": {"rack": "r1"}})
    api("PATCH", "/v1/hosts?label=rack=r1", {"lease-time": "1h"})
    api("PUT", "/v1/boot?label=rack=r1", {"profile": None})
    assert api("PUT", "/v1/hosts", api("GET", "/v1/hosts"))["unchanged"] == 2
    api("DELETE", "/v1/hosts?label=!rack")
    api("DELETE", "/v1/hosts/a")
    assert api("GET", "/v1/changes?host=a&limit=1")["changes"][0]["action"] == "removed"

    api("PUT", "/v1/subnets/10.7.0.0/24", {})
    api("PATCH", "/v1/subnets/10.7.0.0/24", {"link": "far"})
    assert api("GET", "/v1/subnets/10.7.0.0/24") == api("GET", "/v1/subnets")["subnets"][-1]
    assert api("GET", "/v1/status")["drift"]["count"] == 1
    api("DELETE", "/v1/subnets/10.7.0.0/24")

    leased = api("GET", "/v1/leases")["leases"][0]["address"]
    assert api("GET", "/v1/leases/export?to=json&family=4")[0]["address"] == leased
    exported = api("GET", "/v1/leases/export") + "10.0.0.9,,active,never,,,,,,,\n"
    assert api("POST", "/v1/leases/import?dry-run=true", exported)["skipped"]
    assert api("GET", "/v1/observed?limit=1000")["next"] is None
    assert api("GET", "/v1/refused?limit=1000")["omitted"] == 0
    assert api("POST", "/v1/move?subnet=10.0.0.0/24")["counts"]["active"] == 1
    assert api("POST", f"/v1/release?address={leased}")["leases"]
    assert api("GET", f"/v1/show?address={leased}")["history"][-1]["by"] == "operator"
    assert "10.0.0.199" in api("GET", "/v1/backup")
    assert api("POST", "/v1/verify")["rows"] == 1
    assert api("GET", "/activez") == {"ok": True}
    assert "[cluster]" in api("GET", "/v1/cluster", status=404)["error"]
    assert "[cluster]" in api("POST", "/v1/cluster/handover", status=404)["error"]
    assert api.succeeded == set(OPERATIONS) - CLUSTER_OPERATIONS - ENDLESS_OPERATIONS


def test_standby_answers_every_read_as_the_active_server_does_and_no_change(site):
    active, standby = map(Api, site.start(rack(0), rack(0)))
    leased = site_probe(site).acquire(mac(1)).address
    active("PUT", "/v1/hosts/a", NODE | {"addresses": ["10.0.0.10"]})
    moved = active("GET", "/v1/config").replace("10.0.0.100-10.0.0.199", "10.0.0.20-10.0.0.29")
    active("PUT", "/v1/config", moved)
    wait_until(lambda: active("GET", "/v1/pools")["draining"], "the lease to drain")
    site.await_copies(active.server)

    for target in ["", "/openapi.json", "/pools", "/leases", "/observed",
                   "/events", "/config", "/versions", "/versions/1", "/hosts", "/hosts/a",
                   "/subnets", "/subnets/10.0.0.0/24", "/changes"]:
        assert standby("GET", "/v1" + target) == active("GET", "/v1" + target)
    # A standby knows of the last request only what its event says.
    shown = [node("GET", f"/v1/show?address={leased}") for node in (standby, active)]
    assert [each.pop("last-request")["answer"] for each in shown] == ["ack", "ack"]
    assert shown[0] == shown[1]
    assert standby("POST", "/v1/config/diff", active("GET", "/v1/versions/1"))["restored"] == 1
    assert standby("GET", "/v1/leases/export") == active("GET", "/v1/leases/export")
    for method, body in [("GET", None), ("POST", moved)]:
        assert standby(method, f"/v1/explain?mac={mac(1)}", body)["steps"][-1]["topic"] == "server"
    standby("GET", "/v1/trace", status=409)
    assert not standby("GET", "/v1/refused")["serving"]
    for target in MONITORING_TARGETS:
        assert standby("GET", target) == active("GET", target) or target == "/metrics"
    assert standby("POST", "/v1/verify")["leases"] == 1
    assert "10.0.0.29" in standby("GET", "/v1/backup")
    status = standby("GET", "/v1/status")
    assert (status["serving"], status["leases"]["draining"]) == (False, 1)
    assert status["cluster"]["active"] == standby("GET", "/v1/cluster")["active"] == "pxe-1"

    assert "standby" in standby("GET", "/activez", status=503)["error"]
    refused = set(OPERATIONS) - standby.succeeded - ENDLESS_OPERATIONS - NODE_OPERATIONS
    changes = map(str.split, sorted(refused - {"GET /activez"}))
    changes = [(method, path.format(name="a", version=1, address="10.0.0.0", length=24))
               for method, path in changes]
    assert len(changes) > 15 and "GET" not in dict(changes)
    for method, path in changes:
        assert standby(method, path, status=409)["active"] == "pxe-1"
    assert active("POST", "/v1/cluster/handover?to=pxe-2") == {"active": "pxe-2"}
    assert standby("POST", "/v1/cluster/serve-alone")["role"] == "alone"
    standby("POST", "/v1/cluster/declare-dead", status=400)
    standby("POST", "/v1/cluster/declare-dead?node=pxe-1")
    assert standby("POST", "/v1/cluster/rejoin")["role"] == "active"
    assert CLUSTER_OPERATIONS <= active.succeeded | standby.succeeded
    site.await_copies(site.active())

    site.etcd.kill()
    wait_until(lambda: not active("GET", "/v1/cluster")["quorum"], "the outage to be noticed")
    for method, path in changes:
        assert "no active server" in active(method, path, status=503)["error"]
    assert active("GET", "/v1/leases")["leases"][0]["address"] == leased


def test_bad_requests_name_their_cause_and_change_nothing(api):
    before = api("GET", "/v1/status")["config-version"]
    for method, target, body, status, cause in [
        ("PUT", "/v1/hosts/a", "{", 400, "not valid JSON"),
        ("PUT", "/v1/hosts/a", "]]{", 400, "not valid JSON"),
        ("PUT", "/v1/hosts/a", [], 400, "not a JSON object"),
        ("PUT", "/v1/hosts/a", "[" * 100_000, 400, "32 deep"),
        ("PUT", "/v1/hosts/a", {str(key): 0 for key in range(500_000)}, 400, "1000 members"),
        ("PUT", "/v1/hosts/a", NODE | {"name": 7}, 400, "another host"),
        ("PUT", "/v1/hosts/a", {"macs": {"a": 1}}, 409, "macs"),
        ("PUT", "/v1/hosts/a", NODE | {"adresses": []}, 409, "did you mean"),
        ("PUT", "/v1/hosts/a?on-removal=never", NODE, 400, "on-removal"),
        ("PUT", "/v1/hosts/%FF", NODE, 400, "UTF-8"),
        ("PUT", "/v1/hosts/a%0Ab", NODE, 409, "name"),
        ("PUT", "/v1/hosts/" + "a" * 254, NODE, 409, "too long"),
        ("POST", "/v1/hosts", '{"remove": ["a"], "remove": []}', 400, "key twice"),
        ("POST", "/v1/hosts", {"add": NODE}, 400, "of the form"),
        ("POST", "/v1/hosts", {"remove": [1]}, 400, "of the form"),
        ("POST", "/v1/hosts", {"remove": [""] * 2_000_001}, 413, "at most"),
        ("POST", "/v1/hosts", {"add": [NODE | {"name": "a"}, None]}, 409, "host 2"),
        ("DELETE", "/v1/hosts/a", None, 404, "no host"),
        ("GET", "/v1/hosts?limit=0", None, 400, "limit"),
        ("PUT", "/v1/config", "", 409, "[[port]]"),
        ("PUT", "/v1/config", b"\x7fELF\0\0", 400, "not a text file"),
        ("PUT", "/v1/config?file=a%0Ab", "", 400, "one line"),
        ("GET", "/v1/versions/x", None, 400, "version"),
        ("POST", "/v1/versions/99/rollback", None, 404, "version 99"),
    ]:
        assert cause in api(method, target, body, status)["error"]
    assert api("GET", "/v1/status")["config-version"] == before


def test_forwarded_socket_serves_no_other_site(network, api):
    for method, header, status in [
        ("GET", "Host: localhost:8067", 200),
        ("GET", "Host: 127.0.0.1:8067", 200),
        ("GET", "Host: [::1]:8067", 200),
        ("GET", "Host: leasehold", 200),
        ("GET", "Host: rebound.example:8067", 403),
        ("POST", "Origin: http://other.example", 403),
    ]:
        url = "http://localhost/v1/" + ("status" if method == "GET" else "verify")
        curl = network.host.run("curl", "-sS", "--noproxy", "*", "--unix-socket", api.server.socket,
                                "-X", method, "-H", header, "-w", "%{http_code}", url)
        assert curl.stdout.endswith(f"\n{status}"), header


def test_empty_change_of_hosts_makes_no_version(api):
    before = api("GET", "/v1/status")["config-version"]
    outcome = api("POST", "/v1/hosts", {"add": [], "remove": []})
    assert (outcome["changed"], outcome["config-version"]) == (False, before)


def test_file_saved_on_windows_is_the_same_file(api):
    saved = api("GET", "/v1/config").replace("\n", "\r\n")
    for encoding in ["utf-8-sig", "utf-16"]:
        assert not api("PUT", "/v1/config", saved.encode(encoding))["changed"]


def test_odd_host_names_stay_as_they_are_across_a_restart(api):
    names = ["a/b", "a b+c", "100%", "?x=#", "..", "nœud", '"{:}\\']
    for number, name in enumerate(names, 1):
        api("PUT", "/v1/hosts/" + quote(name, safe=""), {"macs": [f"52:54:00:00:00:{number:02}"]})
    api.server.stop()
    api.server.start()
    assert [host["name"] for host in api("GET", "/v1/hosts")["hosts"]] == sorted(names)
    for name in names:
        api.server.ctl("host", "remove", name)
    assert not api("GET", "/v1/hosts")["hosts"]


def test_fleet_is_added_and_removed_in_one_request_each(api):
    hosts = [{"name": f"node-{n:06}", "macs": [f"5254{n:08x}"]} for n in range(100_000)]
    api("POST", "/v1/hosts", {"add": hosts})
    page = api("GET", "/v1/hosts?after=node-099997")
    assert [host["name"] for host in page["hosts"]] == ["node-099998", "node-099999"]
    api("POST", "/v1/hosts?confirm=true", {"remove": [host["name"] for host in hosts]})
    assert not api("GET", "/v1/hosts")["hosts"]


def test_operator_with_the_token_is_served_over_tls(network):
    token, certificate, key = (network.directory / name for name in ["token", "crt", "key"])
    token.write_bytes(b"0123456789abcdef\r\n")
    network.host.run("openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=api",
                     "-addext", "subjectAltName=IP:10.0.0.1", "-keyout", key, "-out", certificate)
    server = network.serve(f"""
        [api]
        listen = "10.0.0.1:8067"
        token-file = "{token}"
        certificate-file = "{certificate}"
        key-file = "{key}"
        {rack(0)}""", "af-packet")
    url = "https://10.0.0.1:8067"
    remote = [program("leasectl"), "--socket", url, "--ca-file", certificate, "--json"]

    assert "--token-file" in network.host.run(*remote, "status", check=False).stderr
    assert json.loads(network.host.run(*remote, "--token-file", token, "status").stdout)["serving"]
    curl = network.host.run("curl", "-sS", "--noproxy", "*", "--cacert", certificate,
                            "--oauth2-bearer", "0123456789abcdef", url + "/v1/openapi.json")
    assert json.loads(curl.stdout) == DESCRIPTION

    edited = network.directory / "edited.toml"
    edited.write_text(server.config_file.read_text().replace(":8067", ":8068"))
    applied = network.host.run(*remote, "--token-file", token, "apply", edited)
    assert json.loads(applied.stdout)["needs-restart"] == ["api"]
