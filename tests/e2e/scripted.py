"""DHCPv4 and DHCPv6 clients and relays that say exactly what a test tells them to.

    wire = Wire(network, server)
    client = wire.client(4, mac(1), Relay("10.1.0.1", b"swp1"), asks=[67])
    lease = client.acquire()

They live in the switch, which does not learn their MACs. So one can speak for a real machine, whose
kernel goes on answering probes.
"""

import itertools
import select
import struct
import time
from dataclasses import dataclass, field
from ipaddress import ip_address, ip_network

from tests.e2e.network import SERVER_ADDRESS
from tests.e2e.probe import COOKIE, checksum, mac
from tools.lab.frames import Ask, option6, read_options6
from tools.lab.net import wait_until

ROUTER_MAC = mac(0xffff)
PXE_BIOS = {60: b"PXEClient:Arch:00000:UNDI:002001", 93: b"\0\0"}
FIRMWARE = {4: PXE_BIOS, 6: {61: b"\0\7"}}


@dataclass
class Relay:
    address: str
    circuit_id: bytes = b""  # The Interface-Id in DHCPv6.
    remote_id: bytes = b""
    names_link: bool = True  # Otherwise its DHCPv6 link-address is zero.


@dataclass
class Reply:
    address: str | None = None  # Or a prefix. None in a refusal.
    lease_time: int | None = None
    boot_file: str = ""
    server_id: bytes = b""
    options: dict = field(default_factory=dict)
    dropped: str | None = None  # The reason, if there was no reply.


def raw(hardware):
    return bytes.fromhex(hardware.replace(":", ""))


def packed(address):
    return ip_address(address).packed


def options4(options):
    return b"".join(bytes([code, len(value)]) + value for code, value in options.items() if value)


def options6(options):
    return b"".join(option6(code, value) for code, value in options.items() if value)


def udp_frame(macs, addresses, ports, payload):
    """Each pair is a source and a destination."""
    ends, size = b"".join(map(packed, addresses)), 8 + len(payload)
    udp = struct.pack("!3H", *ports, size)
    udp += checksum(ends + struct.pack("!HH", size, 17) + udp + payload + bytes(size % 2))
    if len(ends) == 8:
        ip = struct.pack("!BxH4xBB", 0x45, 20 + size, 64, 17)
        ip = b"\x08\x00" + ip + checksum(ip + ends)
    else:
        ip = b"\x86\xdd" + struct.pack("!IHBB", 6 << 28, size, 17, 64)
    return raw(macs[1]) + raw(macs[0]) + ip + ends + udp + payload


def decode4(bootp):
    options, rest = {}, bootp[240:]
    while (rest := rest.lstrip(b"\0"))[0] != 255:
        options[rest[0]] = options.get(rest[0], b"") + rest[2:2 + rest[1]]
        rest = rest[2 + rest[1]:]
    boot_file = (options.get(67) or bootp[108:236]).rstrip(b"\0").decode()
    return int.from_bytes(bootp[4:8], "big"), Reply(
        str(ip_address(bootp[16:20])) if any(bootp[16:20]) else None,
        int.from_bytes(options[51], "big") if 51 in options else None,
        boot_file, options.get(54, b""), options)


def decode6(message):
    while message[0] == 13:  # Relay-reply
        message = read_options6(message[34:])[9]
    options = read_options6(message[4:])
    reply = Reply(boot_file=options.get(59, b"").decode(), server_id=options[2], options=options)
    inner = read_options6((options.get(3) or options.get(25, b""))[12:])
    if 5 in inner:
        address, valid = struct.unpack_from("!16s4xI", inner[5])
        held = ip_address(address)
    elif 26 in inner:
        valid, length, address = struct.unpack_from("!4xIB16s", inner[26])
        held = ip_network((address, length))
    else:
        valid = 0
    if valid:
        reply.address, reply.lease_time = str(held), valid
    return int.from_bytes(message[1:4], "big"), reply


class Wire:
    def __init__(self, network, server):
        self.server = server
        self.server_mac = network.host.mac("eth0")
        self.xids = itertools.count(0x1000)
        network.switch.ip("link set br0 promisc on")
        self._socket = network.lab.enter_context(network.switch.packet_socket("br0"))
        self._replies = {}
        self._arp_targets = set()

    def client(self, family, hardware, relay=None, **traits):
        return {4: Client4, 6: Client6}[family](self, hardware, relay, **traits)

    def exchange(self, frame, xid, wait_s):
        self._socket.send(frame)
        return self.heard(xid, wait_s)

    def heard(self, xid, wait_s):
        deadline = time.monotonic() + wait_s
        while xid not in self._replies:
            if not select.select([self._socket], [], [], max(0, deadline - time.monotonic()))[0]:
                return None
            self._take(self._socket.recv(2048))
        return self._replies[xid]

    def probed(self):
        """The IPv4 addresses that the server has looked for with ARP."""
        self.heard(None, 0)
        return set(self._arp_targets)

    def _take(self, frame):
        if frame[6:12] != raw(self.server_mac):
            return
        if frame[12:14] == b"\x08\x06" and frame[21] == 1:
            self._arp_targets.add(str(ip_address(frame[38:42])))
        elif frame[12:14] == b"\x08\x00" and frame[23] == 17 and frame[34:36] == b"\0\x43":
            self._replies.setdefault(*decode4(frame[42:]))
        elif frame[12:14] == b"\x86\xdd" and frame[20] == 17 and frame[54:56] == b"\2\x23":
            self._replies.setdefault(*decode6(frame[62:]))


