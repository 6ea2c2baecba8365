"""`leasectl import-leases --config`, which works while no server runs."""

import shutil
import subprocess

from tests.e2e.disks import SmallDisk
from tests.e2e.helpers import privileges
from tests.e2e.helpers.events import await_delivery, events_of, hook
from tests.e2e.network import SERVER_CIDRS, port, rack, site_probe
from tests.e2e.probe import mac
from tools.lab.net import lines_of
from tools.lab.server import program

LEASES = """address,mac,state,ends,duid,iaid
10.0.0.100,02:00:00:00:01:00,active,never,,
10.0.0.101,,declined,never,,
10.0.0.50,02:00:00:00:01:01,active,never,,
10.0.0.102,02:00:00:00:01:02,active,2001-01-01T00:00:00Z,,
10.0.0.103,,active,never,,
fd00::100,,active,never,00:04:22:5c:0a,1
"""
WEBHOOK = '[[notify]]\nname = "web"\nwebhook = "http://127.0.0.1:8099/hooks/s3cret"\n'


def import_command(network, text=LEASES):
    path = network.directory / "leases.csv"
    path.write_text(text)
    return ["import-leases", "--from", "csv", path, "--duid", "00:04:01"]


def new_server(network, settings="", tables="", name="server"):
    if name == "server":
        network.host.add_address("eth0", *SERVER_CIDRS)
    return network.server(settings + port("eth0", "af-packet") + rack(0) + tables, 2, name)


def test_report_is_that_of_a_running_server_and_a_dry_run_leaves_nothing(network):
    server, running = new_server(network), new_server(network, name="running").start()
    for options in (["--dry-run"], ["--json", "--dry-run"], [], ["--json"]):
        assert server.data_dir.exists() == (options == ["--json"])
        command = [*import_command(network), *options]
        offline = server.leasectl(*command, "--config", server.config_file)
        online = running.leasectl(*command)
        assert (offline.returncode, offline.stdout, offline.stderr) == (
            0, online.stdout, online.stderr)

    def untimed(leases):
        return [{**lease, "ends": None} for lease in leases.values()]

    def imports(server):
        return [(event["author"], event["detail"]) for event in events_of(server)
                if event.get("action") == "imported"]

    expected, [recorded] = untimed(running.leases()), imports(running)
    assert recorded[1] == "2 active, 1 draining, 1 declined, 0 extended; the DUID is 00:04:01"
    running.stop()
    assert untimed(server.start().leases()) == expected and len(expected) == 4
    assert imports(server) == [recorded]


def test_first_client_gets_no_imported_address_and_hooks_hear_of_each_after_the_start(network):
    heard = network.directory / "heard"
    heard.touch()
    heard.chmod(0o666)
    server = new_server(network, privileges.AS_NOBODY, hook(
        f"echo $1 >> {heard}", "{address}", settings='events = ["granted"]'))
    assert "add --config" in server.leasectl(*import_command(network)).stderr
    server.ctl(*import_command(network), "--config", server.config_file)
    assert {path.owner() for path in server.data_dir.iterdir()} == {"nobody"}
    assert lines_of(heard) == []

    privileges.start(network, server=server)
    assert network.probe().acquire(mac(1)).address == "10.0.0.102"
    await_delivery(server)
    assert lines_of(heard) == ["10.0.0.50", "10.0.0.100", "fd00::100", "10.0.0.102"]
    assert len(events_of(server, "--type", "applied")) == 1
    assert server.ctl("status")["warnings"] == []


def test_webhook_with_a_secret_url_gets_the_events_of_the_import(network):
    receiver = network.host.spawn("python3", "-m", "http.server", "--bind", "127.0.0.1", 8099)
    server = new_server(network, tables=WEBHOOK)
    server.ctl(*import_command(network), "--config", server.config_file)
    server.start()
    receiver.wait_for("POST /hooks/s3cret")


def test_stopped_server_takes_up_its_changed_file_first_but_not_in_a_dry_run(network):
    server = new_server(network).start()
    command = [*import_command(network), "--config", server.config_file]
    assert "leave out --config" in server.leasectl(*command).stderr
    server.stop()
    head = server.ctl("verify", server.data_dir)["head"]
    text = server.config_file.read_text()
    server.config_file.write_text(text.replace("10.0.0.100-", "10.0.0.50-"))
    assert server.ctl(*command, "--dry-run")["active"] == 3
    assert server.ctl("verify", server.data_dir)["head"] == head
    assert server.ctl(*command)["active"] == 3
    assert server.start().leases()["10.0.0.50"]["state"] == "active"


def test_faulty_input_makes_no_store(network):
    server = new_server(network)
    own = ["--config", server.config_file]
    faulty = import_command(network, LEASES + "x\n")
    assert "leases.csv:8: " in server.leasectl(*faulty, *own).stderr
    server.configure('duid = "00:04:09"\n' + port("eth0") + rack(0))
    assert "would undo" in server.leasectl(*import_command(network), *own).stderr
    server.config_file.write_text(server.config_file.read_text() + "rnage = 1\n")
    assert "leasehold.toml:" in server.leasectl(*import_command(network), *own).stderr
    assert not server.data_dir.exists()


def test_full_disk_is_an_error_and_no_wait(network):
    server = new_server(network)
    disk = SmallDisk(network, server.data_dir)
    server.start(disk.prefix).stop()
    disk.fill(leaving=0)
    many = "address,mac,state,ends\n" + "".join(
        f"10.9.{n >> 8}.{n & 255},{mac(n + 1)},active,never\n" for n in range(60_000))
    done = subprocess.run([*disk.prefix, program("leasectl"), *import_command(network, many),
                           "--config", server.config_file], capture_output=True, text=True)
    assert done.returncode == 1 and "free some space" in done.stderr


def test_first_node_creates_the_cluster_with_the_leases_and_a_member_is_refused(site, network):
    [node] = site.start(rack(0))
    node.stop()
    command = [*import_command(network), "--config", node.config_file]
    assert "belongs to a cluster" in node.leasectl(*command).stderr
    shutil.rmtree(node.data_dir)
    site.etcd.etcdctl("del", "--prefix", "/leasehold/clusters/")
    assert "start this node before the others" in node.ctl(*command)["warnings"][0]
    node.start()
    assert site_probe(site).acquire(mac(1)).address == "10.0.0.102"
