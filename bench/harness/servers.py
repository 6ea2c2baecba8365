"""The servers under test, each configured for the rig's address plan."""

import contextlib
import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Protocol

from bench.harness.rig import INTERFACE, LEASE_TIME_S, ON_SERVER_CORES, Rig
from tools.lab.net import LabError
from tools.lab.server import Server


class Contender(Protocol):
    @property
    def name(self) -> str: ...

    def serving(self, rig: Rig) -> contextlib.AbstractContextManager[None]: ...


@dataclass(frozen=True)
class Leasehold:
    """With its defaults: one worker, and a sync before every ACK."""

    driver: str
    more_config: str = ""

    @property
    def name(self) -> str:
        return f"Leasehold, {self.driver}"

    @contextlib.contextmanager
    def serving(self, rig: Rig) -> Iterator[None]:
        with self.running(rig):
            yield

    @contextlib.contextmanager
    def running(self, rig: Rig) -> Iterator[Server]:
        config = f'[[port]]\ninterface = "{INTERFACE}"\ndriver = "{self.driver}"\n'
        for subnet in rig.family.subnets():
            config += (f'[[subnet]]\ncidr = "{subnet.cidr}"\nlease-time = {LEASE_TIME_S}\n'
                       f'[[subnet.pool]]\nrange = "{subnet.first}-{subnet.last}"\n')
        config += self.more_config
        server = Server(rig.server, rig.directory, config)
        server.socket = rig.run_directory / "api.sock"
        server.configure(config)
        server.start(prefix=ON_SERVER_CORES)
        yield server
        server.stop()


@dataclass(frozen=True)
class Kea:
    """Tuned for speed: memfile without syncs or clean-up, no host look-ups, errors-only logs."""

    threads: int  # 0 turns multi-threading off.

    @property
    def name(self) -> str:
        return f"Kea, {self.threads} threads" if self.threads else "Kea, single-threaded"

    @contextlib.contextmanager
    def serving(self, rig: Rig) -> Iterator[None]:
        version = rig.family.version
        config_file = rig.directory / "kea.json"
        config_file.write_text(json.dumps({f"Dhcp{version}": self._config(rig)}))
        kea = rig.server.spawn(
            *ON_SERVER_CORES, f"/usr/sbin/kea-dhcp{version}", "-c", config_file, name="kea",
            env={"KEA_PIDFILE_DIR": os.fspath(rig.run_directory), "KEA_LOCKFILE_DIR": "none"})
        kea.wait_for(f"DHCP{version}_STARTED")
        yield
        if not kea.running():
            raise LabError(f"Kea ended during the run:\n{kea.output()}")

    def _config(self, rig: Rig) -> dict[str, Any]:
        version = rig.family.version
        return {
            **self._family_settings(rig),
            "lease-database": {"type": "memfile", "name": os.fspath(rig.directory / "leases.csv"),
                               "lfc-interval": 0},
            "multi-threading": {"enable-multi-threading": self.threads > 0,
                                "thread-pool-size": self.threads, "packet-queue-size": 1024},
            "reservations-in-subnet": False,
            "valid-lifetime": LEASE_TIME_S,
            f"subnet{version}": [
                {"subnet": subnet.cidr, "pools": [{"pool": f"{subnet.first}-{subnet.last}"}]}
                for subnet in rig.family.subnets()],
            # The second logger tells of start and stop, and says nothing per packet.
            "loggers": [
                {"name": name, "severity": severity, "output_options": [{"output": "stdout"}]}
                for name, severity in [(f"kea-dhcp{version}", "ERROR"),
                                       (f"kea-dhcp{version}.dhcp{version}", "INFO")]],
        }

    @staticmethod
    def _family_settings(rig: Rig) -> dict[str, Any]:
        if rig.family.version == 4:
            return {"interfaces-config": {"interfaces": [INTERFACE], "dhcp-socket-type": "udp"}}
        return {"interfaces-config": {"interfaces": [f"{INTERFACE}/{rig.family.server}"]},
                "server-id": {"type": "LL", "persist": False},
                "preferred-lifetime": LEASE_TIME_S}
