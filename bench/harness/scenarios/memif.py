"""Durable exchanges and renewals a second over memif, where the kernel carries no frame."""

from bench.harness import peers, rates
from bench.harness.fleet import fleets
from bench.harness.rates import rate
from bench.harness.scenario import Bars, Figure, Result, Settings

PROGRAMS = [peers.BARE_ECHO]
TARGET_RATIO = 70


def measure(settings: Settings) -> Result:
    relayed, flat, relayed6 = fleets(settings)
    result = Result(
        "The workload of `durable` over shared memory. This is another transport than Kea's veth, "
        "so the ratio compares whole set-ups, not servers. Only what wrote a change is counted.")
    for fleet, mode in ((relayed, "lease"), (relayed, "renew"), (flat, "lease"),
                        (relayed6, "lease"), (relayed6, "renew")):
        run = rates.leasehold_rate(settings, fleet, "memif", mode)
        kea_rate = rates.kea_best(settings, fleet.family)
        turns = "renewals" if mode == "renew" else "exchanges"
        result.runs.append(run)
        result.rows.append({"of": turns, **rates.row(run, kea_rate)})
        result.figures.append(Figure(
            f"Durable {turns} on memif, {fleet.name}", rate(run), "a second",
            "Kea's exchanges on veth, another transport", kea_rate, at_least=TARGET_RATIO))
    echo = rates.echo_rate(settings, relayed, "memif")
    result.runs.append(echo)
    result.rows.append({"of": "exchanges",
                        **rates.row(echo, rates.kea_best(settings, relayed.family))})
    result.bars = Bars("The same over shared memory", "Another transport, on a scale of its own.",
                       {run["server"]: rate(run) for run in (result.runs[0], echo)})
    return result
