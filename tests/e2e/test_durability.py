"""A lease is on disk before its ACK."""

import json
import random
import time

import pytest

from tests.e2e.disks import fleet_server
from tests.e2e.helpers.durability import FLEET, Storm
from tests.e2e.network import rack
from tests.e2e.probe import ACK, REQUEST, mac
from tools.lab.net import wait_until
from tools.lab.server import BUILD, program

KILLS = 20


@pytest.mark.parametrize(("workers", "driver"), [(1, "af-xdp"), (3, "af-packet")])
def test_kill_under_load_loses_no_lease_and_grants_none_twice(network, workers, driver):
    server = network.serve(FLEET, driver, workers)
    relay = network.machine("relay")
    network.host.ip("route add 10.64.0.0/10 via 10.0.0.2")
    moments = random.Random(workers)
    holders = {}

    for round_number in range(KILLS):
        storms = [Storm(relay, network.directory, family, round_number) for family in (4, 6)]
        wait_until(lambda: all(storm.acks() for storm in storms), "ACKs in both families")
        time.sleep(moments.uniform(0, 0.1))
        server.kill()
        for holder, address in (ack for storm in storms for ack in storm.finish()):
            assert holders.setdefault(address, holder) == holder, f"{address} was granted twice"
        server.start()

    stored = {address: lease["mac"] for address, lease in server.leases().items()}
    assert holders.items() - stored.items() == set()


def gated_server(network):
    gates = network.directory / "gates"
    gates.mkdir()
    return gates, network.serve(rack(0).replace("10.0.0.100-", "10.0.0.10-"), prefix=[
        "env", f"LD_PRELOAD={BUILD}/tests/e2e/hold_sync.so", f"HOLD_SYNC={gates}"])


def test_no_ack_leaves_before_its_sync_returns(network):
    gates, server = gated_server(network)
    probe = network.probe()
    offer = probe.discover(mac(1))

    (gates / "log").touch()
    try:
        probe.send(REQUEST, offer.mac, offer)
        wait_until((gates / "held").exists, "the commit to reach its sync")
        # Each OFFER shows that the worker is past the REQUEST before it, and still sends.
        for other in range(2, 50):
            probe.send(REQUEST, offer.mac, offer)
            probe.discover(mac(other))
        assert probe.heard(ACK, offer.xid) is None
    finally:
        (gates / "log").unlink()

    assert probe.request(offer).address in server.leases()


@pytest.mark.parametrize("sync", ["pages", "root"])
def test_leases_wait_for_no_checkpoint_and_outlive_a_kill_within_one(network, sync):
    gates, server = gated_server(network)
    probe = network.probe()
    (gates / sync).touch()
    leases = [probe.acquire(mac(1))]
    wait_until((gates / "held").exists, "the checkpoint to reach its sync")
    leases += [probe.acquire(mac(number)) for number in range(2, 6)]
    addresses = {lease.address for lease in leases}
    assert server.leases().keys() == addresses
    assert server.ctl("backup", network.directory / "backup")["leases"] == len(leases)
    server.kill()

    assert json.loads(server.leasectl("--json", "verify", server.data_dir).stdout)["leases"] == 5
    log = server.data_dir / "data.wal"
    sound = log.read_bytes()
    log.write_bytes(sound.replace(bytes.fromhex(mac(3).replace(":", "")), bytes(6)))
    start = network.host.run(program("leasehold"), "--config", server.config_file, check=False)
    assert start.returncode == 1
    assert "its log data.wal has lost commits" in start.stdout + start.stderr

    log.write_bytes(sound)
    assert server.start().leases().keys() == addresses


def test_lease_that_the_log_has_no_room_for_waits_for_the_checkpoint(network):
    gates, server = gated_server(network)
    probe = network.probe()
    (gates / "pages").touch()
    try:
        probe.acquire(mac(1))
        wait_until((gates / "held").exists, "the checkpoint to reach its sync")
        blocks = (server.data_dir / "data.wal").stat().st_size // 4096
        for number in range(blocks):
            offer = probe.discover(mac(2 + number))
            probe.send(REQUEST, offer.mac, offer)
            if probe.heard(ACK, offer.xid, wait_s=1) is None:
                break
        else:
            pytest.fail("more leases were acknowledged than the log can hold")
    finally:
        (gates / "pages").unlink()

    assert probe.request(offer).address in server.leases()


def test_start_that_fails_leaves_a_store_that_needs_no_log(network):
    server = fleet_server(network).start()
    network.probe().acquire(mac(1))
    server.stop()
    server.socket.mkdir()
    start = network.host.run(program("leasehold"), "--config", server.config_file, check=False)
    assert start.returncode == 1 and str(server.socket) in start.stdout + start.stderr

    (server.data_dir / "data.wal").unlink()
    assert json.loads(server.leasectl("--json", "verify", server.data_dir).stdout)["leases"] == 1
