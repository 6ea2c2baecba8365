"""Network namespaces that leave nothing behind.

    with Lab(directory) as lab:
        server, client = lab.namespace("server"), lab.namespace("client")
        veth(server, "eth0", client, "eth0")
        server.add_address("eth0", "10.0.0.1/24", "fd00::1/64")
        daemon = server.spawn("kea-dhcp4", "-c", config)

A namespace has no name in the system: it lives as long as a process that waits on a pipe from
us. With that, and a parent-death signal for each program, even SIGKILL leaves the host clean.
"""

import contextlib
import ctypes
import os
import shlex
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
Word = str | int | Path

TIMEOUT_S = 60.0


class LabError(Exception):
    """A command failed, or a wait ran out."""


def wait_until(condition: Callable[[], T | None], what: str, timeout_s: float = TIMEOUT_S) -> T:
    """Returns the first true value of `condition`."""
    deadline = time.monotonic() + timeout_s
    pause_s = 0.01
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise LabError(f"waited {timeout_s:g} s for {what}")
        time.sleep(pause_s)
        pause_s = min(pause_s * 1.5, 0.25)
    return value


def lines_of(log: Path) -> list[str]:
    """Only the whole ones: even a single write shows in a file one page at a time."""
    return log.read_text(errors="replace").split("\n")[:-1] if log.exists() else []


class Process:
    """A background program in a process group of its own, with both outputs in one log."""

    def __init__(self, command: list[str], log: Path, env: Mapping[str, str] | None) -> None:
        self.log = log
        self.started_at = time.monotonic()
        with log.open("wb") as output:
            self._child = subprocess.Popen(
                ["setpriv", "--pdeathsig", "KILL", *command], env={**os.environ, **(env or {})},
                stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True)
        self.pid = self._child.pid

    def running(self) -> bool:
        return self._child.poll() is None

    def output(self) -> str:
        return self.log.read_text(errors="replace")

    def lines(self) -> list[str]:
        return lines_of(self.log)

    def wait_for(self, text: str, timeout_s: float = TIMEOUT_S) -> None:
        """Waits for `text` in the log, and gives up at once if the program ends without it."""
        wait_until(lambda: not self.running() or text in self.output(),
                   f"{text!r} in {self.log}", timeout_s)
        if text not in self.output():
            raise LabError(f"{self.log.stem} ended without {text!r}:\n{self.output()}")

    def send_signal(self, number: int) -> None:
        self._child.send_signal(number)

    def wait(self, timeout_s: float = TIMEOUT_S) -> int:
        """Returns the exit status, which is negative for a signal."""
        return self._child.wait(timeout_s)

    def stop(self, timeout_s: float = TIMEOUT_S) -> int:
        """Sends SIGTERM, then SIGKILL if that is ignored. Returns the exit status."""
        self._child.terminate()
        try:
            return self.wait(timeout_s)
        except subprocess.TimeoutExpired:
            return self.kill()

    def kill(self) -> int:
        if self.running():
            os.killpg(self.pid, signal.SIGKILL)
        return self._child.wait()


