"""Several ports, workers and servers, and the less common kinds of port."""

import os
from contextlib import suppress
from pathlib import Path

import pytest

from tests.e2e.helpers.ports import machine_on_own_cable
from tests.e2e.network import SERVER_CIDRS, in_rack, port, rack, twin_port
from tests.e2e.probe import mac
from tools.lab.clients import Dhcpcd, Udhcpc
from tools.lab.net import wait_until


@pytest.mark.parametrize("workers", [1, 2, 4])
def test_each_port_serves_its_own_link(network, workers):
    drivers = {1: "af-xdp", 2: "af-packet", 3: "af-xdp"}
    machines = {number: machine_on_own_cable(network, number) for number in drivers}
    config = "".join(port(f"eth{n}", driver) + rack(n) for n, driver in drivers.items())
    server = network.server(config, workers).start()

    held = set()
    for number, machine in machines.items():
        for client in (Udhcpc(machine, network.directory), Dhcpcd(machine, network.directory, 6)):
            address = client.acquire()
            assert in_rack(number, address)
            assert client.renew() == address
            held.add(address)
    assert server.leases().keys() == held


def test_no_other_thread_runs_on_a_pinned_workers_core(network):
    usable = os.sched_getaffinity(0)
    core = max(usable)
    network.host.add_address("eth0", *SERVER_CIDRS)
    server = network.server(port("eth0", "af-packet") + rack(0))
    text = server.config_file.read_text()
    server.config_file.write_text(text.replace("[server]", f"[server]\ncores = [{core}]"))
    server.start()
    assert in_rack(0, network.probe().acquire(mac(1)).address)

    threads = {}
    for task in Path(f"/proc/{server.process.pid}/task").iterdir():
        with suppress(FileNotFoundError, ProcessLookupError):  # A thread of the start may end.
            threads[(task / "comm").read_text().strip()] = os.sched_getaffinity(int(task.name))
    assert threads.pop("worker-0") == {core}
    assert threads.keys() >= {"commit", "compact"}
    assert threads == dict.fromkeys(threads, usable - {core} or usable)


@pytest.mark.parametrize("driver", ["af-xdp", "af-packet"])
def test_two_servers_run_side_by_side(network, driver):
    probes = {n: network.probe(machine_on_own_cable(network, n)) for n in (1, 2)}
    servers = {n: network.server(port(f"eth{n}", driver) + rack(n), name=f"server{n}").start()
               for n in (1, 2)}

    for number, server in servers.items():
        address = probes[number].acquire(mac(number)).address
        assert in_rack(number, address)
        assert list(server.leases()) == [address]

    servers[1].stop()
    assert in_rack(2, probes[2].acquire(mac(3)).address)


def test_bridge_is_served_with_no_driver_named(network):
    network.host.bridge("br0", "eth0")
    network.host.add_address("br0", *SERVER_CIDRS)
    network.host.link_local("br0")
    network.server(port("br0") + rack(0)).start()
    machine = network.machine()

    for client in (Udhcpc(machine, network.directory), Dhcpcd(machine, network.directory, 6)):
        assert client.acquire() == client.renew()


def test_memif_port_serves_dhcp_and_its_twin_the_rest(network):
    socket = network.directory / "memif.sock"
    network.make_eth0_a_bare_wire()
    server = network.server(twin_port(socket, "memif") + rack(0)).start()
    testpmd = network.host.spawn(
        "dpdk-testpmd", "--no-huge", "-m", 256, "--no-pci", "--no-shconf", "--no-telemetry",
        "--lcores", f"(0,1)@{min(os.sched_getaffinity(0))}",
        "--vdev", f"net_memif0,role=client,socket={socket},socket-abstract=no",
        "--vdev", "net_af_packet0,iface=eth0", "--", "--total-num-mbufs=8192", "--no-mlockall",
        "--stats-period=600", env={"RUNTIME_DIRECTORY": str(network.directory)})
    machine = network.machine()

    address = Udhcpc(machine, network.directory).acquire()
    assert server.leases()[address]["mac"] == machine.mac("eth0")
    wait_until(lambda: machine.run("busybox", "ping", "-c1", "-W1", "10.0.0.1",
                                   check=False).returncode == 0, "the twin to answer a ping")
    assert network.host.mac("twin0") in machine.ip("neighbour show 10.0.0.1")
    testpmd.kill()
