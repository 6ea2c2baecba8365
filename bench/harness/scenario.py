"""What a scenario is given, and what it hands back."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Cell = str | int | float


@dataclass(frozen=True)
class Settings:
    data_directory: Path
    quick: bool


@dataclass(frozen=True)
class Target:
    claim: str
    met: bool


@dataclass
class Result:
    method: str
    rows: list[dict[str, Cell]] = field(default_factory=list)
    targets: list[Target] = field(default_factory=list)
    runs: list[dict[str, Any]] = field(default_factory=list)  # Every run in full, for the JSON.
