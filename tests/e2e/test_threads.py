"""Every thread of the server at work at once. `tools/test --threads` watches this for races."""

import json
from concurrent.futures import ThreadPoolExecutor

from tests.e2e.helpers.durability import FLEET, Storm
from tests.e2e.helpers.events import await_delivery, events_of, hook
from tests.e2e.network import port, rack
from tests.e2e.probe import mac
from tools.lab.net import wait_until
from tools.lab.server import program

WORKERS = 2
ROUNDS = 3


def change(server, config, round_number):
    """Joins two links and drains part of a busy pool, then undoes both."""
    joined = config.replace("rack-1", "rack-0").replace("10.66.0.10-", "10.66.0.99-")
    for text in (joined, config):
        server.configure(port("eth0", "af-packet") + text, WORKERS)
        server.ctl("apply", server.config_file)
    server.ctl("host", "add", "node", "--mac", mac(round_number + 1), "--address", "10.0.0.10")
    server.ctl("host", "remove", "node")


def look(server):
    for words in (["status"], ["pools"], ["hosts"], ["observed"], ["show", "10.64.0.10"],
                  ["leases", "--state", "draining"]):
        server.ctl(*words)


def come_and_go(server, probe, round_number):
    address = probe.acquire(mac(100 + round_number)).address
    assert server.ctl("release", address)["leases"]


def test_load_changes_and_readers_together_lose_no_lease_and_no_event(network):
    consumer = hook("cat >/dev/null", settings='events = ["applied", "released"]')
    config = FLEET + rack(0) + rack(1) + consumer
    server = network.serve(config, "af-packet", WORKERS)
    relay, probe = network.machine("relay"), network.probe()
    network.host.ip("route add 10.64.0.0/10 via 10.0.0.2")
    follower = network.host.spawn(program("leasectl"), "--socket", server.socket, "--json",
                                  "events", "--after", "0", "--follow")
    storms = [Storm(relay, network.directory, family, 0) for family in (4, 6)]
    wait_until(lambda: all(storm.acks() for storm in storms), "ACKs in both families")

    with ThreadPoolExecutor() as pool:
        for number in range(ROUNDS):
            for task in [pool.submit(change, server, config, number), pool.submit(look, server),
                         pool.submit(come_and_go, server, probe, number)]:
                task.result()

    acks = {(address, holder) for storm in storms for holder, address in storm.finish()}
    assert acks - {(address, lease["mac"]) for address, lease in server.leases().items()} == set()
    await_delivery(server)
    events = events_of(server)
    wait_until(lambda: len(follower.lines()) >= len(events), "the follower to catch up")
    assert [json.loads(line) for line in follower.lines()[:len(events)]] == events
