"""What tools/demo shows: real clients, the lease table, a crash, a moved pool, a storm."""

import subprocess
import sys
import tempfile
import textwrap
import time
from pathlib import Path

from tools.lab.clients import Dhclient, Udhcpc
from tools.lab.net import Lab, LabError, Namespace, veth, wait_until
from tools.lab.server import Server, program

CONFIG = """
[[port]]
interface = "eth0"

[[subnet]]
cidr = "10.0.0.0/14"
link = "hall-1"
options = { routers = ["10.0.0.1"] }
probe = false    # Nobody has an address on this new wire, and the storm would wait for the probes.
pool = [{ range = "10.0.0.100-10.3.255.254" }]

[[subnet]]
cidr = "fd00::/64"
link = "hall-1"
pool = [{ range = "fd00::1000-fd00::ffff" }]

[[host]]
name = "node-1"
macs = ["52:54:00:00:00:01"]
addresses = ["10.0.0.10", "fd00::10"]
"""

# The hook stands for a provisioning system that must hear of every end.
SHORT_LEASES = CONFIG.replace('"10.0.0.100-10.3.255.254" }', '"{pool}", lease-time = "8s" }') + """
[[notify]]
name = "provisioner"
events = ["expired"]
exec = ["/bin/sh", "-c", 'echo "$@" >> {heard}', "hook", "{type}", "{address}", "{mac}"]
"""

STORM = ["-i", "eth0", "--clients", "200000", "--count", "200000", "--duration", "5",
         "--window", "256"]


def heading(text: str) -> None:
    """Leaves someone who watches time to read what came before."""
    if sys.stdout.isatty():
        time.sleep(1.5)
        text = f"\033[1m{text}\033[0m"
    print(f"\n{text}\n", flush=True)


def show(text: str) -> None:
    print(textwrap.indent(text.strip("\n"), "    "), flush=True)


class Demo:
    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._switch = lab.namespace("switch")
        self._switch.bridge("br0")
        host = self._machine("server", "52:54:00:00:00:fe")
        host.add_address("eth0", "10.0.0.1/14", "fd00::1/64")
        host.link_local("eth0")
        self._server = Server(host, lab.directory, CONFIG)

    def run(self) -> None:
        self._start()
        self._lease_to_real_clients()
        self._crash()
        self._move_the_pool()
        self._storm()
        self._server.stop()
        heading("Done. The namespaces and the leases end with this program.")

    def _machine(self, name: str, mac: str) -> Namespace:
        machine = self._lab.namespace(name)
        veth(self._switch, name, machine, "eth0")
        machine.ip(f"link set eth0 address {mac}")
        self._switch.ip(f"link set {name} master br0")
        return machine

    def _leasectl(self, *words: str) -> None:
        done = self._server.leasectl(*words)
        if done.returncode != 0:
            raise LabError(done.stderr)
        command = " ".join(words).replace(f"{self._lab.directory}/", "")
        show(f"$ leasectl {command}\n{done.stdout}")
        print()

    def _start(self) -> None:
        heading("1. Leasehold starts on a private network, with this configuration")
        show(CONFIG)
        self._server.start()

    def _lease_to_real_clients(self) -> None:
        heading("2. Real clients ask for addresses")
        reserved = self._machine("node-1", "52:54:00:00:00:01")
        unknown = self._machine("node-2", "52:54:00:00:00:02")
        for machine, kind, family in ((reserved, Dhclient, 4), (reserved, Dhclient, 6),
                                      (unknown, Udhcpc, 4), (unknown, Dhclient, 6)):
            address = kind(machine, self._lab.directory, family).acquire()
            show(f"{machine.name}  {kind.__name__.lower():8}  DHCPv{family}  {address}")
        print()
        self._leasectl("leases")

    def _crash(self) -> None:
        heading("3. Each lease was on disk before its ACK, so kill -9 loses none")
        before = self._holders()
        show(f"$ kill -9 {self._server.process.pid}\n$ leasehold --config leasehold.toml &")
        self._server.kill()
        self._server.start()
        self._leasectl("leases")
        if self._holders() != before:
            raise LabError("the leases changed across the crash")

    def _holders(self) -> dict[str, str]:
        return {address: lease["mac"] for address, lease in self._server.leases().items()}

    def _move_the_pool(self) -> None:
        heading("4. A machine holds 10.0.0.150 for 8 seconds, and the pool moves away from it")
        file, heard = str(self._server.config_file), self._lab.directory / "heard"
        heard.touch()
        config = SHORT_LEASES.replace("{heard}", str(heard))
        self._server.configure(config.replace("{pool}", "10.0.0.100-10.0.0.150"))
        self._server.ctl("apply", file)
        client = Udhcpc(self._machine("node-3", "52:54:00:00:00:03"), self._lab.directory)
        client.wish = "10.0.0.150"
        show(f"node-3  udhcpc    DHCPv4  {client.acquire()}")
        self._server.configure(config.replace("{pool}", "10.0.0.100-10.0.0.120"))
        self._leasectl("diff", file)
        self._leasectl("apply", file)
        client.process.kill()
        show("The lease is honoured to its end, and then the hook hears of it:")
        show(wait_until(heard.read_text, "the lease to end"))
        print()
        successor = self._machine("db-1", "52:54:00:00:00:04")
        self._leasectl("host", "add", "db-1", "--mac", "52:54:00:00:00:04",
                       "--address", "10.0.0.150")
        show(f"db-1    udhcpc    DHCPv4  {Udhcpc(successor, self._lab.directory).acquire()}")
        self._server.configure(CONFIG)
        self._server.ctl("apply", file)

    def _storm(self) -> None:
        heading("5. Up to 200,000 machines boot at once, and every reply is checked")
        # Otherwise the real clients would read every broadcast, and take the server's CPU.
        for node in ("node-1", "node-2", "node-3", "db-1"):
            self._switch.ip(f"link set {node} nomaster")
        fleet = self._machine("fleet", "52:54:00:00:00:05")
        show(f"$ leasestorm {' '.join(STORM)}")
        storm = subprocess.run(fleet.command(program("leasestorm"), *STORM),
                               stdout=subprocess.PIPE, text=True)
        show(storm.stdout)
        if storm.returncode != 0:
            raise LabError(f"leasestorm exited with {storm.returncode}")
        print()
        self._leasectl("pools")


def main() -> None:
    # /tmp may be in memory, where a sync costs nothing and the rate would flatter.
    with tempfile.TemporaryDirectory(prefix="leasehold-demo-", dir="/var/tmp") as directory:
        with Lab(Path(directory)) as lab:
            Demo(lab).run()


if __name__ == "__main__":
    try:
        main()
    except LabError as error:
        sys.exit(f"tools/demo: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
