"""Tokens, their roles, and changing them while the server runs."""

import contextlib
import http.client
import json
import pwd
import re
import signal
import ssl

import pytest

from tests.e2e.helpers.events import await_error, events_of, hook, make_certificate
from tests.e2e.network import port, rack
from tests.e2e.remote import ADDRESS
from tools.lab.net import wait_until
from tools.lab.server import Server, program

ROLES = ["read", "hosts", "admin"]

# Every other route is for admins alone, so a new one fails the test until it is placed.
FOR_READ = {f"GET {path}" for path in """
    / /page/{name} /healthz /readyz /activez /metrics /v1 /v1/openapi.json /v1/status /v1/reasons
    /v1/pools
    /v1/pools/maps /v1/search /v1/versions /v1/hosts /v1/hosts/{name} /v1/show /v1/observed
    /v1/explain /v1/leases /v1/leases/export /v1/events /v1/cluster /v1/changes /v1/refused
    /v1/subnets /v1/subnets/{address}/{length}""".split()}
FOR_HOSTS = {f"{method} {path}" for method in ("POST", "PUT", "PATCH", "DELETE") for path in """
    /v1/hosts /v1/hosts/{name} /v1/hosts/{name}/boot /v1/boot /v1/release /v1/move""".split()}
FOR_HOSTS.add("GET /v1/trace")


def secret_of(name):
    return f"the-secret-of-{name}"


def api_table(network, settings="", **roles):
    """It makes the files that are not there yet."""
    text = f'[api]\nlisten = "{ADDRESS}"\n{settings}\n'
    for name, role in roles.items():
        file = network.directory / f"{name}.token"
        if not file.exists():
            file.write_text(secret_of(name) + "\n")
        text += f'[[api.token]]\nname = "{name}"\nfile = "{file}"\nrole = "{role}"\n'
    return text


@contextlib.contextmanager
def connected(namespace):
    with contextlib.closing(http.client.HTTPConnection(ADDRESS, timeout=60)) as connection:
        with namespace.entered():
            connection.connect()
        connection.auto_open = False
        yield connection


def send(connection, name, target="/v1/status", method="GET"):
    connection.request(method, target, headers={"Authorization": f"Bearer {secret_of(name)}"})
    return connection.getresponse()


def role_of(server, name):
    """As the server acts on it: None for a token that it does not take."""
    statuses = []
    for method, target in ("GET", "/v1/status"), ("POST", "/v1/release"), ("GET", "/v1/config"):
        with connected(server.namespace) as connection:
            statuses.append(send(connection, name, target, method).status)
    return None if 401 in statuses else ROLES[2 - statuses.count(403)]


def hang_up(server, until, what):
    server.process.send_signal(signal.SIGHUP)
    wait_until(until, what)


def warnings_of(server):
    return "\n".join(server.ctl("status")["warnings"])


def token_changes(server):
    return [(each["author"], each["action"], each["object"], each["detail"])
            for each in events_of(server, "--type", "changed")
            if each["object"].startswith("token ")]


def test_each_route_takes_its_role_and_those_above(network):
    server = network.serve(api_table(network, **{role: role for role in ROLES}) + rack(0))
    with connected(network.host) as connection:
        routes = json.load(send(connection, "read", "/v1"))["routes"]
    assert {"GET /metrics", "POST /v1/hosts", "PUT /v1/config"} < set(routes)

    for route in routes:
        least = "read" if route in FOR_READ else "hosts" if route in FOR_HOSTS else "admin"
        method, path = re.sub(r"\{\w+\}", "x", route).split()
        for role in ROLES:
            with connected(network.host) as connection:
                response = send(connection, role, path, method)
                if ROLES.index(role) >= ROLES.index(least):
                    assert response.status not in (401, 403), (route, role)
                    continue
                assert response.status == 403, (route, role)
                assert f"has the role {role}, and {method} {path} needs {least}" in json.load(
                    response)["error"]
    assert len(server.ctl("versions")) == 1


