"""Kills a loaded server at random moments, and holds each restart to what it had said before.

The seed decides each kill's phase and delay. What the server is doing just then is up to the
scheduler, so a seed repeats the plan of a run, not its every step.
"""

import contextlib
import random
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from tools.lab.net import Lab, Word, veth, wait_until
from tools.lab.server import Server, program
from tools.lab.trials import run_trial
from tools.lab.witness import Broken, Witness

PHASES = ["load", "apply", "start-up"]
LINKS = 4
WORKERS = 2
LEASES_A_SECOND = 100  # in each family
CLIENTS_A_ROUND = 20_000
RELAYS = [("10.0.0.1", "10.0.0.2", "10.64.0.0/16"), ("fd00::1", "fd00::2", "fd40::/64")]


def config(variant: int) -> str:
    """Odd variants lack a few addresses, so each change drains leases or restores them."""
    text = '[[port]]\ninterface = "eth0"\n'
    for link in range(LINKS):
        first = 20 if variant % 2 else 10
        v4, v6 = f"10.{64 + link}", f"fd40:0:0:{link}:"
        for cidr, pool in [(f"{v4}.0.0/16", f"{v4}.0.{first}-{v4}.255.250"),
                           (f"{v6}:/64", f"{v6}:{first}0-{v6}:ffff")]:
            text += (f'[[subnet]]\ncidr = "{cidr}"\nlink = "rack-{link}"\nlease-time = "7d"\n'
                     f'pool = [{{ range = "{pool}" }}]\n')
    return text


class Trial:
    def __init__(self, lab: Lab, seed: int) -> None:
        self.witness = Witness()
        self.kills: Counter[str] = Counter()
        self.applies_cut_short = 0
        self._random = random.Random(seed)
        self._directory = lab.directory
        self._variant = 0
        self._host, self._relay = lab.namespace("host"), lab.namespace("relay")
        veth(self._host, "eth0", self._relay, "eth0")
        self._host.add_address("eth0", "10.0.0.1/24", "fd00::1/64")
        self._host.link_local("eth0")
        self._server_mac = self._host.mac("eth0")
        self.server = Server(self._host, lab.directory / "server", config(0), WORKERS)
        self._start()

    def run(self, kills: int) -> None:
        for _ in range(kills):
            self.kill(self._random.choice(PHASES))
            self.restart_and_check()

    def kill(self, phase: str) -> None:
        """A kill during start-up takes another one first, which is not counted."""
        moment = self._random.random()
        with self._following_events(), self._load():
            if phase == "apply":
                self._kill_during_apply(moment)
            elif phase == "start-up":
                self._kill_during_start_up(moment)
            else:
                time.sleep(0.2 * moment)
                self._kill_server()
        self.kills[phase] += 1

    def restart_and_check(self) -> None:
        """The files must pass as the kill has left them, with the last commits in the log."""
        self._output("verify", self.server.data_dir)
        self._start()
        holders = {address: lease["mac"] for address, lease in self.server.leases().items()}
        self.witness.check(holders, self._output("--json", "events").splitlines(),
                           self.server.ctl("status")["config-version"])
        self._output("verify")

    def _start(self) -> None:
        self.server.start()
        self._start_up_s = time.monotonic() - self.server.process.started_at

    def _kill_server(self) -> None:
        if not self.server.process.running():
            raise Broken(f"the server ended by itself:\n{self.server.process.output()}")
        self.server.kill()

    def _kill_during_apply(self, moment: float) -> None:
        """One whole apply tells how long the next will take."""
        began = time.monotonic()
        self.witness.version = self.server.ctl("apply", self._next_variant())["config-version"]
        took_s = time.monotonic() - began
        apply = self.server.spawn_leasectl("apply", self._next_variant())
        time.sleep(took_s * moment)
        self._kill_server()
        if apply.wait() == 0:
            self.witness.version += 1
        else:
            self.applies_cut_short += 1

    def _kill_during_start_up(self, moment: float) -> None:
        """The start has a backlog to replay, and a changed file to apply."""
        self._kill_server()
        self._next_variant()
        self.server.launch()
        time.sleep(self._start_up_s * moment)
        self._kill_server()

    def _next_variant(self) -> Path:
        self._variant += 1
        self.server.configure(config(self._variant), WORKERS)
        return self.server.config_file

    @contextlib.contextmanager
    def _load(self) -> Iterator[None]:
        """Machines that no other round has, so that none can win back a lease that was lost."""
        round_number = self.kills.total()
        logs = [self._directory / f"acks-{round_number}-{family}" for family in (4, 6)]
        storms = [self._relay.spawn(
            program("leasestorm"), "-i", "eth0", "--server", server, "--source", source,
            "--server-mac", self._server_mac, "--subnet", subnet, "--links", LINKS,
            "--clients", CLIENTS_A_ROUND, "--mac-offset", round_number * CLIENTS_A_ROUND,
            "--rate", LEASES_A_SECOND, "--window", 256, "--ack-log", log)
            for log, (server, source, subnet) in zip(logs, RELAYS)]
        wait_until(lambda: all(log.exists() and log.stat().st_size for log in logs), "ACKs")
        yield
        for storm, log in zip(storms, logs):
            if storm.stop() != 0:
                raise Broken(f"leasestorm found fault:\n{storm.output()}")
            for line in log.read_text().splitlines():
                mac, address = line.split()[:2]
                self.witness.hear_ack(mac, address)

    @contextlib.contextmanager
    def _following_events(self) -> Iterator[None]:
        """An event that was given out a moment before the kill counts too."""
        after = len(self.witness.events)
        follower = self.server.spawn_leasectl("events", "--follow", "--after", after)
        yield
        follower.stop()
        self.witness.hear_events((line for line in follower.lines() if line.startswith("{")), after)

    def _output(self, *words: Word) -> str:
        done = self.server.leasectl(*words)
        if done.returncode != 0:
            raise Broken(done.stderr)
        return done.stdout


def summary(trial: Trial) -> str:
    kills, witness = trial.kills, trial.witness
    return (f"{kills.total()} kills: {kills['load']} under load alone, {kills['apply']} around an "
            f"apply ({trial.applies_cut_short} before its answer), {kills['start-up']} around "
            f"start-up\n{len(witness.holders):,} acknowledged leases and "
            f"{len(witness.events):,} events: none lost, changed or granted twice")


def suffer_kills(lab: Lab, kills: int, seed: int) -> str:
    trial = Trial(lab, seed)
    for done in range(0, kills, 10):
        trial.run(min(10, kills - done))
        print(f"{trial.kills.total()} of {kills}", file=sys.stderr, flush=True)
    trial.server.stop()
    return summary(trial)


if __name__ == "__main__":
    sys.exit(run_trial("kills", __doc__, 20, suffer_kills))
