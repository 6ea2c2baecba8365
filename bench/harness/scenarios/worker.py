"""One worker on a ring port: requests a second against a bare loop, and instructions a request."""

import json
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from bench.harness.output import progress
from bench.harness.scenario import Result, Settings, Target
from tools.lab.net import LabError
from tools.lab.server import BUILD

PROGRAM = "bench/fleet/worker_rate"
LINKS = 4000
MOST_INSTRUCTIONS = {4: 1000, 6: 1300}
# Preamble, frame check sequence and gap.
WIRE_OVERHEAD_BYTES = 24


def measure(settings: Settings) -> Result:
    leases = 100_000 if settings.quick else 1_000_000
    result = Result(
        f"{leases:,} relayed machines, a tenth of them reserved, boot a second time in random "
        "order, and check every reply. Only the worker's poll loop is timed, and nothing is "
        "stored. Callgrind counts instructions for 20,000 machines.")
    subprocess.run(["meson", "configure", BUILD, "-Dbenchmarks=true"], check=True)
    subprocess.run(["ninja", "--quiet", "-C", BUILD, PROGRAM], check=True)
    for family, most in MOST_INSTRUCTIONS.items():
        instructions = count_instructions(settings, family)
        runs = {links: run(settings, family, leases, links) for links in (LINKS, 1)}
        result.runs += runs.values()
        result.rows += [row(family, links, each, instructions) for links, each in runs.items()]
        result.targets += [
            Target(f"DHCPv{family}: a third of the bare loop's rate",
                   met=all(3 * each["rate"] >= each["bare-rate"] for each in runs.values())),
            Target(f"DHCPv{family}: at most {most:,} instructions", met=instructions <= most)]
    return result


def run(settings: Settings, family: int, leases: int, links: int, *prefix: str) -> dict[str, Any]:
    with tempfile.TemporaryDirectory(dir=settings.data_directory) as store:
        arguments = [str(each) for each in (family, leases, leases // 10, links, store)]
        done = subprocess.run([*prefix, str(BUILD / PROGRAM), *arguments],
                              capture_output=True, text=True)
    if done.returncode != 0:
        raise LabError(done.stderr)
    progress(f"DHCPv{family}, {links} links: {done.stdout.strip()}")
    return {"family": family, "links": links, **json.loads(done.stdout)}


def count_instructions(settings: Settings, family: int) -> int:
    with tempfile.NamedTemporaryFile() as profile:
        summary = run(settings, family, 20_000, 80, "valgrind", "--quiet", "--tool=callgrind",
                      "--collect-atstart=no", f"--callgrind-out-file={profile.name}")
        total = re.search(r"^totals: (\d+)", Path(profile.name).read_text(), re.MULTILINE)
    if not total:
        raise LabError("callgrind wrote no total")
    return int(total[1]) // int(summary["requests"])


def row(family: int, links: int, summary: dict[str, Any], instructions: int) -> dict[str, Any]:
    bits_a_second = summary["rate"] * 8 * (summary["request-bytes"] + WIRE_OVERHEAD_BYTES)
    return {"protocol": f"DHCPv{family}", "links": links, "requests/s": summary["rate"],
            "bare loop": summary["bare-rate"], "share": summary["rate"] / summary["bare-rate"],
            "% of 10 GbE": round(bits_a_second / 1e8), "instructions": instructions}
