"""The package and `meson install`: what they hold, and what installing and removing do."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

from tests.e2e.network import SERVER_CIDRS, in_rack, port, rack
from tests.support.manual import blocks
from tools.lab.clients import Dhclient
from tools.lab.server import ROOT

PAGES = {"leasehold": "--preflight", "leasectl": "leasectl host add", "leasestorm": "--mac-base",
         "leasehold.toml": "delegated-length"}


@pytest.fixture
def from_clone():
    """What `meson install --destdir` made of a clone."""
    return Path(os.environ["LEASEHOLD_INSTALLED"], "usr/local")


def lease_to_a_client(network, system):
    network.host.add_address("eth0", *SERVER_CIDRS)
    system.configure(port("eth0") + rack(0))
    system.sh("systemctl start leasehold")
    return Dhclient(network.machine(), network.directory).acquire()


def leased(system):
    return [lease["address"] for lease in json.loads(system.sh("leasectl --json leases"))]


def test_installing_starts_and_enables_nothing_even_with_a_configuration(network, system):
    network.host.add_address("eth0", *SERVER_CIDRS)
    system.path("/etc/leasehold").mkdir()
    system.configure(port("eth0") + rack(0))
    for _ in ("install", "upgrade"):
        system.sh("dpkg -i build/leasehold_*.deb")
        assert system.unit("ActiveState") == "inactive"
        assert system.unit("UnitFileState") == "disabled"
    assert system.sh("leasehold --version") == system.sh(
        "dpkg-query -W -f '${Package} ${Version}' leasehold")


def test_leases_outlast_upgrade_removal_and_purge(network, installed):
    address = lease_to_a_client(network, installed)
    first = installed.unit("InvocationID")
    installed.sh("dpkg -i build/leasehold_*.deb")
    assert installed.unit("InvocationID") != first
    assert leased(installed) == [address]

    installed.sh("systemctl enable leasehold; dpkg --remove leasehold")
    assert installed.unit("ActiveState") == "inactive"
    assert "The leases stay" in installed.sh("dpkg --purge leasehold")
    installed.sh("dpkg -i build/leasehold_*.deb; systemctl start leasehold")
    assert leased(installed) == [address]
    assert installed.unit("UnitFileState") == "disabled"


def test_installation_from_a_clone_serves_a_client(network, system, from_clone):
    shutil.copytree(from_clone, system.path("/srv/local"))
    system.sh("cp -r /srv/local/* /usr/local; systemd-sysusers; mkdir /etc/leasehold")
    address = lease_to_a_client(network, system)
    assert in_rack(0, address)
    assert leased(system) == [address]
    assert "path=/usr/local/bin/leasehold " in system.unit("ExecStart")


def test_package_holds_what_meson_installs(system, from_clone):
    system.sh("dpkg -x build/leasehold_*.deb /srv/files; cd /srv/files; cp -r lib usr")

    def files(root):
        return {str(path.relative_to(root)).removesuffix(".gz")
                for path in root.rglob("*") if path.is_file()}
    packaged = files(system.path("/srv/files/usr"))
    assert packaged == files(from_clone) | {"share/doc/leasehold/changelog",
                                            "share/doc/leasehold/copyright"}
    assert {"share/leasehold/prometheus/alerts.yml", "share/doc/leasehold/docs/api.md"} < packaged
    assert "--key-file" in system.sh("/srv/files/usr/share/leasehold/hooks/maas-release --help")


def test_man_pages_render_without_a_warning(system):
    system.sh("dpkg -x build/leasehold_*.deb /srv/files")
    for page, words in PAGES.items():
        done = system.run(f"MANWIDTH=100 man --warnings -M /srv/files/usr/share/man {page}")
        assert (done.returncode, done.stderr) == (0, "")
        assert words in done.stdout
        assert not re.search(r"```|\]\(|\|---", done.stdout)


def test_bash_completes_commands_options_and_values(installed):
    def complete(line):
        words = " ".join(f"'{word}'" for word in line.split(" "))
        return installed.sh(
            f"COMP_WORDS=({words}); COMP_CWORD={line.count(' ')}; set +e\n"
            "source /usr/share/bash-completion/completions/$COMP_WORDS\n"
            '"_$COMP_WORDS"; echo "${COMPREPLY[@]}"').split()

    assert complete("leasectl rol") == ["rollback"]
    assert complete("leasectl --json host re") == ["remove"]
    assert complete("leasectl host add node-1 --ad") == ["--address"]
    assert complete("leasectl leases --js") == ["--json"]
    assert complete("leasectl leases --mac ") == []
    assert complete("leasectl apply bu") == ["build"]
    assert complete("leasehold --config /etc/leaseh") == ["/etc/leasehold"]
    assert complete("leasestorm -i et") == ["eth0"]


def likeness(output):
    return re.sub(r"\d{4}-\d\d-\d\dT[\d:]+Z", "TIME", output).split()


def test_quick_start_leads_to_a_lease(network, system):
    network.host.ip("link set eth0 down")
    network.host.ip("link set eth0 name eth1 up")
    network.host.add_address("eth1", "10.0.0.1/24")
    machine = network.machine()
    machine.ip("link set eth0 address 52:54:00:6b:1f:02")
    # tools/package has run, and this is root.
    prelude = 'tools/package() { :; }; sudo() { "$@"; }\n'

    for block in blocks(ROOT / "docs/quick-start.md"):
        if block.language == "toml":
            assert system.sh("cat /etc/leasehold/leasehold.toml").endswith(block.text.strip())
        elif block.language == "sh":
            system.sh(prelude + block.text)
        else:
            command, _, output = block.text.removeprefix("$ ").partition("\n")
            if command.endswith("leases"):
                Dhclient(machine, network.directory).acquire()
            assert likeness(system.sh(prelude + command)) == likeness(output)

    assert system.unit("UnitFileState") == "enabled"
    assert "10.0.0.100-10.0.0.249" in system.sh("leasectl pools")
