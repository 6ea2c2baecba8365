"""A program's commands and options, as its --help tells them."""

import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

# As CLI11 prints it: "--socket PATH=/run/api.sock (Env:SOCKET) Needs: --other    Its help".
ENTRY = re.compile(r"""
    (?P<names>\S+)
    (?:\ (?P<value>[A-Z][A-Z|/:-]*)(?:=(?P<default>\S+))?(?=\ |$))?
    (?P<repeats>\ \.\.\.)? (?P<required>\ REQUIRED)?
    (?:\ \(Env:(?P<variable>\w+)\))?
    (?:\ Needs:(?P<needs>(?:\ -\S+)+))? (?:\ Excludes:(?P<excludes>(?:\ -\S+)+))?
    \s*(?P<help>.*)""", re.VERBOSE)


@dataclass
class Parameter:
    names: list[str]  # a positional argument's has no dash
    value: str  # a placeholder such as FILE; empty for a flag
    repeats: bool
    is_required: bool
    help: str
    group: str

    @property
    def is_option(self) -> bool:
        return self.names[0].startswith("-")


@dataclass
class Command:
    words: list[str]  # such as leasectl, host, add
    summary: str
    parameters: list[Parameter] = field(default_factory=list)
    commands: dict[str, "Command"] = field(default_factory=dict)

    def options(self) -> dict[str, Parameter]:
        return {name: each for each in self.parameters if each.is_option for name in each.names}

    def positionals(self) -> list[Parameter]:
        return [each for each in self.parameters if not each.is_option]

    def walk(self) -> Iterator["Command"]:
        yield self
        for command in self.commands.values():
            yield from command.walk()


def entries(text: str) -> Iterator[tuple[str, str]]:
    """Each with the title of its group, and on one line."""
    for title, body in re.findall(r"^(\S.*):\n((?:  .*\n)+)", text, re.MULTILINE):
        for entry in re.split(r"\n(?=  \S)", body):
            yield title, re.sub(r"\n +", "  ", entry.strip())


def read_parameter(group: str, entry: str) -> Parameter:
    found = ENTRY.fullmatch(entry)
    if not found or not found["help"]:
        raise ValueError(f"cannot read this line of a --help: {entry}")
    notes = [f"{label} {', '.join(found[key].split())}." for key, label in
             (("default", "Default:"), ("variable", "Environment:"), ("needs", "Needs"),
              ("excludes", "Not with")) if found[key]]
    return Parameter(found["names"].split(","), found["value"] or "", bool(found["repeats"]),
                     bool(found["required"]), " ".join([*f"{found['help']}.".split(), *notes]),
                     group)


def read_usage(program: Path, *words: str) -> Command:
    text = subprocess.check_output([program.absolute(), *words, "--help"], text=True)
    summary, _, rest = text.partition("Usage: ")
    command = Command([program.name, *words], " ".join(summary.split()))
    for group, entry in entries(rest):
        if group == "Commands":
            name = entry.split()[0]
            command.commands[name] = read_usage(program, *words, name)
        elif group != "Examples":
            command.parameters.append(read_parameter(group, entry))
    return command
