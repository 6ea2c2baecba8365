"""Fails if a request takes over a twentieth more instructions than bench/instructions.json says."""

import argparse
import json
import subprocess
import sys

from bench.harness.in_process import WORKER_RATE, build, count_instructions
from tools.lab.net import LabError
from tools.lab.server import BUILD, ROOT

RECORD = ROOT / "bench/instructions.json"
MOST_RISE = 0.05


def count() -> dict[str, int]:
    build(WORKER_RATE)
    return count_instructions(BUILD)


def holds(counts: dict[str, int], recorded: dict[str, int]) -> bool:
    for name, now in counts.items():
        print(f"{name}: {now:,} instructions a request, {now / recorded[name] - 1:+.1%} on the "
              f"recorded {recorded[name]:,}")
    return all(now <= (1 + MOST_RISE) * recorded[name] for name, now in counts.items())


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench/gate", description=__doc__)
    parser.add_argument("--record", action="store_true", help="write the present counts there")
    record = parser.parse_args().record
    try:
        counts = count()
        if record:
            RECORD.write_text(json.dumps(counts, indent=2) + "\n")
        if holds(counts, json.loads(RECORD.read_text())):
            return 0
    except (LabError, OSError, subprocess.SubprocessError) as error:
        print(f"bench/gate: {error}", file=sys.stderr)
        return 2
    print(f"bench/gate: a count rose by more than {MOST_RISE:.0%}; make the packet path cheaper, "
          "or accept the cost with `bench/gate --record`", file=sys.stderr)
    return 1


if __name__ == "__main__":
    sys.exit(main())
