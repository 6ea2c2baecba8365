"""A fleet that `leasestorm` plays."""

from tests.e2e.network import SERVER_ADDRESS
from tools.lab.net import lines_of
from tools.lab.server import program

LINKS = 4
CLIENTS_A_ROUND = 10_000

FLEET = "".join(f"""
    [[subnet]]
    cidr = "10.{64 + n}.0.0/16"
    link = "fleet-{n}"
    lease-time = "2h"
    pool = [{{ range = "10.{64 + n}.0.10-10.{64 + n}.255.254" }}]

    [[subnet]]
    cidr = "fd40:0:0:{n}::/64"
    link = "fleet-{n}"
    lease-time = "2h"
    pool = [{{ range = "fd40:0:0:{n}::10-fd40:0:0:{n}::ffff" }}]
""" for n in range(LINKS))


class Storm:
    """Relayed machines that no other round has, so that none can win back a lease that was lost."""

    def __init__(self, relay, directory, family, round_number):
        self._log = directory / f"acks-{family}-{round_number}"
        self._log.touch()
        subnet, source = {4: ("10.64.0.0/16", "10.0.0.2"), 6: ("fd40::/64", "fd00::2")}[family]
        self._process = relay.spawn(
            program("leasestorm"), "-i", "eth0", "--server", SERVER_ADDRESS[family],
            "--source", source, "--subnet", subnet, "--links", LINKS, "--clients", CLIENTS_A_ROUND,
            "--mac-offset", round_number * CLIENTS_A_ROUND, "--rate", 3000, "--window", 256,
            "--ack-log", self._log)

    def acks(self):
        return [line.split()[:2] for line in lines_of(self._log)]

    def finish(self):
        assert self._process.stop() == 0, self._process.output()
        return self.acks()
