"""Installs what is missing, builds, and runs the benchmarks in network namespaces of their own."""

import argparse
import os
import signal
import subprocess
import sys
import tempfile
import time
import traceback
from pathlib import Path

from bench.harness import in_process, machine
from bench.harness.fleet import FLEET_CONFIG
from bench.harness.output import figure_table, progress, section
from bench.harness.report import Report
from bench.harness.scenario import Settings
from bench.harness.scenarios import SCENARIOS, SPEED, USUAL
from tools.lab.net import LabError
from tools.lab.server import BUILD, ROOT

PROGRAMS = ["bin/leasehold", "bin/leasectl", "bin/leasestorm"]
FAILURES = (LabError, OSError, subprocess.SubprocessError)


def parse_arguments() -> argparse.Namespace:
    listing = "".join(f"  {name:12}{module.__doc__}\n" for name, module in SCENARIOS.items())
    parser = argparse.ArgumentParser(
        prog="bench/run", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter,
        epilog=f"scenarios:\n  {'speed':12}The speed table: {', '.join(SPEED)}.\n{listing}\n"
               "exit status: 0 targets met, 1 one missed, 2 could not run")
    parser.add_argument("scenarios", nargs="*", metavar="SCENARIO", help="default: all but soak")
    parser.add_argument("--quick", action="store_true",
                        help="short runs and a tenth of the fleet, for a first look")
    parser.add_argument("--data-dir", type=Path, default=BUILD / "bench-data", metavar="DIR",
                        help="where the servers store leases (default: build/bench-data)")
    parser.add_argument("--json", type=Path, default=BUILD / "bench.json", metavar="FILE",
                        help="where the results go, with the chart beside them as .svg "
                             "(default: build/bench.json)")
    parser.add_argument("--record", action="store_true",
                        help="also merge the results into the speed table in docs/")
    parser.add_argument("--no-build", action="store_true", help="use the programs as they are")
    arguments = parser.parse_args()
    names = [name for word in arguments.scenarios or USUAL
             for name in (SPEED if word == "speed" else [word])]
    for name in names:
        if name not in SCENARIOS:
            parser.error(f"there is no scenario {name!r}; "
                         f"choose from speed, {', '.join(SCENARIOS)}")
    if arguments.record and (arguments.quick or not set(SPEED) & set(names)):
        parser.error(f"--record takes full runs of the speed table: {', '.join(SPEED)}")
    arguments.scenarios = list(dict.fromkeys(names))
    return arguments


def build(names: list[str]) -> None:
    subprocess.run([ROOT / "tools/install", "bench"], stdout=sys.stderr, check=True)
    subprocess.run([ROOT / "tools/build", *PROGRAMS], stdout=sys.stderr, check=True)
    more = {each for name in names for each in getattr(SCENARIOS[name], "PROGRAMS", [])}
    in_process.build(FLEET_CONFIG, *more)


def run(names: list[str], settings: Settings, json_file: Path, records: bool) -> Report:
    """A scenario that fails does not cost the others their results."""
    report = Report(machine.describe(settings.data_directory), settings.quick)
    report.save(json_file)  # A bad path should not come to light only after the runs.
    print("\n".join(f"- {key}: {value}" for key, value in report.machine.items()), flush=True)
    for name in names:
        began = time.monotonic()
        try:
            report.add(name, SCENARIOS[name].measure(settings))
            print(f"\n{section(name, report.results[name])}\n", flush=True)
        except Exception as error:
            cause = str(error) if isinstance(error, FAILURES) else traceback.format_exc()
            report.failures[name] = cause
            print(f"bench/run: {name}: {cause}", file=sys.stderr)
        progress(f"{name} took {time.monotonic() - began:.0f} s")
        report.save(json_file)
        if records and name in report.results:
            report.record(ROOT / "docs", SPEED)
    if len(names) > 1 and report.figures():
        print(f"## The speed\n\n{figure_table(report.figures())}\n")
    print(f"Every run is in {json_file}.")
    return report


def main() -> int:
    arguments = parse_arguments()
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    try:
        if os.geteuid() != 0:
            raise LabError("network namespaces need root; run it with sudo")
        if not arguments.no_build:
            build(arguments.scenarios)
        arguments.data_dir.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=arguments.data_dir.resolve()) as directory:
            settings = Settings(Path(directory), arguments.quick)
            report = run(arguments.scenarios, settings, arguments.json, arguments.record)
        if report.failures:
            raise LabError(f"could not run {', '.join(report.failures)}")
        return 0 if all(result.all_met() for result in report.results.values()) else 1
    except FAILURES as error:
        print(f"bench/run: {error}", file=sys.stderr)
    except KeyboardInterrupt:
        print("bench/run: interrupted", file=sys.stderr)
    return 2


if __name__ == "__main__":
    sys.exit(main())
