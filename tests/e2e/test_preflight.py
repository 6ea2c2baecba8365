"""`leasehold --preflight` against the real kernel, for the ports that need no PCI device."""

import shutil

import pytest

from tests.e2e.helpers.preflight import commands_in, preflight
from tests.e2e.network import DRIVERS, SERVER_CIDRS, port, rack, twin_port
from tools.lab.server import program

NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]


def server_on(network, driver):
    network.host.add_address("eth0", *SERVER_CIDRS)
    ports = twin_port("wire0", driver) if driver == "tap" else port("eth0", driver)
    return network.server(ports + rack(0))


@pytest.mark.parametrize("driver", DRIVERS)
def test_fit_machine_passes_and_is_left_alone(network, driver):
    server = server_on(network, driver)

    done = preflight(network, "--config", server.config_file)

    assert done.returncode == 0, done.stdout + done.stderr
    assert not server.data_dir.exists() and not server.socket.exists()
    assert "xdp" not in network.host.ip("link") and "twin0" not in network.host.ip("link")


@pytest.mark.parametrize("capability", ["net_admin", "net_raw", "net_bind_service"])
def test_capability_that_is_asked_for_is_one_that_the_server_needs(network, capability):
    server = server_on(network, "tap")
    without = ["setpriv", f"--bounding-set=-{capability}"]

    done = preflight(network, "--config", server.config_file, prefix=without)
    start = network.host.run(*without, program("leasehold"), "--config", server.config_file,
                             check=False)

    assert done.returncode == 1 and f"lacks cap_{capability};" in done.stdout
    assert start.returncode == 1, start.stderr


def test_printed_commands_mend_a_trial_for_an_ordinary_user(network):
    network.directory.chmod(0o755)
    copy = shutil.copy(program("leasehold"), network.directory / "it's $(a) copy")
    network.host.ip("link set eth0 down")
    network.host.ip("address add 10.0.0.1/24 dev eth0")
    trial = ["--interface", "eth0", "--pool", "10.0.0.100-10.0.0.199",
             "--socket", network.directory / "api.sock", "--data-dir", network.directory / "data"]

    before = preflight(network, *trial, prefix=NOBODY, leasehold=copy)
    commands = commands_in(before.stdout)
    assert before.returncode == 1
    assert [command.split()[0] for command in commands] == ["ip", "setcap", "install"]
    network.host.run("sh", "-ec", "\n".join(commands))

    after = preflight(network, *trial, prefix=NOBODY, leasehold=copy)
    assert after.returncode == 0, after.stdout + after.stderr


def test_invalid_file_fails_with_its_line(network):
    server = network.server(port("eth0") + "queus = 2\n" + rack(0))

    done = preflight(network, "--config", server.config_file)

    assert done.returncode == 1 and f"{server.config_file}:8:" in done.stderr
