"""Results as Markdown, which also reads well in a terminal."""

import sys
import textwrap
from collections.abc import Iterable, Mapping, Sequence

from bench.harness.scenario import Cell, Figure, Result


def progress(text: str) -> None:
    print(f"  {text}", file=sys.stderr, flush=True)


def show(cell: Cell) -> str:
    if isinstance(cell, str):
        return cell
    return f"{cell:,.2f}" if isinstance(cell, float) else f"{cell:,}"


def table(rows: Sequence[Mapping[str, Cell]]) -> str:
    widths = {key: max(len(key), *(len(show(row[key])) for row in rows)) for key in rows[0]}

    def line(cells: Iterable[Cell]) -> str:
        padded = (show(cell).ljust(width) if isinstance(cell, str) else show(cell).rjust(width)
                  for cell, width in zip(cells, widths.values()))
        return f"| {' | '.join(padded)} |"

    rule = line("-" * width for width in widths.values())
    return "\n".join([line(widths), rule, *(line(row.values()) for row in rows)])


def amount(number: float) -> str:
    """Three digits or more, and no exponent."""
    return f"{number:,.0f}" if abs(number) >= 100 else f"{round(number, 4):.3g}"


def reference(figure: Figure) -> str:
    return f"{figure.against}: {amount(figure.reference)} {figure.unit}"


def goal(figure: Figure) -> str:
    if figure.at_least is not None:
        return f"≥ {amount(figure.at_least)}×"
    return "" if figure.at_most is None else f"≤ {amount(figure.at_most)}×"


def figure_table(figures: Sequence[Figure]) -> str:
    return table([{"measure": each.measure, "Leasehold": f"{amount(each.value)} {each.unit}",
                   "against": reference(each),
                   "ratio": f"{amount(each.ratio)}×", "target": goal(each),
                   "verdict": each.verdict} for each in figures])


def section(name: str, result: Result) -> str:
    verdicts = "\n".join(f"- {'met' if target.met else 'MISSED'}: {target.claim}"
                         for target in result.targets)
    parts = [f"## {name}", textwrap.fill(result.method, 100), table(result.rows),
             figure_table(result.figures) if result.figures else "", verdicts]
    return "\n\n".join(filter(None, parts))
