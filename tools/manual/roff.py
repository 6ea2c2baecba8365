"""From the Markdown that docs/ uses to the man(7) macros."""

import re
from collections.abc import Iterator

BLOCK = re.compile(r"^ *```.*?^ *```$|(?:^[^\n]+\n?)+", re.MULTILINE | re.DOTALL)


def escaped(text: str) -> str:
    text = text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq").replace('"', r"\(dq")
    text = re.sub(r"[^\x00-\x7f]", lambda found: rf"\[u{ord(found[0]):04X}]", text)
    return re.sub(r"^\.", r"\\&.", text, flags=re.MULTILINE)


def bold(text: str) -> str:
    return rf"\fB{escaped(text)}\fR"


def italic(text: str) -> str:
    return rf"\fI{escaped(text)}\fR"


def inline(text: str) -> str:
    """A link to another page of the manual keeps that page's name."""
    text = re.sub(r"\[((?:`[^`]*`|[^][`])+)\]\(([^)#]*)[^)]*\)",
                  lambda link: f"{link[1]} ({link[2]})" if link[2] else link[1],
                  " ".join(text.split()))
    return re.sub(r"`([^`]+)`|\*\*(.+?)\*\*",
                  lambda found: rf"\fB{found[1] or found[2]}\fR", escaped(text))


def table(lines: list[str]) -> Iterator[str]:
    """A terminal is too narrow for columns of prose, so each row becomes a paragraph."""
    titles, _, *rows = ([cell.strip().replace(r"\|", "|") for cell in
                         re.split(r"(?<!\\)\|", line)[1:-1]] for line in lines)
    for first, *others in rows:
        yield f".TP\n{inline(first)}"
        cells = [inline(cell) if title in ("", "meaning") else f"{italic(title)}: {inline(cell)}"
                 for title, cell in zip(titles[1:], others) if cell]
        yield "\n.br\n".join(cells) or r"\&"


def example(lines: list[str]) -> str:
    return ".PP\n.RS 4\n.EX\n{}\n.EE\n.RE".format(escaped("\n".join(lines)))


def block(text: str) -> Iterator[str]:
    lines = text.splitlines()
    if heading := re.fullmatch(r"(#+) (.*)", text):
        yield (f".SH {inline(heading[2].upper())}" if heading[1] == "#" else
               f".SS {inline(heading[2])}")
    elif text.lstrip().startswith("```"):
        yield example(lines[1:-1])
    elif text.startswith("    "):
        yield example([line[4:] for line in lines])
    elif text.startswith("|"):
        yield from table(lines)
    elif items := re.findall(r"^(-|\d+\.) (.*(?:\n +.*)*)", text, re.MULTILINE):
        for mark, item in items:
            yield ".IP {} 3\n{}".format(r"\(bu" if mark == "-" else mark, inline(item))
    else:
        yield f".PP\n{inline(text)}"


def from_markdown(text: str) -> Iterator[str]:
    for found in BLOCK.finditer(text):
        yield from block(found[0].rstrip("\n"))
