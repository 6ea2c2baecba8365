"""Runs the programs of bench/fleet, which hold a whole server but its kernel ports."""

import functools
import json
import re
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench.harness.fleet import Fleet
from bench.harness.output import progress
from bench.harness.rig import CORES, FAMILIES, ON_SERVER_CORES
from bench.harness.scenario import Run, Settings
from tools.lab.net import LabError
from tools.lab.server import BUILD

WORKER_RATE = "bench/fleet/worker_rate"
# Callgrind is slow, and a request takes the same steps in a small fleet.
COUNTED_MACHINES = 20_000


def build(*programs: str) -> None:
    if not (BUILD / "bench").exists():
        subprocess.run(["meson", "configure", BUILD, "-Dbenchmarks=true"], check=True)
    subprocess.run(["ninja", "--quiet", "-C", BUILD, *programs], check=True)


def run(program: str, directory: Path, fleet: Fleet, *prefix: str) -> Run:
    with tempfile.TemporaryDirectory(dir=directory) as store:
        done = subprocess.run([*ON_SERVER_CORES, *prefix, str(BUILD / program), *fleet.words(),
                               store], capture_output=True, text=True)
    if done.returncode != 0:
        raise LabError(f"{program} exited with {done.returncode}:\n{done.stderr}")
    progress(f"{fleet.name}: {done.stdout.strip()}")
    return {"workload": fleet.name, **json.loads(done.stdout)}


@functools.cache
def runs(program: str, settings: Settings, fleet: Fleet) -> list[Run]:
    return [run(program, settings.data_directory, fleet) for _ in range(settings.runs)]


def count_instructions(directory: Path) -> dict[str, int]:
    """For each family and fleet."""
    fleets = [Fleet(family, COUNTED_MACHINES, COUNTED_MACHINES // 10, COUNTED_MACHINES // 250,
                    varied=varied) for family in FAMILIES for varied in (False, True)]
    with ThreadPoolExecutor(len(CORES)) as threads:
        counts = threads.map(functools.partial(instructions_of, directory), fleets)
    return {fleet.case: count for fleet, count in zip(fleets, counts)}


def instructions_of(directory: Path, fleet: Fleet) -> int:
    """A request's share of what the worker's thread executes while it has requests."""
    with tempfile.NamedTemporaryFile() as profile:
        summary = run(WORKER_RATE, directory, fleet, "valgrind", "--quiet", "--tool=callgrind",
                      "--collect-atstart=no", f"--callgrind-out-file={profile.name}")
        total = re.search(r"^totals: (\d+)", Path(profile.name).read_text(), re.MULTILINE)
    if not total or int(total[1]) == 0:
        raise LabError("callgrind counted no instruction")
    return int(total[1]) // int(summary["requests"])