@dataclass
class Client:
    wire: Wire
    mac: str
    relay: Relay | None = None
    options: dict = field(default_factory=dict)
    asks: tuple = ()  # The codes of the options that it wants.

    def discover(self):
        return self.ask(Ask.DISCOVER)

    def acquire(self):
        offer = self.discover()
        assert offer.address, f"{self.mac} is offered nothing"
        return self.ask(Ask.REQUEST, offer)

    def renew(self, lease):
        """In DHCPv4 by unicast, which passes no relay."""
        return self.ask(Ask.RENEW, lease)

    def ask(self, ask, earlier=None):
        """Retransmits until it is answered."""
        xid = next(self.wire.xids)
        frame = self._frame(ask, xid, earlier)
        return wait_until(lambda: self.wire.exchange(frame, xid, wait_s=1),
                          f"an answer to the {ask.name} of {self.mac}", timeout_s=20)

    def ask_once(self, ask, earlier=None):
        """Waits until the server has answered, or has counted a drop."""
        def drops():
            return self.wire.server.ctl("status")["drops"].items()

        def outcome():
            if reply := self.wire.heard(xid, wait_s=0.05):
                return reply
            return next((Reply(dropped=reason) for reason, _ in drops() - before), None)

        xid, before = next(self.wire.xids), drops()
        self.wire.exchange(self._frame(ask, xid, earlier), xid, wait_s=0)
        return wait_until(outcome, f"the fate of the {ask.name} of {self.mac}", timeout_s=20)


@dataclass
class Client4(Client):
    ciaddr: str = "0.0.0.0"  # Outside renewals.
    bootp: bool = False

    def _frame(self, ask, xid, earlier):
        renews, server = ask == Ask.RENEW, SERVER_ADDRESS[4]
        relay = None if renews else self.relay
        options = {} if self.bootp else {53: bytes([ask.value[0]])}
        if ask == Ask.REQUEST:
            options |= {50: packed(earlier.address), 54: earlier.server_id}
        options |= {55: bytes(self.asks), **self.options}
        if relay:
            options[82] = options4({1: relay.circuit_id, 2: relay.remote_id})
        message = struct.pack(
            "!4BI4x4s8x4s16s192x", 1, 1, 6, bool(relay), xid,
            packed(earlier.address if renews else self.ciaddr),
            packed(relay.address) if relay else b"", raw(self.mac))
        message = (message + COOKIE + options4(options) + b"\xff").ljust(300, b"\0")
        macs = ROUTER_MAC if self.relay else self.mac, self.wire.server_mac
        if relay:
            return udp_frame(macs, (relay.address, server), (67, 67), message)
        if renews:
            return udp_frame(macs, (earlier.address, server), (68, 67), message)
        return udp_frame((self.mac, "ff:ff:ff:ff:ff:ff"), ("0.0.0.0", "255.255.255.255"), (68, 67),
                         message)


@dataclass
class Client6(Client):
    duid: bytes = b""  # By default made from the MAC.
    wants_prefix: bool = False

    def _frame(self, ask, xid, earlier):
        kind = 5 if ask == Ask.RENEW else ask.value[1]
        message = struct.pack("!I", kind << 24 | xid) + options6({
            1: self.duid or b"\0\3\0\1" + raw(self.mac),
            2: earlier and earlier.server_id,
            6: struct.pack(f"!{len(self.asks)}H", *self.asks),
            8: bytes(2),
            25 if self.wants_prefix else 3: struct.pack("!I8x", 1) + self._held(earlier),
            **self.options})
        own = ip_address(b"\xfe\x80" + bytes(8) + raw(self.mac))
        if not (relay := self.relay):
            return udp_frame((self.mac, "33:33:00:01:00:02"), (own, "ff02::1:2"), (546, 547),
                             message)
        link = packed(relay.address if relay.names_link else "::")
        forward = b"\x0c\0" + link + own.packed + options6({
            18: relay.circuit_id, 37: relay.remote_id and bytes(4) + relay.remote_id,
            79: b"\0\1" + raw(self.mac), 9: message})
        return udp_frame((ROUTER_MAC, self.wire.server_mac), (relay.address, SERVER_ADDRESS[6]),
                         (547, 547), forward)

    def _held(self, earlier):
        if not earlier:
            return b""
        held = ip_network(earlier.address)
        if self.wants_prefix:
            return option6(26, struct.pack("!8xB16s", held.prefixlen, held[0].packed))
        return option6(5, held[0].packed + bytes(8))


def serve(network, config):
    """A running server, and the wire to it. It has no route to the relays, so it probes no rack."""
    server = network.serve(config)
    return server, Wire(network, server)


def at(family, rack, number):
    """The address `number` of a rack."""
    return f"10.{rack}.0.{number}" if family == 4 else f"fd0{rack}::{number}"


def subnet(family, rack, settings="", pool=(100, 199), pool_settings=""):
    text = f'[[subnet]]\ncidr = "{at(family, rack, 0)}/{24 if family == 4 else 64}"\n{settings}\n'
    if pool:
        first, last = (at(family, rack, number) for number in pool)
        text += f'[[subnet.pool]]\nrange = "{first}-{last}"\n{pool_settings}\n'
    return text


def unprobed(family, rack, settings="", pool=(100, 199)):
    """A subnet whose clients need not wait for the probes of a new store."""
    return subnet(family, rack, settings, pool, "probe = false")


def host(name, settings):
    return f'[[host]]\nname = "{name}"\n{settings}\n'


def foretold(server, *words):
    """The fields of the reply that `explain` expects."""
    return (server.ctl("explain", *words)["reply"] or {}).get("fields", {})
