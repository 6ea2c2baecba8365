"""A rack of machines that answer probes."""

import pytest

from tests.e2e.helpers.events import events_of
from tests.e2e.network import SERVER_ADDRESS, port
from tests.e2e.probe import mac
from tools.lab.clients import Dhclient, start_relay
from tools.lab.net import veth, wait_until


class Rack:
    """One subnet and its machines, on the server's wire or behind a router with a relay."""

    def __init__(self, network, family, relayed=False):
        self.network, self.family, self.relayed = network, family, relayed
        self._stem = f"10.{int(relayed)}.0." if family == 4 else f"fd0{int(relayed)}::"
        self._length = 24 if family == 4 else 64

    def address(self, number):
        return f"{self._stem}{number}"

    def cidr(self, number):
        return f"{self.address(number)}/{self._length}"

    def config(self, last, pool="", forget_after="1h"):
        """The pool begins at 100."""
        return f"""
            [observe]
            forget-after = "{forget_after}"
            [[subnet]]
            cidr = "{self.cidr(0)}"
            [[subnet.pool]]
            range = "{self.address(100)}-{self.address(last)}"
            {pool}
        """

    def serve(self, config, driver="auto"):
        self.server = self.network.serve(config, driver)
        if self.relayed:
            self._add_router()
        return self.server

    def apply(self, config):
        self.server.configure(port("eth0") + config)
        self.server.ctl("apply", self.server.config_file)

    def crash_and_restart(self):
        self.server.kill()
        self.server.start()

    def machine(self, name, number=None):
        """With `number`, its address is set by hand."""
        if self.relayed:
            machine = self.network.lab.namespace(name)
            veth(self._router, f"to-{name}", machine, "eth0")
            self._router.ip(f"link set to-{name} master rack")
            # The kernel notes each end's carrier by itself, up to a second late.
            wait_until(lambda: "state forwarding" in self._router.ip(f"-d link show to-{name}"),
                       "the rack's bridge")
        else:
            machine = self.network.machine(name)
        machine.link_local("eth0")
        if number:
            self.configure(machine, self.address(number))
        return machine

    def configure(self, machine, address):
        machine.ip(f"address replace {address}/{self._length} dev eth0")
        wait_until(lambda: not machine.ip("-6 address show tentative"), "an address that answers")
        if self.relayed:
            machine.ip(f"route add default via {self.address(1)}")

    def client(self, name):
        return Dhclient(self.machine(name), self.network.directory, self.family)

    def observed(self):
        return {each["address"]: each for each in self.server.ctl("observed")}

    def await_observed(self, address, action=lambda: None):
        """Waits for the event, so that the observation is on disk."""
        wait_until(lambda: action() or "observed" in self.history(address), f"{address} observed")
        return self.observed()[address]

    def overhear(self, machine, address):
        """The machine looks for some neighbour, and says nothing to the server."""
        def look():
            machine.ip("neighbour flush all")
            machine.run("bash", "-c", f"echo > /dev/udp/{self.address(99)}/9")
        return self.await_observed(address, look)

    def history(self, address):
        return [each["type"] for each in events_of(self.server) if each.get("address") == address]

    def _add_router(self):
        self._router = router = self.network.machine("router")
        router.bridge("rack")
        router.ip(f"link set rack address {mac(1000)}")
        router.add_address("eth0", "10.0.0.2/24", "fd00::2/64")
        router.add_address("rack", self.cidr(1))
        router.sysctl("net.ipv4.ip_forward=1", "net.ipv6.conf.all.forwarding=1")
        self.machine("idle")  # A bridge with no port has no carrier.
        for interface in "rack", "eth0":
            router.link_local(interface)  # The source of its Neighbor Solicitations.
        gateway = "10.0.0.2" if self.family == 4 else "fd00::2"
        self.network.host.ip(f"route add {self.cidr(0)} via {gateway}")
        start_relay(router, "rack", "eth0", SERVER_ADDRESS[self.family])


def power_off(machine):
    machine.ip("link set eth0 down")


both_families = pytest.mark.parametrize("family", [4, 6])
