"""The borders between the parts of the product, read from its #include lines."""

import re
import subprocess

import pytest

from tests.support.sources import CONTROL_LEVELS, LAYERS, sources
from tools.lab.server import ROOT, program

DATAPLANE = ["dataplane/" + name for name in (
    "wire", "snapshot", "leases", "protocol", "engine", "ports", "kernel", "runtime")]
PURE = DATAPLANE[:5]
SERVER_INTERNALS = {f"control/server/{name}.h" for name in (
    "server", "worker_pool", "commit/committer", "versions/configurator", "versions/publisher")}


def includes_by_file():
    pattern = re.compile(r'^\s*#\s*include\s*["<](.+?)[">]', re.MULTILINE)
    return {file: pattern.findall(text) for file, text in sources().items()}


def reached_from(file, includes):
    """What `file` includes, directly or through other headers of ours."""
    reached, pending = set(), [file]
    while pending:
        found = set(includes.get(pending.pop(), [])) - reached
        reached |= found
        pending += found
    return reached


def under(path, *folders):
    return path.startswith(tuple(f"{folder}/" for folder in folders))


def points_upwards(file, header):
    return under(header, *LAYERS[LAYERS.index(file.split("/")[0]) + 1:], "tests", "bench")


def points_upwards_in_dataplane(file, header):
    own, other = ("/".join(path.split("/")[:2]) for path in (file, header))
    return own in DATAPLANE and other in DATAPLANE[DATAPLANE.index(own) + 1:]


def level_in_control(path):
    return next(level for level, folders in enumerate(CONTROL_LEVELS)
                if path.split("/")[1] in folders)


def points_up_or_sideways_in_control(file, header):
    return (under(file, "control") and under(header, "control")
            and file.split("/")[1] != header.split("/")[1]
            and level_in_control(header) >= level_in_control(file))


def reaches_another_service(file, header):
    own, other = (re.match(r"control/services/(\w+)/", path) for path in (file, header))
    return own and other and own[1] != other[1]


def bypasses_the_servers_interfaces(file, header):
    return header in SERVER_INTERNALS and not under(file, "control/server", "control/daemon")


def leaks_the_runtime(file, header):
    return under(file, "control") and under(header, "dataplane/runtime") and not under(
        file, "control/api", "control/daemon")


def hides_its_folder(file, header):
    return ".." in header or (ROOT / file).with_name(header.replace("/", "_")).exists()


def leaks_dpdk(file, header):
    return header.startswith("rte_") and not under(file, "dataplane/runtime", "tools/leasestorm")


def leaks_lmdb(file, header):
    return header == "lmdb.h" and not under(file, "lease-db")


def is_impure(file, header):
    outside_world = ("dataplane/runtime/", "dataplane/kernel/", "lease-db/store.h",
                     "base/text_file.h", "spdlog/", "fstream", "iostream")
    return under(file, *PURE) and header.startswith(outside_world)


# Each rule, with an include that breaks it.
RULES = {
    points_upwards: ("dataplane/wire/frame.h", "control/config/config.h"),
    points_upwards_in_dataplane: ("dataplane/wire/frame.h", "dataplane/leases/slot.h"),
    points_up_or_sideways_in_control: ("control/explain/shadow.h", "control/server/blocker.h"),
    reaches_another_service: ("control/services/events/sink.h",
                              "control/services/leasequery/answer.h"),
    bypasses_the_servers_interfaces: ("control/api/routes.h", "control/server/server.h"),
    leaks_the_runtime: ("control/cluster/member.h", "dataplane/runtime/port.h"),
    hides_its_folder: ("dataplane/wire/frame.h", "../runtime/port.h"),
    leaks_dpdk: ("control/daemon/main.cc", "rte_eal.h"),
    leaks_lmdb: ("tools/leasectl/main.cc", "lmdb.h"),
    is_impure: ("dataplane/wire/frame.h", "dataplane/runtime/port.h"),
}


def breaches(rule, includes):
    return [f"{file} reaches {header}" for file in includes
            for header in sorted(reached_from(file, includes)) if rule(file, header)]


@pytest.mark.parametrize("rule", RULES)
def test_no_include(rule):
    includes = includes_by_file()
    assert "base/address.h" in includes["base/address.cc"]
    assert breaches(rule, includes) == []


@pytest.mark.parametrize("rule", RULES)
def test_breach_is_found_through_another_header(rule):
    file, header = RULES[rule]
    includes = {file: ["base/between.h"], "base/between.h": [header]}
    assert f"{file} reaches {header}" in breaches(rule, includes)


def libraries_of(name):
    return subprocess.check_output(["ldd", program(name)], text=True)


def test_leasectl_links_no_dpdk():
    assert "librte_eal" in libraries_of("leasehold")
    assert "librte_" not in libraries_of("leasectl")
