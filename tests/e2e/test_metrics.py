"""Metrics, health and readiness, as Prometheus and a load balancer meet them."""

import json
import re
import time
from datetime import datetime
from urllib.parse import urlencode

from tests.e2e.api import Api
from tests.e2e.disks import FLEET, Load, SlowDisk, SmallDisk
from tests.e2e.helpers.metrics import scrape
from tests.e2e.network import rack, site_probe
from tests.e2e.probe import DISCOVER, REQUEST, mac
from tests.e2e.remote import ADDRESS, fetch, listening_server
from tests.e2e.threads import frozen
from tools.lab.net import wait_until
from tools.lab.server import ROOT

MANUAL = (ROOT / "docs/monitoring.md").read_text()
RULES = ROOT / "packaging/prometheus/alerts.yml"
SMALL_POOL = ('[[subnet]]\ncidr = "10.0.0.0/24"\nprobe = false\n'
              'pool = [{ range = "10.0.0.100-10.0.0.101" }]\n')
CONSUMER = """[[notify]]\nname = 'a"b\\c'\nexec = ["false"]\n"""


def readiness(network):
    status, text = fetch(network.host, "/readyz")
    return status, json.loads(text).get("error")


def test_metrics_follow_what_clients_and_the_operator_do(network):
    server = network.serve(SMALL_POOL + CONSUMER, "af-packet", workers=2)
    first = scrape(server)
    reasons = Api(server)("GET", "/v1/reasons")["reasons"]
    assert len(reasons) > 30
    assert {first[f'refusals_total{{reason="{name}"}}'] for name in reasons} == {0}
    assert first['drops_total{reason="pool-full"}'] == first["draining_end_time_seconds"] == 0
    assert time.time() - 600 < first["start_time_seconds"] <= time.time()

    probe = network.probe()
    probe.acquire(mac(1))
    probe.acquire(mac(2))
    probe.send(DISCOVER, mac(3))
    wait_until(lambda: "pool-full" in server.ctl("status")["drops"], "the drop")
    wait_until(lambda: server.ctl("status")["notify"][0]["failures"], "the consumer to fail")
    full, status = scrape(server), server.ctl("status")
    pool = 'subnet="10.0.0.0/24",pool="10.0.0.100-10.0.0.101"'
    assert full.items() >= {
        'messages_received_total{family="ipv4",type="request"}': status["received"]["request"],
        'messages_sent_total{family="ipv4",type="ack"}': status["sent"]["ack"],
        'messages_sent_total{family="ipv6",type="reply"}': 0,
        # The third DISCOVER has a shape that was seen twice before.
        'fast_path_messages_total{family="ipv4"}': 1,
        'fast_path_messages_total{family="ipv6"}': 0,
        'drops_total{reason="pool-full"}': 1,
        'port_up{port="eth0",driver="af-packet"}': 1,
        'port_frames_sent_total{port="eth0"}': status["ports"][0]["sent"],
        'leases{state="active"}': 2,
        f"pool_size{{{pool}}}": 2,
        f'pool_addresses{{{pool},state="leased"}}': 2,
        f'pool_addresses{{{pool},state="free"}}': 0,
        'store_state{state="ok"}': 1,
        'commit_duration_seconds_bucket{le="+Inf"}': full["commit_duration_seconds_count"],
        f'build_info{{version="{status["version"]}"}}': 1,
    }.items()
    assert full["commit_duration_seconds_count"] >= first["commit_duration_seconds_count"] + 2
    assert full['consumer_lag_events{consumer="a\\"b\\\\c"}'] >= 2

    api = Api(server)
    api("PUT", "/v1/config", api("GET", "/v1/config").replace("100-10.0.0.101", "20-10.0.0.29"))
    for left in (2, 1):
        leases, drained = server.leases(), scrape(server)
        last = max(datetime.fromisoformat(each["ends"]).timestamp() for each in leases.values())
        assert drained['leases{state="draining"}'] == left
        assert abs(drained["draining_end_time_seconds"] - last) <= 1
        assert api("GET", "/v1/pools")["draining"][0]["leases"] == left
        server.ctl("release", max(leases))
    assert drained["config_version"] == full["config_version"] + 1
    assert not [name for name in drained if pool in name]


