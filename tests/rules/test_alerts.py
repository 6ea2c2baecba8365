"""The alert rules, as Prometheus's own tool reads and runs them."""

import json
import re
import subprocess

from tools.lab.server import ROOT

RULES = ROOT / "packaging/prometheus/alerts.yml"
STEADY, RISING = "0+0x40", "0+5x40"

# For each alert, its series when all is well and when it must fire, a value a minute.
CASES = {
    "LeaseholdDown": {'up{job="leasehold"}': ("1+0x40", STEADY)},
    "LeaseholdNotReady": {"leasehold_ready": ("1+0x40", STEADY)},
    "LeaseholdCannotStore": {
        'leasehold_store_state{state="ok"}': ("1+0x40", STEADY),
        'leasehold_store_state{state="stalled"}': (STEADY, "1+0x40"),
        "leasehold_ready": ("1+0x40", STEADY)},
    "LeaseholdSlowCommits": {
        'leasehold_commit_duration_seconds_bucket{le="0.25"}': (RISING, "0+4x40"),
        'leasehold_commit_duration_seconds_bucket{le="1"}': (RISING, RISING),
        'leasehold_commit_duration_seconds_bucket{le="+Inf"}': (RISING, RISING)},
    "LeaseholdPoolNearlyFull": {
        'leasehold_pool_size{pool="a"}': ("100+0x40", "100+0x40"),
        'leasehold_pool_addresses{pool="a",state="declined"}': (STEADY, STEADY),
        'leasehold_pool_addresses{pool="a",state="free"}': ("10+0x40", "9+0x40")},
    "LeaseholdOutOfAddresses": {
        'leasehold_drops_total{reason="pool-full"}': ("7+0x40", "7+0x40"),
        'leasehold_refusals_total{reason="pool-full"}': (STEADY, RISING)},
    "LeaseholdUnknownLink": {'leasehold_drops_total{reason="unknown-link"}': ("7+0x40", RISING)},
    "LeaseholdOverloaded": {
        'leasehold_drops_total{reason="other-server"}': (RISING, RISING),
        'leasehold_drops_total{reason="store-busy"}': (STEADY, RISING)},
    "LeaseholdPortDown": {'leasehold_port_up{port="eth1"}': ("1+0x28 0 0", STEADY)},
    "LeaseholdAddressConflict": {"leasehold_address_conflicts": (STEADY, "1+0x40")},
    "LeaseholdConsumerFailing": {'leasehold_consumer_failures{consumer="a"}': (STEADY, RISING)},
    "LeaseholdConsumerBehind": {
        'leasehold_consumer_lag_events{consumer="a"}': ("500+0x40", "0+1000x40")},
    "LeaseholdWarning": {"leasehold_warnings": (STEADY, "1+0x40")},
    "LeaseholdClusterHasNoActiveNode": {
        'leasehold_cluster_role{cluster_node="a",role="active"}': (STEADY, STEADY),
        'leasehold_cluster_role{cluster_node="b",role="active"}': ("1+0x40", STEADY)},
    "LeaseholdClusterHasNoStandby": {
        'leasehold_cluster_role{cluster_node="a",role="standby"}': (STEADY, STEADY),
        'leasehold_cluster_role{cluster_node="b",role="standby"}': ("1+0x40", STEADY)},
    "LeaseholdPairShareTooSmall": {
        'leasehold_pair_info{instance="a",pair="p",share="even"}': ("1+0x40", "1+0x40"),
        'leasehold_pair_info{instance="b",pair="p",share="odd"}': ("1+0x40", "1+0x40"),
        'leasehold_pool_addresses{instance="a",pool="a",state="leased"}': ("60+0x40", "60+0x40"),
        'leasehold_pool_addresses{instance="a",pool="a",state="free"}': ("50+0x40", "50+0x40"),
        'leasehold_pool_addresses{instance="b",pool="a",state="leased"}': ("30+0x40", "31+0x40"),
        'leasehold_pool_addresses{instance="b",pool="a",state="free"}': ("70+0x40", "69+0x40")},
    "LeaseholdPairIncomplete": {
        'leasehold_pair_info{instance="a",pair="p",share="even"}': ("1+0x40", "1+0x40"),
        'leasehold_pair_info{instance="b",pair="p",share="odd"}': ("1+0x40", "1 stale")},
}


def promtool(*words):
    done = subprocess.run(["promtool", *words], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def rule_test(alert, series, fires):
    expected = [{"labels": f'{{alertname="{alert}"}}', "value": 1}] if fires else []
    return {"name": alert, "interval": "1m",
            "input_series": [{"series": name, "values": values[fires]}
                             for name, values in series.items()],
            "promql_expr_test": [{"expr": 'count by (alertname) (ALERTS{alertstate="firing"})',
                                  "eval_time": "30m", "exp_samples": expected}]}


def test_rules_are_valid():
    promtool("check", "rules", "--lint-fatal", RULES)


def test_each_alert_fires_alone_for_its_fault_and_is_silent_without(tmp_path):
    tests = [rule_test(*case, fires) for case in CASES.items() for fires in (False, True)]
    (tmp_path / "tests.yml").write_text(json.dumps({"rule_files": [str(RULES)], "tests": tests}))
    promtool("test", "rules", tmp_path / "tests.yml")


def test_each_alert_has_a_case_and_a_line_in_the_manual():
    alerts = re.findall(r"alert: (\w+)", RULES.read_text())
    assert alerts == list(CASES)
    assert alerts == re.findall(r"^\| `(Leasehold\w+)`", (ROOT / "docs/monitoring.md").read_text(),
                                re.MULTILINE)
