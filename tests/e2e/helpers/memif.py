"""A client on a memif port."""

import contextlib
import mmap
import os
import socket
import struct

from tests.e2e.probe import COOKIE, DISCOVER, encode
from tools.lab.net import TIMEOUT_S, wait_until

ACK, HELLO, INIT, ADD_REGION, ADD_RING, CONNECT, CONNECTED = range(1, 8)
HEAD = 6  # where a ring tells how many slots are the server's
LOG2_SLOTS = 12
SLOTS = 1 << LOG2_SLOTS
RING_SIZE = 128 + 16 * SLOTS
TO_SERVER, FROM_SERVER, REQUEST, REPLY = 0, RING_SIZE, 2 * RING_SIZE, 2 * RING_SIZE + 2048


def ring(buffer, length):
    """Every slot names the same buffer."""
    cookie = 0x3E31F20
    return struct.pack("I124x", cookie) + struct.pack("HHII4x", 0, 0, length, buffer) * SLOTS


@contextlib.contextmanager
def busy_peer(path, client):
    """Connects with thousands of DISCOVERs ready, and yields its shared memory."""
    discover = encode(DISCOVER, 1, client, None, None)
    content = ring(REQUEST, len(discover)) + ring(REPLY, 2048) + discover.ljust(4096, b"\0")
    with (socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as control,
          open(os.memfd_create("region"), "r+b", buffering=0) as region,
          open(os.eventfd(0), "rb") as bell):
        def ask(kind, body, attached=(), answer=ACK):
            message = (struct.pack("H", kind) + body).ljust(128, b"\0")
            socket.send_fds(control, [message], [file.fileno() for file in attached])
            assert control.recv(128)[0] == answer

        region.write(content)
        control.settimeout(TIMEOUT_S)
        control.connect(str(path))
        assert control.recv(128)[0] == HELLO
        ask(INIT, struct.pack("H", 0x200))
        ask(ADD_REGION, struct.pack("=HQ", 0, len(content)), [region])
        for to_server, offset in ((True, TO_SERVER), (False, FROM_SERVER)):
            ask(ADD_RING, struct.pack("=3HIB", to_server, 0, 0, offset, LOG2_SLOTS), [bell])
        ask(CONNECT, b"", answer=CONNECTED)
        with mmap.mmap(region.fileno(), 0) as memory:
            for offset in (FROM_SERVER, TO_SERVER):
                struct.pack_into("H", memory, offset + HEAD, SLOTS - 1)
            yield memory


def await_offer(path, client):
    """Looks for DHCP's cookie, since probes and the twin's own frames reach the peer too."""
    with busy_peer(path, client) as memory:
        wait_until(lambda: COOKIE in memory[REPLY:], f"the peer {client} to be answered")
