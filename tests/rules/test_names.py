"""Each folder of control/ is a namespace and a library, and a type's name means one thing."""

import re
from collections import defaultdict

from tests.support.sources import CONTROL_LEVELS, sources
from tools.lab.server import ROOT

FOLDERS = set().union(*CONTROL_LEVELS)
# A member type is indented, or is defined as Outer::Inner.
TYPE = re.compile(r"^(?:class|struct|union|enum(?: class)?) (?:alignas\(\w+\) |\[\[\S+\]\] )?"
                  r"(\w+)\b(?!::)[^;(=]*\{|^using (\w+) =", re.MULTILINE)


def test_each_folder_of_control_is_a_library():
    assert {path.name for path in (ROOT / "control").iterdir() if path.is_dir()} == FOLDERS
    for folder in FOLDERS:
        assert f"static_library('{folder}'" in (ROOT / f"control/{folder}/meson.build").read_text()


def test_each_file_of_control_is_in_the_namespace_of_its_folder():
    """But for the log, which is called from everywhere as log::info()."""
    strays = {file for file, text in sources().items() if file.startswith("control/")
              and f"namespace leasehold::{file.split('/')[1]}" not in text}
    assert strays == {"control/sys/log.h", "control/sys/log.cc"}


def shared_names(texts):
    files = defaultdict(set)
    for file, text in texts.items():
        for defined, alias in TYPE.findall(text):
            if defined or file.endswith(".h"):
                files[defined or alias].add(file)
    return {name: sorted(each) for name, each in files.items() if len(each) > 1}


def test_no_two_types_share_a_name():
    assert shared_names(sources()) == {}


def test_second_type_of_a_name_would_be_found():
    added = {"control/sys/log.h": "enum class Address : uint8_t { local };"}
    assert shared_names(sources() | added) == {"Address": ["base/address.h", "control/sys/log.h"]}
