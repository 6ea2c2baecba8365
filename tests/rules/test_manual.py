"""The manual says what the code does. tests/e2e/installed runs the quick start."""

import functools
import json
import re
import subprocess
import tomllib
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pytest

from tests.support.manual import PAGES, anchors, blocks, code_lines, commands, prose
from tools.lab.server import ROOT, program
from tools.manual.usage import read_usage

PROGRAMS = ("leasehold", "leasectl", "leasestorm")
METHODS = "GET|PUT|POST|PATCH|DELETE"
ROUTES = json.loads((ROOT / "docs/openapi.json").read_text())


def in_every_page(find):
    """Pairs of a page's name and what `find` yields for it."""
    found = [(page.name, each) for page in PAGES for each in find(page)]
    assert found
    return found


def examples(language):
    return in_every_page(
        lambda page: [block.text for block in blocks(page) if block.language == language])


def every_command():
    return in_every_page(
        lambda page: [command for line in code_lines(page) for command in commands(line)])


def faults(fault_of, found):
    return [f"{page}: {fault}" for page, each in found if (fault := fault_of(each))]


def test_troubleshooting_lists_every_drop_reason_with_its_meaning():
    source = (ROOT / "dataplane/wire/drop.h").read_text()
    reasons = re.findall(r'\{Drop::\w+, "([^"]+)", "([^"]+)"\}', source)[1:]
    page = (ROOT / "docs/troubleshooting.md").read_text()
    assert len(reasons) > 30
    assert [name for name, meaning in reasons if f"| `{name}` | {meaning} |" not in page] == []


def undocumented_keys(schema, page):
    """A key that is refused in favour of a file is not offered to the reader."""
    rows = "".join(re.findall(r"ConfigKey<\w+> \w+_rows\[\] = \{.*?^\};", schema, re.M | re.S))
    keys = set(re.findall(r'"([a-z][a-z0-9-]*)"', re.sub(r"secret<.*", "", rows)))
    assert len(keys) > 100
    code = " ".join(re.findall(r"`([^`\n]+)`", page))
    return sorted(keys - set(re.findall(r"[a-z][a-z0-9-]*", code)))


def test_configuration_page_names_every_key():
    schema = (ROOT / "control/config/schema.cc").read_text()
    page = (ROOT / "docs/configuration.md").read_text()
    assert undocumented_keys(schema, page) == []
    assert undocumented_keys(schema.replace('"bootp"', '"boot-p"'), page) == ["boot-p"]


def completed(fragment):
    """With the port and the subnet that every file needs."""
    subnet = '\n[[subnet]]\ncidr = "10.0.0.0/24"\n'
    if "[[subnet]]" not in fragment:
        fragment = subnet + fragment if "[[subnet." in fragment else fragment + subnet
    return fragment if "port" in tomllib.loads(fragment) else (
        fragment + '\n[[port]]\ninterface = "eth1"\n')


def test_configurations_are_valid(tmp_path):
    def fault_of(text):
        (tmp_path / "example.toml").write_text(completed(text))
        done = subprocess.run([program("leasectl"), "check", tmp_path / "example.toml"],
                              capture_output=True, text=True)
        return done.returncode != 0 and (done.stderr or "leasectl failed")

    files = [(file.name, file.read_text()) for file in ROOT.glob("packaging/examples/*.toml")]
    assert faults(fault_of, examples("toml") + files) == []


def test_json_parses():
    for page, text in examples("json"):
        assert json.loads(text), page


def test_shell_parses():
    def fault_of(text):
        return subprocess.run(["bash", "-n"], input=text, capture_output=True, text=True).stderr

    assert faults(fault_of, examples("sh")) == []


@functools.cache
def usage_of(name):
    return read_usage(program(name))


def usage_fault(words):
    """A command may be named without its arguments, and [brackets] mark what is optional."""
    command = usage_of(Path(words[0]).name)
    options, positionals, previous = command.options(), 0, None
    rest = (word.strip("[]") for word in words[1:])
    for word in rest:
        name, has_value, _ = word.partition("=")
        if re.match(r"--?\w", word):
            if not (previous := options.get(name)):
                return f"{' '.join(command.words)} has no {name}"
            if previous.value and not has_value:
                next(rest, None)
        elif word in command.commands:
            command = command.commands[word]
            options = options | command.options()
        elif word not in ("COMMAND", "...") and not (previous and previous.repeats):
            positionals += 1
            taken = command.positionals()
            if positionals > len(taken) and not any(each.repeats for each in taken):
                return f"{' '.join(command.words)} takes no {word}"
    return None


def test_commands_and_flags_exist():
    ours = [(page, words) for page, words in every_command()
            if words[0].removeprefix("build/bin/") in PROGRAMS]
    assert len(ours) > 50
    assert faults(usage_fault, ours) == []


@pytest.mark.parametrize("line", [
    "leasectl lease", "leasectl leases --address A", "leasectl host delete a",
    "sudo leasectl check a b", "leasehold -c FILE", "leasestorm -i eth1 [--client 5]"])
def test_wrong_command_would_be_found(line):
    assert usage_fault(next(commands(line)))


def requests(page):
    """Pairs of a method, if it is known, and a URL. `api` is the function that api.md defines."""
    for line in code_lines(page):
        yield from re.findall(rf"(?:\b({METHODS}) )?(?:^|(?<=[ \d]))(/v1\b[^\s'\"]*)", line)
        yield from re.findall(rf"^({METHODS}) (/(?!v1)\S*)", line)
        if call := re.match(r"api '?([^\s']+)(.*)", line):
            method = re.search(r"-X (\w+)", call[2])
            has_body = re.search(r" (-d|--data-binary) ", call[2])
            yield method[1] if method else "POST" if has_body else "GET", f"/v1/{call[1]}"


def parameter_names(*owners):
    shared = ROUTES.get("components", {}).get("parameters", {})
    return {shared[each["$ref"].split("/")[-1]]["name"] if "$ref" in each else each["name"]
            for owner in owners for each in owner.get("parameters", [])}


def route_fault(request):
    method, url = request[0].lower(), urlsplit(request[1])
    query = {name for name, _ in parse_qsl(url.query, keep_blank_values=True)}
    for pattern, route in ROUTES["paths"].items():
        if re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", pattern), url.path):
            operations = [each for name, each in route.items()
                          if name != "parameters" and method in ("", name)]
            if any(query <= parameter_names(route, each) for each in operations):
                return None
    return f"openapi.json has no {' '.join(request)}"


def test_routes_exist():
    assert faults(route_fault, in_every_page(requests)) == []
    assert all(map(route_fault, [("PUT", "/v1/status"), ("", "/v1/x"), ("", "/v1/leases?x=1")]))


def test_scripts_and_sources_exist():
    folders = "tools|bench|tests|packaging|base|control|dataplane|lease-db|docs|debian|\\.ci"
    paths = [(page, word) for page, words in every_command() for word in words
             if re.fullmatch(rf"({folders})/[\w./*-]*", word)]
    assert faults(lambda path: not any(ROOT.glob(path.rstrip("/"))) and path, paths) == []


def test_links_lead_to_a_file_and_its_heading():
    def links(page):
        return [(page.parent / file if file else page, anchor) for file, anchor in
                re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose(page))]

    def fault_of(link):
        file, anchor = link
        return (not file.exists() or anchor and anchor not in anchors(file)) and f"{file}#{anchor}"

    assert faults(fault_of, in_every_page(links)) == []