class Namespace:
    """One machine's network stack. Its IPv6 addresses are usable at once, with no DAD."""

    def __init__(self, name: str, directory: Path) -> None:
        self.name = name
        self._directory = directory
        self._processes: list[Process] = []
        self._holder = subprocess.Popen(
            ["unshare", "--net", "sh", "-c", "echo ready; exec cat"], start_new_session=True,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        if not (self._holder.stdout and self._holder.stdout.readline()):
            cause = self._holder.communicate()[1].decode().strip()
            raise LabError(f"cannot make a network namespace ({cause}); run as root")
        self.pid = self._holder.pid
        self.path = Path(f"/proc/{self.pid}/ns/net")
        self.sysctl("net.ipv6.conf.all.accept_dad=0", "net.ipv6.conf.default.accept_dad=0")
        self.ip("link set lo up")

    def command(self, *words: Word) -> list[str]:
        """The command line that runs `words` in here, under the same process id."""
        return ["nsenter", f"--net={self.path}", *map(str, words)]

    def run(self, *words: Word, check: bool = True, timeout_s: float = TIMEOUT_S,
            env: Mapping[str, str] | None = None) -> subprocess.CompletedProcess[str]:
        done = subprocess.run(
            ["setpriv", "--pdeathsig", "KILL", *self.command(*words)],
            env={**os.environ, **(env or {})}, stdin=subprocess.DEVNULL,
            capture_output=True, text=True, errors="replace", timeout=timeout_s)
        if check and done.returncode != 0:
            raise LabError(f"in {self.name}, `{shlex.join(map(str, words))}` exited with "
                           f"{done.returncode}:\n{done.stdout}{done.stderr}")
        return done

    def spawn(self, *words: Word, name: str = "", env: Mapping[str, str] | None = None) -> Process:
        label = f"{self.name}-{len(self._processes)}-{name or Path(str(words[0])).name}"
        process = Process(self.command(*words), self._directory / f"{label}.log", env)
        self._processes.append(process)
        return process

    @contextlib.contextmanager
    def entered(self) -> Iterator[None]:
        """The sockets that this thread opens meanwhile stay in here."""
        def enter(descriptor: int) -> None:
            if ctypes.CDLL(None).setns(descriptor, 0) != 0:
                raise LabError(f"cannot enter or leave the namespace {self.name}")

        with open("/proc/thread-self/ns/net") as home, self.path.open() as here:
            enter(here.fileno())
            try:
                yield
            finally:
                enter(home.fileno())

    def packet_socket(self, interface: str) -> socket.socket:
        """Sends and receives whole frames."""
        every_protocol = 3
        with self.entered():
            opened = socket.socket(socket.AF_PACKET, socket.SOCK_RAW, 0)
            opened.bind((interface, every_protocol))
        return opened

    def ip(self, arguments: str) -> str:
        return self.run("ip", *arguments.split()).stdout

    def sysctl(self, *settings: str) -> None:
        pairs = (setting.split("=", 1) for setting in settings)
        writes = (f"echo {value} > /proc/sys/{key.replace('.', '/')}" for key, value in pairs)
        self.run("sh", "-ec", "; ".join(writes))

    def add_address(self, interface: str, *cidrs: str) -> None:
        for cidr in cidrs:
            self.ip(f"address add {cidr} dev {interface} {'nodad' if ':' in cidr else ''}")

    def bridge(self, name: str, *ports: str) -> None:
        self.ip(f"link add {name} up type bridge mcast_snooping 0 forward_delay 0")
        for port in ports:
            self.ip(f"link set {port} master {name} up")

    def mac(self, interface: str) -> str:
        return self.ip(f"-brief link show {interface}").split()[2]

    def link_local(self, interface: str) -> str:
        """Waits for the address, which the kernel adds up to a second after the carrier."""
        show = f"-6 -brief address show dev {interface} scope link -tentative"
        words = wait_until(lambda: self.ip(show).split()[2:], f"{interface}'s link-local address")
        return words[0].split("/")[0]

    def close(self) -> None:
        for process in self._processes:
            process.kill()
        if self._holder.poll() is None:
            self._kill_strays()
            self._holder.kill()
            self._holder.communicate()

    def _kill_strays(self) -> None:
        """Ends the daemons that our programs forked: nobody else runs in this namespace."""
        identity = self.path.readlink()
        for entry in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if int(entry.name) != self.pid and (entry / "ns/net").readlink() == identity:
                    os.kill(int(entry.name), signal.SIGKILL)


def veth(left: Namespace, left_name: str, right: Namespace, right_name: str) -> None:
    """Joins two namespaces with a cable, and brings both ends up."""
    left.ip(f"link add {left_name} type veth peer name {right_name} netns {right.pid}")
    left.ip(f"link set {left_name} up")
    right.ip(f"link set {right_name} up")


class Lab(contextlib.ExitStack):
    """Owns namespaces, and with them their programs. Logs go to `directory`."""

    def __init__(self, directory: Path) -> None:
        super().__init__()
        self.directory = directory
        directory.mkdir(parents=True, exist_ok=True)

    def __enter__(self) -> "Lab":
        return self

    def namespace(self, name: str) -> Namespace:
        namespace = Namespace(name, self.directory)
        self.callback(namespace.close)
        return namespace


def with_private(mounts: Mapping[str, Path]) -> list[str]:
    """A command prefix under which each of the host's paths in `mounts` is one of ours instead."""
    binds = (shlex.join(["mount", "-nB", str(ours), path]) for path, ours in mounts.items())
    return ["unshare", "--mount", "--uts", "sh", "-ec", "; ".join([*binds, 'exec "$@"']), "sh"]
