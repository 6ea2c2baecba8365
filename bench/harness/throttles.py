"""Ways to make a server so slow that one generator can offer ten times what it can do."""

import contextlib
import signal
import time
from collections.abc import Iterator

from bench.harness.rig import Rig
from tools.lab.server import BUILD, Server
from tools.lab.trials import repeating

SLOW_DISK_LIBRARY = "bench/slow_disk.so"
DISK_BYTES_A_SECOND = 1_000_000
RUNNING_S, STOPPED_S = 0.001, 0.019


def disk_environment(rig: Rig) -> dict[str, str]:
    """For a server on which `slow_disk` is to work."""
    return {"LD_PRELOAD": str(BUILD / SLOW_DISK_LIBRARY), "SLOW_DISK": str(rig.directory / "disk")}


@contextlib.contextmanager
def slow_disk(rig: Rig, _: Server) -> Iterator[None]:
    setting = rig.directory / "disk"
    setting.write_text(str(DISK_BYTES_A_SECOND))
    yield
    setting.unlink()


@contextlib.contextmanager
def slow_processor(_: Rig, server: Server) -> Iterator[None]:
    """As under a cgroup's quota, the whole server is stopped for most of each period."""
    def ration(_: int) -> None:
        server.process.send_signal(signal.SIGSTOP)
        time.sleep(STOPPED_S)
        server.process.send_signal(signal.SIGCONT)

    with repeating(ration, RUNNING_S):
        yield
