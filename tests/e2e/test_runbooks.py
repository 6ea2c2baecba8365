"""The commands of docs/runbooks.md, as they are printed there."""

import re

import pytest

from tests.e2e.scripted import Relay, serve, unprobed
from tests.support.manual import FENCED
from tools.lab.net import wait_until
from tools.lab.server import BUILD, ROOT

SECTIONS = {text.partition("\n")[0]: dict(FENCED.findall(text)) for text in
            re.split(r"^## ", (ROOT / "docs/runbooks.md").read_text(), flags=re.MULTILINE)[1:]}
NODE_1, NODE_2, NODE_3 = (f"52:54:00:00:00:0{number}" for number in (1, 2, 3))
PXE = {"options": {60: b"PXEClient:Arch:00000:UNDI:002001"}, "asks": (67,)}


@pytest.fixture
def site(network):
    """With the inventory loaded."""
    server, wire = serve(network, unprobed(4, 0) + '[boot.installer]\nbios = "install.0"\n')
    (network.directory / "machines.csv").write_text(SECTIONS["Load an inventory"]["csv"])

    def follow(title):
        """Twice, as the page allows."""
        script = (f"cd {network.directory}; export PATH={BUILD}/bin:$PATH "
                  f"LEASEHOLD_SOCKET={server.socket}\n{SECTIONS[title]['sh']}")
        output = network.host.run("bash", "-ec", script).stdout
        version = server.ctl("status")["config-version"]
        network.host.run("bash", "-ec", script)
        assert server.ctl("status")["config-version"] == version
        return output

    assert "node-2" in follow("Load an inventory").split("LABELS")[1]
    return server, wire, follow


def test_each_runbook_has_a_test():
    assert {"test_" + title.lower().replace(" ", "_").replace("-", "_")
            for title in SECTIONS} <= set(globals())


def test_load_an_inventory(site):
    _, wire, _ = site
    assert wire.client(4, NODE_3).acquire().address == "10.0.0.13"


def test_add_a_rack(site):
    _, wire, follow = site
    assert "10.7.0.11" in follow("Add a rack")
    assert wire.client(4, "52:54:00:00:07:01", Relay("10.7.0.1")).acquire().address == "10.7.0.11"


def test_re_image_machines(site):
    server, wire, follow = site
    follow("Re-image machines")
    files = [wire.client(4, mac, **PXE).acquire().boot_file for mac in (NODE_1, NODE_3)]
    assert files == ["install.0", ""]
    wire.client(4, NODE_1).acquire()
    wait_until(lambda: [each["name"] for each in server.ctl("hosts", "--boot", "installer")]
               == ["node-2"], "the boot to end")
    assert wire.client(4, NODE_1, **PXE).acquire().boot_file == ""


def test_replace_a_nic(site):
    _, wire, follow = site
    assert wire.client(4, NODE_2).acquire().address == "10.0.0.12"
    follow("Replace a NIC")
    assert wire.client(4, "52:54:00:00:09:02").acquire().address == "10.0.0.12"
