"""The benchmarks' verdicts and reports, on made-up figures."""

import json
from xml.etree import ElementTree

import pytest

from bench.harness.fleet import Fleet
from bench.harness.gate import holds
from bench.harness.report import BEGIN, END, Report
from bench.harness.rig import V4
from bench.harness.scenario import Figure, Result, Target
from bench.harness.scenarios import overload, soak, sustained


@pytest.mark.parametrize("count, passes", [(500, True), (1050, True), (1051, False)])
def test_gate_allows_a_rise_of_a_twentieth_in_each_family(count, passes):
    assert holds({"DHCPv4": 900, "DHCPv6": count}, {"DHCPv4": 1000, "DHCPv6": 1000}) == passes


@pytest.mark.parametrize("value, reference, goal, verdict", [
    (150, 10, {"at_least": 15}, "met"), (149, 10, {"at_least": 15}, "MISSED"),
    (3, 1, {"at_most": 3}, "met"), (3.1, 1, {"at_most": 3}, "MISSED"),
    (-1, 1, {"at_most": 3}, "MISSED"), (1, -1, {"at_most": 3}, "MISSED"),
    (1, 0, {"at_most": 3}, "MISSED"), (1, 1, {}, "")])
def test_verdict_follows_the_ratio(value, reference, goal, verdict):
    assert Figure("it", value, "s", "other", reference, **goal).verdict == verdict


def test_record_replaces_the_table_and_shows_a_miss_everywhere(tmp_path):
    page = tmp_path / "performance.md"
    page.write_text(f"before\n{BEGIN}stale\n{END}after\n")
    machine = dict.fromkeys(["cpu", "cores", "disk", "kernel", "leasehold", "kea"], "<&>")
    result = Result("", figures=[Figure("rate", 100, "a second", "Kea", 10, at_least=15)])
    report = Report(machine, False)
    report.add("durable", result)
    report.record(tmp_path, ["durable"])

    text = page.read_text()
    assert text.startswith("before\n") and text.endswith(f"{END}after\n")
    assert "MISSED" in text and "stale" not in text
    assert json.loads((tmp_path / "speed.json").read_text())["table"][0]["verdict"] == "MISSED"
    assert "missed" in ElementTree.parse(tmp_path / "speed.svg").getroot().itertext()
    assert not result.all_met()


def test_record_of_one_scenario_keeps_the_others_and_their_order(tmp_path):
    page = tmp_path / "performance.md"
    page.write_text(BEGIN + END)

    def record(version, **values):
        machine = dict.fromkeys(["cpu", "cores", "disk", "kernel", "leasehold", "kea"], version)
        report = Report(machine, False)
        for name, value in values.items():
            report.add(name, Result("", targets=[Target("a proof", met=name != "memif")], figures=[
                Figure(name, value * scale, "a second", "echo", 10, at_least=1, case=case)
                for case, scale in (("DHCPv4", 1), ("DHCPv6", 2))]))
        report.record(tmp_path, ["worker", "memif"])

    record("old", memif=7, worker=1, idle=3)
    record("new", worker=20)

    table = json.loads((tmp_path / "speed.json").read_text())["table"]
    assert [(each["measure"], each["value"]) for each in table] == [
        ("worker", 20), ("worker", 40), ("memif", 7), ("memif", 14)]
    text = page.read_text()
    assert "| 7 / 10 = 0.7 | 14 / 10 = 1.4 | ≥ 1× | MISSED in 1 |" in " ".join(text.split())
    assert "MISSED in `memif`: a proof" in text and "Leasehold new, old" in text


@pytest.mark.parametrize("fault, missed", [
    ({}, []), ({"changes": 999}, ["each ACK"]), ({"unanswered": 1}, ["answered"]),
    ({"peak-backlogs": [50, 100, 150, 200, 250]}, ["compaction"]),
    ({"peak-backlogs": [600] * 5}, ["compaction"])])
def test_sustained_run_fails_just_the_proof_that_it_breaks(fault, missed):
    run = {"acks": 1000, "changes": 1000, "unanswered": 0, "peak-backlogs": [60, 80, 90, 70, 85]}
    claims = [each.claim for each in sustained.proofs("", run | fault) if not each.met]
    assert len(claims) == len(missed) and all(map(str.__contains__, claims, missed))


def test_fleet_puts_hosts_before_the_pool_and_the_rest_inside():
    fleet = Fleet(V4, machines=8, hosts=3, links=2)
    assert (fleet.subnet(0).first, fleet.subnet(0).last) == ("10.64.0.4", "10.64.0.14")
    assert [address for _, link, address in fleet.places(8) if link == 0] == [
        "10.64.0.2", "10.64.0.3", "10.64.0.5", "10.64.0.6"]


@pytest.mark.parametrize("leaking", [gauge.name for gauge in soak.GAUGES])
def test_soak_tells_a_steady_rise_from_a_warm_up_and_a_spike(leaking):
    levelled = [min(number, 200) + 50 * (number == 590) for number in range(600)]
    samples = [{gauge.name: value for gauge in soak.GAUGES} | {leaking: number / 50}
               for number, value in enumerate(levelled)]
    result = Result("")
    soak.judge_growth(result, samples)
    assert [each.claim.partition(":")[0] for each in result.targets if not each.met] == [leaking]


@pytest.mark.parametrize("fault, missed", [
    ({}, []), ({"useful": 790}, ["useful rate"]), ({"offered": 5000}, ["kept up"]),
    ({"growth-mib": 20}, ["memory"]), ({"log-lines": 6}, ["log"])])
def test_overload_misses_just_the_target_that_a_flood_breaks(fault, missed):
    flood = {"useful": 810, "offered": 10_000, "violations": 0, "growth-mib": 4, "log-lines": 0}
    result = Result("")
    overload.judge_flood(result, overload.Load("", "renew", None, 0, 0), {"useful": 1000},
                         flood | fault)
    claims = [each.claim for each in result.targets if not each.met]
    assert len(claims) == len(missed) and all(map(str.__contains__, claims, missed))