def test_author_is_the_token_or_the_user_and_who_logged_in(network):
    server = network.serve(api_table(network, inventory="hosts") + rack(0))

    def author(name, *way):
        network.host.run(*way, "host", "add", name, "--mac", f"02:00:00:00:00:{name}")
        return events_of(server, "--type", "changed")[-1]["author"]

    assert author("a1", program("leasectl"), "--socket", f"http://{ADDRESS}", "--token-file",
                  network.directory / "inventory.token") == "inventory"
    log_in = f"echo {pwd.getpwnam('nobody').pw_uid} > /proc/self/loginuid"
    if network.host.run("sh", "-c", log_in, check=False).returncode != 0:
        pytest.skip("this kernel or container lets no process log in")
    assert author("a2", "sh", "-c", log_in + '; exec "$@"', "sh", program("leasectl"), "--socket",
                  server.socket) == "nobody as root"


def test_only_an_admin_sees_what_a_failing_hook_said(network):
    server = network.serve(api_table(network, page="read", operator="admin") + rack(0)
                           + hook('echo "$1" >&2; exit 1', "s3cret"))
    await_error(server, "s3cret")
    with connected(network.host) as connection:
        assert b"s3cret" in send(connection, "operator").read()
        seen = json.load(send(connection, "page"))
    assert seen["notify"][0]["state"] == "failing" and "s3cret" not in json.dumps(seen)


def test_tokens_change_at_sighup_even_if_the_rest_of_the_file_is_refused(network):
    server = network.serve(api_table(network, gone="admin", lowered="admin", rotated="hosts")
                           + rack(0))
    server.configure(port("eth0") + api_table(network, lowered="read", rotated="hosts", new="admin")
                     + '[[subnet]]\ncidr = "a mistake"\n')
    (network.directory / "rotated.token").write_bytes(f"\ufeff{secret_of('next')}\r\n".encode())

    hang_up(server, lambda: role_of(server, "new"), "the new token")

    assert {name: role_of(server, name) for name in ["gone", "lowered", "rotated", "next", "new"]
            } == {"gone": None, "lowered": "read", "rotated": None, "next": "hosts", "new": "admin"}
    assert "lowered (read), rotated (hosts), new (admin)" in server.process.output()
    wait_until(lambda: len(token_changes(server)) == 4, "the events")
    assert token_changes(server) == [
        ("SIGHUP", "removed", "token gone", None),
        ("SIGHUP", "updated", "token lowered", "role read"),
        ("SIGHUP", "updated", "token rotated", "role hosts, with a new secret"),
        ("SIGHUP", "added", "token new", "role admin")]
    assert "the-secret" not in server.process.output()


def test_token_is_revoked_in_spite_of_a_fault_in_an_included_file(network):
    faults = {"prose": "One file for each rack.\n", "value": "[[subnet]]\ncidr = 10.9.0.0/24\n",
              "inner": '[[subnet.pool]]\nrange = "10.0.0.5"\n', "open": '[options]\na = """\n',
              "api": "[api]\n", "missing": None}
    roles = dict.fromkeys(["kept", *faults], "admin")
    server = network.serve(api_table(network, **roles) + rack(0))
    included = server.config_file.with_name("more.toml")
    for name, text in faults.items():
        included.write_text(text) if text else included.unlink()
        del roles[name]
        server.configure(port("eth0") + api_table(network, **roles) + rack(0))
        server.config_file.write_text('include = ["more.toml"]\n' + server.config_file.read_text())
        hang_up(server, lambda name=name: role_of(server, name) is None, f"the end of {name}")
    assert role_of(server, "kept") == "admin"


def test_revoked_token_loses_its_connection_and_its_stream_and_others_keep_theirs(network):
    server = network.serve(api_table(network, gone="read", kept="read") + rack(0))
    with contextlib.ExitStack() as stack:
        idle, gone, kept = (stack.enter_context(connected(network.host)) for _ in range(3))
        assert json.load(send(idle, "gone"))["serving"]
        head = server.ctl("status")["store"]["head"]
        streams = [send(connection, name, f"/v1/events?follow=true&after={head}")
                   for connection, name in [(gone, "gone"), (kept, "kept")]]

        (network.directory / "gone.token").unlink()
        hang_up(server, lambda: 'the token "gone" is refused' in warnings_of(server), "a warning")

        assert send(idle, "gone").status == 401
        with pytest.raises(http.client.IncompleteRead):
            streams[0].read()
        event = json.loads(streams[1].readline())
        assert (event["seq"], event["action"], event["object"]) == (
            head + 1, "removed", "token gone")


