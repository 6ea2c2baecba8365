"""Runs clang-tidy on the given sources, except those that it has found clean as they are."""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tools.lab.server import BUILD, CACHE, ROOT

CLEAN = CACHE / "clang-tidy"
# .clang-tidy, not -Werror, says which of clang's own warnings count.
TIDY = ["clang-tidy-19", "--quiet", "--extra-arg=-Wno-error"]


def compiler_flags(command: str) -> list[str]:
    """A compile command without its programs, its input and its outputs."""
    words = shlex.split(command)
    first = next(index for index, word in enumerate(words) if word.startswith("-"))
    return words[first:words.index("-MD")]


def entries_by_source() -> dict[Path, dict[str, str]]:
    """The compilation database. Each part of a unity build gets the entry of the whole."""
    entries = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        source = (BUILD / entry["file"]).resolve()
        parts = re.findall("#include<(.*)>", source.read_text()) if "-unity" in source.name else []
        for part in parts or [source]:
            path = (BUILD / part).resolve()
            entries[path] = {**entry, "file": os.path.relpath(path, BUILD.resolve())}
    return entries


def fingerprint(source: str, flags: list[str], settings: bytes) -> str:
    """Covers every included file, with its comments, since NOLINT is one."""
    text = subprocess.run(["clang++-19", "-E", "-frewrite-includes", "-w", *flags, source],
                          cwd=BUILD, capture_output=True).stdout
    return hashlib.sha256(settings + shlex.join([source, *flags]).encode() + text).hexdigest()


def check(entry: dict[str, str], settings: bytes) -> bool:
    """`entry` is from the compilation database."""
    source = entry["file"]
    flags = compiler_flags(entry["command"])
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
    entries = entries_by_source()
    sources = [Path(file).resolve() for file in files]
    if unbuilt := [str(source) for source in sources if source not in entries]:
        print("no meson.build compiles", *unbuilt)
    settings = subprocess.check_output([*TIDY, "--version"]).splitlines()[0]
    settings += b"".join(path.read_bytes() for path in (ROOT / ".clang-tidy", Path(__file__)))
    CLEAN.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(int(os.environ.get("JOBS") or len(os.sched_getaffinity(0)))) as pool:
        runs = [pool.submit(check, entries[path], settings) for path in sources if path in entries]
    return int(bool(unbuilt) or not all(run.result() for run in runs))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
