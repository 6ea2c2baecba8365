"""The time to import a dhcpd lease file, against that for a tenth of its leases."""

import time
from pathlib import Path

from bench.harness.fleet import Fleet, fleets, mac_of
from bench.harness.rig import LEASE_TIME_S
from bench.harness.scenario import Cell, Figure, Result, Settings
from bench.harness.servers import serving_fleet
from tools.lab.net import LabError

MOST_RATIO = 12.5  # In proportion, and a quarter more for caches that the larger one outgrows.
RUNS = 3


def measure(settings: Settings) -> Result:
    fleet = fleets(settings)[0]
    counts = (fleet.machines // 10, fleet.machines)
    result = Result(
        f"`leasectl import-leases` reads dhcpd's file into an empty server with {fleet.hosts:,} "
        f"hosts on {fleet.links:,} links. The time is the whole command's: the median of {RUNS}.")
    for count in counts:
        runs = [one_import(settings, fleet, count) for _ in range(RUNS)]
        result.runs += runs
        result.rows.append(sorted(runs, key=lambda run: run["seconds"])[RUNS // 2])
    few, many = (float(row["seconds"]) for row in result.rows)
    result.figures = [Figure(f"Import of {counts[1]:,} leases", many, "s", f"{counts[0]:,} leases",
                             few, at_most=MOST_RATIO)]
    return result


def one_import(settings: Settings, fleet: Fleet, count: int) -> dict[str, Cell]:
    with serving_fleet(settings, fleet, "af-packet", filled=False) as (rig, server):
        path = rig.run_directory / "dhcpd.leases"
        write_leases(path, fleet, count)
        began = time.monotonic()
        report = server.ctl("import-leases", "--from", "dhcpd", path)
        seconds = time.monotonic() - began
        if report["active"] != count:
            raise LabError(f"only {report['active']} of {count} leases came in: {report}")
        status = Path(f"/proc/{server.process.pid}/status").read_text()
        peak_kib = int(status.split("VmHWM:")[1].split()[0])
        return {"leases": count, "file MiB": path.stat().st_size >> 20, "seconds": seconds,
                "server's peak MiB": peak_kib >> 10}


def write_leases(path: Path, fleet: Fleet, count: int) -> None:
    starts, ends = (time.strftime("%w %Y/%m/%d %H:%M:%S", time.gmtime(time.time() + offset))
                    for offset in (0, LEASE_TIME_S))
    with path.open("w") as file:
        file.writelines(
            f"lease {address} {{\n  starts {starts};\n  ends {ends};\n  cltt {starts};\n"
            "  binding state active;\n  next binding state free;\n  rewind binding state free;\n"
            f'  hardware ethernet {mac_of(machine)};\n  client-hostname "node-{machine}";\n}}\n'
            for machine, _, address in fleet.places(count))
