"""One HTTP download from the server's host, which goes on for as long as it is watched."""

import contextlib
import socket
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from bench.harness.rig import INTERFACE, Rig
from tools.lab.net import LabError, wait_until

IMAGE_BYTES = 1 << 40
# The generator answers ARP for its own address with a MAC of its own.
CLIENT = "10.0.0.3"


@dataclass
class Progress:
    bytes: int = 0
    seconds: float = 0
    longest_stall_s: float = 0

    @property
    def megabits_per_s(self) -> float:
        return self.bytes * 8e-6 / self.seconds


class Download:
    def __init__(self, rig: Rig) -> None:
        with (rig.run_directory / "image").open("wb") as image:
            image.truncate(IMAGE_BYTES)
        rig.generator.add_address(INTERFACE, rig.family.on_wire(CLIENT))
        rig.server.spawn("busybox", "httpd", "-f", "-h", rig.run_directory)
        with rig.generator.entered():
            self._socket = socket.socket()
        wait_until(lambda: self._socket.connect_ex((rig.family.server, 80)) == 0, "httpd to listen")
        self._socket.sendall(b"GET /image HTTP/1.0\r\n\r\n")
        self._socket.settimeout(0.01)
        self._is_watched = False

    def close(self) -> None:
        self._socket.close()

    @contextlib.contextmanager
    def watched(self) -> Iterator[Progress]:
        """It is filled in when the block ends."""
        progress = Progress()
        self._is_watched = True
        with ThreadPoolExecutor(1) as thread:
            reading = thread.submit(self._read, progress)
            try:
                yield progress
            finally:
                self._is_watched = False
            reading.result()

    def during(self, seconds: float) -> Progress:
        with self.watched() as progress:
            time.sleep(seconds)
        return progress

    def _read(self, progress: Progress) -> None:
        buffer = bytearray(1 << 20)
        began = moved = time.monotonic()
        while self._is_watched:
            size = 0
            with contextlib.suppress(TimeoutError):
                if not (size := self._socket.recv_into(buffer)):
                    raise LabError("the download was cut off")
            now = time.monotonic()
            progress.bytes += size
            progress.seconds = now - began
            progress.longest_stall_s = max(progress.longest_stall_s, now - moved)
            moved = now if size else moved
