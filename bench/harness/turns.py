"""Servers on wires of their own, which grant new leases in turn."""

import contextlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from bench.harness import transport
from bench.harness.rates import load, median_run, small_fleet
from bench.harness.rig import V4, Nic, Rig, fresh_rig
from bench.harness.scenario import Run, Settings
from bench.harness.servers import Leasehold
from tools.lab.server import Server

FLEET = small_fleet(V4, machines=2_000_000)
WINDOW = 1024


@dataclass(frozen=True)
class SetUp:
    driver: str
    nic: Nic | None = None  # Without one, a veth.
    prepare: Callable[[Rig], None] | None = None  # While the server is stopped.


def take_turns(settings: Settings, set_ups: Mapping[str, SetUp]) -> dict[str, Run]:
    """The median run of each. A server is stopped while another runs."""
    runs: dict[str, list[Run]] = {name: [] for name in set_ups}
    with contextlib.ExitStack() as stack:
        sides: dict[str, tuple[Rig, Server]] = {}
        for name, set_up in set_ups.items():
            rig = stack.enter_context(fresh_rig(settings.data_directory, V4, nic=set_up.nic))
            server = stack.enter_context(Leasehold(set_up.driver, fleet=FLEET).running(rig))
            stack.callback(server.kill)  # Its store is not used again.
            transport.set_aside(server.process)
            if set_up.prepare:
                set_up.prepare(rig)
            sides[name] = rig, server
        for number in range(settings.runs):
            for name, (rig, server) in sides.items():
                with transport.resumed(server.process):
                    runs[name].append(load(rig, FLEET, name, 0.3 if settings.quick else 1, WINDOW,
                                           "--mac-offset", number << 24))
    return {name: median_run(each) for name, each in runs.items()}
