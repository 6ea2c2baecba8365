"""What is beyond a limit is refused by name, before it has taken much memory."""

import contextlib
import json
import re
import socket
import subprocess
from pathlib import Path

import pytest

from tests.e2e.api import Api
from tests.e2e.network import port, rack
from tools.lab.server import has_address_sanitizer, program

MIB = 1 << 20
SITE = port("eth0") + '[[subnet]]\ncidr = "fd00::/64"\n'
LARGE_OPTIONS = "[options.v6]\n" + "".join(
    f'{1000 + code} = {{ type = "text", value = "{"x" * 8000}" }}\n' for code in range(100))


@pytest.fixture(autouse=True)
def unsanitized():
    if has_address_sanitizer():
        pytest.skip("AddressSanitizer's own memory is beyond every cap")


def numbered(pattern, count):
    return "".join(pattern.format(number) for number in range(1, count + 1))


def check(file, cap_mib):
    command = ["prlimit", f"--data={cap_mib * MIB}", program("leasectl"), "check", file]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize("text, cap_mib, cause", [
    (lambda: "[[host]]\n" * 2_000_001, 400, "more than 2000000 tables"),
    (lambda: "a = [" + "1," * 12_000_000 + "]", 150, "more than 12000000 values"),
    (lambda: SITE + "[[subnet]]\n" * 250_000, 300, "more than 250000 [[subnet]]"),
    (lambda: "host = [" + "1," * 2_000_001 + "]\n" + SITE, 600, "more than 2000000 [[host]]"),
    (lambda: SITE + numbered("a{0}.b = 1\na{0}.c = 1\n", 200_000), 100, "dotted keys"),
    (lambda: SITE + "[[subnet.pool]]\n" * 50_001, 100, "50000 inner tables"),
    (lambda: SITE + "a = " + "[" * 1_000_000, 100, "16 deep"),
    (lambda: SITE + "k" * 100_000 + " = [" + "1," * 100_000 + "]", 100, "unknown key"),
    (lambda: SITE + "[boot]\n" + "k" * 100_000 + " = [" + "1," * 100_000 + "]", 100,
     "outside any boot profile"),
    (lambda: SITE + numbered('[[host]]\nname = "{0}"\nmac = "5254{0:08x}"\n'
                             'address = "fd00::{0:x}:0/120"\n', 60_000),
     200, "more than 4000000 addresses"),
    (lambda: SITE + numbered('[[host]]\nname = "{0}"\nmac = "5254{0:08x}"\n'
                             'address = "fd00::/120"\n', 4000), 100, "already belongs"),
    (lambda: SITE + LARGE_OPTIONS + numbered('[[subnet]]\ncidr = "fd01:{:x}::/64"\n', 60_000),
     400, "more than 256 MiB"),
    (lambda: SITE + LARGE_OPTIONS + '[[subnet]]\ncidr = "fd01::/64"\n'
     + numbered('[[subnet.pool]]\nrange = "fd01::{:x}"\n', 1000), 100, "more than 256 MiB"),
    (lambda: SITE + "[options.v6]\n" + numbered('1{:03} = {{ type = "u8", value = 1 }}\n', 257),
     100, "at most 256"),
])
def test_file_is_refused_within_a_memory_cap(tmp_path, text, cap_mib, cause):
    file = tmp_path / "fleet.toml"
    file.write_text(text())
    done = check(file, cap_mib)
    file.unlink()
    assert done.returncode == 1
    assert cause in done.stderr
    assert re.search(r"fleet.toml:\d+: ", done.stderr)


def test_endless_file_is_refused():
    assert "larger than 128 MiB" in check("/dev/zero", 600).stderr


def test_a_million_hosts_are_within_the_limits(tmp_path):
    file = tmp_path / "fleet.toml"
    file.write_text(SITE + "".join(
        f'[[host]]\nname = "node-{n}"\nmacs = ["52:54:00:{n.to_bytes(3, "big").hex(":")}"]\n'
        f'addresses = ["fd00::1:{n >> 16:x}:{n & 0xffff:x}"]\n' for n in range(1_000_000)))
    done = check(file, 2048)
    file.unlink()
    assert done.returncode == 0, done.stderr


@pytest.fixture
def api(network):
    return Api(network.serve(rack(0), "af-packet"))


def peak_mib(server):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s+(\d+)", status)[1]) // 1024


def announce(stack, server, size):
    """Sends the head of a request. Returns the connection and the status of the first answer."""
    connection = stack.enter_context(socket.socket(socket.AF_UNIX))
    connection.settimeout(60)
    connection.connect(str(server.socket))
    with contextlib.suppress(BrokenPipeError):
        connection.sendall(b"POST /v1/hosts HTTP/1.1\r\nExpect: 100-continue\r\n"
                           b"Content-Length: %d\r\n\r\n" % size)
    return connection, int(connection.recv(4096).split()[1])


def test_many_large_uploads_share_one_allowance(api):
    before = peak_mib(api.server)
    with contextlib.ExitStack() as stack:
        assert announce(stack, api.server, 256 * MIB + 1)[1] == 413
        uploads = [announce(stack, api.server, 200 * MIB) for _ in range(100)]
        assert [status for _, status in uploads] == [100] * 2 + [503] * 98
        for connection, _ in uploads[:2]:
            connection.sendall(bytes(199 * MIB))
        api("PUT", "/v1/hosts/a", {"macs": ["52:54:00:00:00:01"]})
    assert peak_mib(api.server) - before < 512


def test_connections_beyond_the_limit_are_turned_away(api):
    before = peak_mib(api.server)
    with contextlib.ExitStack() as stack:
        statuses = [announce(stack, api.server, 16 << 10)[1] for _ in range(200)]
    assert 120 < statuses.count(100) <= 128
    assert set(statuses) == {100, 503}
    assert peak_mib(api.server) - before < 400


@pytest.mark.parametrize("method, target, body, status, cause, most_mib", [
    ("PUT", "/v1/config", lambda: b"#" * (128 * MIB + 1), 413, "128 MiB", 200),
    ("POST", "/v1/config/diff", lambda: "a = [" + "1," * 12_000_000, 409, "values", 200),
    ("POST", "/v1/hosts", lambda: "[" + "1," * 16_000_000, 400, "values", 100),
    ("POST", "/v1/hosts", lambda: json.dumps({"add": [{}] * 1_000_000}), 409, "no name", 200),
    ("PUT", "/v1/hosts/a", lambda: json.dumps({"k" * 30_000: [1] * 15_000}), 409, "unknown", 50),
    ("POST", "/v1/hosts", lambda: json.dumps({"add": [
        {"name": str(n), "mac": f"5254{n:08x}", "address": f"fd00::{n:x}:0/120"}
        for n in range(1, 60_000)]}), 413, "4000000 addresses", 128),  # Those take 61 MiB.
])
def test_body_is_refused_before_it_takes_much_memory(api, method, target, body, status, cause,
                                                     most_mib):
    before = peak_mib(api.server)
    assert cause in api(method, target, body(), status)["error"]
    assert peak_mib(api.server) - before < most_mib
