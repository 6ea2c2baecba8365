"""Machines that come, renew, reboot, release and vanish, and tell a witness of every reply."""

import contextlib
import itertools
import random
import select
import socket
import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace

from tools.lab.frames import Answer, Ask, answer_in, request
from tools.lab.witness import Witness

MACHINES = 30  # in each family, at any time, and the hosts besides
RETRY_S = 0.5
# A server counts whole seconds, and the lease clocks of a cluster's nodes differ a little.
CLOCK_SLACK_S = 1.5
# What a machine with a lease does next, in percent.
MOVES = {"renew": 65, "reboot": 8, "release and return": 7, "release": 15, "vanish": 5}


@dataclass
class Machine:
    family: int
    mac: str
    due_at: float
    is_host: bool = False
    is_resident: bool = False
    lease: Answer | None = None
    ends_at: float = 0  # as it was last told
    address: str = ""  # its last, which the server owes it even after a reboot
    last_ask: Ask | None = None  # while it awaits the answer
    first_xid: int = 0  # answers to earlier frames are of an exchange that it has given up
    renewal_xid: int = 0  # the first frame of the renewal that is under way; 0 for none


@dataclass
class Renewals:
    """A renewal is repeated until an ACK comes or the lease ends, and counts from then on."""

    tried: int = 0
    answered: int = 0
    requests: int = 0
    answered_requests: int = 0

    def __str__(self) -> str:
        def share(part: int, whole: int) -> str:
            # Rounded down, so that 100% means all.
            return f"{part:,} of {whole:,} ({10_000 * part // max(whole, 1) / 100:.2f}%)"

        return (f"{share(self.answered, self.tried)} renewals answered before the lease ended, "
                f"and {share(self.answered_requests, self.requests)} of their single requests")


