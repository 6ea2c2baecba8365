"""`leasectl restore`, as docs/backup.md has it."""

import pwd
import shutil
import subprocess

import pytest

from tests.e2e.disks import SmallDisk, fleet_server
from tests.e2e.helpers import privileges
from tests.e2e.helpers.events import events_of
from tests.e2e.network import rack, site_probe
from tests.e2e.probe import mac
from tools.lab.net import wait_until
from tools.lab.server import program


def contents(directory):
    return {path.name: path.read_bytes() for path in directory.glob("data.*")}


def causes_of_probing(server):
    return [period["reason"] for period in server.ctl("status")["probing"]]


def restore(server, backup):
    return server.ctl("restore", backup, "--config", server.config_file)


@pytest.fixture
def backup(network):
    return network.directory / "backup"


def server_with_backup(network, backup, config=""):
    """It runs, and has one lease more than the backup."""
    server = fleet_server(network)
    server.config_file.write_text(server.config_file.read_text().replace("\n", "\n" + config, 1))
    privileges.start(network, server=server)
    probe = network.probe()
    probe.acquire(mac(1))
    server.ctl("backup", backup)
    probe.acquire(mac(2))
    return server


def test_new_machine_gets_the_leases_in_a_new_stream_and_probes(network, backup):
    server = server_with_backup(network, backup, privileges.AS_NOBODY)
    stream = events_of(server)[0]["stream"]
    server.stop()
    shutil.rmtree(server.data_dir)

    report = restore(server, backup)
    assert (report["leases"], report["former-store"]) == (1, None)
    nobody = pwd.getpwnam("nobody").pw_uid
    for path, mode in {server.data_dir: 0o750, server.data_dir / "data.mdb": 0o640}.items():
        assert (path.stat().st_uid, path.stat().st_mode & 0o777) == (nobody, mode)
    privileges.start(network, server=server)
    assert list(server.leases()) == ["10.0.0.100"]
    assert events_of(server)[0]["stream"] != stream
    assert "restored" in causes_of_probing(server)


def test_store_of_a_crashed_server_is_kept_whole_and_can_be_put_back(network, backup):
    server = server_with_backup(network, backup)
    stream = events_of(server)[0]["stream"]
    server.kill()
    before = contents(server.data_dir)
    shutil.chown(server.data_dir, "nobody")  # as systemd leaves it

    former = server.data_dir / "replaced-1"
    done = server.leasectl("restore", backup, "--data-dir", server.data_dir)
    assert f"is now in {former}\n" in done.stdout
    assert {path.owner() for path in server.data_dir.rglob("*")} == {"nobody"}
    assert len(server.start().leases()) == 1
    server.stop()
    assert contents(former) == before and set(before) == {"data.mdb", "data.wal"}

    assert restore(server, former)["former-store"] == str(server.data_dir / "replaced-2")
    assert len(server.start().leases()) == 2
    assert events_of(server)[0]["stream"] != stream
    assert contents(former) == before


def test_refused_restore_changes_nothing(network, backup):
    server = server_with_backup(network, backup)
    own = ["--config", server.config_file]

    def refusal(*words):
        done = server.leasectl("restore", *words)
        assert done.returncode == 1, done.stdout
        return done.stderr

    assert "a server is using this store; stop it" in refusal(backup, *own)
    assert len(server.leases()) == 2
    server.stop()
    before, names = contents(server.data_dir), set(server.data_dir.iterdir())
    whole, bad = backup.read_bytes(), network.directory / "bad"
    address = bytes.fromhex(mac(1).replace(":", ""))
    for damaged in (b"", b"text\n" * 9999, whole[:len(whole) // 2],
                    whole.replace(address, bytes(6))):
        bad.write_bytes(damaged)
        assert f"{bad}: the store is damaged" in refusal(bad, *own)
    assert "No such file" in refusal(network.directory / "absent", *own)
    assert "itself" in refusal(server.data_dir, *own)
    (draft := server.data_dir / "data.mdb.new").write_bytes(whole)
    assert "give the backup another name" in refusal(draft, *own)
    assert draft.read_bytes() == whole
    draft.unlink()
    assert "cannot tell its data-dir" in refusal(backup, "--config", "/dev/null")
    assert (contents(server.data_dir), set(server.data_dir.iterdir())) == (before, names)

    refusal(bad, "--data-dir", network.directory / "new")
    assert not (network.directory / "new").exists()


def test_full_disk_leaves_the_store_in_its_place(network, backup):
    server = fleet_server(network)
    disk = SmallDisk(network, server.data_dir)
    server.start(disk.prefix).ctl("backup", backup)
    server.stop()
    disk.fill(leaving=1 << 20)
    before = contents(disk.path)
    done = subprocess.run([*disk.prefix, program("leasectl"), "restore", backup, "--data-dir",
                           server.data_dir], capture_output=True, text=True)
    assert done.returncode == 1 and "free on its disk" in done.stderr
    assert contents(disk.path) == before


def test_cluster_starts_afresh_from_a_restored_node(site, backup):
    [node] = site.start(rack(0))
    lease = site_probe(site).acquire(mac(1))
    node.ctl("backup", backup)
    node.stop()
    done = node.leasectl("restore", backup, "--config", node.config_file)
    assert done.returncode == 0 and "Restore a cluster" in done.stderr
    site.etcd.etcdctl("del", "--prefix", "/leasehold/clusters/")
    node.start()
    wait_until(lambda: node.leasectl("cluster", "status").returncode == 0, "the node to be active")
    assert list(node.leases()) == [lease.address]
    assert "restored" in causes_of_probing(node)