def test_only_the_servers_own_file_sets_its_tokens(network):
    server = network.serve(api_table(network, old="admin") + rack(0))
    first = server.config_file.read_text()
    server.configure(port("eth0") + api_table(network, new="hosts") + rack(0))

    applied = server.ctl("apply", server.config_file)
    assert (applied["warnings"], applied["needs-restart"]) == ([], [])
    assert (role_of(server, "old"), role_of(server, "new")) == (None, "hosts")

    author = server.ctl("versions")[-1]["author"]
    assert token_changes(server) == [(author, "removed", "token old", None),
                                     (author, "added", "token new", "role hosts")]

    server.ctl("rollback", 1)
    (other := network.directory / "other.toml").write_text(first + "\n")
    assert "own file" in server.ctl("apply", other)["warnings"][0]
    assert (role_of(server, "old"), role_of(server, "new")) == (None, "hosts")
    server.stop()
    server.start()
    assert (role_of(server, "old"), role_of(server, "new")) == (None, "hosts")


def test_file_that_only_root_can_read_holds_until_it_changes(network):
    network.directory.chmod(0o755)
    table = api_table(network, same="admin", rotated="admin")
    for file in network.directory.glob("*.token"):
        file.chmod(0o600)
    server = network.server('user = "nobody"\n' + port("eth0") + table + rack(0)).start()
    server.config_file.write_text(server.config_file.read_text().replace('"admin"', '"read"'))
    (network.directory / "rotated.token").write_text(secret_of("the-next-one"))

    hang_up(server, lambda: "may not read it" in warnings_of(server), "a warning")

    assert "same" not in warnings_of(server)
    assert (role_of(server, "same"), role_of(server, "rotated")) == ("read", None)
    (network.directory / "rotated.token").chmod(0o644)
    hang_up(server, lambda: not warnings_of(server), "the warning to end")
    assert role_of(server, "the-next-one") == "read"


@pytest.mark.parametrize("text, cause", [
    ("short", "can be guessed"), ("\n", "not a token"), (secret_of("first"), "they are the same"),
], ids=["short", "empty", "shared"])
def test_bad_token_keeps_the_server_from_starting(network, text, cause):
    (network.directory / "second.token").write_text(text)
    server = Server(network.host, network.directory / "server",
                    port("eth0") + api_table(network, first="read", second="admin") + rack(0))
    server.launch()
    assert server.process.wait() == 1 and cause in server.process.output()


def test_certificate_is_renewed_at_sighup_and_a_bad_one_is_not(network):
    certificate, key = make_certificate(network, "api")
    server = network.serve(rack(0) + api_table(
        network, f'certificate-file = "{certificate}"\nkey-file = "{key}"', page="read"))

    def presented():
        with network.host.entered():
            return ssl.get_server_certificate(ADDRESS.split(":"))

    make_certificate(network, "api")
    assert presented() != certificate.read_text()
    hang_up(server, lambda: presented() == certificate.read_text(), "the new certificate")

    key.write_text("cut short")
    hang_up(server, lambda: "keeps its former certificate" in warnings_of(server), "a warning")
    refused = network.host.run(
        program("leasectl"), "--socket", f"https://{ADDRESS}", "--ca-file", certificate,
        "--token-file", network.directory / "page.token", "rollback", 1, check=False)
    assert refused.returncode == 1 and "needs admin" in refused.stderr


def test_standby_takes_up_its_own_tokens_and_keeps_them_when_it_takes_over(network, site):
    active, standby = site.start(rack(0) + api_table(network, first="admin"),
                                 rack(0) + api_table(network, second="admin"))
    standby.configure_member(rack(0) + api_table(network, third="hosts"))

    hang_up(standby, lambda: role_of(standby, "third"), "the new token")
    assert role_of(standby, "second") is None
    standby.process.wait_for("SIGHUP removed token second")
    active.ctl("cluster", "handover")
    site.active(standby)

    assert [role_of(standby, name) for name in ("first", "third")] == [None, "hosts"]
    assert [role_of(active, name) for name in ("first", "third")] == ["admin", None]
