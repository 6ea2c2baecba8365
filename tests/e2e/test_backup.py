"""Backup, restore and verify, as docs/backup.md has them."""

import contextlib
import json
import socket

from tests.e2e.disks import Load, SmallDisk, fleet_server, holders
from tests.e2e.helpers.backup import restore
from tests.e2e.probe import mac
from tools.lab.net import lines_of, wait_until


def stream_of(server):
    return json.loads(server.leasectl("--json", "events").stdout.splitlines()[0])["stream"]


def test_backup_under_load_has_every_lease_acknowledged_before_it(network):
    server = fleet_server(network).start()
    server.ctl("host", "add", "node-1", "--mac", mac(9))
    backup = network.directory / "backup"
    load = Load(network)
    wait_until(lambda: len(load.holders()) > 2000, "some leases")

    before = load.holders()
    written = server.ctl("backup", backup)
    assert server.ctl("verify")["head"] >= written["head"]
    load.finish()
    assert backup.stat().st_mode & 0o777 == 0o600
    assert server.ctl("verify", backup).items() <= written.items()
    assert "a server is using" in server.leasectl("verify", server.data_dir).stderr

    restore(server, backup)
    assert before.items() <= holders(server).items()
    assert len(holders(server)) == written["leases"]
    assert [host["name"] for host in server.ctl("hosts")] == ["node-1"]
    server.stop()
    assert f"is sound: {written['leases']:,} leases" in server.leasectl(
        "verify", server.data_dir).stdout


def test_each_restore_begins_a_stream_and_tells_the_consumers(network):
    heard, backup = network.directory / "heard", network.directory / "backup"
    heard.touch()
    server = fleet_server(network, f"""
        [[notify]]
        name = "log"
        exec = ["sh", "-c", "cat >> {heard}"]""").start()
    probe = network.probe()
    kept = probe.acquire(mac(1))
    server.ctl("backup", backup)
    probe.acquire(mac(2))
    streams = [stream_of(server)]

    def told():
        events = map(json.loads, lines_of(heard))
        return [(each["type"], each["address"]) for each in events if each["stream"] == streams[-1]]

    for _ in range(2):
        restore(server, backup)
        assert "restored from a backup" in server.process.output()
        assert list(server.leases()) == [kept.address]
        assert "has restarted" in server.leasectl("events", "--stream", streams[-1]).stderr
        streams.append(stream_of(server))
        wait_until(lambda: len(told()) >= 2, "the consumer to be told")
        assert told()[:2] == [("gap", None), ("state", kept.address)]
    assert len(set(streams)) == 3

    server.stop()
    assert stream_of(server.start()) == streams[-1]


def test_backup_that_fails_leaves_no_file_and_harms_neither_a_file_nor_the_server(network):
    server = fleet_server(network)
    disk = SmallDisk(network, server.data_dir)
    server.start(disk.prefix)
    shelf = network.directory / "shelf"
    shelf.mkdir()
    (shelf / "old").write_text("precious")
    disk.fill(leaving=1 << 20)
    files = set(disk.path.iterdir())

    for path, cause in [(shelf / "old", "exists already"),
                        (shelf / "no/such", "No such file"),
                        (disk.path / "backup", "free on its disk")]:
        done = server.leasectl("backup", path)
        assert done.returncode == 1
        assert f"{path}: not written" in done.stderr and cause in done.stderr
    assert set(disk.path.iterdir()) == files
    assert network.probe().acquire(mac(1)).address in server.leases()

    server.stop()
    assert server.leasectl("backup", shelf / "new").returncode == 1
    assert {file.name: file.read_text() for file in shelf.iterdir()} == {"old": "precious"}


def test_clients_that_take_nothing_hold_up_neither_leases_nor_the_stop(network):
    server = fleet_server(network, "# more than a socket holds\n" * 50_000).start()
    with contextlib.ExitStack() as stack:
        for _ in range(4):
            client = stack.enter_context(socket.socket(socket.AF_UNIX))
            client.connect(str(server.socket))
            client.sendall(b"GET /v1/backup HTTP/1.1\r\nHost: localhost\r\n\r\n")
            assert client.recv(12) == b"HTTP/1.1 200"
        assert "4 backups or checks are under way" in server.leasectl("verify").stderr
        assert network.probe().acquire(mac(1)).address in server.leases()
        server.stop()
    assert "leaving now" not in server.process.output()


def test_verify_finds_damage_under_a_running_server(network):
    server = fleet_server(network).start()
    network.probe().acquire(mac(1))
    wait_until(lambda: server.ctl("status")["store"]["backlog"] == 0, "the store to rest")
    assert "1 lease and" in server.leasectl("verify").stdout

    with (server.data_dir / "data.mdb").open("r+b", buffering=0) as file:
        content, at = file.read(), -1
        while (at := content.find(bytes.fromhex(mac(1).replace(":", "")), at + 1)) != -1:
            file.seek(at)
            file.write(b"\x06")
    for command in [["verify"], ["backup", network.directory / "backup"]]:
        done = server.leasectl(*command)
        assert done.returncode == 1
        assert "the store is damaged" in done.stderr and "fails its checksum" in done.stderr
    assert not (network.directory / "backup").exists()
