"""Each scenario is a module with a one-line docstring and a `measure` function."""

from types import ModuleType

from bench.harness.scenarios import kea, perfdhcp

SCENARIOS: dict[str, ModuleType] = {"kea": kea, "perfdhcp": perfdhcp}
