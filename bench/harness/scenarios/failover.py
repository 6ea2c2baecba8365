"""How soon a cluster answers again after a crash, and after a handover."""

import itertools
import random
import select
import socket
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from bench.harness.output import progress
from bench.harness.scenario import Result, Settings, Target
from tools.lab.cluster import Node, Site
from tools.lab.frames import Answer, Ask, answer_in, request
from tools.lab.net import TIMEOUT_S, Lab, LabError, wait_until
from tools.lab.server import program

# After a crash: the default takeover-time, and a second.
MOST_SECONDS = {"crash": 4, "handover": 1}
KNOCK_INTERVAL_S = 0.02
MAC = "02:cc:00:00:00:01"
SUBNETS = """
    [[subnet]]
    cidr = "10.0.0.0/24"
    probe = false
    pool = [{ range = "10.0.0.100-10.0.0.199" }]
    [[subnet]]
    cidr = "10.64.0.0/12"
    lease-time = "1h"
    probe = false
    pool = [{ range = "10.64.1.0-10.79.255.0" }]
"""


class ProbingClient:
    """A client that renews its lease over and over."""

    def __init__(self, wire: socket.socket) -> None:
        self._wire = wire
        self._xids = itertools.count(1)
        offer = self._ask(Ask.DISCOVER, None)
        self._lease = self._ask(Ask.REQUEST, offer)

    def await_ack(self, but_from: str) -> None:
        if self._ask(Ask.RENEW, self._lease, but_from).address != self._lease.address:
            raise LabError("the new server has refused the lease")

    def _ask(self, ask: Ask, earlier: Answer | None, but_from: str = "") -> Answer:
        first_xid, give_up_at = next(self._xids), time.monotonic() + TIMEOUT_S
        while time.monotonic() < give_up_at:
            self._wire.send(request(4, ask, next(self._xids), MAC, earlier))
            again_at = time.monotonic() + KNOCK_INTERVAL_S
            while select.select([self._wire], [], [], max(0, again_at - time.monotonic()))[0]:
                answer = answer_in(self._wire.recv(2048))
                if answer and answer.xid > first_xid and answer.sender != but_from:
                    return answer
        raise LabError(f"no server has answered for {TIMEOUT_S:g} s")


def measure(settings: Settings) -> Result:
    rounds, leases = (2, 10_000) if settings.quick else (7, 1_000_000)
    result = Result(
        f"Three servers with default settings and {leases:,} leases, on an etcd of three members. "
        f"A client renews every {KNOCK_INTERVAL_S * 1000:g} ms. The time runs from SIGKILL, or "
        "from the start of `leasectl cluster handover`, to the first ACK of another server.")
    with (tempfile.TemporaryDirectory(dir=settings.data_directory) as directory,
          Lab(Path(directory)) as lab):
        site = filled_site(lab, leases)
        knocker = ProbingClient(lab.enter_context(site.machine("client").packet_socket("eth0")))
        causes: dict[str, Callable[[Node], object]] = {
            "crash": Node.kill, "handover": lambda node: node.spawn_leasectl("cluster", "handover")}
        for name, cause in causes.items():
            times = [time_to_resume(site, knocker, cause) for _ in range(rounds)]
            progress(f"{name}: " + ", ".join(f"{seconds:.2f} s" for seconds in times))
            result.runs.append({"after": name, "seconds": times})
            result.rows.append({"after a": name, "rounds": rounds,
                                "median s": statistics.median(times), "worst s": max(times)})
            result.targets.append(Target(
                f"Answers resume within {MOST_SECONDS[name]} s of a {name}",
                max(times) <= MOST_SECONDS[name]))
    return result


def filled_site(lab: Lab, leases: int) -> Site:
    site = Site(lab, etcd_members=3)
    site.etcd.start()
    for _ in range(3):
        site.node(SUBNETS).start()
    first = site.active()
    site.machine("relay").run(
        program("leasestorm"), "-i", "eth0", "--server", first.address, "--source", "10.0.0.99",
        "--server-mac", first.namespace.mac("eth0"), "--subnet", "10.64.0.0/12",
        "--clients", leases, "--window", 1024, "--retries", 10)
    if (granted := first.view()["event"]) < leases:
        raise LabError(f"the cluster has {granted:,} events after {leases:,} clients have asked")
    return site


def time_to_resume(site: Site, knocker: ProbingClient, cause: Callable[[Node], object]) -> float:
    active = site.active()
    wait_until(lambda: [node["role"] for node in active.view()["nodes"]].count("standby") == 2,
               "two standbys")
    its_mac = active.namespace.mac("eth0")
    # So that the rounds fall anywhere between two keep-alives, and between two looks of etcd's.
    time.sleep(random.uniform(0, 0.5))
    began = time.monotonic()
    cause(active)
    knocker.await_ack(but_from=its_mac)
    seconds = time.monotonic() - began
    if not active.process.running():
        active.start()
    return seconds
