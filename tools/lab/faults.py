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
         "kill-etcd-quorum"]
# Enough for two checkpoints, after which the log that the node needs is gone.
LONG_PAUSE_S = 24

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
