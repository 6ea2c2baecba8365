"""From one server to a cluster and back, and several clusters on one etcd."""

import shutil

from tests.e2e.helpers.cluster import complaint, history, holdings
from tests.e2e.helpers.lifecycle import refusal
from tests.e2e.network import rack, site_probe
from tests.e2e.probe import ACK, DISCOVER, OFFER, REQUEST, mac
from tools.lab.net import wait_until


def restart_alone(node):
    node.stop()
    node.configure_alone(rack(0))
    return node.start()


def test_a_lone_node_is_not_ready_before_it_has_taken_over(site):
    node = site.node(rack(0))
    for _ in range(5):
        assert node.start().role() == "active"
        node.stop()


def start_afresh(site, founder):
    site.etcd.etcdctl("del", "--prefix", "/leasehold/clusters/site-a/")
    founder.stop()
    founder.configure_member(rack(0))
    site.active(founder.start())


def test_single_server_becomes_a_cluster_serves_alone_in_an_outage_and_goes_back(site):
    probe = site_probe(site)
    first, second = restart_alone(site.node(rack(0))), site.node(rack(0))
    granted = [probe.acquire(mac(1)).address]
    first.ctl("host", "add", "node-9", "--mac", mac(9))
    events = history(first)
    first.stop()
    first.configure_member(rack(0))
    first.start()
    second.start()
    granted.append(probe.acquire(mac(2)).address)
    site.await_copies(first)
    assert history(first)[:len(events)] == events

    site.etcd.kill()
    wait_until(lambda: first.role() == second.role() == "no-quorum", "the outage to be noticed")
    shown = second.leasectl("cluster", "status")
    assert shown.returncode == 1
    assert f"last event in its store is {first.view()['event']}." in shown.stdout
    first.stop()
    assert "10.0.0.100-" not in second.leasectl("diff", second.config_file).stdout
    second.stop()
    # A file that loses the table by accident must not make a second server of it.
    second.config_file.write_text(second.config_file.read_text().replace("[cluster]", ""))
    assert "etcd" in refusal(second)
    restart_alone(second)
    granted.append(probe.acquire(mac(3)).address)
    assert "not in a cluster" in complaint(second, "cluster", "status")

    site.etcd.start()
    second.stop()
    second.configure_member(rack(0))
    assert "has leases or hosts of its own" in refusal(second)
    start_afresh(site, second)
    assert "has leases or hosts of its own" in refusal(first)
    shutil.rmtree(first.data_dir)
    first.start()
    site.await_copies(second)
    second.ctl("cluster", "handover")
    granted.append(probe.acquire(mac(4)).address)
    assert list(first.leases()) == granted
    assert [host["name"] for host in first.ctl("hosts")] == ["node-9"]
    assert history(first)[-1][0] == events[0][0]


def test_restored_etcd_and_restored_store_are_refused_until_the_cluster_starts_afresh(site):
    node, = site.start(rack(0))
    probe = site_probe(site)
    member, backup = site.etcd.members[0], site.lab.directory / "backup"
    probe.acquire(mac(1))
    node.ctl("backup", backup)
    backed_up = holdings(node)
    site.etcd.etcdctl("snapshot", "save", site.lab.directory / "snapshot")
    probe.acquire(mac(2))
    everything = holdings(node)
    node.stop()

    site.etcd.kill()
    shutil.rmtree(member.data_dir)
    member.namespace.run(
        "etcdctl", "snapshot", "restore", site.lab.directory / "snapshot", "--name", member.name,
        "--data-dir", member.data_dir, "--initial-advertise-peer-urls", member.peer_url,
        "--initial-cluster", f"{member.name}={member.peer_url}", env={"ETCDCTL_API": "3"})
    site.etcd.start()
    assert f"etcd is behind {node.data_dir}" in refusal(node)
    site.etcd.etcdctl("del", "--prefix", "/leasehold/")
    site.active(node.start())
    assert holdings(node) == everything

    node.stop()
    shutil.copy(backup, node.data_dir / "data.mdb")
    assert "has leases or hosts of its own" in refusal(node)
    start_afresh(site, node)
    joiner = site.node(rack(0)).start()
    site.await_copies(node)
    assert holdings(joiner) == holdings(node) == backed_up


def pools(*ranges):
    listed = ", ".join(f'{{ range = "10.0.0.{first}-10.0.0.{last}" }}' for first, last in ranges)
    return f'[[subnet]]\ncidr = "10.0.0.0/24"\npool = [{listed}]'


def test_clusters_on_one_etcd_keep_out_of_each_others_pools_until_those_have_drained(site):
    def apply(node, cluster, subnets, *words):
        node.configure_member(subnets, cluster)
        return node.leasectl("apply", node.config_file, *words)

    east = site.node(pools((100, 149)), "east").start()
    leased = site_probe(site).acquire(mac(1)).address
    west = site.node(pools((140, 199)), "west")
    assert ("pool 10.0.0.140-10.0.0.199 overlaps 10.0.0.100-10.0.0.149, which cluster east has"
            in refusal(west))
    west.configure_member(pools((150, 199)), "west")
    site.active(west.start())
    wait_until(lambda: [each["node"] for each in west.view()["nodes"]] == ["pxe-2"], "only itself")
    assert not west.leases()
    assert "cluster east" in apply(west, "west", pools((149, 199))).stderr
    assert west.ctl("status")["config-version"] == 1

    # A file that is refused for another reason keeps no claim.
    assert leased in apply(east, "east", pools((20, 29)), "--on-removal", "refuse").stderr
    wait_until(lambda: apply(west, "west", pools((20, 29), (150, 199))).returncode == 0,
               "the unused claim to end")

    assert apply(east, "east", pools((50, 59))).returncode == 0
    wait_until(lambda: apply(west, "west", pools((101, 199))).returncode == 0,
               "the range to be free but for its lease")
    east.stop()
    site.active(east.start())
    assert f"overlaps {leased}" in apply(west, "west", pools((100, 199))).stderr
    east.ctl("release", leased)
    wait_until(lambda: apply(west, "west", pools((100, 199))).returncode == 0, "it to be free")


def test_independent_servers_leave_each_others_clients_alone(site):
    first, second = site.node(""), site.node("")
    host = f'\n[[host]]\nname = "known"\nmac = "{mac(1)}"\naddress = "10.0.0.10"'
    first.configure_alone(pools((100, 149)) + host)
    second.configure_alone(pools((150, 199)))
    site.etcd.kill()
    probe = site_probe(site)
    first.start()
    assert [probe.acquire(mac(number)).server for number in (1, 2)] == [first.address] * 2
    first.stop()
    second.start()
    moved = [probe.acquire(mac(number)) for number in (1, 2, 3)]
    first.start()

    for lease in moved:
        for state in ("init-reboot", "rebinding"):
            xid = probe.send_in(state, lease)
            assert probe.heard(ACK, xid, wait_s=60).address == lease.address
        assert probe.heard(ACK, probe.send(REQUEST, lease.mac, lease, xid=xid + 100), wait_s=60)
    assert probe.heard(OFFER, probe.send(DISCOVER, mac(4)), wait_s=60)
    wait_until(lambda: first.ctl("status")["sent"].get("offer"), "the first to have heard it all")
    status = first.ctl("status")
    assert status["sent"] == {"offer": 1}
    assert status["drops"].items() >= {
        "unmanaged-address": 5, "unknown-client": 1, "other-server": 3}.items()
