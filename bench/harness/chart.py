"""The speed table as an SVG: the servers' rates as bars, then each figure against its target."""

import html
import math
from collections.abc import Iterable, Sequence

from bench.harness.output import amount, goal, rows_of, short, verdict_of
from bench.harness.scenario import Bars, Figure, Result

WIDTH, MARGIN = 960, 36
INK, FAINT, RULE, PAPER = "#1b2430", "#667385", "#e4e8ee", "#ffffff"
OURS, THEIRS, CEILING = "#1d63d8", "#7d8a9c", "#cfd6e0"
VERDICT_COLOURS = {"met": "#16855a", "MISSED": "#d1492e"}
BARS_LEFT, BARS_WIDTH = 250, 590
# A margin is drawn to either side of the target on a scale of doublings, as far as REACH.
TARGET_X, DOUBLING, REACH = 770, 36, 2


class Page:
    """Drawn from the top down: `y` is the baseline of the current line."""

    def __init__(self) -> None:
        self.y = 0.0
        self._parts: list[str] = []

    def text(self, x: float, words: str, size: int = 13, colour: str = INK, anchor: str = "start",
             bold: bool = False) -> None:
        self._parts.append(
            f'<text x="{x:.1f}" y="{self.y}" font-size="{size}" fill="{colour}" '
            f'text-anchor="{anchor}" font-weight="{600 if bold else 400}">'
            f"{html.escape(words)}</text>")

    def box(self, x: float, width: float, height: float, colour: str) -> None:
        """Centred on the line's small letters."""
        self._parts.append(
            f'<rect x="{x:.1f}" y="{self.y - 4.5 - height / 2}" width="{width:.1f}" '
            f'height="{height}" rx="{min(3, width / 2, height / 2):.1f}" fill="{colour}"/>')

    def heading(self, title: str, note: str) -> None:
        self.y += 50
        self.text(MARGIN, title, size=19, bold=True)
        self.y += 20
        self.text(MARGIN, note, size=12, colour=FAINT)
        self.y += 6

    def svg(self) -> str:
        height = self.y + 24
        return "\n".join([
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" role="img" '
            'font-family="system-ui, Segoe UI, Helvetica, Arial, sans-serif">',
            "<title>Leasehold's speed</title>",
            f'<rect width="{WIDTH}" height="{height}" rx="12" fill="{PAPER}"/>',
            *self._parts, "</svg>\n"])


def draw(results: Sequence[Result], caption: str) -> str:
    page = Page()
    for result in results:
        if result.bars:
            draw_bars(page, result.bars)
    page.heading("Against the targets",
                 "A bar to the right of the line beats its target, and one to the left misses it. "
                 "Four bars are DHCPv4 and DHCPv6, each plain and varied.")
    page.y += 12
    for doublings, label in ((-REACH, "4× short"), (0, "target"), (REACH, "4× better")):
        page.text(TARGET_X + doublings * DOUBLING, label, size=11, colour=FAINT, anchor="middle")
    for result in results:
        if not (rows := rows_of([figure for figure in result.figures if figure.verdict])):
            continue
        page.y += 14
        page.box(MARGIN, WIDTH - 2 * MARGIN, 1, RULE)
        page.y -= 6
        for row in rows:
            draw_row(page, row)
        page.y += 4
    page.y += 34
    page.text(MARGIN, caption, size=11, colour=FAINT)
    return page.svg()


def draw_bars(page: Page, bars: Bars) -> None:
    page.heading(bars.title, bars.note)
    rates = bars.rates
    for name, rate in sorted(rates.items(), key=lambda each: -each[1]):
        ours = name.startswith("Leasehold")
        width = max(2, BARS_WIDTH * rate / max(rates.values()))
        page.y += 26
        page.text(BARS_LEFT - 12, name, anchor="end", bold=ours)
        page.box(BARS_LEFT, width, 17, OURS if ours else CEILING if "echo" in name else THEIRS)
        page.text(BARS_LEFT + width + 8, amount(rate), colour=OURS if ours else FAINT, bold=ours)


def span(numbers: Iterable[float]) -> str:
    ordered = sorted(numbers)
    return " to ".join(dict.fromkeys(map(short, (ordered[0], ordered[-1]))))


def draw_row(page: Page, row: Sequence[Figure]) -> None:
    first, verdict = row[0], verdict_of(row)
    page.y += 21
    page.text(MARGIN, first.measure)
    page.text(TARGET_X - 100, f"{span(each.value for each in row)} {first.unit}", anchor="end",
              bold=True)
    page.y += 7
    draw_margins(page, row)
    page.text(WIDTH - MARGIN, verdict.lower(), colour=VERDICT_COLOURS[verdict.split()[0]],
              anchor="end", bold=True, size=12)
    page.y += 8
    page.text(MARGIN, f"against {first.against}: {span(each.reference for each in row)} "
                      f"{first.unit}", 11, FAINT)
    page.text(TARGET_X - 100, f"{span(each.ratio for each in row)}×, target {goal(first)}", 11,
              FAINT, anchor="end")


def draw_margins(page: Page, row: Sequence[Figure]) -> None:
    middle, height = page.y, 12 if len(row) == 1 else 5
    for number, figure in enumerate(row):
        page.y = middle + (number - (len(row) - 1) / 2) * (height + 1)
        doublings = min(REACH, math.log2(max(figure.margin or 0, 2 ** -REACH)))
        page.box(TARGET_X - REACH * DOUBLING, 2 * REACH * DOUBLING, height, RULE)
        page.box(TARGET_X + min(0, doublings) * DOUBLING, abs(doublings) * DOUBLING, height,
                 VERDICT_COLOURS[figure.verdict])
    page.y = middle
    page.box(TARGET_X - 0.75, 1.5, 28, INK)
