"""The corners of the limits on ports, queues and workers."""

import re
from pathlib import Path

import pytest

from tests.e2e.helpers.metrics import scrape
from tests.e2e.helpers.preflight import commands_in, preflight
from tests.e2e.network import port
from tests.e2e.probe import mac
from tools.lab.net import LabError
from tools.lab.server import has_address_sanitizer

# As a login shell has it. The server raises the first by itself.
USUAL_LIMITS = ["prlimit", "--nofile=1024:8192"]


def site(network, driver, ports, queues):
    """Port N has 10.N.0.1, and its clients' end is wireN."""
    if driver != "tap":
        batch = network.directory / "links"
        batch.write_text("".join(
            f"link add nic{n} up type veth peer name wire{n}\nlink set wire{n} up\n"
            f"address add 10.{n}.0.1/24 dev nic{n}\n" for n in range(ports)))
        network.host.ip(f"-batch {batch}")
    return "".join(
        (port(f"wire{n}", driver) + f'addresses = ["10.{n}.0.1/24"]\n' if driver == "tap"
         else port(f"nic{n}", driver)) + (f"queues = {queues}\n" if queues else "")
        + f'[[subnet]]\ncidr = "10.{n}.0.0/24"\npool = [{{ range = "10.{n}.0.128/26" }}]\n'
        for n in range(ports))


def check_every_port(network, ports):
    for number in range(ports):
        ack = network.probe(network.host, f"wire{number}").acquire(mac(number))
        assert ack.address.startswith(f"10.{number}.0.")


def resident_mib(server):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.search(r"VmRSS:\s+(\d+)", status)[1]) >> 10


@pytest.mark.parametrize("driver, ports, queues, workers, expected", [
    ("af-packet", 4, 0, 16, 16),
    ("af-packet", 1, 256, 1, 256),
    ("auto", 32, 256, 64, 32),
    ("tap", 32, 256, 64, 4),
    ("af-xdp", 32, 0, 64, 1),
])
def test_corner_passes_preflight_and_serves_on_every_port(network, driver, ports, queues, workers,
                                                          expected):
    server = network.server(site(network, driver, ports, queues), workers)
    report = preflight(network, "--config", server.config_file, prefix=USUAL_LIMITS)
    assert report.returncode == 0, report.stdout + report.stderr

    server.launch(USUAL_LIMITS)
    server.process.wait_for("serving version", 300)  # The kernel takes its time over each ring.

    check_every_port(network, ports)
    status = server.ctl("status")
    assert [each["queues"] for each in status["ports"]] == [expected] * ports
    assert (f"cannot have the {queues}" in "".join(status["warnings"])) == (queues > expected)
    assert scrape(server)["ready"] == 1
    if not has_address_sanitizer():  # It takes memory of its own.
        assert resident_mib(server) <= int(re.search(r"take up to (\d+) MiB", report.stdout)[1])


def test_memif_port_with_the_most_queues_starts(network):
    config = port(network.directory / "memif.sock", "memif") + "queues = 256\n"
    server = network.server(config + '[[subnet]]\ncidr = "10.0.0.0/24"\n').start(USUAL_LIMITS)
    assert server.ctl("status")["ports"][0]["queues"] == 255


def test_limit_on_locked_memory_that_preflight_asks_for_is_enough_and_needed(network):
    server = network.server(site(network, "auto", 8, 8))
    limited = ["prlimit", "--memlock=65536", "setpriv", "--bounding-set=-ipc_lock"]
    report = preflight(network, "--config", server.config_file, prefix=limited)
    [command] = commands_in(report.stdout)
    with pytest.raises(LabError, match="too little memory may be locked"):
        server.start(limited)
    server.runs.clear()

    server.start(["prlimit", command.split()[-1], *limited[2:]])

    check_every_port(network, 8)


def test_more_ports_than_dpdk_takes_fail_preflight(network):
    server = network.server(site(network, "auto", 33, 0))
    report = preflight(network, "--config", server.config_file)
    assert report.returncode == 1 and "DPDK takes 32" in report.stdout
