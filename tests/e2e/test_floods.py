"""A noisy machine does not lock a real client out."""

from tests.e2e.network import rack
from tests.e2e.probe import DECLINE, DISCOVER, OFFER, mac
from tools.lab.clients import Udhcpc
from tools.lab.net import wait_until
from tools.lab.trials import repeating

POOL_SIZE = 100
PAUSE_S = 0.002


def test_client_is_served_during_a_flood_of_discovers(network):
    server = network.serve(rack(0, 'offer-time = "10m"'))
    flooder, machine = network.probe(), network.machine()
    offered = {flooder.discover(mac(number)).address for number in range(POOL_SIZE)}
    assert len(offered) == POOL_SIZE

    with repeating(lambda count: flooder.send(DISCOVER, mac(POOL_SIZE + count)), PAUSE_S):
        address = Udhcpc(machine, network.directory).acquire()

    assert list(server.leases()) == [address]


def test_client_is_served_after_one_machine_declines_all_it_gets(network):
    server = network.serve(rack(0) + "[limits]\nclient-rate = 0\n")
    flooder = network.probe()
    for _ in range(2 * POOL_SIZE):
        flooder.send(DECLINE, mac(1), flooder.acquire(mac(1)))

    address = Udhcpc(network.machine(), network.directory).acquire()

    assert list(server.leases("--state", "active")) == [address]
    assert 1 <= len(server.leases("--state", "declined")) <= 4


def test_client_is_served_during_a_flood_of_declines_from_many_macs(network):
    server = network.serve(rack(0, "probe = false"))  # The flooder does not wait for its offers.
    flooder, machine = network.probe(), network.machine()
    declines = []

    def decline_an_offer(count):
        if offer := flooder.heard(OFFER, flooder.send(DISCOVER, mac(count)), wait_s=0.05):
            declines.append(flooder.send(DECLINE, offer.mac, offer))

    with repeating(decline_an_offer, PAUSE_S):
        wait_until(lambda: len(declines) >= POOL_SIZE, "as many declines as there are addresses")
        address = Udhcpc(machine, network.directory).acquire()

    assert list(server.leases("--state", "active")) == [address]
