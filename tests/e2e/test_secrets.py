"""Secrets stay out of the log, the API's answers and the store."""

import json
import shutil
import signal
import sys

import pytest

from tests.e2e.api import Api
from tests.e2e.helpers.events import await_delivery, await_error, make_certificate
from tests.e2e.network import port, rack
from tools.lab.net import wait_until

ECHO_REQUESTS_AS_ERRORS = """
from http.server import BaseHTTPRequestHandler, HTTPServer

class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        echo = f"cannot POST {self.path} with {self.headers['Authorization']}"
        print(echo, flush=True)
        self.send_response(404)
        self.end_headers()
        self.wfile.write(echo.encode())

server = HTTPServer(("127.0.0.1", 8080), Handler)
print("listening", flush=True)
server.serve_forever()
"""

PRINT_PATHS = """
from http.server import BaseHTTPRequestHandler, HTTPServer

class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        print("got", self.path, flush=True)
        self.send_response(204)
        self.end_headers()

server = HTTPServer(("127.0.0.1", 8080), Handler)
print("listening", flush=True)
server.serve_forever()
"""


def said(done):
    return done.stdout + done.stderr


def test_secrets_in_files_are_used_and_appear_nowhere(network):
    certificate, key = make_certificate(network, "api")
    files = {"api-token": "s3cret-of-the-api-itself", "hook-token": "s3cret-bearer",
             "url": "http://127.0.0.1:8080/in/s3cret-path?key=s3cret-query\n"}
    for name, text in files.items():
        (network.directory / name).write_text(text)
    receiver = network.host.spawn(sys.executable, "-c", ECHO_REQUESTS_AS_ERRORS)
    receiver.wait_for("listening")
    server = network.serve(rack(0) + f"""
        [api]
        listen = "127.0.0.1:8067"
        token-file = "{network.directory}/api-token"
        certificate-file = "{certificate}"
        key-file = "{key}"

        [[notify]]
        name = "hook"
        webhook-file = "{network.directory}/url"
        token-file = "{network.directory}/hook-token"
    """)

    await_error(server, "answered 404: cannot POST /in/...?key=... with Bearer ...")

    assert "/in/s3cret-path?key=s3cret-query with Bearer s3cret-bearer" in receiver.output()
    places = [json.dumps(server.ctl(command)) for command in ("status", "versions")]
    places += [str(Api(server)("GET", "/v1/config")), server.process.output(),
               "".join((server.data_dir / name).read_text(errors="replace")
                       for name in ("data.wal", "data.mdb"))]
    assert "webhook-file" in places[-1]
    secrets = ["s3cret", key.read_text().splitlines()[1]]
    assert [secret for secret in secrets for place in places if secret in place] == []


@pytest.mark.parametrize("destination", [
    'webhook = "http://127.0.0.1:8080/in/s3cret-{0}?token=s3cret-{0}"',
    'exec = ["false", "--password", "s3cret-{0}"]',
], ids=["webhook", "exec"])
def test_secret_in_the_configuration_stays_out_of_log_status_and_diff(network, destination):
    def consumer(secret):
        return rack(0) + '[[notify]]\nname = "hook"\n' + destination.format(secret)

    server = network.serve(consumer("old"))
    await_error(server, " ")
    said_so_far = server.process.output() + said(server.leasectl("status"))

    for config in (consumer("new"), rack(0)):
        server.configure(port("eth0") + config)
        diff = said(server.leasectl("diff", server.config_file))
        assert "notify" in diff
        said_so_far += diff

    assert "s3cret" not in said_so_far


def test_mistake_beside_a_secret_does_not_quote_it(network):
    server = network.server("")
    for mistake in ('webhook = "htps://127.0.0.1/s3cret"', 'webhook = "http://127.0.0.1/s3cret',
                    'webhook-file = "http://127.0.0.1/s3cret"', 'exec = "hook --token s3cret"',
                    'exec = ["hook", "s3cret\\u0000"]', 'exec = ["hook"]\ntoken = "s3cret"',
                    'exec = ["hook"]\n[api]\ntoken = "s3cret"'):
        server.configure(port("eth0") + rack(0) + f'[[notify]]\nname = "hook"\n{mistake}')
        done = server.leasectl("check", server.config_file)
        assert done.returncode == 1 and "s3cret" not in said(done)


