"""What it costs a server to start: the time to its first answer, and its memory then."""

import contextlib
import functools
import re
import subprocess
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from bench.harness.fleet import Fleet
from bench.harness.output import progress
from bench.harness.rig import INTERFACE, ON_SERVER_CORES, Rig
from bench.harness.scenario import Settings
from bench.harness.servers import await_compaction, serving_fleet
from tools.lab.net import LabError, Process, wait_until

KNOCKS_A_SECOND = 500
SERVER_PORTS = {4: 67, 6: 547}


@dataclass(frozen=True, order=True)
class Start:
    seconds: float
    resident_bytes: int
    anonymous_bytes: int  # Without the pages of files, which the kernel may take back.


@contextlib.contextmanager
def knocking(rig: Rig, fleet: Fleet) -> Iterator[Callable[[Process], Start]]:
    """Asks for offers until one comes. Start the server inside, and pass it to what is yielded."""
    storm = subprocess.Popen(
        rig.storm_command(*fleet.storm_options(), "--mode", "discover", "--rate", KNOCKS_A_SECOND,
                          "--duration", 600, "--server-mac", rig.server.mac(INTERFACE)),
        stdout=subprocess.DEVNULL)
    with rig.generator.packet_socket(INTERFACE) as wire, ThreadPoolExecutor(1) as thread:
        def listen() -> float | None:
            wire.settimeout(0.1)
            while storm.poll() is None:
                with contextlib.suppress(TimeoutError):
                    if is_answer(wire.recv(2048), rig):
                        return time.monotonic()
            return None

        def finish(server: Process) -> Start:
            wait_until(answer.done, "the first answer")
            if (answered_at := answer.result()) is None:
                raise LabError(f"leasestorm exited with {storm.returncode} before any answer")
            storm.kill()
            return Start(answered_at - server.started_at, *memory_of(server))

        answer = thread.submit(listen)
        try:
            # The generator's own start must not count as the server's.
            before = frames_received(rig)
            wait_until(lambda: frames_received(rig) > before + 10, "leasestorm's requests")
            yield finish
        finally:
            storm.kill()
            storm.wait()


def frames_received(rig: Rig) -> int:
    table = Path(f"/proc/{rig.server.pid}/net/dev").read_text()
    return int(table.split(f"{INTERFACE}:")[1].split()[1])


def is_answer(frame: bytes, rig: Rig) -> bool:
    """UDP from the server's port. The generator's own frames bypass packet sockets."""
    protocol, udp = (23, 34) if rig.family.version == 4 else (20, 54)
    source_port = int.from_bytes(frame[udp:udp + 2], "big")
    return source_port == SERVER_PORTS[rig.family.version] and frame[protocol] == 17


def memory_of(process: Process) -> tuple[int, int]:
    status = Path(f"/proc/{process.pid}/status").read_text()
    kib = dict(re.findall(r"^(\w+):\s+(\d+) kB", status, re.MULTILINE))
    return 1024 * int(kib["VmRSS"]), 1024 * int(kib["RssAnon"])


@functools.cache
def leasehold_starts(settings: Settings, fleet: Fleet, filled: bool) -> list[Start]:
    """Some restarts with an unchanged file after a clean stop, the fastest first."""
    starts = []
    with serving_fleet(settings, fleet, "af-xdp", filled) as (rig, server):
        await_compaction(server)
        for _ in range(1 if settings.quick else 3):
            server.stop()
            with knocking(rig, fleet) as finish:
                starts.append(finish(server.start(prefix=ON_SERVER_CORES).process))
    progress(f"{fleet.name}, {fleet.hosts:,} hosts, {fleet.machines * filled:,} leases: starts in "
             + ", ".join(f"{start.seconds:.3f} s" for start in starts))
    return sorted(starts)
