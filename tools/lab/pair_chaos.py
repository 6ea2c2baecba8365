"""Harms the two loaded servers of a pair, and checks that no address is ever held twice.

The seed decides each fault's kind, victim and length, but not what the servers are doing just then.
"""

import contextlib
import ipaddress
import random
import signal
import sys
import time
from collections import Counter
from collections.abc import Iterator, Sequence

from tools.lab.crowd import MACHINES, Crowd
from tools.lab.net import Lab, Namespace, veth, wait_until
from tools.lab.server import Server
from tools.lab.trials import run_trial
from tools.lab.witness import Broken, Witness

KINDS = ["resize", "kill", "pause", "restart", "cut"]
SHARES = ["even", "odd"]
LEASE_S = 6
SHORT_FAULT_S = 3
# Every lease of the victim ends, and its clients have the time to find the other server.
LONG_FAULT_S = LEASE_S + 2
LONG_FAULT_CHANCE = 0.15
# With the last byte of its addresses. Two are in the pools, one in each share.
HOSTS = {"02:dd:00:00:00:01": 10, "02:dd:00:00:00:02": 150, "02:dd:00:00:00:03": 151}


def config(first: int = 100, last: int = 230) -> str:
    """Nothing is probed, so the shares alone must keep the servers apart."""
    text = '[[port]]\ninterface = "eth0"\n[pair]\neven = "10.0.0.1"\nodd = "10.0.0.2"\n'
    for cidr, pool in [("10.0.0.0/24", f"10.0.0.{first}-10.0.0.{last}"),
                       ("fd00::/64", f"fd00::{first:x}-fd00::{last:x}")]:
        text += (f'[[subnet]]\ncidr = "{cidr}"\nlease-time = "{LEASE_S}s"\noffer-time = "2s"\n'
                 f'probe = false\npool = [{{ range = "{pool}" }}]\n')
    for mac, number in HOSTS.items():
        text += (f'[[host]]\nname = "node-{number}"\nmac = "{mac}"\n'
                 f'addresses = ["10.0.0.{number}", "fd00::{number:x}"]\n')
    return text


def share_of(address: str) -> str:
    return SHARES[int(ipaddress.ip_address(address)) % 2]


def plan(faults: int, seed: int) -> Iterator[list[str]]:
    """Rounds of one fault or two. A resizing comes first, since it needs both servers."""
    dice = random.Random(seed)
    while faults:
        kinds = dice.sample(KINDS, min(faults, dice.choice([1, 1, 2])))
        faults -= len(kinds)
        yield sorted(kinds, key=KINDS.index)


