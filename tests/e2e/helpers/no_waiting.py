"""Hosts that trade addresses."""

from tests.e2e.helpers.one_holder import relay_of
from tests.e2e.scripted import Wire, host, subnet

A_DAY = 'lease-time = "1d"'


def trade_addresses(rack, macs):
    """Two hosts lease 10 and 11, which are then reserved the other way round."""
    def config(*numbers):
        return subnet(rack.family, int(rack.relayed), A_DAY, pool=None) + "".join(
            host(name, f'mac = "{hardware}"\naddress = "{rack.address(number)}"')
            for name, hardware, number in zip(("left", "right"), macs, numbers))

    wire = Wire(rack.network, rack.serve(config(10, 11)))
    clients = [wire.client(rack.family, hardware, relay_of(rack)) for hardware in macs]
    for client in clients:
        client.acquire()
    rack.apply(config(11, 10))
    return clients
