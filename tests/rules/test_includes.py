"""The borders between the parts of the product, read from its #include lines."""

import re
import subprocess

import pytest

from tools.lab.server import ROOT, program

LAYERS = ["lease-db", "dataplane", "control", "tools"]


def includes_by_file():
    sources = (path for layer in LAYERS for path in (ROOT / layer).rglob("*")
               if path.suffix in (".h", ".cc", ".c"))
    pattern = re.compile(r'^\s*#\s*include\s*["<](.+?)[">]', re.MULTILINE)
    return {str(path.relative_to(ROOT)): pattern.findall(path.read_text()) for path in sources}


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


def hides_its_folder(file, header):
    return ".." in header or (ROOT / file).with_name(header.replace("/", "_")).exists()


def leaks_dpdk(file, header):
    return header.startswith("rte_") and not under(file, "dataplane/runtime", "tools/leasestorm")


def leaks_lmdb(file, header):
    return header == "lmdb.h" and not under(file, "lease-db")


def is_impure(file, header):
    pure = under(file, "dataplane") and not under(file, "dataplane/runtime")
    outside_world = ("dataplane/runtime/", "lease-db/store.h", "spdlog/", "fstream", "iostream")
    return pure and header.startswith(outside_world)


# Each rule, with an include that breaks it.
RULES = {
    points_upwards: ("dataplane/wire/frame.h", "control/config/config.h"),
    hides_its_folder: ("dataplane/wire/frame.h", "../runtime/port_spec.h"),
    leaks_dpdk: ("control/main.cc", "rte_eal.h"),
    leaks_lmdb: ("tools/leasectl/main.cc", "lmdb.h"),
    is_impure: ("dataplane/wire/frame.h", "dataplane/runtime/port_spec.h"),
}


def breaches(rule, includes):
    return [f"{file} reaches {header}" for file in includes
            for header in sorted(reached_from(file, includes)) if rule(file, header)]


@pytest.mark.parametrize("rule", RULES)
def test_no_include(rule):
    includes = includes_by_file()
    assert "lease-db/address.h" in includes["lease-db/address.cc"]
    assert breaches(rule, includes) == []


@pytest.mark.parametrize("rule", RULES)
def test_breach_is_found_through_another_header(rule):
    file, header = RULES[rule]
    includes = {file: ["lease-db/between.h"], "lease-db/between.h": [header]}
    assert f"{file} reaches {header}" in breaches(rule, includes)


def libraries_of(name):
    return subprocess.check_output(["ldd", program(name)], text=True)


def test_leasectl_links_no_dpdk():
    assert "librte_eal" in libraries_of("leasehold")
    assert "librte_" not in libraries_of("leasectl")
