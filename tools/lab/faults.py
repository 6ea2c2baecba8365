"""What goes wrong with a cluster. Each fault lasts for a `with` block, and they may be nested."""

import contextlib
import itertools
import random
import shutil
import signal
import time
from collections.abc import Iterator, Sequence

from tools.lab.cluster import Node, Site
from tools.lab.etcd import Member
from tools.lab.net import Namespace
from tools.lab.witness import Broken

KINDS = ["kill", "pause", "long-pause", "wipe", "restart", "handover", "cut-from-etcd",
         "cut-from-a-member", "kill-etcd-leader", "isolate-etcd-leader", "split-etcd",
         "kill-etcd-quorum", "long-outage", "long-partition", "partition", "partition", "partition"]
# Enough for two checkpoints, after which the log that the node needs is gone.
LONG_PAUSE_S = 24
LEASE_S, GRACE_S = 12, 20
# By then a node that is cut off has begun its grace, and the others have missed it.
NOTICE_S = 5
# Each way to cut the nodes and etcd in two, by the side without a quorum: whether it has the active
# node, its number of standbys, and its member of etcd.
SIDES = [side for side in itertools.product((False, True), range(3), (None, "follower", "leader"))
         if side != (False, 0, None)]

_tables = itertools.count()


@contextlib.contextmanager
def partition(namespace: Namespace, addresses: Sequence[str]) -> Iterator[None]:
    """Packets vanish in both directions, and no sender is told."""
    table, others = f"ip partition{next(_tables)}", "{ " + ", ".join(addresses) + " }"
    namespace.run("nft", f"""table {table} {{
        chain in {{ type filter hook input priority 0; ip saddr {others} drop; }}
        chain out {{ type filter hook output priority 0; ip daddr {others} drop; }}
    }}""")
    try:
        yield
    finally:
        namespace.run("nft", f"delete table {table}")


@contextlib.contextmanager
def divided_clients(site: Site, nodes: Sequence[Node]) -> Iterator[None]:
    """Machines whose MACs end in two zero bits reach only these nodes, and those whose MACs end
    in two ones reach only the others."""
    table = f"bridge partition{next(_tables)}"
    rules = "".join(f'oifname "{node.switch_port}" @ll,94,2 {3 if node in nodes else 0} '
                    f'iifname != {{ {", ".join(each.switch_port for each in site.nodes)} }} drop; '
                    for node in site.nodes)
    site.switch.run("nft", f"""table {table} {{
        chain forward {{ type filter hook forward priority 0; {rules} }}
    }}""")
    try:
        yield
    finally:
        site.switch.run("nft", f"delete table {table}")


@contextlib.contextmanager
def paused(node: Node) -> Iterator[None]:
    node.process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        node.process.send_signal(signal.SIGCONT)


