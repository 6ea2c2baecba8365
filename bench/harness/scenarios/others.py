"""Exchanges a second of Kea, ISC dhcpd and dnsmasq over a veth, beside Leasehold's."""

from bench.harness import peers, rates, transport
from bench.harness.fleet import fleets
from bench.harness.rates import median_run, rate
from bench.harness.rig import V4, fresh_rig
from bench.harness.scenario import Bars, Figure, Result, Run, Settings

PROGRAMS = [peers.BARE_ECHO]
PEERS = {"ISC dhcpd": peers.start_dhcpd, "dnsmasq": peers.start_dnsmasq}


def measure(settings: Settings) -> Result:
    v4, _, v6 = fleets(settings)
    result = Result(
        "Kea does not sync. It runs on the fleet of `durable`, and at its best: with 16 links, no "
        "hosts, no options and no leases, and with the threads and the window that trials find "
        f"fastest. Each is the median of {settings.runs}. dhcpd and dnsmasq get only that small "
        "set-up, once.")
    for fleet in (v4, v6):
        ours, echo, _ = map(median_run, transport.peaks(settings, fleet, "af-xdp"))
        on_fleet = rates.kea_filled(settings, fleet)
        kea = {"Kea at its best": rates.kea_best(settings, fleet.family),
               "Kea on this fleet": rate(on_fleet)}
        result.runs += [rates.kea_small(settings, fleet.family)[1], on_fleet]
        result.figures += [Figure("Durable on a veth", rate(ours), "exchanges/s", name, kea_rate,
                                  case=fleet.case) for name, kea_rate in kea.items()]
        if fleet == v4:
            others = [peer_rate(settings, name) for name in PEERS]
            result.runs += others
            result.bars = Bars(
                "DHCPv4 exchanges a second, over a veth",
                "Leasehold syncs before each ACK, and Kea does not. The bare echo is the ceiling.",
                kea | {run["server"]: rate(run) for run in (ours, echo, *others)})
    result.rows = [rates.row(run) for run in result.runs]
    return result


def peer_rate(settings: Settings, name: str) -> Run:
    fleet = rates.small_fleet(V4, machines=30_000)
    with fresh_rig(settings.data_directory, V4) as rig:
        PEERS[name](rig, fleet)
        return rates.load(rig, fleet, name, 0.5 if settings.quick else 2, 16)
