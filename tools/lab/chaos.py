"""Harms a loaded cluster of three servers and three etcd members, and checks its history.

The seed decides each fault's kind and length. What the servers are doing just then is up to the
scheduler, so a seed repeats the plan of a run, not its every step.
"""

import contextlib
import json
import random
import sys
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from tools.lab.cluster import Node, Site
from tools.lab.crowd import Crowd
from tools.lab.faults import GRACE_S, KINDS, LEASE_S, Faults, expect_running
from tools.lab.net import Lab, Word, wait_until
from tools.lab.trials import run_trial
from tools.lab.witness import Broken, Witness

# A checkpoint comes about every ten seconds.
SETTINGS = f'log-size = "64KiB"\ngrace = "{GRACE_S}s"'
# These nodes take the few renewals here for a storm.
WRITING_BEHIND = ("pxe-1", "pxe-2")
LONGEST_LAG_S = 1
# With these the pools are nearly full, so an address that is freed too soon is soon used again.
RESIDENTS = 24
INBOX = "/leasehold/clusters/site-a/inbox/"
HOSTS = [f"02:dd:00:00:00:{number:02x}" for number in range(10, 14)]
# Twice the takeover-time, so that about half of the faults end before a standby may act.
LONGEST_FAULT_S = 6


def config(variant: int, deliveries: Path) -> str:
    """Odd variants lack a few addresses, so each change drains leases or restores them."""
    first = 116 if variant % 2 else 100
    text = f'[[notify]]\nname = "witness"\nexec = ["/usr/bin/tee", "-a", "{deliveries}"]\n'
    for cidr, pool in [("10.0.0.0/24", f"10.0.0.{first}-10.0.0.179"),
                       ("fd00::/64", f"fd00::{first:x}-fd00::{179:x}")]:
        text += (f'[[subnet]]\ncidr = "{cidr}"\nlease-time = "{LEASE_S}s"\noffer-time = "5s"\n'
                 f'pool = [{{ range = "{pool}" }}]\n')
    for number, mac in enumerate(HOSTS, 10):
        text += (f'[[host]]\nname = "host-{number}"\nmac = "{mac}"\n'
                 f'addresses = ["10.0.0.{number}", "fd00::{number}"]\n')
    return text


def configure(node: Node, variant: int, deliveries: Path) -> None:
    rate = "\nwrite-behind-rate = 1" * (node.name in WRITING_BEHIND)
    node.configure_member(config(variant, deliveries), settings=SETTINGS + rate)


def comparable(event: Mapping[str, Any]) -> str:
    """`ends` is told in the wall time of the node that is asked, and of the moment."""
    return json.dumps({**event, "ends": None}, sort_keys=True)


def comparable_leases(node: Node) -> dict[str, dict[str, Any]]:
    """With each end counted from the earliest, for the same reason."""
    leases = node.leases()
    ends = {key: datetime.fromisoformat(each["ends"]).timestamp() for key, each in leases.items()}
    return {key: {**each, "ends": ends[key] - min(ends.values())} for key, each in leases.items()}


def plan(faults: int, seed: int) -> Iterator[list[str]]:
    """Rounds of one fault or two. Each kind has its turn before any comes again. A store is wiped
    only at the start of a round, when it has no lease of a grace that no other node knows."""
    dice = random.Random(seed)
    kinds: list[str] = []
    while len(kinds) < faults:
        kinds += dice.sample(KINDS, len(KINDS))
    del kinds[faults:]
    while kinds:
        count = 1 if kinds[1:2] == ["wipe"] else dice.choice([1, 1, 2])
        yield kinds[:count]
        del kinds[:count]


def await_service(site: Site, crowd: Crowd) -> None:
    def is_whole() -> bool:
        crowd.raise_complaint()
        for node in site.nodes:
            expect_running(node)
        return sorted(node.role() for node in site.nodes) == ["active", *["standby"] * 2]

    def is_served() -> bool:
        crowd.raise_complaint()
        return len(crowd.acks - before) == 2

    wait_until(is_whole, "one active node and two standbys")
    before = crowd.acks.copy()
    wait_until(is_served, "ACKs in both families")


