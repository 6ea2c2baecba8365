"""The frames of a made-up client. All go to every server on the wire, so any of them may answer."""

import enum
import socket
import struct
from dataclasses import dataclass

COOKIE = bytes([99, 130, 83, 99])


class Ask(enum.Enum):
    """With the message's type in DHCPv4 and in DHCPv6. A renewal is sent as a rebinding."""

    DISCOVER = (1, 1)
    REQUEST = (3, 3)
    RENEW = (3, 6)
    RELEASE = (7, 8)


@dataclass(frozen=True)
class Answer:
    xid: int
    sender: str  # The frame's source.
    server_id: bytes
    address: str  # Empty in a refusal.
    lease_time_s: int


def request(family: int, ask: Ask, xid: int, mac: str, earlier: Answer | None = None) -> bytes:
    """`earlier` is the offer or the ACK that it builds on. `xid` has 24 bits."""
    encode = _request4 if family == 4 else _request6
    return encode(ask, xid, bytes.fromhex(mac.replace(":", "")), earlier)


def answer_in(frame: bytes) -> Answer | None:
    if frame[12:14] == b"\x08\x00" and frame[23] == 17 and frame[34:38] == b"\0\x43\0\x44":
        return _answer4(frame[6:12].hex(":"), frame[42:])
    if frame[12:14] == b"\x86\xdd" and frame[20] == 17 and frame[54:58] == b"\2\x23\2\x22":
        return _answer6(frame[6:12].hex(":"), frame[62:])
    return None


def _checksum(data: bytes) -> bytes:
    return (0xffff - int.from_bytes(data, "big") % 0xffff).to_bytes(2, "big")


def _request4(ask: Ask, xid: int, mac: bytes, earlier: Answer | None) -> bytes:
    options, own = bytes([53, 1, ask.value[0]]), bytes(4)
    if earlier and ask == Ask.REQUEST:
        options += b"\x32\4" + socket.inet_aton(earlier.address) + b"\x36\4" + earlier.server_id
    elif earlier:
        own = socket.inet_aton(earlier.address)
    bootp = struct.pack("!4BI4x4s12x16s192x", 1, 1, 6, 0, xid, own, mac)
    bootp = (bootp + COOKIE + options + b"\xff").ljust(300, b"\0")
    udp = struct.pack("!4H", 68, 67, 8 + len(bootp), 0) + bootp
    ip = struct.pack("!BxH4xBB2x4s4s", 0x45, 20 + len(udp), 64, 17, own, b"\xff" * 4)
    return b"\xff" * 6 + mac + b"\x08\x00" + ip[:10] + _checksum(ip) + ip[12:] + udp


def _answer4(sender: str, bootp: bytes) -> Answer:
    options, rest = {}, bootp[240:]
    while rest[0] != 255:
        options[rest[0]], rest = rest[2:2 + rest[1]], rest[2 + rest[1]:]
    address = "" if options[53] == b"\6" else socket.inet_ntoa(bootp[16:20])
    return Answer(int.from_bytes(bootp[4:8], "big"), sender, options[54], address,
                  int.from_bytes(options.get(51, b""), "big"))


def option6(code: int, value: bytes) -> bytes:
    return struct.pack("!HH", code, len(value)) + value


def read_options6(rest: bytes) -> dict[int, bytes]:
    options = {}
    while len(rest) >= 4:
        code, size = struct.unpack_from("!HH", rest)
        options[code], rest = rest[4:4 + size], rest[4 + size:]
    return options


def _request6(ask: Ask, xid: int, mac: bytes, earlier: Answer | None) -> bytes:
    ia = struct.pack("!I8x", 1)
    message = struct.pack("!I", ask.value[1] << 24 | xid) + option6(1, b"\0\3\0\1" + mac)
    if earlier:
        ia += option6(5, socket.inet_pton(socket.AF_INET6, earlier.address) + bytes(8))
        message += option6(2, earlier.server_id) if ask != Ask.RENEW else b""
    message += option6(8, bytes(2)) + option6(3, ia)
    size = 8 + len(message)
    addresses = b"\xfe\x80" + bytes(8) + mac + socket.inet_pton(socket.AF_INET6, "ff02::1:2")
    udp = struct.pack("!3H", 546, 547, size)
    udp += _checksum(addresses + struct.pack("!HH", size, 17) + udp + message + bytes(size % 2))
    ip = struct.pack("!IHBB", 6 << 28, size, 17, 1) + addresses
    return b"\x33\x33\0\1\0\2" + mac + b"\x86\xdd" + ip + udp + message


def _answer6(sender: str, message: bytes) -> Answer:
    options = read_options6(message[4:])
    listed = read_options6(options.get(3, b"")[12:]).get(5, b"")
    valid_s = int.from_bytes(listed[20:24], "big")
    address = socket.inet_ntop(socket.AF_INET6, listed[:16]) if valid_s else ""
    return Answer(int.from_bytes(message[1:4], "big"), sender, options[2], address, valid_s)
