"""Machines that come, renew, release and vanish, and tell a witness of every reply."""

import contextlib
import itertools
import random
import select
import socket
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

from tools.lab.frames import Answer, Ask, answer_in, request
from tools.lab.witness import Witness

MACHINES = 30  # in each family, at any time
RETRY_S = 0.5
# A server counts whole seconds, and the lease clocks of a cluster's nodes differ a little.
CLOCK_SLACK_S = 1.5


@dataclass
class Machine:
    family: int
    mac: str
    due_at: float
    lease: Answer | None = None
    awaits_answer: bool = False
    has_left: bool = False  # by a release or a refusal


class Crowd:
    """No machine comes back after it has left, so none can win back a lease that was lost."""

    def __init__(self, wire: socket.socket, witness: Witness, seed: int) -> None:
        self.acks: Counter[int] = Counter()  # by family
        self.longest_silence_s = 0.0
        self._last_ack_at = time.monotonic()
        self._wire = wire
        self._witness = witness
        self._random = random.Random(seed)
        self._numbers = itertools.count(1)
        self._machines = [self._newcomer(family) for family in (4, 6) for _ in range(MACHINES)]
        # Each frame has an id of its own, and every reply to it is judged, however late.
        self._sent: list[tuple[Machine, Ask, float]] = []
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

    def _newcomer(self, family: int) -> Machine:
        mac = "02:cc:" + next(self._numbers).to_bytes(4, "big").hex(":")
        return Machine(family, mac, time.monotonic() + RETRY_S * self._random.random())

    def _stays(self, machine: Machine) -> bool:
        """Makes the machine's next move. One that gets no answer just renews again."""
        whim = self._random.random()
        if machine.has_left:
            return False
        if not machine.lease:
            self._send(machine, Ask.DISCOVER, None)
        elif machine.awaits_answer or whim < 0.7:
            self._send(machine, Ask.RENEW, machine.lease)
        else:
            if whim < 0.95:
                machine.has_left = True
                self._witness.hear_release(machine.mac, machine.lease.address)
                self._send(machine, Ask.RELEASE, machine.lease)
            return False
        return True

    def _send(self, machine: Machine, ask: Ask, earlier: Answer | None) -> None:
        machine.due_at, machine.awaits_answer = time.monotonic() + RETRY_S, True
        self._sent.append((machine, ask, time.monotonic()))
        self._wire.send(request(machine.family, ask, len(self._sent), machine.mac, earlier))

    def _hear(self, answer: Answer) -> None:
        machine, ask, sent_at = self._sent[answer.xid - 1]
        if machine.has_left:
            return
        if not answer.address:
            if ask == Ask.RENEW and machine.lease:
                self._witness.hear_refusal(machine.mac, machine.lease.address)
                machine.has_left = True
        elif ask == Ask.DISCOVER:
            self._witness.hear_offer(machine.mac, answer.address, sent_at)
            # A server that wakes answers a backlog of DISCOVERs, and one REQUEST is enough.
            if not machine.lease and time.monotonic() < sent_at + RETRY_S:
                self._send(machine, Ask.REQUEST, answer)
        else:
            until = sent_at + answer.lease_time_s - CLOCK_SLACK_S
            self._witness.hear_ack(machine.mac, answer.address, until)
            now = time.monotonic()
            self.longest_silence_s = max(self.longest_silence_s, now - self._last_ack_at)
            self._last_ack_at = now
            self.acks[machine.family] += 1
            machine.lease, machine.awaits_answer = answer, False
            machine.due_at = now + self._random.uniform(0.5, 3)