def test_cluster_counts_each_lease_once_and_the_manual_lists_every_metric(site):
    active, standby = site.start(rack(0), rack(0))
    site_probe(site).acquire(mac(1))
    role = 'cluster_role{{cluster_name="site-a",cluster_node="{}",role="{}"}}'.format
    assert scrape(active).items() >= {
        role("pxe-1", "active"): 1, "serving": 1, "ready": 1, 'leases{state="active"}': 1}.items()
    waiting = scrape(standby)
    assert waiting.items() >= {
        role("pxe-2", "active"): 0, role("pxe-2", "standby"): 1, "serving": 0, "ready": 1,
        "config_version": active.ctl("status")["config-version"],
        'drops_total{reason="pool-full"}': 0}.items()
    assert [value for name, value in waiting.items() if name.startswith("port_up")] == [1]
    assert not [name for name in waiting if name.startswith(("leases", "pool_"))]

    served = dict(re.findall(r"^# TYPE (\w+) (\w+)", Api(active)("GET", "/metrics"), re.MULTILINE))
    assert dict(re.findall(r"^\| `(leasehold_\w+)` \| (\w+)", MANUAL, re.MULTILINE)) == served
    alerted = re.findall(r"(leasehold_\w+?)(?:_bucket)?\b", RULES.read_text())
    assert set(alerted) <= set(served)

    site.etcd.kill()
    wait_until(lambda: scrape(standby)[role("pxe-2", "no-quorum")], "the outage to be noticed")
    assert "quorum" in Api(standby)("GET", "/readyz", status=503)["error"]
    assert Api(standby)("GET", "/healthz")["ok"]


def test_only_health_readiness_and_the_pages_files_need_no_token(network):
    listening_server(network, rack(0)).start()
    for target in ["/healthz", "/readyz"]:
        assert fetch(network.host, target) == (200, '{"ok":true}\n')
    for target in ["/", "/page/main.js"]:
        assert fetch(network.host, target)[0] == 200
    for target in ["/metrics", "/v1/status", "/v1/search?text=a", "/page/../v1/status", "/page/x"]:
        assert fetch(network.host, target)[0] == 401
    assert fetch(network.host, "/healthz", body="x")[0] == 401
    assert fetch(network.host, "/healthz", method="POST")[0] == 401


def test_stalled_disk_is_unready_but_healthy_and_still_scraped(network):
    disk = SlowDisk(network)
    server = listening_server(network, rack(0)).start(disk.prefix)
    probe = network.probe()
    offer = probe.discover(mac(1))
    disk.stall()
    probe.send(REQUEST, offer.mac, offer)
    wait_until(lambda: readiness(network) == (503, "the disk is stalled"), "the stall to show")
    assert fetch(network.host, "/healthz")[0] == 200
    assert scrape(server).items() >= {'store_state{state="stalled"}': 1, "ready": 0}.items()
    disk.resume()
    wait_until(lambda: readiness(network) == (200, None), "the server to recover")


def test_full_disk_is_unready(network):
    server = listening_server(network, rack(0) + FLEET)
    disk = SmallDisk(network, server.data_dir)
    server.start(disk.prefix)
    disk.fill()
    load = Load(network)
    wait_until(lambda: readiness(network) == (503, "the disk is full"), "the disk to fill")
    load.finish()
    assert scrape(server)['store_state{state="full"}'] == 1


def test_server_without_a_cable_is_unready_and_one_with_a_stuck_worker_unhealthy(network):
    server = listening_server(network, rack(0)).start()
    network.switch.ip("link set port0 down")
    wait_until(lambda: readiness(network) == (503, "no port is up and has an address"), "no link")
    with frozen(server, "worker-0"):
        assert fetch(network.host, "/healthz") == (
            503, '{"error":"a worker thread is stuck"}\n')
    assert fetch(network.host, "/healthz")[0] == 200


def test_prometheus_scrapes_with_the_manuals_configuration_and_raises_an_alert(network):
    listening_server(network, SMALL_POOL).start()
    probe = network.probe()
    probe.acquire(mac(1))
    probe.acquire(mac(2))
    config = network.directory / "prometheus.yml"
    config.write_text(
        "global: {scrape_interval: 1s, evaluation_interval: 1s}\n"
        + re.search(r"```yaml\n(.*?)```", MANUAL, re.DOTALL)[1]
        .replace("/usr/share/leasehold/prometheus/alerts.yml", str(RULES))
        .replace("/etc/prometheus/leasehold.token", str(network.directory / "token")))
    assert ADDRESS in config.read_text()
    network.host.spawn("prometheus", "--config.file", config, "--web.listen-address=127.0.0.1:9090",
                       "--storage.tsdb.path", network.directory / "tsdb").wait_for("ready to rec")

    def values(query):
        target = "/api/v1/query?" + urlencode({"query": query})
        answer = json.loads(fetch(network.host, target, "127.0.0.1:9090")[1])
        return [sample["value"][1] for sample in answer["data"]["result"]]

    assert wait_until(lambda: values('leasehold_leases{state="active"}'), "a scrape") == ["2"]
    assert values('up{job="leasehold"}') == ["1"]
    wait_until(lambda: values('ALERTS{alertname="LeaseholdPoolNearlyFull"}'), "the alert")
    assert values("count(ALERTS)") == ["1"]