class Trial:
    def __init__(self, lab: Lab, seed: int, residents: int = 0) -> None:
        self.witness = Witness()
        self.faults: Counter[str] = Counter()
        self.applies = 0
        self.repeated_deliveries = 0
        self.rounds_written_behind = 0
        self.deliveries = lab.directory / "deliveries"
        self.deliveries.touch()
        self.site = Site(lab, etcd_members=3)
        self.site.etcd.start()
        for _ in range(3):
            node = self.site.node("")
            configure(node, 0, self.deliveries)
            node.start()
        wire = lab.enter_context(self.site.machine("crowd").packet_socket("eth0"))
        self.crowd = Crowd(wire, self.witness, seed, HOSTS, residents)
        self._random = random.Random(seed)
        self._faults = Faults(self.site, seed)
        self._unread = lab.enter_context(self.deliveries.open())
        self._unfinished_line = ""
        self._delivered = 0
        self._variant = 0

    @contextlib.contextmanager
    def load(self) -> Iterator[None]:
        with self.crowd.running():
            self.await_recovery()
            yield

    def suffer(self, kinds: Sequence[str], length_s: float | None = None) -> str:
        """Each fault begins while those before it last. Returns an account."""
        account = []
        self.crowd.longest_silence_s = 0
        self.rounds_written_behind += self.site.active().counter("written_behind_total") > 0
        with self._applying(), contextlib.ExitStack() as faults:
            for kind in kinds:
                began = time.monotonic()
                victim = faults.enter_context(self._faults.cause(kind))
                if kind == "wipe" and victim in WRITING_BEHIND:
                    self.witness.hear_of_lost_spool(began - LONGEST_LAG_S, time.monotonic() + 0.5)
                seconds = length_s or self._random.uniform(0, LONGEST_FAULT_S)
                time.sleep(seconds)
                self.faults[kind] += 1
                account.append(f"{kind} ({victim}) for {seconds:.1f} s")
        self.await_recovery()
        self.check()
        return f"{', and then '.join(account)}; no ACK for {self.crowd.longest_silence_s:.1f} s"

    def await_recovery(self) -> None:
        def is_inbox_empty() -> bool:
            done = self.site.etcd.etcdctl("get", "--prefix", "--keys-only", INBOX, check=False)
            return done.returncode == 0 and not done.stdout

        await_service(self.site, self.crowd)
        wait_until(is_inbox_empty, "the nodes' spools to be replayed")

    def check(self) -> None:
        """While the load goes on."""
        tenures, acknowledged = self.witness.tenures(), self.witness.acknowledged()
        active = self.site.active()
        self.witness.check_leases(tenures, self._holders(active))
        status = json.loads(active.leasectl("--json", "status").stdout)
        self.witness.check_version(status["config-version"])
        heard = len(self.witness.events)
        self._await_delivery(status["cluster"]["event"])
        self.witness.check_grants(acknowledged)
        for node in self.site.nodes:
            self._hear_journal(node, after=heard)

    def check_at_rest(self) -> None:
        """After the load. Leases still expire, so it looks again if an event comes meanwhile."""
        def stores() -> list[dict[str, dict[str, Any]]] | None:
            head = self.site.active().view()["event"]
            self._await_delivery(head)
            heads = {node.view()["event"] for node in nodes}
            found = [comparable_leases(node) for node in nodes]
            heads |= {self._delivered, *(node.view()["event"] for node in nodes)}
            return found if heads == {head} else None

        nodes, tenures = self.site.nodes, self.witness.tenures()
        first, *others = wait_until(stores, "the nodes and the consumer to be at the same event")
        holders = {address: lease["mac"] for address, lease in first.items()}
        self.witness.check_leases(tenures, holders)
        self.witness.check_grants(self.witness.acknowledged())
        self.witness.check_outcome(holders)
        for node, leases in zip(nodes[1:], others):
            if leases != first:
                raise Broken(f"{nodes[0].name} and {node.name} have different leases")
        if len({self._output(node, "--json", "versions") for node in nodes}) != 1:
            raise Broken("the nodes have different versions of the configuration")
        for node in nodes:
            self._hear_journal(node, after=0)
            self._output(node, "verify")

    def count_in_logs(self, text: str) -> int:
        return sum(run.output().count(text) for node in self.site.nodes for run in node.runs)

    @contextlib.contextmanager
    def _applying(self) -> Iterator[None]:
        """Every other round or so begins during an apply."""
        moment = self._random.uniform(-0.05, 0.05)
        if moment < 0:
            yield
            return
        self._variant += 1
        node = self.site.active()
        configure(node, self._variant, self.deliveries)
        apply = node.spawn_leasectl("apply", node.config_file)
        time.sleep(moment)
        yield
        if apply.wait() == 0:
            self.witness.version = json.loads(apply.output())["config-version"]
            self.applies += 1

    def _await_delivery(self, seq: int) -> None:
        """The consumer starts a program for each event, which a busy machine does more slowly
        than the crowd makes events. So the crowd waits too, and only a standstill is a failure."""
        self._read_deliveries()
        with self.crowd.paused():
            while self._delivered < seq:
                wait_until(self._read_deliveries, f"the delivery of event {self._delivered + 1}")

    def _read_deliveries(self) -> bool:
        """Whether any is new. An event may come again, but none before all that precede it."""
        before = self._delivered
        *lines, self._unfinished_line = (self._unfinished_line + self._unread.read()).split("\n")
        for event in map(json.loads, lines):
            if event["type"] == "gap" or event["seq"] > self._delivered + 1:
                raise Broken(f"the consumer missed event {self._delivered + 1}")
            self.witness.hear_events([comparable(event)], event["seq"] - 1)
            self.repeated_deliveries += event["seq"] <= self._delivered
            self._delivered = max(self._delivered, event["seq"])
        return self._delivered > before

    def _hear_journal(self, node: Node, after: int) -> None:
        """A node that has loaded a checkpoint lacks the events before that."""
        done = node.leasectl("--json", "events", "--after", after)
        lines = done.stdout if done.returncode == 0 else self._output(node, "--json", "events")
        if events := [json.loads(line) for line in lines.splitlines()]:
            self._await_delivery(events[-1]["seq"])
            self.witness.hear_events(map(comparable, events), events[0]["seq"] - 1)

    @staticmethod
    def _holders(node: Node) -> dict[str, str]:
        return {address: lease["mac"] for address, lease in node.leases().items()}

    @staticmethod
    def _output(node: Node, *words: Word) -> str:
        done = node.leasectl(*words)
        if done.returncode != 0:
            raise Broken(f"{node.name}: {done.stdout}{done.stderr}")
        return done.stdout


