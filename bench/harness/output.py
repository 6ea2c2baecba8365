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


def short(number: float) -> str:
    if abs(number) < 100_000:
        return amount(number)
    return f"{number / 1e6:.3g} M" if abs(number) >= 999_500 else f"{number / 1e3:.0f} k"


def rows_of(figures: Sequence[Figure]) -> list[list[Figure]]:
    """The figures of one measure against one reference share a row."""
    rows: dict[tuple[str, str], list[Figure]] = {}
    for figure in figures:
        rows.setdefault((figure.measure, figure.against), []).append(figure)
    return list(rows.values())


def verdict_of(row: Sequence[Figure]) -> str:
    missed = sum(figure.verdict == "MISSED" for figure in row)
    return f"MISSED in {missed}" if 0 < missed < len(row) else row[0].verdict


def case_table(figures: Sequence[Figure]) -> str:
    def cell(figure: Figure) -> str:
        return f"{short(figure.value)} / {short(figure.reference)} = {amount(figure.ratio)}"

    columns = dict.fromkeys((figure.case for figure in figures), "")
    return table([{"measure / against": f"{row[0].measure}, {row[0].unit} / {row[0].against}",
                   **columns, **{figure.case: cell(figure) for figure in row},
                   "target": goal(row[0]), "verdict": verdict_of(row)} for row in rows_of(figures)])


def single_table(figures: Sequence[Figure]) -> str:
    return table([{"measure": each.measure, "Leasehold": f"{amount(each.value)} {each.unit}",
                   "against": reference(each),
                   "ratio": f"{amount(each.ratio)}×", "target": goal(each),
                   "verdict": each.verdict} for each in figures])


def figure_table(figures: Sequence[Figure]) -> str:
    """One table with a column for each family and fleet, and one for the other figures."""
    by_case = [figure for figure in figures if figure.case]
    single = [figure for figure in figures if not figure.case]
    return "\n\n".join(tabulate(some) for tabulate, some in
                       ((case_table, by_case), (single_table, single)) if some)


def section(name: str, result: Result) -> str:
    verdicts = "\n".join(f"- {'met' if target.met else 'MISSED'}: {target.claim}"
                         for target in result.targets)
    parts = [f"## {name}", textwrap.fill(result.method, 100), table(result.rows),
             figure_table(result.figures) if result.figures else "", verdicts]
    return "\n\n".join(filter(None, parts))
