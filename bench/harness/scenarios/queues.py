"""New leases a second on a NIC of 64 queues, against one of a single queue."""

from bench.harness.rates import rate, row
from bench.harness.rig import Nic
from bench.harness.scenario import Figure, Result, Settings
from bench.harness.turns import SetUp, take_turns
from tools.lab import nic

PROGRAMS = [nic.PROGRAM]
LEAST_RATIO = 0.8
ONE = "one queue"
NICS = {ONE: Nic(1, 1), "64 queues, all busy": Nic(64, 64), "64 queues, one busy": Nic(64, 1)}


def measure(settings: Settings) -> Result:
    result = Result(
        "One worker grants new DHCPv4 leases on a multi-queue TAP device. Requests come on all "
        "queues in turn, as relays' do, or on one, as broadcasts do. The devices take turns, and a "
        f"rate is the median of {settings.runs}.")
    for driver in ("auto", "af-xdp"):
        runs = take_turns(settings, {f"{driver}, {name}": SetUp(driver, each)
                                     for name, each in NICS.items()})
        result.runs += runs.values()
        result.rows += map(row, runs.values())
        one = runs.pop(f"{driver}, {ONE}")
        result.figures += [Figure(name, rate(run), "exchanges/s", ONE, rate(one),
                                  at_least=LEAST_RATIO) for name, run in runs.items()]
    return result