def summary(trial: Trial) -> str:
    witness = trial.witness
    kinds = ", ".join(f"{trial.faults[kind]} {kind}" for kind in dict.fromkeys(KINDS)
                      if trial.faults[kind])
    return (f"{trial.faults.total()} faults: {kinds}\n"
            f"{trial.count_in_logs('takes over') - 1} takeovers, {trial.applies} applies, "
            f"{trial.count_in_logs('grace lasts')} graces, "
            f"{trial.count_in_logs('loading the cluster')} loads of a checkpoint, "
            f"{trial.repeated_deliveries:,} repeated deliveries, "
            f"{trial.rounds_written_behind} rounds that began with renewals written behind\n"
            f"{trial.crowd.acks.total():,} ACKs for {len(witness.acknowledged()):,} leases, "
            f"{witness.changes_of_hands:,} on a used address, and {len(witness.events):,} events: "
            "none lost, changed or held twice\n"
            f"{trial.crowd.renewals}")


def suffer_faults(lab: Lab, faults: int, seed: int) -> str:
    trial = Trial(lab, seed, RESIDENTS)
    with trial.load():
        for kinds in plan(faults, seed):
            account = trial.suffer(kinds)
            print(f"{trial.faults.total()} of {faults}: {account}", file=sys.stderr, flush=True)
    trial.check_at_rest()
    return summary(trial)


if __name__ == "__main__":
    sys.exit(run_trial("chaos", __doc__, 50, suffer_faults))
