"""Runs clang-tidy on the given sources, except those that it has found clean as they are."""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from tools.lab.server import BUILD, CACHE, ROOT

CLEAN = CACHE / "clang-tidy"
# .clang-tidy, not -Werror, says which of clang's own warnings count.
TIDY = ["clang-tidy-19", "--quiet", "--extra-arg=-Wno-error", "--extra-arg=-Qunused-arguments"]


def compiler_flags(command: str) -> list[str]:
    """A compile command without its programs, its input and its outputs."""
    words = shlex.split(command)
    first = next(index for index, word in enumerate(words) if word.startswith("-"))
    return words[first:words.index("-MD")]


@dataclass(frozen=True)
class Unit:
    """What one run of the compiler reads: a source, or the file that includes a library's."""
    file: Path
    flags: tuple[str, ...]
    sources: frozenset[Path]


def compiled_units() -> Iterator[Unit]:
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        file = (BUILD / entry["file"]).resolve()
        parts = re.findall("#include<(.*)>", file.read_text()) if "-unity" in file.name else [file]
        yield Unit(file, tuple(compiler_flags(entry["command"])),
                   frozenset((BUILD / part).resolve() for part in parts))


def units_with(sources: set[Path]) -> Iterator[Unit]:
    """A library is checked as one unit if most of it is wanted, which parses its headers once."""
    left = set(sources)
    for unit in compiled_units():
        wanted = unit.sources & left
        left -= wanted
        if len(wanted) > len(unit.sources) / 2:
            yield unit
        else:
            yield from (Unit(source, unit.flags, frozenset([source])) for source in wanted)


def fingerprint(source: str, flags: list[str], settings: bytes) -> str:
    """Covers every included file, with its comments, since NOLINT is one."""
    text = subprocess.run(["clang++-19", "-E", "-frewrite-includes", "-w", *flags, source],
                          cwd=BUILD, capture_output=True).stdout
    return hashlib.sha256(settings + shlex.join([source, *flags]).encode() + text).hexdigest()


def check(unit: Unit, settings: bytes) -> bool:
    source, flags = os.path.relpath(unit.file, BUILD.resolve()), list(unit.flags)
    mark = CLEAN / fingerprint(source, flags, settings)
    if mark.exists():
        return True
    done = subprocess.run([*TIDY, source, "--", *flags], cwd=BUILD, capture_output=True, text=True)
    if done.returncode != 0:
        print(done.stdout or done.stderr, flush=True)
        return False
    mark.touch()
    return True


def main(files: list[str]) -> int:
    sources = {Path(file).resolve() for file in files}
    units = list(units_with(sources))
    if unbuilt := sorted(sources.difference(*(unit.sources for unit in units))):
        print("no meson.build compiles", *unbuilt)
    settings = subprocess.check_output([*TIDY, "--version"]).splitlines()[0]
    settings += b"".join(path.read_bytes() for path in (ROOT / ".clang-tidy", Path(__file__)))
    CLEAN.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(int(os.environ.get("JOBS") or len(os.sched_getaffinity(0)))) as pool:
        runs = [pool.submit(check, unit, settings) for unit in units]
    return int(bool(unbuilt) or not all(run.result() for run in runs))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
