"""A multi-queue TAP device, which stands in for a server's NIC.

    nic = tap_nic(host, "eth0", switch, "port0", queues=64)

Unlike a veth it has combined queues, so AF_XDP binds them as it does a NIC's.
"""

from tools.lab.net import Namespace, Process
from tools.lab.server import BUILD

PROGRAM = "tools/tap_nic"
# A TAP device drops what its reader has yet to take, where a NIC would stop its queue.
QUEUE_LENGTH = 8192


def tap_nic(host: Namespace, name: str, far_side: Namespace, far_name: str, queues: int,
            busy_queues: int = 0) -> Process:
    """Both ends are up. DHCP comes on the first `busy_queues` in turn, or else on all. The device
    goes with the process that this returns."""
    nic = host.spawn(BUILD / PROGRAM, name, queues, busy_queues or queues, "far-end")
    nic.wait_for("ready")
    host.ip(f"link set far-end netns {far_side.pid} name {far_name} txqueuelen {QUEUE_LENGTH} up")
    host.ip(f"link set {name} txqueuelen {QUEUE_LENGTH} up")
    return nic
