"""Durable exchanges a second over memif, where the kernel carries no frame, against a bare echo."""

from bench.harness import peers, transport
from bench.harness.scenario import Result, Settings

PROGRAMS = [peers.BARE_ECHO]
LEAST_RATIO = 0.5


def measure(settings: Settings) -> Result:
    return transport.against_echo(settings, "memif", "memif", LEAST_RATIO)
