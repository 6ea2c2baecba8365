"""Leasehold, configured for the rig, and stores that are filled once and then copied."""

import contextlib
import functools
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from bench.harness.fleet import Fleet
from bench.harness.output import progress
from bench.harness.rig import INTERFACE, LEASE_TIME_S, ON_SERVER_CORES, Rig, fresh_rig
from bench.harness.scenario import Settings
from tools.lab.net import LabError, wait_until
from tools.lab.server import Server


@dataclass(frozen=True)
class Leasehold:
    """With its defaults: one worker, and a sync before every ACK."""

    driver: str
    more_config: str = ""
    fleet: Fleet | None = None  # Without one, the rig's own address plan.

    @property
    def name(self) -> str:
        return f"Leasehold, {self.driver}"

    @contextlib.contextmanager
    def running(self, rig: Rig, store: Path | None = None,
                env: Mapping[str, str] | None = None) -> Iterator[Server]:
        """On a copy of `store`, or on an empty one."""
        server = Server(rig.server, rig.directory, "")
        server.socket = rig.run_directory / "api.sock"
        server.configure(self._port(rig) + self._network(rig) + self.more_config)
        if store:
            shutil.copytree(store, server.data_dir)
            os.sync()  # Or the server's first commits would wait for the copy.
        server.start(prefix=ON_SERVER_CORES, env=env)
        yield server
        server.stop()

    def _port(self, rig: Rig) -> str:
        port = f'[[port]]\ninterface = "{rig.memif or INTERFACE}"\ndriver = "{self.driver}"\n'
        if rig.memif:
            port += f'addresses = ["{rig.family.on_wire(rig.family.server)}"]\n'
        return port

    def _network(self, rig: Rig) -> str:
        if self.fleet:
            return self.fleet.toml()
        return "".join(f'[[subnet]]\ncidr = "{subnet.cidr}"\nlease-time = {LEASE_TIME_S}\n'
                       f'probe = false\n[[subnet.pool]]\nrange = "{subnet.first}-{subnet.last}"\n'
                       for subnet in rig.family.subnets())


@contextlib.contextmanager
def serving_fleet(settings: Settings, fleet: Fleet, driver: str,
                  filled: bool = True) -> Iterator[tuple[Rig, Server]]:
    store = filled_store(settings, fleet) if filled else None
    with fresh_rig(settings.data_directory, fleet.family, memif=driver == "memif") as rig:
        with Leasehold(driver, fleet=fleet).running(rig, store) as server:
            yield rig, server


@functools.cache
def filled_store(settings: Settings, fleet: Fleet) -> Path:
    """A data directory in which each machine has taken its lease, and all is compacted."""
    with serving_fleet(settings, fleet, "memif", filled=False) as (rig, server):
        summary = rig.storm(*fleet.storm_options(), "--window", 4096, "--retries", 20)
        if summary["leases"] != fleet.machines:
            raise LabError(f"only {summary['leases']} of {fleet.machines} machines got a lease")
        await_compaction(server)
        server.stop()
        store = Path(tempfile.mkdtemp(dir=settings.data_directory)) / "data"
        server.data_dir.rename(store)
    progress(f"{fleet.name}: stored {fleet.machines:,} leases in {summary['seconds']:.1f} s")
    return store


def await_compaction(server: Server) -> None:
    wait_until(lambda: not server.ctl("status")["store"]["backlog"], "the journal to be compacted")
