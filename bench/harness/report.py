"""All that one command measured, as JSON, as a chart and as the manual's table."""

import json
from collections.abc import Iterable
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
    versions: dict[str, str] = field(default_factory=dict)  # Of Leasehold, for each result.

    def add(self, name: str, result: Result) -> None:
        self.results[name] = result
        self.versions[name] = self.machine["leasehold"]

    def figures(self) -> list[Figure]:
        return [figure for result in self.results.values() for figure in result.figures]

    def save(self, json_file: Path) -> None:
        table = [{**asdict(figure), "ratio": figure.ratio, "verdict": figure.verdict}
                 for figure in self.figures()]
        json_file.write_text(json.dumps({"table": table, **asdict(self)}, indent=1) + "\n")
        if table:
            json_file.with_suffix(".svg").write_text(
                chart.draw(list(self.results.values()), self._caption()), encoding="utf-8")

    def record(self, docs: Path, names: Iterable[str]) -> None:
        """The table of these scenarios. One that has no result here keeps its recorded one."""
        file = docs / "speed.json"
        old = json.loads(file.read_text()) if file.exists() else {}
        merged = Report(self.machine, self.quick)
        for name in names:
            if name in self.results:
                merged.add(name, self.results[name])
            elif name in old.get("versions", {}):
                merged.results[name] = Result.from_json(old["results"][name])
                merged.versions[name] = old["versions"][name]
        merged._write(docs)

    def _write(self, docs: Path) -> None:
        self.save(docs / "speed.json")
        page = docs / "performance.md"
        before, _, rest = page.read_text(encoding="utf-8").partition(BEGIN)
        if END not in rest:
            raise LabError(f"{page} has no place for the table; put back the lines\n{BEGIN}{END}")
        page.write_text(f"{before}{BEGIN}![The speed table as a chart](speed.svg)\n\n"
                        f"{figure_table(self.figures())}\n\n{self._missed()}{self._caption()}.\n"
                        f"[speed.json](speed.json) has every run.\n{rest[rest.index(END):]}",
                        encoding="utf-8")

    def _missed(self) -> str:
        """A figure that failed its proof must not stand in the table without a word."""
        return "".join(f"MISSED in `{name}`: {target.claim}.\n\n"
                       for name, result in self.results.items()
                       for target in result.targets if not target.met)

    def _caption(self) -> str:
        text = "{cpu}; cores: {cores}; {disk}; Linux {kernel}; Leasehold {leasehold}; Kea {kea}"
        facts = self.machine | {"leasehold": ", ".join(dict.fromkeys(self.versions.values()))}
        return "A quick run. " * self.quick + text.format_map(facts)
