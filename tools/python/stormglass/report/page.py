"""A page under construction. All HTML is written here, and every method escapes the text that it is given."""

import base64
import io
import shlex
from collections.abc import Container, Iterable, Mapping, Sequence
from html import escape
from importlib.resources import files

import matplotlib
from matplotlib.figure import Figure

_MOST_ROWS = 2000
_MOST_OPEN_ROWS = 24
_MOST_LETTERS = 400
_MOST_WARNINGS = 10
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def _text(value: object) -> str:
    text = str(value)
    return escape(text if len(text) <= _MOST_LETTERS else text[:_MOST_LETTERS] + "…")


class Page:
    def __init__(self, subject: str, headline: str, command: Sequence[str] = ()) -> None:
        """`command` is the words after the program's name that repeat the result, as far as the data says."""
        self._subject = subject
        self._headline = headline
        self._command = command
        self._parts: list[str] = []

    def section(self, heading: str) -> None:
        self._parts.append(f"<h2>{_text(heading)}</h2>")

    def paragraph(self, text: str) -> None:
        self._parts.append(f"<p>{escape(text)}</p>")

    def note(self, text: str) -> None:
        self._parts.append(f'<p class="note">{escape(text)}</p>')

    def items(self, texts: Iterable[str]) -> None:
        if listed := "".join(f"<li>{escape(text)}</li>" for text in texts):
            self._parts.append(f"<ul>{listed}</ul>")

    def warnings(self, texts: Iterable[str]) -> None:
        shown = list(dict.fromkeys(texts))
        if len(shown) > _MOST_WARNINGS + 1:
            shown[_MOST_WARNINGS:] = [f"And {len(shown) - _MOST_WARNINGS:,} more warnings."]
        self._parts += [f'<p class="warning">{escape(text)}</p>' for text in shown]

    def facts(self, facts: Mapping[str, str]) -> None:
        pairs = "".join(f"<div><dt>{_text(name)}</dt><dd>{_text(value)}</dd></div>" for name, value in facts.items())
        self._parts.append(f"<dl>{pairs}</dl>")

    def picture(self, figure: Figure, description: str) -> None:
        image = io.BytesIO()
        # Letters as outlines need no font, and a fixed salt gives the same page for the same data.
        with matplotlib.rc_context({"svg.fonttype": "path", "svg.image_inline": True, "svg.hashsalt": "stormglass"}):
            figure.savefig(image, format="svg", metadata={"Date": None})
        data = base64.b64encode(image.getvalue()).decode()
        self._parts.append(f'<img alt="{_text(description)}" src="data:image/svg+xml;base64,{data}">')

    def table(
        self,
        columns: Mapping[str, str] | Sequence[tuple[str, str]],
        rows: Sequence[Sequence[object]],
        *,
        bad: Container[int] = (),
        folded: str = "",
    ) -> None:
        """`columns` gives each heading its alignment, < or >. A long table, or a `folded` one, starts shut."""
        if not rows:
            return
        headings, sides = zip(*(columns.items() if isinstance(columns, Mapping) else columns), strict=True)
        kinds = [' class="n"' if side == ">" else "" for side in sides]
        marks = {True: ' class="bad"', False: ""}

        def line(tag: str, cells: Iterable[object], marked: bool) -> str:
            inner = "".join(f"<{tag}{kind}>{_text(cell)}</{tag}>" for kind, cell in zip(kinds, cells, strict=True))
            return f"<tr{marks[marked]}>{inner}</tr>\n"

        body = "".join(line("td", row, index in bad) for index, row in enumerate(rows[:_MOST_ROWS]))
        html = f'<div class="scroll"><table><thead>{line("th", headings, False)}</thead>{body}</table></div>'
        if len(rows) > _MOST_ROWS:
            folded = f"The first {_MOST_ROWS:,} of {len(rows):,} rows; the command prints them all"
        if folded or len(rows) > _MOST_OPEN_ROWS:
            html = f"<details><summary>{_text(folded or f'All {len(rows):,} rows')}</summary>{html}</details>"
        self._parts.append(html)

    def html(self, typed: Sequence[str] = ()) -> str:
        words = typed or self._command
        repeat = f"<h2>To repeat it</h2><pre>{escape(shlex.join(['stormglass', *words]))}</pre>" if words else ""
        style = files(__package__).joinpath("page.css").read_text(encoding="utf-8")
        body = "\n".join(self._parts)
        return f"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<title>{_text(self._subject)}</title>
<style>{style}</style>
</head>
<body><main>
<div class="subject">{_text(self._subject)}</div>
<h1>{_text(self._headline)}</h1>
{body}
{repeat}
</main></body>
</html>
"""
