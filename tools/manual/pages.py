"""The man pages: each is a program's help, or pages of the manual, or both."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from tools.manual.roff import bold, escaped, from_markdown, italic
from tools.manual.usage import Command, Parameter

DOCS = Path(__file__).resolve().parents[2] / "docs"


@dataclass(frozen=True)
class Page:
    section: int
    purpose: str
    docs: tuple[str, ...] = ()
    exit_status: str = ""


PAGES = {
    "leasehold": Page(8, "DHCPv4 and DHCPv6 server", ("service.md",),
                      "0 after SIGTERM or SIGINT, 1 after a failure, 2 for wrong usage."),
    "leasectl": Page(1, "inspect and control a Leasehold server", (),
                     "0 if done, 1 if refused or failed, 2 for wrong usage."),
    "leasestorm": Page(1, "DHCP load generator", ("leasestorm.md",)),
    "leasehold.toml": Page(5, "Leasehold's configuration", ("configuration.md", "options.md")),
}


def placeholder(parameter: Parameter) -> str:
    return italic(parameter.value) + ("..." if parameter.repeats else "")


def synopsis(command: Command) -> str:
    words = [bold(" ".join(command.words))]
    if any(name not in ("-h", "--help") for name in command.options()):
        words.append(f"[{italic('OPTION')}...]")
    words += [placeholder(each) if each.is_required else f"[{placeholder(each)}]"
              for each in command.positionals()]
    return " ".join(words + [italic("COMMAND")] * bool(command.commands))


def describe(parameter: Parameter) -> str:
    names = ", ".join(map(bold, parameter.names)) if parameter.is_option else ""
    value = placeholder(parameter) if parameter.value else ""
    return f".TP\n{f'{names} {value}'.strip()}\n{escaped(parameter.help)}"


def from_usage(program: Command) -> Iterator[str]:
    yield f".SH SYNOPSIS\n{synopsis(program)}\n.SH DESCRIPTION\n{escaped(program.summary)}"
    for group, parameters in groupby(program.parameters, lambda each: each.group):
        yield ".SH OPTIONS" if group == "Options" else f".SS {escaped(group)}"
        yield from map(describe, parameters)
    if not program.commands:
        return
    yield ".SH COMMANDS"
    for command in (each for each in program.walk() if not each.commands):
        yield f".TP\n{synopsis(command)}\n{escaped(command.summary)}.\n.RS"
        yield from (describe(each) for each in command.parameters if "--help" not in each.names)
        yield ".RE"


def man_page(name: str, program: Command | None, version: str, manual: str) -> Iterator[str]:
    """`manual` is where the other pages of docs/ are installed."""
    page = PAGES[name]
    yield f'.TH {name.upper()} {page.section} "" "Leasehold {version}"\n.ad l\n.nh'
    yield f".SH NAME\n{name} \\- {escaped(page.purpose)}"
    if program:
        yield from from_usage(program)
    if page.exit_status:
        yield f".SH EXIT STATUS\n{page.exit_status}"
    for file in page.docs:
        yield from from_markdown((DOCS / file).read_text(encoding="utf-8"))
    others = (f"{bold(other)}({PAGES[other].section})" for other in PAGES if other != name)
    yield f".SH SEE ALSO\n{', '.join(others)}\n.PP\nThe manual is in {italic(manual)}."
