"""Installs what is missing, builds, and runs the benchmarks in network namespaces of their own."""

import argparse
import dataclasses
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

from bench.harness import machine
from bench.harness.output import section
from bench.harness.scenario import Result, Settings
from bench.harness.scenarios import SCENARIOS
from tools.lab.net import LabError
from tools.lab.server import BUILD, ROOT

PROGRAMS = ["bin/leasehold", "bin/leasectl", "bin/leasestorm"]


def parse_arguments() -> argparse.Namespace:
    listing = "".join(f"  {name:10}{module.__doc__}\n" for name, module in SCENARIOS.items())
    parser = argparse.ArgumentParser(
        prog="bench/run", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter,
        epilog=f"scenarios:\n{listing}\nexit status: 0 targets met, 1 one missed, 2 could not run")
    parser.add_argument("scenarios", nargs="*", metavar="SCENARIO", help="default: all")
    parser.add_argument("--quick", action="store_true", help="short runs, for a first look")
    parser.add_argument("--data-dir", type=Path, default=BUILD / "bench-data", metavar="DIR",
                        help="where the servers store leases (default: build/bench-data)")
    parser.add_argument("--json", type=Path, default=BUILD / "bench.json", metavar="FILE",
                        help="where the results go (default: build/bench.json)")
    arguments = parser.parse_args()
    for name in arguments.scenarios:
        if name not in SCENARIOS:
            parser.error(f"there is no scenario {name!r}; choose from {', '.join(SCENARIOS)}")
    return arguments


def prepare() -> None:
    if os.geteuid() != 0:
        raise LabError("network namespaces need root; run it with sudo")
    subprocess.run([ROOT / "tools/install", "bench"], stdout=sys.stderr, check=True)
    subprocess.run([ROOT / "tools/build", *PROGRAMS], stdout=sys.stderr, check=True)


def run(names: list[str], settings: Settings, json_file: Path) -> bool:
    """Returns whether every target was met."""
    hardware = machine.describe(settings.data_directory)
    results: dict[str, Result] = {}

    def save() -> None:
        scenarios = {name: dataclasses.asdict(result) for name, result in results.items()}
        document = {"machine": hardware, "quick": settings.quick, "scenarios": scenarios}
        json_file.write_text(json.dumps(document, indent=2) + "\n")

    json_file.touch()  # A bad path should not come to light only after the runs.
    print("\n".join(f"- {key}: {value}" for key, value in hardware.items()), flush=True)
    for name in names:
        results[name] = SCENARIOS[name].measure(settings)
        print(f"\n{section(name, results[name])}", flush=True)
        save()
    print(f"\nEvery run is in {json_file}.")
    return all(target.met for result in results.values() for target in result.targets)


def main() -> int:
    arguments = parse_arguments()
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    try:
        prepare()
        arguments.data_dir.mkdir(parents=True, exist_ok=True)
        settings = Settings(arguments.data_dir.resolve(), arguments.quick)
        return 0 if run(arguments.scenarios or list(SCENARIOS), settings, arguments.json) else 1
    except (LabError, OSError, subprocess.SubprocessError) as error:
        print(f"bench/run: {error}", file=sys.stderr)
    except KeyboardInterrupt:
        print("bench/run: interrupted", file=sys.stderr)
    return 2


if __name__ == "__main__":
    sys.exit(main())
