"""usage: python3 -m tools.manual OUTPUT_DIR VERSION MANUAL_DIR PROGRAM...

Writes every man page, and each program's completion under that program's name.
"""

import sys
from pathlib import Path

from tools.manual.completion import bash_completion
from tools.manual.pages import PAGES, man_page
from tools.manual.usage import read_usage


def main(output: str, version: str, manual: str, *paths: str) -> None:
    programs = {path.name: read_usage(path) for path in map(Path, paths)}
    for name, program in programs.items():
        Path(output, name).write_text(bash_completion(program) + "\n")
    for name, page in PAGES.items():
        lines = man_page(name, programs.get(name), version, manual)
        Path(output, f"{name}.{page.section}").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
