"""debian/ repeats nothing that could drift."""

import re

from tools.lab.server import ROOT


def test_build_dependencies_are_those_that_tools_install_knows():
    listed = (ROOT / "tools/packages/build.txt").read_text()
    wanted = set(re.findall(r"^\w.*", listed, re.MULTILINE))
    declared = set(re.findall(r"^ (\S+),$", (ROOT / "debian/control").read_text(), re.MULTILINE))
    assert declared - {"dh-sequence-installsysusers"} == wanted - {"ccache", "g++"}
