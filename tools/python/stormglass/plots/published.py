"""Simulated against published figures."""

import math
from collections.abc import Sequence
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import NullLocator

from . import style
from .style import Result, literal

_MOST_NAMED = 40
_VERDICTS = {"ok": (style.BLUE, "o"), "known miss": (style.ORANGE, "s"), "failed": (style.RED, "X")}
_STEPS = (1.01, 1.02, 1.05, 1.1, 1.25, 1.5, 2, 3, 5, 10, 100, 1000)


def verdict_of(figure: Result) -> str:
    if not figure["ok"]:
        return "failed"
    return "known miss" if "miss" in figure.get("verdict", "") else "ok"


def _ratio(figure: Result) -> float | None:
    """The figures' units differ, so only their ratios can share an axis."""
    if figure["simulated"] is None or not figure["published"]:
        return None
    ratio = float(figure["simulated"] / figure["published"])
    return ratio if 0 < ratio < math.inf else None


def validation(figures: Sequence[Result]) -> Figure:
    """Simulated over published, with each figure's tolerance, in a panel for each role. It takes `validate`'s list."""
    if not figures:
        return style.notice("There are no figures.")
    roles: dict[str, list[Result]] = {}
    for each in sorted(figures, key=lambda each: (each["role"], each["machine"], each["error"] is None)):
        roles.setdefault(each["role"], []).append(each)
    named = len(figures) <= _MOST_NAMED
    if named:
        figure = style.new_figure(0.85 * len(roles) + 0.22 * len(figures))
        panels = figure.subplots(len(roles), squeeze=False, height_ratios=[len(rows) + 0.2 for rows in roles.values()])
    else:
        figure = style.new_figure(6.5)
        panels = figure.subplots(1, len(roles), squeeze=False)
    for axes, (role, rows) in zip(panels.flat, roles.items(), strict=True):
        _panel(axes, rows, named=named)
        style.title(axes, f"{literal(role)}: {sum(verdict_of(row) == 'ok' for row in rows)} of {len(rows)} hold")
        if not named or axes is panels.flat[-1]:
            axes.set_xlabel("Simulated / published")

    present = {verdict_of(each) for each in figures}
    entries: list[tuple[Artist, str]] = [(Patch(color=style.PALE), "tolerance")]
    entries += [(Line2D([], [], **_look(verdict, False)), verdict) for verdict in _VERDICTS if verdict in present]
    if any(each["error"] is None for each in figures):
        entries.append((Line2D([], [], **_look("ok", True)), "hollow: published as a bound"))
    if any(_ratio(each) is None for each in figures):
        entries.append((Line2D([], [], color=style.INK, marker="<", linestyle=""), "no ratio"))
    style.legend(figure, entries)
    return figure


def _look(verdict: str, bound: bool) -> dict[str, Any]:
    color, marker = _VERDICTS[verdict]
    return {"color": color, "marker": marker, "linestyle": "", "markerfacecolor": "white" if bound else color}


def _panel(axes: Axes, rows: Sequence[Result], *, named: bool) -> None:
    ratios = [_ratio(row) for row in rows]
    reach = max([1.02, *(max(ratio, 1 / ratio) for ratio in ratios if ratio)])
    reach = max([reach, *(1 + (row.get("tolerance") or 0) for row in rows)]) ** 1.12
    spans = [_allowed(row, reach) for row in rows]
    widths, lefts = [high - low for low, high in spans], [low for low, _ in spans]
    axes.barh(range(len(rows)), widths, 0.7 if named else 1, lefts, color=style.PALE, linewidth=0)
    axes.axvline(1, color=style.GREY, linewidth=0.8)
    marks: dict[tuple[str, bool, bool], list[tuple[float, int]]] = {}
    for y, (row, ratio) in enumerate(zip(rows, ratios, strict=True)):
        marks.setdefault((verdict_of(row), row["error"] is None, not ratio), []).append((ratio or reach**-0.96, y))
    for (verdict, bound, missing), places in marks.items():
        look = _look(verdict, bound) | ({"marker": "<"} if missing else {})
        axes.plot([x for x, _ in places], [y for _, y in places], markersize=5.5 if named else 3.8, **look)

    axes.set_xscale("log")
    axes.set_xlim(1 / reach, reach)
    outer = max(step for step in _STEPS if step <= reach)
    inner = [step for step in _STEPS if named and 0.25 < math.log(step, outer) < 0.7][-1:]
    ticks = sorted({1.0, *(step**sign for step in (outer, *inner) for sign in (1, -1))})
    axes.set_xticks(ticks, [f"{tick:.2g}" if tick < 1 else f"{tick:g}" for tick in ticks])
    axes.xaxis.set_minor_locator(NullLocator())
    if named:
        style.name_rows(axes, [f"{literal(row['machine'], 16)}: {literal(row['figure'], 52)}" for row in rows])
    else:
        _name_machines(axes, [row["machine"] for row in rows])
    style.frame(axes, across=True)


def _allowed(figure: Result, reach: float) -> tuple[float, float]:
    if figure["error"] is not None:
        tolerance = figure.get("tolerance") or 0
        return max(1 - tolerance, 1 / reach), 1 + tolerance
    if not _ratio(figure):
        return 1, 1
    return (1, reach) if (figure.get("relation") == "at_least") == (figure["published"] > 0) else (1 / reach, 1)


def _name_machines(axes: Axes, machines: list[str]) -> None:
    ticks: dict[float, str] = {}
    for machine in dict.fromkeys(machines):
        first = machines.index(machine)
        middle = first + (machines.count(machine) - 1) / 2
        if first:
            axes.axhline(first - 0.5, color=style.GREY, linewidth=0.5)
        if not ticks or middle - max(ticks) > len(machines) / 45:
            ticks[middle] = literal(machine, 14)
    axes.set_yticks(list(ticks), list(ticks.values()))
    axes.set_ylim(len(machines) + 0.2, -1.2)
    axes.tick_params(axis="y", length=0)
