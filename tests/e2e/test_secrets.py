"""Secrets stay out of the log, the API's answers and the store."""

import json
import sys

import pytest

from tests.e2e.api import Api
from tests.e2e.helpers.events import await_error, make_certificate
from tests.e2e.network import port, rack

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
    assert ("webhook-file" in said_so_far) == destination.startswith("webhook")


def test_mistake_beside_a_secret_does_not_quote_it(network):
    server = network.server("")
    for mistake in ('webhook = "htps://127.0.0.1/s3cret"', 'webhook = "http://127.0.0.1/s3cret',
                    'webhook-file = "http://127.0.0.1/s3cret"', 'exec = "hook --token s3cret"',
                    'exec = ["hook", "s3cret\\u0000"]', 'exec = ["hook"]\ntoken = "s3cret"',
                    'exec = ["hook"]\n[api]\ntoken = "s3cret"'):
        server.configure(port("eth0") + rack(0) + f'[[notify]]\nname = "hook"\n{mistake}')
        done = server.leasectl("check", server.config_file)
        assert done.returncode == 1 and "s3cret" not in said(done)
