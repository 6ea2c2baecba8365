"""Events, as `leasectl` and as consumers get them."""

import json
import signal
import sys
from pathlib import Path

from tests.e2e.helpers.events import await_delivery, await_error, events_of, hook, make_certificate
from tests.e2e.network import port, rack
from tests.e2e.probe import mac
from tools.lab.net import lines_of, wait_until
from tools.lab.server import program


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def test_follow_prints_each_event_as_it_happens(network):
    server = network.serve(rack(0))
    probe = network.probe()
    first = probe.acquire(mac(1)).address
    follower = network.host.spawn(program("leasectl"), "--socket", server.socket, "--json",
                                  "events", "--after", "1", "--follow")
    follower.wait_for(first)
    second = probe.acquire(mac(2)).address
    wait_until(lambda: any(second in line for line in follower.lines()), "the second grant")

    assert [json.loads(line) for line in follower.lines()] == events_of(server)[1:]
    assert server.leasectl("events").stdout.splitlines()[-2].split()[2:5] == [
        "granted", first, mac(1)]
    assert server.leasectl("events", "--after", "99", "--follow").returncode == 1
    server.stop()
    assert follower.wait() == 1


def test_program_gets_the_event_three_ways_and_nothing_else_of_the_server(network):
    out = network.directory / "out"
    script = f'exec > {out}; echo "$1" $LEASEHOLD_TYPE $LEASEHOLD_MAC; cat; ls /proc/self/fd'
    grep = json.dumps(["grep", "-zP", r"SigBlk:\t0+\nSigIgn:\t\w*0{7}\n", "/proc/self/status"])
    server = network.serve(rack(0) + hook(script, "at {address};", settings='events = ["granted"]')
                           + f'[[notify]]\nname = "signals"\nexec = {grep}')
    address = network.probe().acquire(mac(1)).address
    await_delivery(server)

    words, stdin, *descriptors = lines_of(out)
    assert words == f"at {address}; granted {mac(1)}"
    assert json.loads(stdin) == events_of(server)[-1]
    assert descriptors == ["0", "1", "2", "3"]  # the last is ls's own
    await_delivery(server, "signals")


def test_consumer_that_hangs_is_killed_with_its_children_and_delays_nobody(network):
    pids = network.directory / "pids"
    hang = f"echo stuck >&2; sleep 1000 & echo $! >> {pids}; wait"
    server = network.serve(
        rack(0) + hook("true") + hook(hang, name="brief", settings="timeout = 1")
        + hook(hang, name="patient", settings='timeout = "1h"')
        + '[[notify]]\nname = "absent"\nexec = ["/no/such/hook"]')
    network.probe().acquire(mac(1))

    await_delivery(server)
    await_error(server, "timed out after 1 s: stuck", "brief")
    await_error(server, "cannot run /no/such/hook: No such file", "absent")
    assert "brief: failing, 3 events behind; last error" in server.leasectl("status").stdout
    server.stop()
    assert len(lines_of(pids)) >= 2
    wait_until(lambda: not any(map(is_running, lines_of(pids))), "the hooks' children to end")


def test_consumer_down_across_a_crash_gets_every_event_in_order(network):
    out, up = network.directory / "out", network.directory / "up"
    server = network.serve(rack(0, "lease-time = 2") + hook(f"test -e {up} && cat >> {out}"))
    probe = network.probe()
    for number in range(3):
        probe.acquire(mac(number))
    await_error(server, "exited with status 1")
    server.kill()
    server.start()
    probe.acquire(mac(3))
    wait_until(lambda: not server.leases(), "the leases to expire")

    up.touch()
    await_delivery(server)
    server.stop()
    server.start()
    await_delivery(server)

    assert [json.loads(line) for line in lines_of(out)] == events_of(server)
    assert len(events_of(server, "--type", "expired")) >= 4


def test_consumers_come_and_go_with_the_file(network):
    out = network.directory / "out"
    server = network.serve(rack(0))
    address = network.probe().acquire(mac(1)).address
    server.kill()
    moved = port("eth0") + rack(0).replace("10.0.0.100-10.0.0.199", "10.0.0.200-10.0.0.210")
    server.configure(moved + hook(f'echo "$@" >> {out}', "{type}", "{address}"))
    server.start()
    await_delivery(server)
    assert lines_of(out) == ["applied ", *["changed "] * 3, f"draining {address}"]

    server.configure(moved)
    server.process.send_signal(signal.SIGHUP)
    wait_until(lambda: server.ctl("status")["notify"] == [], "the consumer to go")


def test_webhook_reaches_the_live_address_of_its_name_and_logs_no_keys(network):
    certificate, key = make_certificate(network, "receiver")
    token, hosts, keys = (network.directory / name for name in ("token", "hosts", "keys"))
    token.write_text("fresh\n")
    hosts.write_text("127.0.0.2 receiver\n127.0.0.1 receiver\n")
    # The resolver must keep that order, and the first address must be silent: its queue is full.
    (network.directory / "gai.conf").write_text("precedence ::ffff:127.0.0.2/128 100\n")
    network.host.spawn(sys.executable, "-uc", """if True:
        import signal, socket
        listener = socket.create_server(("127.0.0.2", 8443), backlog=0)
        waiting = socket.create_connection(("127.0.0.2", 8443))
        print("full")
        signal.pause()""").wait_for("full")
    network.host.spawn(sys.executable, Path(__file__).with_name("webhook_receiver.py"),
                       "8443", certificate, key, "fresh").wait_for("listening")
    own_resolver = ["unshare", "--mount", "sh", "-ec", """
        for file in hosts gai.conf; do mount --bind "$0/$file" "/etc/$file"; done
        exec "$@" """, network.directory]
    server = network.serve(rack(0) + f"""
        [[notify]]
        name = "hook"
        webhook = "https://receiver:8443/"
        ca-file = "{certificate}"
        token-file = "{token}"
        timeout = "4s"
    """, prefix=["env", f"SSLKEYLOGFILE={keys}", *own_resolver])

    network.probe().acquire(mac(1))
    await_delivery(server)
    assert not lines_of(keys)


def test_webhook_gets_batches_once_its_certificate_and_the_token_are_right(network):
    certificate, key = make_certificate(network, "receiver")
    trusted, _ = make_certificate(network, "stranger")
    token = network.directory / "token"
    token.write_text("stale\n")
    receiver = network.host.spawn(sys.executable, Path(__file__).with_name("webhook_receiver.py"),
                                  "8443", certificate, key, "fresh")
    receiver.wait_for("listening")
    server = network.serve(rack(0) + f"""
        [[notify]]
        name = "hook"
        webhook = "https://127.0.0.1:8443/leases?site=a"
        ca-file = "{trusted}"
        token-file = "{token}"
    """)
    await_error(server, "certificate")
    probe = network.probe()
    for number in range(3):
        probe.acquire(mac(number))
    trusted.write_text(certificate.read_text())
    await_error(server, "answered 401")
    token.write_text("fresh\r\n")
    await_delivery(server)

    posts = [line.split(" ", 2) for line in receiver.lines()[1:]]
    assert {(path, kind) for path, kind, _ in posts} == {("/leases?site=a", "application/json")}
    batches = [json.loads(body)["events"] for _, _, body in posts]
    assert sum(batches, []) == events_of(server)
    assert max(map(len, batches)) >= 3
