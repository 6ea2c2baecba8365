"""The site that the tests of the status page and of its routes look at."""

from tests.e2e.api import Api
from tests.e2e.udhcpc import FIRMWARE, IPXE, told

SITE = """
    [[subnet]]
    cidr = "10.0.0.0/24"
    boot = "default"
    pool = [{ range = "10.0.0.100-10.0.0.102" }]
    [[subnet]]
    cidr = "fd00::/64"
    link = "Rack-6"
    pool = [{ range = "fd00::/64" }]
    [boot.default]
    uefi-x64 = "ipxe.efi"
    ipxe = "http://{server}/boot.ipxe"
    [[host]]
    name = "Node-1"
    macs = ["52:54:00:13:2c:8d"]
    addresses = ["10.0.0.102"]
"""
RACKS = "".join(f'[[subnet]]\ncidr = "10.{n}.0.0/16"\npool = [{{ range = "10.{n}.4.0/22" }}]\n'
                for n in range(1, 21))


def boot(network, machine, hostname):
    """Each stage has an identity of its own, as real ones do."""
    told(network, machine, *FIRMWARE, "-C")
    told(network, machine, *IPXE)
    return told(network, machine, "-C", "-x", "61:ff0102", "-x", "12:" + hostname.encode().hex())


def move_pool(server, to):
    api = Api(server)
    moved = api("GET", "/v1/config").replace("10.0.0.100-10.0.0.102", to)
    api("PUT", "/v1/config?file=fleet.toml", moved)


def import_leases(api, rows):
    """Each row is an address, a MAC and a name."""
    lines = "".join(f"active,{','.join(row)},2099-01-01T00:00:00Z\n" for row in rows)
    api("POST", "/v1/leases/import", "state,address,mac,hostname,ends\n" + lines)
