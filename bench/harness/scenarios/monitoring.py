"""The time of a scrape, and of each reading of the status page, with the fleet's leases."""

import statistics

from bench.harness.fleet import Fleet, fleets, mac_of
from bench.harness.scenario import Cell, Result, Settings
from bench.harness.servers import serving_fleet
from tools.lab.server import Server

RUNS = 7


def measure(settings: Settings) -> Result:
    fleet = fleets(settings)[0]
    result = Result(
        f"An idle server has {fleet.machines:,} leases, {fleet.hosts:,} hosts and {fleet.links:,} "
        f"pools. The time is curl's, on the Unix socket: the median of {RUNS}.")
    with serving_fleet(settings, fleet, "af-packet") as (_, server):
        result.rows = [time_of(server, target) for target in targets(fleet)]
    return result


def targets(fleet: Fleet) -> list[str]:
    return ["/metrics", "/healthz", "/v1/status", "/v1/pools/maps",
            f"/v1/search?text={fleet.subnet(fleet.links - 1).cidr}", "/v1/search?text=nobody",
            f"/v1/show?mac={mac_of(fleet.machines - 1)}&events=1000"]


def time_of(server: Server, target: str) -> dict[str, Cell]:
    runs = [server.namespace.run(
        "curl", "-fsS", "--noproxy", "*", "--unix-socket", server.socket, "-o", "/dev/null",
        "-w", "%{time_total} %{size_download}", "http://localhost" + target).stdout.split()
        for _ in range(RUNS)]
    return {"request": target, "ms": 1000 * statistics.median(float(run[0]) for run in runs),
            "bytes": int(runs[0][1])}