class Faults:
    """Each fault yields the name of what it has hit."""

    def __init__(self, site: Site, seed: int) -> None:
        self._site = site
        self._etcd = site.etcd
        self._random = random.Random(seed)
        self._absent: list[Node] = []
        self._sides = itertools.cycle(self._random.sample(SIDES, len(SIDES)))

    def cause(self, kind: str) -> contextlib.AbstractContextManager[str]:
        return contextlib.contextmanager(getattr(self, "_" + kind.replace("-", "_")))()

    def _kill(self, wipe: bool = False) -> Iterator[str]:
        with self._taking_out() as node:
            node.kill()
            if wipe:
                shutil.rmtree(node.data_dir)
            yield node.name
            node.launch()

    def _wipe(self) -> Iterator[str]:
        return self._kill(wipe=True)

    def _restart(self) -> Iterator[str]:
        with self._taking_out() as node:
            node.stop()
            yield node.name
            node.launch()

    def _pause(self) -> Iterator[str]:
        with self._taking_out() as node, paused(node):
            yield node.name

    def _long_pause(self) -> Iterator[str]:
        with self._taking_out() as node, paused(node):
            time.sleep(LONG_PAUSE_S)
            yield node.name

    def _handover(self) -> Iterator[str]:
        """It runs beside whatever comes next, so it may well be refused."""
        node = self._victim(active_share=1)
        command = node.spawn_leasectl("cluster", "handover")
        yield node.name
        command.stop()

    def _cut_from_etcd(self) -> Iterator[str]:
        node = self._victim()
        with partition(node.namespace, [member.address for member in self._etcd.members]):
            yield node.name

    def _cut_from_a_member(self) -> Iterator[str]:
        node, member = self._victim(), self._random.choice(self._etcd.members)
        with partition(node.namespace, [member.address]):
            yield f"{node.name} from {member.address}"

    def _partition(self) -> Iterator[str]:
        has_active, standbys, member_role = next(self._sides)
        active, leader = self._victim(active_share=1), self._etcd_leader()
        others = [node for node in self._site.nodes if node is not active]
        nodes = [active] * has_active + self._random.sample(others, standbys)
        follower = next(each for each in self._etcd.members if each is not leader)
        members = [leader if member_role == "leader" else follower] if member_role else []
        with self._cut_off(nodes, members):
            time.sleep(NOTICE_S)
            yield ", ".join([node.name for node in nodes] + [each.address for each in members])

    def _long_partition(self) -> Iterator[str]:
        """Until the node's grace is over, and its addresses are reused."""
        node = self._victim(active_share=0.5)
        with self._cut_off([node], []):
            time.sleep(GRACE_S + LEASE_S + NOTICE_S)
            yield node.name

    def _long_outage(self) -> Iterator[str]:
        """Longer than a lease."""
        for victims in self._kill_members(self._etcd.members):
            time.sleep(LEASE_S + 1)
            yield victims

    @contextlib.contextmanager
    def _cut_off(self, nodes: Sequence[Node], members: Sequence[Member]) -> Iterator[None]:
        beyond = [each.address for each in self._etcd.members if each not in members]
        beyond += [each.backbone_address for each in self._site.nodes if each not in nodes]
        with contextlib.ExitStack() as partitions:
            for namespace in [each.namespace for each in nodes] + [m.namespace for m in members]:
                partitions.enter_context(partition(namespace, beyond))
            if 0 < len(nodes) < len(self._site.nodes):
                partitions.enter_context(divided_clients(self._site, nodes))
            yield

    def _kill_etcd_leader(self) -> Iterator[str]:
        return self._kill_members([self._etcd_leader()])

    def _kill_etcd_quorum(self) -> Iterator[str]:
        return self._kill_members(self._random.sample(self._etcd.members, 2))

    def _isolate_etcd_leader(self) -> Iterator[str]:
        return self._isolate([self._etcd_leader()])

    def _split_etcd(self) -> Iterator[str]:
        return self._isolate(self._etcd.members)

    def _kill_members(self, members: Sequence[Member]) -> Iterator[str]:
        running = [member for member in members if member.process.running()]
        for member in running:
            member.process.kill()
        yield ", ".join(member.address for member in members)
        for member in running:
            self._etcd.launch(member)

    def _isolate(self, members: Sequence[Member]) -> Iterator[str]:
        """From the other members. The servers still reach them."""
        with contextlib.ExitStack() as partitions:
            for member in members:
                others = [other.address for other in self._etcd.members if other is not member]
                partitions.enter_context(partition(member.namespace, others))
            yield ", ".join(member.address for member in members)

    def _etcd_leader(self) -> Member:
        anyone = self._random.choice(self._etcd.members)
        return self._etcd.leader() or anyone

    def _victim(self, active_share: float = 0.8) -> Node:
        present = [node for node in self._site.nodes if node not in self._absent]
        self._random.shuffle(present)
        if self._random.random() >= active_share:
            return present[0]
        return next((node for node in present if node.role() in ("active", "taking-over")),
                    present[0])

    @contextlib.contextmanager
    def _taking_out(self) -> Iterator[Node]:
        node = self._victim()
        expect_running(node)
        self._absent.append(node)
        yield node
        self._absent.remove(node)


def expect_running(node: Node) -> None:
    if not node.process.running():
        raise Broken(f"{node.name} ended by itself:\n{node.process.output()}")
