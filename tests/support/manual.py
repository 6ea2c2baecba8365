"""The manual's pages, taken apart."""

import re
import shlex
import textwrap
from dataclasses import dataclass

from tools.lab.server import ROOT

PAGES = [ROOT / "README.md", ROOT / "SECURITY.md", ROOT / "CONTRIBUTING.md",
         ROOT / "bench/README.md", *sorted(ROOT.glob("docs/*.md"))]
FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
INDENTED = re.compile(r"(?<=\n\n)(?:    .*\n)+")


@dataclass
class Block:
    language: str
    text: str


def blocks(page):
    return [Block(language, textwrap.dedent(text))
            for language, text in FENCED.findall(page.read_text())]


def prose(page):
    return FENCED.sub("", page.read_text())


def code_lines(page):
    """All that may be a command: lines of shell, prompted lines, indented lines and inline code."""
    for block in blocks(page):
        text = block.text.replace("\\\n", " ")
        if block.language == "sh":
            yield from text.splitlines()
        elif block.language == "console":
            yield from re.findall(r"^[$#] (.*)", text, re.MULTILINE)
    for block in INDENTED.findall(prose(page)):
        yield from block.splitlines()
    for code in re.findall(r"`([^`]+)`", prose(page)):
        yield " ".join(code.replace(r"\|", "|").split())


def commands(line):
    """The words of each simple command, without redirections. `a|b` is a choice, not a pipe."""
    line = re.sub(r"\$\([^)]*\)", "VALUE", line)
    try:
        words = shlex.split(line.replace("; ", " ; "), comments=True)
    except ValueError:
        words = line.split()
    command = []
    for word in [*words, ";"]:
        if word in (";", "|", "&", "&&", "||") or re.match(r"\d?[<>]", word):
            if command:
                yield command
            command = []
        elif command or not re.fullmatch(r"sudo|until|while|if|do|then|time|[A-Z_]+=.*", word):
            command.append(word)


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
