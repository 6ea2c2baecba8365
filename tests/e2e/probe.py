"""A DHCPv4 client that sends one frame at a time, for what no real client does on request."""

import itertools
import select
import struct
import time
from dataclasses import dataclass
from socket import inet_aton, inet_ntoa

from tools.lab.net import wait_until

DISCOVER, OFFER, REQUEST, DECLINE, ACK, NAK = range(1, 7)
SOL_PACKET, PACKET_AUXDATA = 263, 8
COOKIE = bytes([99, 130, 83, 99])


def mac(number):
    return "02:aa:" + number.to_bytes(4, "big").hex(":")


@dataclass
class Reply:
    kind: int
    xid: int
    mac: str
    address: str
    server: str
    vlan: int | None


def checksum(data):
    return (0xffff - int.from_bytes(data, "big") % 0xffff).to_bytes(2, "big")


def encode(kind, xid, client, offer, vlan, state="selecting"):
    chaddr = bytes.fromhex(client.replace(":", ""))
    options = bytes([53, 1, kind])
    ciaddr = inet_aton(offer.address) if state == "rebinding" else b""
    if offer and not ciaddr:
        options += bytes([50, 4]) + inet_aton(offer.address)
    if offer and state == "selecting":
        options += bytes([54, 4]) + inet_aton(offer.server)
    bootp = struct.pack("!4BI2xH4s12x16s192x", 1, 1, 6, 0, xid, 0x8000, ciaddr, chaddr)
    bootp = (bootp + COOKIE + options + b"\xff").ljust(300, b"\0")
    udp = struct.pack("!4H", 68, 67, 8 + len(bootp), 0) + bootp
    ip = struct.pack("!BxH4xBB6x4s", 0x45, 20 + len(udp), 64, 17, b"\xff" * 4)
    tag = struct.pack("!HH", 0x8100, vlan) if vlan else b""
    return b"\xff" * 6 + chaddr + tag + b"\x08\x00" + ip[:10] + checksum(ip) + ip[12:] + udp


def decode(frame, vlan):
    """None for anything but a reply."""
    bootp = frame[42:]
    if frame[12:14] != b"\x08\x00" or bootp[:1] != b"\x02" or bootp[236:240] != COOKIE:
        return None
    options, rest = {}, bootp[240:]
    while rest[0] != 255:
        options[rest[0]], rest = rest[2:2 + rest[1]], rest[2 + rest[1]:]
    return Reply(options[53][0], int.from_bytes(bootp[4:8], "big"), bootp[28:34].hex(":"),
                 inet_ntoa(bootp[16:20]), inet_ntoa(options[54]), vlan)


class Probe:
    def __init__(self, socket):
        self._socket = socket
        self._socket.setsockopt(SOL_PACKET, PACKET_AUXDATA, 1)
        self._xids = itertools.count(1)
        self._replies = {}

    def send(self, kind, client, offer=None, vlan=None, xid=None):
        """Returns the transaction's id."""
        xid = xid or (offer.xid if offer else next(self._xids))
        self._socket.send(encode(kind, xid, client, offer, vlan))
        return xid

    def send_in(self, state, lease):
        """The REQUEST of a client in the state "init-reboot" or "rebinding"."""
        xid = next(self._xids)
        self._socket.send(encode(REQUEST, xid, lease.mac, lease, None, state))
        return xid

    def heard(self, kind, xid, wait_s=0):
        deadline = time.monotonic() + wait_s
        while (kind, xid) not in self._replies:
            if not select.select([self._socket], [], [], max(0, deadline - time.monotonic()))[0]:
                return None
            if reply := decode(*self._receive()):
                self._replies[reply.kind, reply.xid] = reply
        return self._replies[kind, xid]

    def discover(self, client, vlan=None):
        return self._ask(DISCOVER, OFFER, client, None, vlan)

    def request(self, offer, vlan=None):
        return self._ask(REQUEST, ACK, offer.mac, offer, vlan)

    def acquire(self, client, vlan=None):
        return self.request(self.discover(client, vlan), vlan)

    def _receive(self):
        """A frame and its VLAN. The kernel takes the tag off, and reports it beside the frame."""
        frame, [(_, _, auxdata)], _, _ = self._socket.recvmsg(2048, 64)
        (tag,) = struct.unpack_from("H", auxdata, 16)
        return frame, tag & 0xfff or None

    def _ask(self, kind, answer, client, offer, vlan):
        """Retransmits until it is answered."""
        xid = offer.xid if offer else next(self._xids)
        return wait_until(
            lambda: self.heard(answer, self.send(kind, client, offer, vlan, xid), wait_s=1),
            f"a reply of type {answer} for {client}")