class Crowd:
    """A machine uses its address until the end that it was told, and then starts again.

    `hosts` are MACs that have reservations. Each is a machine in both families, and always returns.
    So many `residents` in each family only renew and reboot, and so outlast any fault.
    """

    def __init__(self, wire: socket.socket, witness: Witness, seed: int,
                 hosts: Sequence[str] = (), residents: int = 0) -> None:
        self.acks: Counter[int] = Counter()  # by family
        self.acks_by_sender: Counter[str] = Counter()  # by the server's MAC
        self.renewals = Renewals()
        self.longest_silence_s = 0.0
        self._last_ack_at = time.monotonic()
        self._wire = wire
        self._witness = witness
        self._random = random.Random(seed)
        self._numbers = itertools.count(1)
        self._machines = [self._newcomer(family) for family in (4, 6) for _ in range(MACHINES)]
        self._machines += [Machine(family, mac, self._soon(), is_host=True)
                           for family in (4, 6) for mac in hosts]
        self._machines += [replace(self._newcomer(family), is_resident=True)
                           for family in (4, 6) for _ in range(residents)]
        # Each frame has an id of its own, so that a reply is judged by when it was asked for.
        self._sent: list[tuple[Machine, Ask, float]] = []
        self._unanswered_renewals: set[int] = set()
        self._outcome: Future[None] = Future()
        self._is_paused = False

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        stop = threading.Event()
        with ThreadPoolExecutor(1) as thread:
            self._outcome = thread.submit(self._run, stop)
            try:
                yield
            finally:
                stop.set()
        self.raise_complaint()

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        """No machine begins an exchange, and so this time does not count as silence."""
        self._is_paused = True
        yield
        self._last_ack_at = time.monotonic()
        self._is_paused = False

    def raise_complaint(self) -> None:
        if self._outcome.done():
            self._outcome.result()

    def _run(self, stop: threading.Event) -> None:
        while not stop.is_set():
            place, machine = min(enumerate(self._machines), key=lambda each: each[1].due_at)
            rest_s = 0.05 if self._is_paused else max(0, machine.due_at - time.monotonic())
            if select.select([self._wire], [], [], rest_s)[0]:
                if answer := answer_in(self._wire.recv(2048)):
                    self._hear(answer)
            elif not self._is_paused and not self._stays(machine):
                self._machines[place] = self._newcomer(machine.family)

    def _soon(self) -> float:
        return time.monotonic() + RETRY_S * self._random.random()

    def _newcomer(self, family: int) -> Machine:
        mac = "02:cc:" + next(self._numbers).to_bytes(4, "big").hex(":")
        return Machine(family, mac, self._soon())

    def _stays(self, machine: Machine) -> bool:
        """Makes the machine's next move."""
        left_s = machine.ends_at - time.monotonic()
        if machine.lease and left_s <= 0:
            self._start_over(machine)
        if not machine.lease:
            self._send(machine, Ask.DISCOVER, None)
        elif machine.renewal_xid:
            self._send(machine, Ask.RENEW, machine.lease)
        elif left_s < CLOCK_SLACK_S + RETRY_S:  # as at the end of a draining lease
            machine.due_at = machine.ends_at
        else:
            return self._follow_whim(machine, machine.lease)
        return True

    def _follow_whim(self, machine: Machine, lease: Answer) -> bool:
        [move] = self._random.choices(list(MOVES), list(MOVES.values()))
        if move == "renew" or (machine.is_resident and move != "reboot"):
            machine.renewal_xid = len(self._sent) + 1
            self._send(machine, Ask.RENEW, lease)
            return True
        if move.startswith("release"):
            self._give_up_address(machine)
            self._send(machine, Ask.RELEASE, lease)
        self._start_over(machine)
        return machine.is_host or move in ("reboot", "release and return")

    def _start_over(self, machine: Machine) -> None:
        self.renewals.tried += machine.renewal_xid != 0
        machine.lease, machine.last_ask, machine.renewal_xid = None, None, 0
        machine.first_xid, machine.due_at = len(self._sent) + 1, self._soon()

    def _give_up_address(self, machine: Machine) -> None:
        self._witness.hear_release(machine.mac, machine.address)
        machine.address = ""

    def _send(self, machine: Machine, ask: Ask, earlier: Answer | None) -> None:
        machine.due_at, machine.last_ask = time.monotonic() + RETRY_S, ask
        self._sent.append((machine, ask, time.monotonic()))
        if ask == Ask.RENEW:
            self.renewals.requests += 1
            self._unanswered_renewals.add(len(self._sent))
        self._wire.send(request(machine.family, ask, len(self._sent), machine.mac, earlier))

    def _hear(self, answer: Answer) -> None:
        machine, ask, sent_at = self._sent[answer.xid - 1]
        if ask == Ask.DISCOVER:
            if answer.address:
                self._hear_offer(machine, answer, sent_at)
        elif answer.xid < machine.first_xid:
            return
        elif answer.address:
            self._hear_ack(machine, answer, sent_at)
        elif ask == Ask.RENEW and machine.lease:
            # A pair's other server has no binding for a host, and says so to a Rebind.
            if machine.is_host and machine.family == 6 and (
                    answer.server_id != machine.lease.server_id):
                return
            self._witness.hear_refusal(machine.mac, machine.lease.address)
            self._start_over(machine)

    def _hear_offer(self, machine: Machine, offer: Answer, sent_at: float) -> None:
        self._witness.hear_offer(machine.mac, offer.address, sent_at)
        # It takes the first offer for its latest DISCOVER. A server that wakes answers older ones.
        if machine.last_ask != Ask.DISCOVER or time.monotonic() >= sent_at + RETRY_S:
            return
        if offer.address != machine.address:  # the server may end the old lease at the REQUEST
            self._give_up_address(machine)
        machine.first_xid = len(self._sent) + 1
        self._send(machine, Ask.REQUEST, offer)

    def _hear_ack(self, machine: Machine, ack: Answer, sent_at: float) -> None:
        if ack.address != machine.address:
            self._give_up_address(machine)
        ends_at, now = sent_at + ack.lease_time_s, time.monotonic()
        self._witness.hear_ack(machine.mac, ack.address, ends_at - CLOCK_SLACK_S)
        self.longest_silence_s = max(self.longest_silence_s, now - self._last_ack_at)
        self._last_ack_at = now
        self.acks[machine.family] += 1
        self.acks_by_sender[ack.sender] += 1
        if ack.xid in self._unanswered_renewals:
            self._unanswered_renewals.remove(ack.xid)
            self.renewals.answered_requests += 1
        if ack.xid < machine.renewal_xid:
            return
        if machine.renewal_xid:
            self.renewals.tried += 1
            self.renewals.answered += now < machine.ends_at
        machine.lease, machine.address, machine.ends_at = ack, ack.address, ends_at
        machine.last_ask, machine.renewal_xid = None, 0
        machine.due_at = now + self._random.uniform(0.5, 3)
