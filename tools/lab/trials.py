"""What long trials and floods have in common."""

import argparse
import contextlib
import itertools
import shutil
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from pathlib import Path

from tools.lab.net import Lab, LabError


def run_trial(name: str, description: str | None, default_count: int,
              trial: Callable[[Lab, int, int], str]) -> int:
    """The main() of tools/NAME. `trial` takes a count and a seed, and returns its report."""
    parser = argparse.ArgumentParser(prog=f"tools/{name}", description=description)
    parser.add_argument("count", metavar="N", type=int, nargs="?", default=default_count)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    if arguments.count < 1:
        parser.error("N must be at least 1")
    directory = Path(tempfile.mkdtemp(prefix=f"leasehold-{name.split()[0]}-"))
    try:
        with Lab(directory) as lab:
            report = trial(lab, arguments.count, arguments.seed)
    except LabError as error:
        print(f"FAILED: {error}\nThe stores and the logs are in {directory}", file=sys.stderr)
        return 1
    shutil.rmtree(directory)
    print(report)
    return 0


@contextlib.contextmanager
def repeating(action: Callable[[int], object], pause_s: float) -> Iterator[None]:
    """Calls `action` with 1, 2, 3 and so on in the background, until the block ends."""
    done = threading.Event()

    def repeat() -> None:
        for count in itertools.count(1):
            action(count)
            if done.wait(pause_s):
                return

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
