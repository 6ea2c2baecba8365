"""Each scenario is a module with a one-line docstring and a `measure` function."""

from types import ModuleType

from bench.harness.scenarios import changes, idle, kea, perfdhcp, sweep, worker

SCENARIOS: dict[str, ModuleType] = {
    "kea": kea,
    "perfdhcp": perfdhcp,
    "idle": idle,
    "changes": changes,
    "sweep": sweep,
    "worker": worker,
}