class PairTrial:
    """Server N has 10.0.0.N and fd00::N. The first is the even one."""

    def __init__(self, lab: Lab, seed: int) -> None:
        self.witness = Witness()
        self.faults: Counter[str] = Counter()
        self.long_faults = 0
        self.servers: dict[str, Server] = {}
        self._lab = lab
        self._random = random.Random(seed)
        self._switch = lab.namespace("switch")
        self._switch.bridge("clients")
        for number, share in enumerate(SHARES, 1):
            machine = self._machine(share)
            machine.add_address("eth0", f"10.0.0.{number}/24", f"fd00::{number}/64")
            self.servers[share] = Server(machine, lab.directory / share, config())
            lab.callback(self.servers[share].stop)
        wire = lab.enter_context(self._machine("crowd").packet_socket("eth0"))
        self.crowd = Crowd(wire, self.witness, seed, hosts=list(HOSTS))

    @contextlib.contextmanager
    def load(self) -> Iterator[None]:
        for server in self.servers.values():
            server.namespace.link_local("eth0")
            server.start()
        with self.crowd.running():
            self._await_acks()
            yield

    def suffer(self, kinds: Sequence[str], length_s: float | None = None) -> str:
        """A second fault hits the other server while the first lasts. Returns an account."""
        account = []
        victims = self._random.sample(SHARES, 2)
        with contextlib.ExitStack() as faults:
            for kind, victim in zip(kinds, victims):
                faults.enter_context(contextlib.contextmanager(getattr(self, "_" + kind))(victim))
                is_long = self._random.random() < LONG_FAULT_CHANCE
                seconds = length_s or (
                    LONG_FAULT_S if is_long else self._random.uniform(0, SHORT_FAULT_S))
                time.sleep(seconds)
                self.faults[kind] += 1
                self.long_faults += seconds >= LONG_FAULT_S
                account.append(f"{kind} ({victim}) for {seconds:.1f} s")
                outages = set(kinds[:len(account)]) - {"resize"}
                if seconds >= LONG_FAULT_S and outages == {kind}:
                    self._check_survivor(victim)
        self._await_acks()
        self.check()
        return ", and then ".join(account)

    def check(self) -> None:
        """While the load goes on. Every lease that a client counts on is with its server."""
        tenures, holders = self.witness.tenures(), {}
        for share, server in self.servers.items():
            if not server.process.running():
                raise Broken(f"the {share} server ended by itself:\n{server.process.output()}")
            for address, lease in server.leases().items():
                if lease["mac"] not in HOSTS and share_of(address) != share:
                    raise Broken(f"the {share} server has leased {address}")
                holders[address] = lease["mac"]
        self.witness.check_leases(tenures, holders)

    def _check_survivor(self, victim: str) -> None:
        def holds_everyone() -> bool:
            self.crowd.raise_complaint()
            holders = self.witness.holders
            pooled = [address for address, mac in holders.items() if mac not in HOSTS]
            # Some machines are always between two leases.
            return (all(share_of(address) != victim for address in pooled)
                    and len(pooled) >= 2 * MACHINES * 0.9
                    and len(holders) - len(pooled) == 2 * len(HOSTS))

        wait_until(holds_everyone, f"the clients of the {victim} server to move", timeout_s=15)

    def _await_acks(self) -> None:
        def is_served() -> bool:
            self.crowd.raise_complaint()
            return len(self.crowd.acks - before) == 2

        before = self.crowd.acks.copy()
        wait_until(is_served, "ACKs in both families")

    def _machine(self, name: str) -> Namespace:
        machine = self._lab.namespace(name)
        veth(self._switch, f"to-{name}", machine, "eth0")
        self._switch.ip(f"link set to-{name} master clients")
        return machine

    def _kill(self, victim: str) -> Iterator[None]:
        self.servers[victim].kill()
        yield
        self.servers[victim].start()

    def _restart(self, victim: str) -> Iterator[None]:
        self.servers[victim].stop()
        yield
        self.servers[victim].start()

    def _pause(self, victim: str) -> Iterator[None]:
        self.servers[victim].process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.servers[victim].process.send_signal(signal.SIGCONT)

    def _cut(self, victim: str) -> Iterator[None]:
        """From the clients' wire. It keeps its carrier, and so notices nothing."""
        self._switch.ip(f"link set to-{victim} nomaster")
        yield
        self._switch.ip(f"link set to-{victim} master clients")

    def _resize(self, first: str) -> Iterator[None]:
        """Meanwhile the servers disagree about both ends of the pools."""
        def apply_to(server: Server) -> None:
            server.configure(text)
            server.ctl("apply", server.config_file)

        text = config(self._random.randint(90, 120), self._random.randint(220, 250))
        apply_to(self.servers[first])
        yield
        apply_to(next(each for share, each in self.servers.items() if share != first))


def summary(trial: PairTrial) -> str:
    witness, crowd = trial.witness, trial.crowd
    kinds = ", ".join(f"{trial.faults[kind]} {kind}" for kind in KINDS if trial.faults[kind])
    acks = " and ".join(
        f"{crowd.acks_by_sender[server.namespace.mac('eth0')]:,} from the {share} server"
        for share, server in trial.servers.items())
    return (f"{trial.faults.total()} faults: {kinds}; {trial.long_faults} outlasted a lease\n"
            f"ACKs: {acks}\n{len(witness.acknowledged()):,} leases, "
            f"{witness.changes_of_hands:,} on a used address: none lost or held twice\n"
            f"{crowd.renewals}")


def suffer_faults(lab: Lab, faults: int, seed: int) -> str:
    trial = PairTrial(lab, seed)
    with trial.load():
        for kinds in plan(faults, seed):
            account = trial.suffer(kinds)
            print(f"{trial.faults.total()} of {faults}: {account}", file=sys.stderr, flush=True)
    for server in trial.servers.values():
        server.ctl("verify")
    return summary(trial)


if __name__ == "__main__":
    sys.exit(run_trial("chaos --pair", __doc__, 50, suffer_faults))
