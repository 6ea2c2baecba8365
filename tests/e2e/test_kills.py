"""A few rounds of tools/kills, and proof that its checks can fail."""

import json
import shutil

import pytest

from tools.lab.kills import PHASES, Trial
from tools.lab.witness import Broken, Witness


def test_kill_in_each_phase_loses_nothing(network):
    trial = Trial(network.lab, seed=1)
    for phase in PHASES:
        trial.kill(phase)
        trial.restart_and_check()
    trial.server.stop()
    assert {":" in address for address in trial.witness.holders} == {True, False}
    assert any('"draining"' in event for event in trial.witness.events)


def test_disk_that_forgets_its_writes_is_caught(network):
    trial = Trial(network.lab, seed=1)
    file, earlier = trial.server.data_dir / "data.mdb", network.directory / "earlier.mdb"
    trial.server.stop()
    shutil.copy(file, earlier)
    trial.restart_and_check()
    trial.kill("load")
    shutil.copy(earlier, file)
    with pytest.raises(Broken, match="is lost; its holder is nobody"):
        trial.restart_and_check()


def event(seq, address="a", mac="m"):
    return json.dumps({"seq": seq, "type": "granted", "address": address, "mac": mac})


@pytest.mark.parametrize(("holders", "events", "version", "complaint"), [
    ({"a": "other", "b": "m"}, [event(1), event(2, "b")], 3, "its holder is other"),
    ({"a": "m", "b": "m"}, [], 3, "events 1 to 1 are lost"),
    ({"a": "m", "b": "m"}, [event(1, "b")], 3, "event 1 was"),
    ({"a": "m", "b": "m"}, [event(1), event(3, "b")], 3, "in the place of 2"),
    ({"a": "m", "b": "m"}, [event(1)], 3, "no event tells of the lease of b"),
    ({"a": "m", "b": "m"}, [event(1), event(2, "b")], 2, "version 3 was applied"),
])
def test_witness_notices(holders, events, version, complaint):
    witness = Witness()
    witness.hear_ack("m", "a")
    witness.hear_ack("m", "b")
    witness.hear_events([event(1)], after=0)
    witness.version = 3
    with pytest.raises(Broken, match=complaint):
        witness.check(holders, events, version)


def test_witness_notices_an_address_with_two_holders():
    witness = Witness()
    witness.hear_ack("m", "a")
    with pytest.raises(Broken, match="to both m and other"):
        witness.hear_ack("other", "a")
