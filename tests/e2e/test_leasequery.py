"""A relay asks over UDP about the leases of real clients behind it."""

import socket
import struct
import sys

from tests.e2e.network import rack
from tools.lab.clients import Dhclient
from tools.lab.net import wait_until

ASK = """
import socket, sys
own, server, port, query = sys.argv[1:]
with socket.socket(socket.AF_INET6 if ":" in own else socket.AF_INET, socket.SOCK_DGRAM) as udp:
    udp.bind((own, int(port)))
    udp.settimeout(2)
    udp.sendto(bytes.fromhex(query), (server, int(port)))
    print(udp.recv(1500).hex())
"""


def ask(relay, own, server, port, query):
    """Empty if there is no answer."""
    done = relay.run(sys.executable, "-c", ASK, own, server, port, query.hex(), check=False)
    return bytes.fromhex(done.stdout)


def query4(giaddr, mac):
    return struct.pack("!4BI16x4s16s192x", 1, 1, 6, 0, 7, socket.inet_aton(giaddr), mac) + bytes(
        [99, 130, 83, 99, 53, 1, 10, 55, 1, 82, 255])


def option6(code, value):
    return struct.pack("!HH", code, len(value)) + value


def test_a_listed_relay_learns_address_and_switch_port_and_another_nothing(network):
    server = network.serve(rack(0) + rack(1) + '[leasequery]\nallow = ["10.0.0.7"]\n')
    machine, switch = network.relayed_machine(4), network.machine("asker")
    switch.add_address("eth0", "10.0.0.7/24", "10.0.0.8/24")
    address = Dhclient(machine, network.directory).acquire()
    mac = bytes.fromhex(machine.mac("eth0").replace(":", ""))

    reply = wait_until(lambda: ask(switch, "10.0.0.7", "10.0.0.1", 67, query4("10.0.0.7", mac)),
                       "an answer")
    assert (socket.inet_ntoa(reply[12:16]), reply[240:243]) == (address, bytes([53, 1, 13]))
    assert bytes([82, 6, 1, 4]) + b"eth1" in reply

    assert not ask(switch, "10.0.0.8", "10.0.0.1", 67, query4("10.0.0.8", mac))
    assert server.ctl("status")["drops"]["leasequery"] == 1


def test_an_ipv6_address_leads_to_its_duid(network):
    server = network.serve(rack(0) + '[leasequery]\nallow = ["fd00::/120"]\n')
    switch = network.machine("asker")
    switch.add_address("eth0", "fd00::7/64")
    address = Dhclient(network.machine(), network.directory, 6).acquire()
    wire = socket.inet_pton(socket.AF_INET6, address)
    query = (b"\x0e\0\0\7" + option6(1, b"\0\3\0\1asker!")
             + option6(44, b"\1" + bytes(16) + option6(5, wire + bytes(8))))

    reply = wait_until(lambda: ask(switch, "fd00::7", "fd00::1", 547, query), "an answer")
    duid = bytes.fromhex(server.leases()[address]["duid"].replace(":", ""))
    assert reply[:4] == b"\x0f\0\0\7"
    assert option6(1, duid) + b"\0\5\0\x18" + wire in reply
