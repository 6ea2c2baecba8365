"""A few faults of tools/chaos, and proof that its checks can fail."""

import json
import shutil
import time

import pytest

from tools.lab.chaos import Trial, config, plan
from tools.lab.faults import KINDS, partition
from tools.lab.net import wait_until
from tools.lab.witness import Broken, Witness


def test_a_few_faults_lose_nothing(network):
    trial = Trial(network.lab, seed=1)
    with trial.load():
        active = trial.site.active()
        wait_until(lambda: active.view()["grace-ends"], "its grace to be agreed")
        with partition(active.namespace, [member.address for member in trial.site.etcd.members]):
            active.process.wait_for("is in its grace")
            wait_until(lambda: '"ack"' in active.leasectl("--json", "status").stdout, "an ACK")
        trial.await_recovery()
        trial.check()
        trial.suffer(["kill-etcd-leader", "wipe"], length_s=1)
        trial.suffer(["handover", "pause"], length_s=1)
    trial.check_at_rest()
    assert trial.count_in_logs("takes over") > 1
    assert {":" in address for address, _ in trial.witness.acknowledged()} == {True, False}


def test_server_that_does_not_share_its_leases_is_caught(network):
    trial = Trial(network.lab, seed=1)
    subnets = config(0, network.directory / "elsewhere")
    rogue = trial.site.node(subnets)
    rogue.configure_alone(subnets)
    trial.site.nodes.remove(rogue)
    with pytest.raises(Broken, match="was offered to|was acknowledged to both|is lost"):
        with trial.load():
            rogue.start()
            wait_until(trial.crowd.raise_complaint, "a complaint")


def test_cluster_that_forgets_its_leases_is_caught(network):
    trial = Trial(network.lab, seed=1)
    with trial.load():
        trial.check()
    for node in trial.site.nodes:
        node.stop()
        shutil.rmtree(node.data_dir)
    trial.site.etcd.etcdctl("del", "--prefix", "/leasehold/")
    trial.site.nodes[0].start()
    with pytest.raises(Broken, match="is lost; its holder is nobody"):
        trial.check()


def test_plan_has_every_kind_of_fault_and_follows_its_seed():
    rounds = list(plan(len(KINDS), seed=1))
    assert sorted(sum(rounds, [])) == sorted(KINDS)
    assert rounds == list(plan(len(KINDS), seed=1)) != list(plan(len(KINDS), seed=2))


@pytest.fixture
def witness():
    witness = Witness()
    witness.hear_ack("m", "a", until=time.monotonic() + 3600)
    return witness


def test_address_may_change_hands_after_a_release_or_its_time(witness):
    witness.hear_ack("m", "b", until=time.monotonic())
    witness.hear_release("m", "a")
    witness.hear_ack("other", "a")
    witness.hear_ack("other", "b")
    assert witness.holders == {"a": "other", "b": "other"}


def test_witness_notices_a_refused_renewal_and_an_offer_of_a_held_address(witness):
    with pytest.raises(Broken, match="its renewal was refused"):
        witness.hear_refusal("m", "a")
    with pytest.raises(Broken, match="offered to other while m held it"):
        witness.hear_offer("other", "a", asked_at=time.monotonic() + 1)


@pytest.mark.parametrize(("story", "holders", "complaint"), [
    (["granted m active", "granted other active"], {}, "leave it with m"),
    (["granted m active", "expired m ended", "expired m ended"], {}, "leave it with nobody"),
    (["renewed m active"], {}, "leave it with nobody"),
    (["granted m active"], {}, "disagree about a"),
    (["granted m active", "released m ended"], {"a": "m"}, "disagree about a"),
])
def test_witness_notices_events_that_do_not_add_up(witness, story, holders, complaint):
    events = [json.dumps(dict(zip(["type", "mac", "state"], words.split()), seq=seq, address="a"))
              for seq, words in enumerate(story, 1)]
    with pytest.raises(Broken, match=complaint):
        witness.hear_events(events, after=0)
        witness.check_outcome(holders)
