"""Upgrades a loaded cluster of three servers from the last release, and checks its history.

While the releases are mixed, each takes over from the other N times by a handover, and N times
after a crash.
"""

import json
import os
import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path

from tools.lab.chaos import await_service
from tools.lab.cluster import Node, Site
from tools.lab.crowd import Crowd
from tools.lab.net import Lab, LabError, Word, lines_of, wait_until
from tools.lab.server import BUILD
from tools.lab.trials import run_trial
from tools.lab.witness import Broken, Witness

LOAD_S = 2  # between two steps
# What both releases tell of an event. `ends` is left out, since each node tells it by its clock.
MEMBERS = ["stream", "seq", "time", "type", "address", "mac", "state"]


def config(site: Site, node: Node, deliveries: Path) -> str:
    """Only keys that the release knows. The small log makes a checkpoint every ten seconds."""
    text = f'[[notify]]\nname = "witness"\nexec = ["/usr/bin/tee", "-a", "{deliveries}"]\n'
    for cidr, pool in [("10.0.0.0/24", "10.0.0.100-10.0.0.219"),
                       ("fd00::/64", "fd00::100-fd00::177")]:
        text += (f'[[subnet]]\ncidr = "{cidr}"\nlease-time = "30s"\noffer-time = "5s"\n'
                 f'pool = [{{ range = "{pool}" }}]\n')
    return (f'{text}[[host]]\nname = "known"\nmac = "02:aa:00:00:00:01"\naddress = "10.0.0.50"\n'
            f'[cluster]\nname = "site-a"\nnode = "{node.name}"\nlog-size = "64KiB"\n'
            f"etcd = {json.dumps(site.etcd.urls())}\n")


def output(node: Node, *words: Word) -> str:
    done = node.leasectl(*words)
    if done.returncode != 0:
        raise Broken(f"{node.name}: {done.stdout}{done.stderr}")
    return done.stdout


def holders(node: Node) -> dict[str, str]:
    return {address: lease["mac"] for address, lease in node.leases().items()}


def journal(node: Node) -> list[str]:
    """A release may not know an event that is about no address by the same type."""
    events = map(json.loads, output(node, "--json", "events").splitlines())
    return [json.dumps({key: each.get(key) for key in MEMBERS}
                       | ({} if each["address"] else {"type": "applied"})) for each in events]


class Upgrade:
    def __init__(self, lab: Lab, release: Path, seed: int) -> None:
        self.witness = Witness()
        self.site = Site(lab, etcd_members=3)
        self.site.etcd.start()
        self._deliveries = lab.directory / "deliveries"
        for _ in range(3):
            node = self.site.node("")
            node.build = release
            node.configure_alone(config(self.site, node, self._deliveries))
            node.start()
        wire = lab.enter_context(self.site.machine("crowd").packet_socket("eth0"))
        self.crowd = Crowd(wire, self.witness, seed)

    def step(self, what: str, action: Callable[[Node], None], node: Node) -> None:
        self.crowd.longest_silence_s = 0
        action(node)
        await_service(self.site, self.crowd)
        silence_s = self.crowd.longest_silence_s
        time.sleep(LOAD_S)
        self._check()
        print(f"{what} ({node.name}); no ACK for {silence_s:.1f} s", file=sys.stderr, flush=True)

    def upgrade(self, node: Node) -> None:
        node.stop()
        node.build = BUILD
        node.start()

    def hand_over(self, to: Node) -> None:
        active = self.site.active()
        if active is not to:
            output(active, "cluster", "handover", "--to", to.name)

    def crash_over(self, to: Node) -> None:
        """The third node is stopped meanwhile, so that it cannot win."""
        active = self.site.active()
        third, = (node for node in self.site.nodes if node not in (active, to))
        third.stop()
        active.kill()
        self.site.active(to)
        active.start()
        third.start()

    def replace(self, node: Node) -> None:
        node.stop()
        shutil.rmtree(node.data_dir)
        node.start()

    def check_at_rest(self) -> None:
        """Leases still expire, so it looks again if an event comes meanwhile."""
        def stores() -> list[tuple[dict[str, str], list[str]]] | None:
            heads = {node.view()["event"] for node in nodes}
            found = [(holders(node), journal(node)) for node in nodes]
            return found if len(heads | {node.view()["event"] for node in nodes}) == 1 else None

        nodes, tenures = self.site.nodes, self.witness.tenures()
        for node, (leases, events) in zip(nodes, wait_until(stores, "the nodes to be at rest")):
            self.witness.hear_events(events, json.loads(events[0])["seq"] - 1)
            self.witness.check_leases(tenures, leases)
            self.witness.check_outcome(leases)
            output(node, "verify")
        self.witness.check_grants(self.witness.acknowledged())
        wait_until(lambda: self._delivered() >= len(self.witness.events), "the consumer")

    def _check(self) -> None:
        tenures, acknowledged = self.witness.tenures(), self.witness.acknowledged()
        active = self.site.active()
        self.witness.check_leases(tenures, holders(active))
        for node in (active, *self.site.nodes):
            if events := journal(node):
                self.witness.hear_events(events, json.loads(events[0])["seq"] - 1)
        self.witness.check_grants(acknowledged)

    def _delivered(self) -> int:
        """An event may come again, but none before all that precede it."""
        last = 0
        for event in map(json.loads, lines_of(self._deliveries)):
            if event["type"] == "gap" or event["seq"] > last + 1:
                raise Broken(f"the consumer missed event {last + 1}")
            last = max(last, event["seq"])
        return last


def upgrade_cluster(lab: Lab, rounds: int, seed: int) -> str:
    if "LEASEHOLD_RELEASE" not in os.environ:
        raise LabError("LEASEHOLD_RELEASE names no build of the release; run tools/upgrade")
    trial = Upgrade(lab, Path(os.environ["LEASEHOLD_RELEASE"]), seed)
    first, second, third = trial.site.nodes
    with trial.crowd.running():
        trial.step("the release serves", trial.hand_over, first)
        trial.step("a standby is upgraded", trial.upgrade, second)
        for _ in range(rounds):
            trial.step("a handover to the new release", trial.hand_over, second)
            trial.step("a handover to the old release", trial.hand_over, first)
            trial.step("a crash, and the new release takes over", trial.crash_over, second)
            trial.step("a crash, and the old release takes over", trial.crash_over, first)
        trial.step("a handover to the new release", trial.hand_over, second)
        trial.step("an old node joins with an empty store", trial.replace, third)
        trial.step("a handover to the old release", trial.hand_over, first)
        trial.step("the other standby is upgraded", trial.upgrade, third)
        trial.step("a handover to the new release", trial.hand_over, second)
        trial.step("the last node is upgraded", trial.upgrade, first)
        trial.site.await_graces()
        trial.step("a new node joins with an empty store", trial.replace, third)
        trial.step("it takes over after a crash", trial.crash_over, third)
    trial.check_at_rest()
    if json.loads(journal(third)[0])["seq"] != 1:
        raise Broken(f"{third.name} has joined without the events from before the upgrade")
    return (f"{trial.crowd.acks.total():,} ACKs for {len(trial.witness.acknowledged()):,} leases, "
            f"and {len(trial.witness.events):,} events: none lost, changed or held twice")


if __name__ == "__main__":
    sys.exit(run_trial("upgrade", __doc__, 1, upgrade_cluster))
