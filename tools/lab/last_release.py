"""Builds the programs of the last release into the cache, once, and prints where they are."""

import fcntl
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tools.lab.net import Word
from tools.lab.server import CACHE, ROOT

COMMIT = "bbc18041915793aa5d1611f55b233c8ae908dd21"
PROGRAMS = ["bin/leasehold", "bin/leasectl"]


def run(*words: Word, remedy: str) -> None:
    if subprocess.run(list(map(str, words)), stdout=sys.stderr).returncode != 0:
        sys.exit(f"cannot build the release {COMMIT[:12]}: {words[0]} failed; {remedy}")


def build(target: Path) -> None:
    with tempfile.TemporaryDirectory(dir=CACHE) as directory:
        source, done = Path(directory), Path(directory) / "done"
        archive, objects = source / "source.tar", source / "build"
        run("git", "-C", ROOT, "archive", "--output", archive, COMMIT,
            remedy="use a clone that has the whole history")
        run("tar", "-xf", archive, "-C", source, remedy=f"make room in {CACHE}")
        run("meson", "setup", objects, source, "-Dbuildtype=plain", "-Dwerror=false",
            remedy="install the packages of its tools/packages/build.txt")
        run("ninja", "-C", objects, "-j", os.environ.get("JOBS") or os.cpu_count() or 1, *PROGRAMS,
            remedy="see above")
        (done / "bin").mkdir(parents=True)
        for name in PROGRAMS:
            shutil.move(objects / name, done / name)
        done.rename(target)


def main() -> None:
    target = CACHE / f"release-{COMMIT[:12]}"
    CACHE.mkdir(parents=True, exist_ok=True)
    with target.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not target.exists():
            build(target)
    print(target)


if __name__ == "__main__":
    main()
