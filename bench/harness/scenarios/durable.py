"""Durable exchanges a second over a veth with af-xdp, against a bare echo."""

from bench.harness import peers, transport
from bench.harness.scenario import Result, Settings

PROGRAMS = [peers.BARE_ECHO]
LEAST_RATIO = 0.9


def measure(settings: Settings) -> Result:
    return transport.against_echo(settings, "af-xdp", "a veth", LEAST_RATIO)
