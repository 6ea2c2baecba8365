"""What dnsmasq's scripts and the readers of its lease file get, beside what dnsmasq gives them."""

import time

import pytest

from tests.e2e.network import SERVER_CIDRS, port, rack
from tests.e2e.probe import mac
from tools.lab.clients import Dhclient, Dhcpcd
from tools.lab.net import lines_of, wait_until, with_private

ADDRESSES = {4: "10.0.0.100", 6: "fd00::100"}
NOT_GIVEN = {"TAGS", "REQUESTED_OPTIONS", "DATA_MISSING", "VENDOR_CLASS_ID", "VENDOR_CLASS0"}
VARYING = {"LEASE_EXPIRES", "TIME_REMAINING", "SERVER_DUID"}


class Script:
    """Like many a real one, it ends with a test that fails."""

    def __init__(self, directory):
        self.path, self.log = directory / "script", directory / "calls"
        self.path.write_text("#!/bin/sh\n"
                             "variables=$(env | sed -n 's/^DNSMASQ_//p' | tr '\\n' '|')\n"
                             f'echo "$*|$variables" >> {self.log}\n'
                             '[ "$1" = tftp ] && echo sent\n')
        self.path.chmod(0o755)

    def call(self, action):
        """The arguments and the variables of its first call with that action."""
        line = wait_until(lambda: [each for each in lines_of(self.log) if each.startswith(action)],
                          f"the script to get {action}")[0]
        arguments, *variables, _ = line.split("|")
        return arguments.split(), dict(each.split("=", 1) for each in variables)


def lease_file_key(path):
    return f'[dnsmasq]\nlease-file = "{path}"\n'


def life_of_a_lease(client, family, script, lease_file):
    """All that does not depend on the time or the server's DUID."""
    assert client.acquire() == ADDRESSES[family]
    arguments, variables = script.call("add")
    lines = wait_until(lambda: ADDRESSES[family] in lease_file.read_text() and lines_of(lease_file),
                       "the lease to be in the file")
    ends, *fields = lines[-1].split(" ")
    assert ends == variables["LEASE_EXPIRES"]
    assert time.time() < int(ends) <= time.time() + 600
    assert 0 < int(variables["TIME_REMAINING"]) <= 600
    assert lines[:-1] == ([f"duid {variables['SERVER_DUID']}"] if family == 6 else [])

    client.release()
    last_arguments, last_variables = script.call("del")
    assert "TIME_REMAINING" not in last_variables
    wait_until(lambda: ADDRESSES[family] not in lease_file.read_text(), "the lease to go")
    script.log.unlink()
    return arguments, last_arguments, fields, {
        name: name in VARYING or value for name, value in variables.items()
        if name not in NOT_GIVEN}


@pytest.mark.parametrize("family, kind", [(4, Dhclient), (6, Dhcpcd)])
def test_script_and_lease_file_are_as_with_dnsmasq(network, family, kind):
    script, lease_file = Script(network.directory), network.directory / "leases"
    client = kind(network.machine(), network.directory, family)
    client.settings = 'send vendor-class-identifier "lab";\nsend dhcp-client-identifier "one";\n'
    address = ADDRESSES[family]

    server = network.serve(rack(0).replace("-fd00::1ff", "") + lease_file_key(lease_file)
                           + f'[[notify]]\nname = "script"\ndnsmasq-script = "{script.path}"')
    assert lease_file.read_text() == ""
    ours = life_of_a_lease(client, family, script, lease_file)
    server.stop()
    if family == 6:
        assert ours[-1]["MAC"] == client.machine.mac("eth0")

    network.host.spawn("dnsmasq", "--no-daemon", "--conf-file=/dev/null", "--port=0", "--no-ping",
                       f"--dhcp-range={address},{address},600", f"--dhcp-script={script.path}",
                       f"--dhcp-leasefile={lease_file}").wait_for("IP range")
    assert life_of_a_lease(client, family, script, lease_file) == ours


def test_lease_file_may_be_a_mount_point(network):
    outside, inside = network.directory / "outside", network.directory / "inside"
    outside.touch()
    inside.touch()
    server = network.serve(rack(0) + lease_file_key(inside),
                           prefix=with_private({str(inside): outside}))
    probe = network.probe()
    first, second = (probe.acquire(mac(number)).address for number in (1, 2))
    server.ctl("release", first)

    wait_until(lambda: [line.split()[1:3] for line in lines_of(outside)] == [[mac(2), second]],
               "the file to have the second lease alone")
    assert "lease file" not in str(server.ctl("status")["warnings"])


def test_lease_file_that_cannot_be_written_is_a_warning_until_it_can(network):
    obstacle = network.directory / "state"
    obstacle.touch()
    network.host.add_address("eth0", *SERVER_CIDRS)
    server = network.server(port("eth0") + rack(0) + lease_file_key(obstacle / "leases")).start()
    address = network.probe().acquire(mac(1)).address
    assert f"{obstacle}/leases is out of date" in str(server.ctl("status")["warnings"])

    obstacle.unlink()
    wait_until(lambda: "lease file" not in str(server.ctl("status")["warnings"]), "no warning")
    assert address in (obstacle / "leases").read_text()
