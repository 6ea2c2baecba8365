"""Debian's DHCP clients and relay behind one interface, kept away from the host's files."""

import abc
import signal
from pathlib import Path

from tools.lab.net import Namespace, Process, Word, lines_of, wait_until, with_private

HOOK = Path(__file__).with_name("client-hook")


class Client(abc.ABC):
    """A client on eth0 of `machine`, for IP version `family`."""

    def __init__(self, machine: Namespace, directory: Path, family: int = 4) -> None:
        self.machine = machine
        self.family = family
        self._home = directory / f"{machine.name}-{type(self).__name__.lower()}{family}"
        self._mounts = {"/run": self._home / "run", "/var/lib": self._home / "lib"}
        for folder in ("run", "lib/dhcp", "lib/dhcpcd"):
            (self._home / folder).mkdir(parents=True)
        (self._home / "run/events").touch()

    def acquire(self) -> str:
        """Starts the client, and returns the address that it binds."""
        self.start()
        return self.bound()

    def start(self) -> None:
        if self.family == 6:
            self.machine.link_local("eth0")
        self.process = self._start()

    def bound(self) -> str:
        """Waits for the first address."""
        return self._next("bound", after=0)

    def renew(self) -> str:
        """Returns the address once the client has heard that it is renewed."""
        earlier = len(self._events("renewed"))
        self._prompt_renewal()
        return self._next("renewed", after=earlier)

    def bindings(self) -> list[str]:
        """Each address that it has bound anew, rather than renewed."""
        return self._events("bound")

    def latest(self) -> dict[str, str]:
        """What its script was told of the last lease or renewal."""
        lines = (self._home / "run/latest").read_text().splitlines()
        return dict(line.partition("=")[::2] for line in lines)

    @abc.abstractmethod
    def release(self) -> None: ...

    @abc.abstractmethod
    def _start(self) -> Process: ...

    @abc.abstractmethod
    def _prompt_renewal(self) -> None: ...

    def _spawn(self, *words: Word) -> Process:
        return self.machine.spawn(*with_private(self._mounts), *words, name=str(words[0]))

    def _events(self, kind: str) -> list[str]:
        lines = lines_of(self._home / "run/events")
        return [line.split()[1] for line in lines if line.startswith(kind)]

    def _next(self, kind: str, after: int) -> str:
        what = f"the client to be {kind}; see {self.process.log}"
        return wait_until(lambda: self._events(kind)[after:], what)[0]


class Dhclient(Client):
    """It renews at T1 only. Over IPv4 that can be overridden; over IPv6, grant a short lease."""

    settings = ""  # More lines of dhclient.conf.

    def _start(self) -> Process:
        config = self._home / "dhclient.conf"
        # Unless it is hex, dhclient cannot read back an IAID that has a backslash or a quote.
        config.write_text(f'send host-name "{self.machine.name}";\nlease-id-format hex;\n'
                          "supersede dhcp-renewal-time 3;\ninitial-interval 1;\n" + self.settings)
        # Where AppArmor confines dhclient, it may use these files under their usual names only.
        self._mounts |= {"/etc/dhcp/dhclient.conf": config, "/sbin/dhclient-script": HOOK}
        return self._spawn("dhclient", f"-{self.family}", "-d", "-v", "eth0")

    def _prompt_renewal(self) -> None:
        pass

    def release(self) -> None:
        self.process.stop()
        self._spawn("dhclient", f"-{self.family}", "-r", "-v", "--no-pid", "eth0").wait()


class Dhcpcd(Client):
    settings = ""  # More lines of dhcpcd.conf.

    def inform(self, cidr: str) -> Process:
        """Asks for options alone, as a machine whose address is set by hand."""
        return self._start(f"--inform={cidr}")

    def _start(self, *words: Word) -> Process:
        (self._home / "dhcpcd.conf").write_text(
            "duid\nnoarp\nnodelay\nnoipv4ll\nnoipv6rs\nia_na\noption rapid_commit\n"
            + self.settings)
        return self._dhcpcd("--nobackground", "--debug", "--timeout", 0, *words)

    def _prompt_renewal(self) -> None:
        self._dhcpcd("--renew").wait()

    def release(self) -> None:
        self._dhcpcd("--release").wait()

    def _dhcpcd(self, *words: Word) -> Process:
        return self._spawn("dhcpcd", f"-{self.family}", "--config", self._home / "dhcpcd.conf",
                           "--script", HOOK, *words, "eth0")


class Udhcpc(Client):
    """IPv4 only."""

    wish = ""  # An address to ask for.

    def _start(self) -> Process:
        return self._spawn("busybox", "udhcpc", "-f", "-i", "eth0", "-s", HOOK, "-t", 0, "-T", 2,
                           *(["-r", self.wish] if self.wish else []))

    def _prompt_renewal(self) -> None:
        self.process.send_signal(signal.SIGUSR1)

    def release(self) -> None:
        self.process.send_signal(signal.SIGUSR2)


def start_relay(router: Namespace, downlink: str, uplink: str, server: str) -> Process:
    """dhcrelay towards the address `server`, adding option 82 or an interface-id."""
    if ":" in server:
        router.link_local(downlink)
        router.link_local(uplink)
        relay = router.spawn("dhcrelay", "-6", "-d", "--no-pid", "-I", "-l", downlink,
                             "-u", f"{server}%{uplink}")
        relay.wait_for(f"Sending on   Socket/{downlink}")
    else:
        relay = router.spawn("dhcrelay", "-4", "-d", "--no-pid", "-a", "-id", downlink,
                             "-iu", uplink, server)
        relay.wait_for("Socket/fallback")
    return relay
