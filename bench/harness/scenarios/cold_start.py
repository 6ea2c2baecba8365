"""50,000 machines that boot on a new store, while the defaults have each address probed."""

from dataclasses import dataclass
from typing import Any

from bench.harness.fleet import Fleet
from bench.harness.output import progress
from bench.harness.rig import FAMILIES, fresh_rig
from bench.harness.scenario import Result, Settings, Target
from bench.harness.servers import Leasehold

MACHINES_ON_A_LINK = 250
# PXE firmware first repeats a DISCOVER after 4 s, and gives up after a minute.
RETRY_S = 4
TIMEOUT_S = 60


@dataclass(frozen=True)
class DefaultFleet(Fleet):
    def toml(self) -> str:
        return super().toml().replace("probe = false\n", "")


def measure(settings: Settings) -> Result:
    machines = 5_000 if settings.quick else 50_000
    result = Result(f"{machines:,} machines without a reservation behind relays, on af-packet. "
                    f"Each repeats its request after {RETRY_S} s. One run each.")
    for family in FAMILIES:
        for arrival, rate in (("2,000 a second", 2_000), ("within a second", machines)):
            for name, kind in (("defaults", DefaultFleet), ("probe = false", Fleet)):
                fleet = kind(family, machines, 0, machines // MACHINES_ON_A_LINK)
                run = boot(settings, fleet, rate)
                result.runs.append(run)
                progress(f"DHCPv{family.version}, {arrival}, {name}: {run['seconds']:.1f} s")
                waits = run["offer-latency-ms"]
                result.rows.append({
                    "family": f"DHCPv{family.version}", "machines start": arrival, "with": name,
                    "leases": run["leases"], "seconds": run["seconds"],
                    "ms to an offer: median": waits["p50"], "99th percentile": waits["p99"],
                    "longest": waits["max"]})
    result.targets.append(Target(f"every machine has its lease within {TIMEOUT_S} s of asking",
                                 met=all(run["leases"] == machines for run in result.runs)))
    return result


def boot(settings: Settings, fleet: Fleet, rate: int) -> dict[str, Any]:
    with fresh_rig(settings.data_directory, fleet.family) as rig:
        with Leasehold("af-packet", fleet=fleet).running(rig):
            return rig.storm(*fleet.storm_options(), "--rate", rate, "--timeout", RETRY_S,
                             "--retries", TIMEOUT_S // RETRY_S - 1)
