"""What a scenario is given, and what it hands back."""

import statistics
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Cell = str | int | float
Run = dict[str, Any]


def median(runs: Iterable[Run], key: str, inner: str = "") -> float:
    return statistics.median(float(run[key][inner] if inner else run[key]) for run in runs)


@dataclass(frozen=True)
class Settings:
    data_directory: Path
    quick: bool

    @property
    def runs(self) -> int:
        """How many runs a median is taken of."""
        return 1 if self.quick else 5


@dataclass(frozen=True)
class Target:
    claim: str
    met: bool


@dataclass(frozen=True)
class Figure:
    """A row of the speed table. Its goal bounds `value / reference`; some rows have no goal."""

    measure: str
    value: float
    unit: str
    against: str
    reference: float
    at_least: float | None = None
    at_most: float | None = None
    case: str = ""  # The family and fleet. Figures that differ only in this share a row.

    @property
    def ratio(self) -> float:
        return self.value / self.reference if self.reference else 0

    @property
    def margin(self) -> float | None:
        """1 at the goal, and more beyond it."""
        if self.at_least is not None:
            return self.ratio / self.at_least
        if self.at_most is not None:
            # A difference that drowned in the noise proves nothing.
            return self.at_most / self.ratio if self.value > 0 and self.reference > 0 else 0
        return None

    @property
    def verdict(self) -> str:
        return "" if self.margin is None else "met" if self.margin >= 1 else "MISSED"


@dataclass(frozen=True)
class Bars:
    """A panel of the chart."""

    title: str
    note: str
    rates: dict[str, float]  # By server.


@dataclass
class Result:
    method: str
    rows: list[dict[str, Cell]] = field(default_factory=list)
    targets: list[Target] = field(default_factory=list)
    runs: list[Run] = field(default_factory=list)  # Every run in full, for the JSON.
    figures: list[Figure] = field(default_factory=list)
    bars: Bars | None = None

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Result":
        return cls(fields["method"], fields["rows"], [Target(**each) for each in fields["targets"]],
                   fields["runs"], [Figure(**each) for each in fields["figures"]],
                   Bars(**fields["bars"]) if fields["bars"] else None)

    def all_met(self) -> bool:
        return (all(target.met for target in self.targets)
                and all(figure.verdict != "MISSED" for figure in self.figures))
