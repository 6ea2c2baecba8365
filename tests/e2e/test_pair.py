"""Two servers from one file, a few faults of tools/chaos --pair, and proof that it can fail."""

import pytest

from tests.e2e.helpers.metrics import scrape
from tools.lab.net import LabError, wait_until
from tools.lab.pair_chaos import PairTrial, config
from tools.lab.witness import Broken

PAIR = '[pair]\neven = "10.0.0.1"\nodd = "10.0.0.2"\n'


def test_a_few_faults_give_no_address_twice(network):
    trial = PairTrial(network.lab, seed=1)
    even, odd = trial.servers.values()
    with trial.load():
        assert [(pool["share"], pool["size"]) for pool in odd.ctl("pools")["pools"]] == [
            ("odd", 65)] * 2
        assert "in the other server's share of pool" in odd.leasectl("show", "10.0.0.230").stdout
        assert "the odd share of pool" in odd.leasectl("explain", "--mac", "02:00:00:00:00:09",
                                                       "--subnet", "10.0.0.0/24").stdout
        trial.suffer(["resize", "kill"], length_s=0.7)
        trial.suffer(["pause", "cut"], length_s=0.7)
    assert len(trial.crowd.acks_by_sender) == 2
    assert trial.crowd.renewals.answered > 0
    assert scrape(even)['pair_info{pair="10.0.0.1+10.0.0.2",share="even"}'] == 1


def test_server_outside_the_pair_is_caught_and_cannot_join_as_a_third(network):
    trial = PairTrial(network.lab, seed=1)
    rogue = trial.servers["odd"]
    rogue.configure(config().replace(PAIR, ""))
    with pytest.raises(Broken, match="was offered to|was acknowledged to both|is lost"):
        with trial.load():
            wait_until(trial.crowd.raise_complaint, "a complaint")
    rogue.stop()
    rogue.configure(config().replace('odd = "10.0.0.2"', 'odd = "10.0.0.3"'))
    with pytest.raises(LabError, match="this machine has neither"):
        rogue.start()
    rogue.runs.pop()


def test_check_expects_each_share_to_hold_every_host(network):
    server = PairTrial(network.lab, seed=1).servers["even"]
    hosts = "".join(f'[[host]]\nname = "n{n}"\nmac = "02:00:00:00:00:0{n}"\n' for n in range(3))
    server.configure(config(first=100, last=104) + hosts)
    done = server.leasectl("check", server.config_file)
    assert done.returncode == 0
    assert "3 hosts have no reserved address, and one server of the pair has only 2" in done.stderr
    assert "The least room is in 10.0.0.0/24: 2 clients" in done.stdout
