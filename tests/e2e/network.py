"""The network that the tests share.

    machines ── switch ── eth0  host, with Leasehold on 10.0.0.1 and fd00::1
                  │
                router, with dhcrelay ── a machine on 10.1.0.0/24 and fd01::/64
"""

from tests.e2e.probe import Probe
from tools.lab.clients import start_relay
from tools.lab.net import veth
from tools.lab.nic import tap_nic
from tools.lab.server import Server

DRIVERS = ["af-xdp", "af-packet", "tap"]
SERVER_ADDRESS = {4: "10.0.0.1", 6: "fd00::1"}
SERVER_CIDRS = ["10.0.0.1/24", "fd00::1/64"]


def rack(number, settings=""):
    """Both families on one link, with the pools 10.N.0.100-199 and fd0N::100-1ff."""
    return f"""
        [[subnet]]
        cidr = "10.{number}.0.0/24"
        link = "rack-{number}"
        options = {{ routers = ["10.{number}.0.1"], domain-search = ["lab.example"] }}
        {settings}
        [[subnet.pool]]
        range = "10.{number}.0.100-10.{number}.0.199"

        [[subnet]]
        cidr = "fd0{number}::/64"
        link = "rack-{number}"
        options = {{ dns-servers = ["fd00::53"] }}
        {settings}
        [[subnet.pool]]
        range = "fd0{number}::100-fd0{number}::1ff"
    """


def in_rack(number, address):
    return address.startswith((f"10.{number}.0.1", f"fd0{number}::1"))


def port(interface, driver="auto"):
    return f'[[port]]\ninterface = "{interface}"\ndriver = "{driver}"\n'


def twin_port(interface, driver):
    return port(interface, driver) + f'twin = "twin0"\naddresses = {SERVER_CIDRS}\n'


def site_probe(site, name="probe"):
    return Probe(site.lab.enter_context(site.machine(name).packet_socket("eth0")))


class Network:
    def __init__(self, lab):
        self.lab = lab
        self.directory = lab.directory
        self.host = lab.namespace("host")
        self.switch = lab.namespace("switch")
        self.switch.bridge("br0")
        self._ports = 0
        self.plug(self.host)

    def plug(self, namespace):
        name = self._next_port()
        veth(self.switch, name, namespace, "eth0")
        self.switch.ip(f"link set {name} master br0")

    def plug_nic(self, queues, interface="nic0"):
        """Gives the host a multi-queue NIC on the switch, with the server's addresses. It takes the
        place of eth0, and goes with the process that this returns."""
        name = self._next_port()
        self.host.ip("link set eth0 down")
        nic = tap_nic(self.host, interface, self.switch, name, queues)
        self.switch.ip(f"link set {name} master br0")
        self.host.add_address(interface, *SERVER_CIDRS)
        return nic

    def _next_port(self):
        self._ports += 1
        return f"port{self._ports - 1}"

    def server(self, config, workers=1, name="server"):
        """Not yet started. The test fails if any of its runs ends badly."""
        server = Server(self.host, self.directory / name, config, workers)
        self.lab.callback(server.stop)
        return server

    def serve(self, subnets, driver="auto", workers=1, prefix=()):
        """A running server on the switch."""
        if driver != "tap":
            self.host.add_address("eth0", *SERVER_CIDRS)
            self.host.link_local("eth0")
            return self.server(port("eth0", driver) + subnets, workers).start(prefix)
        self.make_eth0_a_bare_wire()
        server = self.server(twin_port("wire0", "tap") + subnets, workers).start(prefix)
        self.host.bridge("br0", "eth0", "wire0")
        self.host.link_local("twin0")
        return server

    def make_eth0_a_bare_wire(self):
        """Otherwise the kernel would answer ARP there for the twin, and bypass the server."""
        self.host.sysctl("net.ipv4.conf.all.arp_ignore=1", "net.ipv6.conf.eth0.disable_ipv6=1")

    def machine(self, name="machine"):
        machine = self.lab.namespace(name)
        self.plug(machine)
        return machine

    def relayed_machine(self, family):
        router, machine = self.machine("router"), self.lab.namespace("remote")
        veth(router, "eth1", machine, "eth0")
        router.add_address("eth0", "10.0.0.2/24", "fd00::2/64")
        router.add_address("eth1", "10.1.0.1/24", "fd01::1/64")
        router.sysctl("net.ipv4.ip_forward=1")
        self.host.ip("route add 10.1.0.0/24 via 10.0.0.2")
        start_relay(router, "eth1", "eth0", SERVER_ADDRESS[family])
        return machine

    def probe(self, namespace=None, interface="eth0"):
        namespace = namespace or self.machine(f"probe{self._ports}")
        return Probe(self.lab.enter_context(namespace.packet_socket(interface)))
