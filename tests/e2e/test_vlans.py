"""802.1Q. The server runs in a guest, since not every host's kernel has the driver."""

import shlex

from tests.e2e.network import in_rack, port, rack
from tests.e2e.probe import DISCOVER, OFFER, mac
from tools.lab.guest import Guest, virtio_nic
from tools.lab.server import SANITIZER_OPTIONS, SANITIZER_REPORT, program

CONFIG = ('[server]\ndata-dir = "/run/server"\nsocket = "/run/server/api.sock"\n'
          + port("eth0", "af-xdp") + port("eth1", "af-packet") + port("eth2.50")
          + port("wire0", "tap") + 'addresses = ["10.6.0.1/24"]\n'
          + 'vlans = [{ id = 70, addresses = ["10.7.0.1/24"] }]\n'
          + "".join(rack(number) for number in range(1, 8)))

# The guest's NIC and the VLAN of each rack.
RACKS = {1: (0, None), 2: (0, 20), 3: (1, None), 4: (1, 40), 5: (2, 50), 6: (3, None), 7: (3, 70)}

SCRIPT = """
for nic in eth0 eth1 eth2 eth3; do ip link set $nic up; done
vlan() {{ ip link add link $1 name $1.$2 up type vlan id $2; ip address add $3 dev $1.$2; }}
ip address add 10.1.0.1/24 dev eth0
vlan eth0 20 10.2.0.1/24
ip address add 10.3.0.1/24 dev eth1
vlan eth1 40 10.4.0.1/24
vlan eth2 50 10.5.0.1/24

env {options} {leasehold} --config {config} &
until {leasectl} --socket /run/server/api.sock status >/dev/null 2>&1; do kill -0 $!; sleep 1; done
ip link add br0 up type bridge
ip link set eth3 master br0
ip link set wire0 master br0
echo "ready for clients"

until [ -e {done} ]; do sleep 0.2; done
kill $!
wait $!
"""


def test_each_vlan_is_a_link_of_its_own(network):
    directory = network.directory / "guest"
    directory.mkdir()
    config, done = directory / "leasehold.toml", directory / "done"
    config.write_text(CONFIG)
    script = SCRIPT.format(leasehold=program("leasehold"), leasectl=program("leasectl"),
                           options=shlex.join(map("=".join, SANITIZER_OPTIONS.items())),
                           config=config, done=done)
    guest = Guest(network.host, directory, script, modules=["8021q", "bridge", "tun"],
                  qemu=[word for nic in range(4) for word in virtio_nic(f"tap{nic}")])
    guest.wait_for("ready for clients")
    for nic in range(4):
        network.host.ip(f"link set tap{nic} up")
    probes = [network.probe(network.host, f"tap{nic}") for nic in range(4)]

    for number, (nic, vlan) in RACKS.items():
        stranger = probes[nic].send(DISCOVER, mac(99), vlan=99)
        ack = probes[nic].acquire(mac(number), vlan)
        assert in_rack(number, ack.address)
        assert (ack.server, ack.vlan) == (f"10.{number}.0.1", vlan)
        assert probes[nic].heard(OFFER, stranger) is None

    done.touch()
    assert guest.wait()
    assert not SANITIZER_REPORT.search(guest.console.output())
