"""The built server on a disk that is full, stalled or damaged."""

import signal

import pytest

from tests.e2e.disks import Load, SlowDisk, SmallDisk, fleet_server, holders
from tests.e2e.helpers.disk_faults import await_state
from tests.e2e.probe import ACK, NAK, REQUEST, mac
from tools.lab.net import wait_until
from tools.lab.server import program


def fill_up(network, server, disk):
    """The server has some room inside its file, which the load uses up."""
    disk.fill()
    load = Load(network)
    await_state(server, "full")
    return load.finish()


def assert_stops_in_good_order(server):
    server.stop()
    assert "leaving now" not in server.process.output()


@pytest.fixture
def server(network):
    return fleet_server(network)


def test_full_disk_acknowledges_nothing_unstored_refuses_nobody_and_recovers(network, server):
    disk = SmallDisk(network, server.data_dir)
    server.start(disk.prefix)
    probe = network.probe()
    good = probe.acquire(mac(1))

    acknowledged = fill_up(network, server, disk)
    assert acknowledged
    assert acknowledged.items() <= holders(server).items()
    assert "is full, so no lease is granted" in server.leasectl("status").stdout

    newcomer = probe.discover(mac(2))
    asked = [probe.send(REQUEST, each.mac, each, xid=1000 + n)
             for n, each in enumerate([good, newcomer])]
    probe.discover(mac(3))  # the worker is past both
    assert [probe.heard(kind, xid) for xid in asked for kind in (ACK, NAK)] == [None] * 4
    assert server.ctl("verify")["leases"] >= len(acknowledged)
    assert server.ctl("backup", network.directory / "backup")["leases"] >= len(acknowledged)

    disk.free()
    await_state(server, "ok")
    assert probe.request(newcomer).address in server.leases()
    assert probe.acquire(mac(1)).address == good.address
    assert "nak" not in server.ctl("status")["sent"]
    assert "the disk has room again" in server.process.output()


def test_sigterm_ends_a_server_on_a_full_disk_and_one_that_waits_to_start(network, server):
    disk = SmallDisk(network, server.data_dir)
    server.start(disk.prefix)
    acknowledged = fill_up(network, server, disk)
    assert_stops_in_good_order(server)

    # More than the file has room for, so that the start waits to store it, unless it
    # finds the disk full before it comes to that.
    server.config_file.write_text(server.config_file.read_text() + "# padding\n" * 200_000)
    server.launch(disk.prefix)
    await_state(server, "full")
    assert_stops_in_good_order(server)

    server.launch(disk.prefix)
    await_state(server, "full")
    disk.free()
    server.process.wait_for("serving version")
    assert acknowledged.items() <= holders(server).items()


def test_sigterm_that_comes_before_the_leases_are_loaded_is_a_clean_stop(network, server):
    server.launch()
    wait_until(server.data_dir.exists, "the store to be made")
    assert_stops_in_good_order(server)
    assert server.start().leases() == {}


def test_stalled_disk_is_reported_once_and_recovers(network, server):
    disk = SlowDisk(network)
    server.start(disk.prefix)
    probe = network.probe()
    offer = probe.discover(mac(1))
    before = len(server.process.output())

    disk.stall()
    probe.send(REQUEST, offer.mac, offer)
    assert any("is stalled" in text for text in await_state(server, "stalled"))
    wait_until(lambda: "store-stalled" in server.ctl("status")["drops"], "the ACK to be given up")
    assert probe.heard(ACK, offer.xid) is None
    assert server.ctl("verify")["leases"] == 0
    assert server.process.output()[before:].count("is stalled") == 1

    disk.resume()
    await_state(server, "ok")
    assert probe.request(offer).address in server.leases()
    server.process.wait_for("the disk answers again")


def test_sigterm_ends_a_server_whose_reload_waits_for_a_stalled_disk(network, server):
    disk = SlowDisk(network)
    server.start(disk.prefix)
    lease = network.probe().acquire(mac(1))
    disk.stall()
    server.config_file.write_text(server.config_file.read_text().replace('"2h"', '"3h"'))
    server.process.send_signal(signal.SIGHUP)
    disk.await_held()

    server.stop()
    assert "because the disk is stalled" in server.process.output()
    disk.resume()
    assert lease.address in server.start().leases()


def test_damaged_store_is_refused_and_left_as_it_is(network, server):
    server.start()
    network.probe().acquire(mac(1))
    server.stop()
    file = server.data_dir / "data.mdb"
    sound = file.read_bytes()

    for damaged, cause in [
        (sound.replace(bytes.fromhex(mac(1).replace(":", "")), bytes(6)), "fails its checksum"),
        (sound[:8192] + bytes(len(sound) - 8192), "is overwritten"),
        (sound[:8192], "is cut short"),
        (b"lease 10.0.0.100 {}\n" * 1000, "does not begin as"),
        (b"", "is empty"),
        (None, "is missing"),
    ]:
        file.unlink()
        if damaged is not None:
            file.write_bytes(damaged)
        start = network.host.run(program("leasehold"), "--config", server.config_file, check=False)
        assert start.returncode == 1
        for part in [str(file), cause, "restore a backup"]:
            assert part in start.stdout + start.stderr
        assert (file.read_bytes() if file.exists() else None) == damaged
        verify = server.leasectl("verify", server.data_dir)
        assert verify.returncode == 1
        assert ("No such file" if damaged is None else cause) in verify.stderr

    server.data_dir.rename(network.directory / "aside")
    assert server.start().leases() == {}


def test_file_deleted_under_a_server_is_reported_and_a_backup_saves_it(network, server):
    server.start()
    file = server.data_dir / "data.mdb"
    file.unlink()
    lease = network.probe().acquire(mac(1))
    wait_until(lambda: "has been deleted" in server.leasectl("status").stdout, "the warning")
    assert server.leasectl("verify").returncode == 1

    server.ctl("backup", network.directory / "backup")
    server.stop()
    (network.directory / "backup").rename(file)
    assert lease.address in server.start().leases()


def test_log_deleted_under_a_server_is_reported_and_a_clean_stop_needs_none(network, server):
    server.start()
    (server.data_dir / "data.wal").unlink()
    lease = network.probe().acquire(mac(1))
    wait_until(lambda: "data.wal has been deleted" in server.leasectl("status").stdout,
               "the warning")
    assert server.leasectl("verify").returncode == 1

    server.stop()
    assert lease.address in server.start().leases()
    assert server.ctl("verify")["leases"] == 1
