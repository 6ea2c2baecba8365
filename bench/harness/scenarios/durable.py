"""Durable exchanges a second over a veth: Leasehold, Kea, ISC dhcpd, dnsmasq and a bare echo."""

from bench.harness import peers, rates
from bench.harness.fleet import fleets
from bench.harness.rates import Run, rate
from bench.harness.rig import V4, fresh_rig
from bench.harness.scenario import Bars, Figure, Result, Settings

PROGRAMS = [peers.BARE_ECHO]
TARGET_RATIO = 15
PEERS = {"ISC dhcpd": peers.start_dhcpd, "dnsmasq": peers.start_dnsmasq}


def measure(settings: Settings) -> Result:
    relayed, flat, relayed6 = fleets(settings)
    result = Result(
        f"{relayed.machines:,} machines that hold leases, a tenth of them reserved, boot again in "
        "random order. Leasehold syncs before each ACK and folds meanwhile; Kea does not sync. Kea "
        "also runs with nothing to hold it back (16 links, no hosts, no options, no leases), and "
        "its highest rate is the divisor. dhcpd and dnsmasq get only that small set-up.")
    for fleet in (relayed, flat, relayed6):
        ours = rates.leasehold_rate(settings, fleet, "af-xdp", "lease")
        runs = [ours, rates.kea_filled(settings, fleet)]
        if fleet != flat:
            runs.append(rates.kea_small(settings, fleet.family)[1])
        kea_rate = rates.kea_best(settings, fleet.family)
        if fleet == relayed:
            others = [rates.echo_rate(settings, fleet, "af-xdp"),
                      *(peer_rate(settings, name) for name in PEERS)]
            result.bars = Bars(
                "DHCPv4 exchanges a second, over a veth",
                "Leasehold syncs before each ACK, and Kea does not. The bare echo is the ceiling.",
                {"Kea at its best": kea_rate, "Kea on this fleet": rate(runs[1]),
                 **{run["server"]: rate(run) for run in (ours, *others)}})
            runs += others
        result.runs += runs
        result.rows += [rates.row(run, kea_rate) for run in runs]
        result.figures.append(Figure(f"Durable on veth with af-xdp, {fleet.name}", rate(ours),
                                     "exchanges/s", "Kea", kea_rate, at_least=TARGET_RATIO))
    return result


def peer_rate(settings: Settings, name: str) -> Run:
    fleet = rates.small_fleet(V4, machines=30_000)
    with fresh_rig(settings.data_directory, V4) as rig:
        PEERS[name](rig, fleet)
        return rates.load(rig, fleet, name, 0.5 if settings.quick else 2, 16)