def with_webhook(path):
    return rack(0) + f'[[notify]]\nname = "hook"\nwebhook = "http://127.0.0.1:8080{path}"\n'


class Receiver:
    def __init__(self, namespace):
        self.process = namespace.spawn(sys.executable, "-c", PRINT_PATHS)
        self.process.wait_for("listening")

    def next_path(self, server):
        """Where the server sends a new event."""
        before = self._paths()
        server.ctl("host", "add", f"n{len(before)}", "--mac", f"02:00:00:00:01:{len(before):02x}")
        await_delivery(server)
        return self._paths()[len(before):][-1]

    def _paths(self):
        return [line.split()[1] for line in self.process.lines() if line.startswith("got")]


def give(server, command, text):
    (file := server.config_file.with_name("other.toml")).write_text(text)
    return server.ctl(command, file)


def versions_of(server):
    return [each["version"] for each in server.ctl("versions")]


def test_url_is_in_no_version_and_outlasts_a_round_trip_a_restart_and_a_rollback(network):
    old, new = "/services/s3cret-old", "/in?token=s3cret-new"
    receiver = Receiver(network.host)
    server = network.serve(with_webhook(old))
    api = Api(server)
    shown = api("GET", "/v1/config")
    assert not give(server, "apply", shown)["changed"]
    assert not server.ctl("apply", server.config_file)["changed"]
    assert server.ctl("diff", server.config_file)["changes"] == []
    assert give(server, "apply", shown + rack(1))["changed"]
    assert receiver.next_path(server) == old

    server.configure(port("eth0") + with_webhook(new))
    server.process.send_signal(signal.SIGHUP)
    wait_until(lambda: len(versions_of(server)) == 3, "the reload")
    assert receiver.next_path(server) == new

    server.config_file.write_text(api("GET", "/v1/config"))
    server.stop()
    server.start()
    assert receiver.next_path(server) == new
    server.ctl("rollback", 1)
    assert receiver.next_path(server) == old

    server.ctl("backup", backup := network.directory / "backup.mdb")
    places = [api("GET", f"/v1/versions/{version}") for version in versions_of(server)]
    places.append(backup.read_text(errors="replace"))
    assert all("127.0.0.1:8080/(hidden-" in place for place in places)
    places += [run.output() for run in server.runs] + [said(server.leasectl("events"))]
    assert [place for place in places if "s3cret" in place] == []


@pytest.mark.parametrize("file_has_it", [True, False], ids=["in the file", "applied"])
def test_restored_server_takes_the_url_from_its_file_or_asks_for_it(network, file_has_it):
    receiver = Receiver(network.host)
    server = network.serve(with_webhook("/s3cret") if file_has_it else rack(0))
    whole = server.config_file.read_text().replace(rack(0), with_webhook("/s3cret"))
    if not file_has_it:
        give(server, "apply", whole)
    server.ctl("backup", backup := network.directory / "backup.mdb")
    server.stop()
    shutil.rmtree(server.data_dir)
    server.data_dir.mkdir()
    shutil.copy(backup, server.data_dir / "data.mdb")
    server.start()

    if not file_has_it:
        await_error(server, "write the whole URL in webhook")
        give(server, "apply", whole)
    assert receiver.next_path(server) == "/s3cret"


def test_node_whose_file_lacks_the_url_delivers_after_a_takeover(site):
    active, standby = site.start(with_webhook("/s3cret"), rack(0))
    receiver = Receiver(standby.namespace)
    assert "(hidden-" in Api(standby)("GET", "/v1/config")

    active.kill()
    site.active(standby)

    assert receiver.next_path(standby) == "/s3cret"
