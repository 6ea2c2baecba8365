"""Leasehold, run from configuration text.

    server = Server(namespace, directory, '[[port]]\\ninterface = "eth0"\\n...', workers=2).start()
    leases = server.ctl("leases", "--state", "active")
    server.stop()

The programs come from build/, or from the directory that LEASEHOLD_BUILD names.
"""

import functools
import json
import os
import re
import signal
import socket
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tools.lab.net import LabError, Namespace, Process, Word, wait_until

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("LEASEHOLD_BUILD", "build")
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "leasehold"

SANITIZER_OPTIONS = {
    "LSAN_OPTIONS": f"suppressions='{ROOT}/tests/known-leaks.txt':print_suppressions=0",
    "UBSAN_OPTIONS": "halt_on_error=1:print_stacktrace=1",
}
SANITIZER_REPORT = re.compile(r"(ERROR|WARNING): \w+Sanitizer|: runtime error: ")


def program(name: str, build: Path = BUILD) -> Path:
    path = build / "bin" / name
    if not path.exists():
        raise LabError(f"{path} is missing; run tools/build")
    return path


@functools.cache
def has_address_sanitizer() -> bool:
    return b"__asan_init" in program("leasehold").read_bytes()


class Server:
    """One server and its data, across restarts.

    `config` follows the [server] table, so it may begin with more keys for that.
    """

    def __init__(self, namespace: Namespace, directory: Path, config: str,
                 workers: int = 1) -> None:
        self.namespace = namespace
        self.build = BUILD  # It may change between runs.
        self.data_dir = directory / "data"
        self.socket = directory / "api.sock"
        self.config_file = directory / "leasehold.toml"
        self.runs: list[Process] = []
        self._killed: list[Process] = []
        directory.mkdir(parents=True, exist_ok=True)
        self.configure(config, workers)

    @property
    def process(self) -> Process:
        return self.runs[-1]

    def configure(self, config: str, workers: int = 1) -> None:
        """Rewrites the file. A running server is not told."""
        self.config_file.write_text(
            f'[server]\ndata-dir = "{self.data_dir}"\nsocket = "{self.socket}"\n'
            f"workers = {workers}\n{config}\n")

    def launch(self, prefix: Sequence[Word] = (), env: Mapping[str, str] | None = None) -> None:
        """Returns at once."""
        self.runs.append(self.namespace.spawn(
            *prefix, program("leasehold", self.build), "--config", self.config_file,
            name="leasehold", env=env))

    def start(self, prefix: Sequence[Word] = (), env: Mapping[str, str] | None = None) -> "Server":
        """Returns once packets are answered. `prefix` is a command such as `taskset -c 0`."""
        self.launch(prefix, env)
        wait_until(self._serving, f"the server to start; see {self.process.log}")
        return self

    def leasectl(self, *words: Word) -> subprocess.CompletedProcess[str]:
        """Runs a command that may fail."""
        return self.namespace.run(program("leasectl", self.build), "--socket", self.socket, *words,
                                  check=False)

    def spawn_leasectl(self, *words: Word) -> Process:
        """Returns at once. The command prints JSON."""
        return self.namespace.spawn(program("leasectl", self.build), "--socket", self.socket,
                                    "--json", *words)

    def ctl(self, *words: Word) -> Any:
        """The JSON that a command prints."""
        done = self.leasectl("--json", *words)
        if done.returncode != 0:
            raise LabError(f"leasectl {words[0]} exited with {done.returncode}: {done.stderr}")
        return json.loads(done.stdout)

    def counter(self, name: str) -> int:
        """A metric that has no labels."""
        metrics = self.namespace.run("curl", "-fsS", "--noproxy", "*", "--unix-socket", self.socket,
                                     "http://localhost/metrics").stdout
        if not (count := re.search(rf"^leasehold_{name} (\d+)$", metrics, re.MULTILINE)):
            raise LabError(f"the server's metrics lack {name}")
        return int(count[1])

    def leases(self, *filters: Word) -> dict[str, dict[str, Any]]:
        """By address."""
        return {lease["address"]: lease for lease in self.ctl("leases", *filters)}

    def kill(self) -> None:
        if self.process.running():
            self._killed.append(self.process)
            self.process.kill()

    def stop(self) -> None:
        """Sends SIGTERM. Raises if this run or an earlier one ended badly."""
        for run in self.runs:
            status = run.stop()
            expected = -signal.SIGKILL if run in self._killed else 0
            if status != expected or SANITIZER_REPORT.search(run.output()):
                raise LabError(f"the server ended badly, with status {status}:\n{run.output()}")

    def _serving(self) -> bool:
        if not self.process.running():
            raise LabError(f"the server exited with {self.process.wait()} as it started:\n"
                           f"{self.process.output()}")
        return self._is_listening() and self.leasectl("status").returncode == 0

    def _is_listening(self) -> bool:
        """Far cheaper than a leasectl, which would take the CPU from the server that starts."""
        with socket.socket(socket.AF_UNIX) as probe:
            return probe.connect_ex(str(self.socket)) == 0
