"""What the figures were taken on."""

import os
import platform
import re
import subprocess
from pathlib import Path

from bench.harness.rig import CORES
from tools.lab.net import LabError
from tools.lab.server import ROOT


def output_of(*command: str | Path) -> str:
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return "unknown"


def disk_under(directory: Path) -> str:
    """Refuses a file system in memory, where a sync costs nothing."""
    mounts = output_of("findmnt", "-n", "--output", "FSTYPE,SOURCE", "--target", directory)
    mount = mounts.splitlines()[-1].split()
    if mount[0] in ("tmpfs", "ramfs"):
        raise LabError(f"{directory} is in memory, so syncs would be free; "
                       "give --data-dir a directory on a disk")
    return " on ".join(mount)


def version() -> str:
    """Figures that were just recorded do not make the sources dirty."""
    changes = output_of("git", "-C", ROOT, "status", "--porcelain", "-uno", "--", ":!docs")
    return output_of("git", "-C", ROOT, "describe", "--always") + "-dirty" * bool(changes)


def describe(data_directory: Path) -> dict[str, str]:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return {
        "cpu": model[1] if model else platform.machine(),
        "cores": f"{len(CORES)} used of {os.cpu_count()}",
        "memory": f"{memory / 2**30:.1f} GiB",
        "disk": disk_under(data_directory),
        "kernel": platform.release(),
        "load-before": f"{os.getloadavg()[0]:.2f}",
        "leasehold": version(),
        "kea": output_of("/usr/sbin/kea-dhcp4", "-v"),
    }


def processor_time_ns(pid: int) -> int:
    return sum(int(file.read_text().split()[0])
               for file in Path(f"/proc/{pid}/task").glob("*/schedstat"))
