"""A noisy machine does not lock a real client out."""

import contextlib
import itertools
import threading

from tests.e2e.network import rack
from tests.e2e.probe import DECLINE, DISCOVER, OFFER, mac
from tools.lab.clients import Udhcpc
from tools.lab.net import wait_until

POOL_SIZE = 100


@contextlib.contextmanager
def repeating(action):
    """Calls `action` with 1, 2, 3 and so on, some hundred times a second."""
    done = threading.Event()

    def repeat():
        for count in itertools.count(1):
            action(count)
            if done.wait(0.002):
                return

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def test_client_is_served_during_a_flood_of_discovers(network):
    server = network.serve(rack(0, 'offer-time = "10m"'))
    flooder, machine = network.probe(), network.machine()
    offered = {flooder.discover(mac(number)).address for number in range(POOL_SIZE)}
    assert len(offered) == POOL_SIZE

    with repeating(lambda count: flooder.send(DISCOVER, mac(POOL_SIZE + count))):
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
    server = network.serve(rack(0))
    flooder, machine = network.probe(), network.machine()
    declines = []

    def decline_an_offer(count):
        if offer := flooder.heard(OFFER, flooder.send(DISCOVER, mac(count)), wait_s=0.05):
            declines.append(flooder.send(DECLINE, offer.mac, offer))

    with repeating(decline_an_offer):
        wait_until(lambda: len(declines) >= POOL_SIZE, "as many declines as there are addresses")
        address = Udhcpc(machine, network.directory).acquire()

    assert list(server.leases("--state", "active")) == [address]
