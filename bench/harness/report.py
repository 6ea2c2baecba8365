"""All that one command measured, as JSON, as a chart and as the manual's table."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from bench.harness import chart
from bench.harness.output import figure_table
from bench.harness.scenario import Figure, Result
from tools.lab.net import LabError

BEGIN, END = "<!-- bench/run speed --record -->\n", "<!-- end -->\n"


@dataclass
class Report:
    machine: dict[str, str]
    quick: bool
    results: dict[str, Result] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)

    def figures(self) -> list[Figure]:
        return [figure for result in self.results.values() for figure in result.figures]

    def save(self, json_file: Path) -> None:
        table = [{**asdict(figure), "ratio": figure.ratio, "verdict": figure.verdict}
                 for figure in self.figures()]
        json_file.write_text(json.dumps({"table": table, **asdict(self)}, indent=1) + "\n")
        if table:
            json_file.with_suffix(".svg").write_text(
                chart.draw(list(self.results.values()), self._caption()), encoding="utf-8")

    def record(self, docs: Path) -> None:
        self.save(docs / "speed.json")
        page = docs / "performance.md"
        before, _, rest = page.read_text(encoding="utf-8").partition(BEGIN)
        if END not in rest:
            raise LabError(f"{page} has no place for the table; put back the lines\n{BEGIN}{END}")
        page.write_text(f"{before}{BEGIN}![The speed table as a chart](speed.svg)\n\n"
                        f"{figure_table(self.figures())}\n\n{self._caption()}.\n"
                        f"[speed.json](speed.json) has every run.\n{rest[rest.index(END):]}",
                        encoding="utf-8")

    def _caption(self) -> str:
        text = "{cpu}; cores: {cores}; {disk}; Linux {kernel}; Leasehold {leasehold}; Kea {kea}"
        return ("A quick run. " if self.quick else "") + text.format_map(self.machine)
