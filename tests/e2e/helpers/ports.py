"""A machine on a port of its own."""

from tools.lab.net import veth


def machine_on_own_cable(network, number):
    """At the far end of the host's ethN, which is in rack N."""
    machine = network.lab.namespace(f"rack{number}")
    veth(network.host, f"eth{number}", machine, "eth0")
    network.host.add_address(f"eth{number}", f"10.{number}.0.1/24", f"fd0{number}::1/64")
    network.host.link_local(f"eth{number}")
    return machine
