"""Makes the store of a release, which every later one must open; see test_released_stores.py.

usage: sudo python3 -m tests.stores.released NAME
"""

import gzip
import json
import sys
import tempfile
from pathlib import Path

from tests.e2e.network import SERVER_CIDRS, Network
from tests.e2e.probe import DECLINE, mac
from tests.e2e.udhcpc import FIRMWARE, told
from tools.lab.clients import Dhclient
from tools.lab.net import Lab, wait_until

HERE = Path(__file__).parent
SITE = (HERE / "site.toml").read_text()
DOOMED_SUBNET = ('[[subnet]]\ncidr = "10.1.0.0/24"\nlease-time = "10000d"\n'
                 '[[subnet.pool]]\nrange = "10.1.0.100-10.1.0.199"\n')
LISTINGS = ("leases", "hosts", "observed", "versions")
KEA_LEASES = (
    "address,duid,valid_lifetime,expire,subnet_id,pref_lifetime,lease_type,iaid,prefix_len,"
    "hostname,hwaddr,state\n"
    "fd00:100:0:100::,00:03:00:01:02:aa:00:00:00:07,4294967295,4294967295,1,1,2,7,56,router,,0\n")


def contents(server):
    events = server.leasectl("--json", "events").stdout.splitlines()
    return {"events": list(map(json.loads, events)),
            **{listing: server.ctl(listing) for listing in LISTINGS}}


def unstarted_server(network, config):
    network.host.add_address("eth0", *SERVER_CIDRS)
    network.host.link_local("eth0")
    return network.server(config)


def use_every_part(network, server):
    probe, machine = network.probe(), network.machine()
    server.ctl("host", "add", "node-1", "--mac", mac(1), "--address", "10.0.0.10")
    server.ctl("host", "boot", "node-1", "disk")
    probe.acquire(mac(1))
    server.ctl("release", probe.acquire(mac(2)).address)
    probe.send(DECLINE, mac(3), probe.acquire(mac(3)))
    told(network, machine, *FIRMWARE, "-x", "hostname:firmware")
    Dhclient(machine, network.directory, 6).acquire()
    relayed = Dhclient(network.relayed_machine(4), network.directory)
    relayed.acquire()
    relayed.process.kill()
    (network.directory / "kea.csv").write_text(KEA_LEASES)
    server.ctl("import-leases", "--from", "kea", network.directory / "kea.csv")
    wait_until(lambda: server.ctl("observed"), "the relay to be observed")
    server.configure(SITE)
    server.ctl("apply", server.config_file)


def main(name):
    with tempfile.TemporaryDirectory() as directory, Lab(Path(directory)) as lab:
        network = Network(lab)
        server = unstarted_server(network, SITE + DOOMED_SUBNET).start()
        use_every_part(network, server)
        server.kill()  # within a second of the last commit, which is thus only in the log
        stored = {kind: (server.data_dir / f"data.{kind}").read_bytes() for kind in ("mdb", "wal")}
        network.host.ip("link set eth0 down")
        expected = contents(server.start())
    for kind, content in stored.items():
        (HERE / f"{name}.{kind}.gz").write_bytes(gzip.compress(content, mtime=0))
    (HERE / f"{name}.json").write_text(json.dumps(expected, indent=1) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
