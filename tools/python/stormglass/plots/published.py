"""Simulated against published figures. Their units differ, so only their ratios can share an axis."""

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

_MOST_NAMED = 45
_ROLES = ("predicted", "fitted", "input")
_VERDICTS = {"ok": (style.BLUE, "o"), "known miss": (style.ORANGE, "s"), "failed": (style.RED, "X")}
_STEPS = (1.01, 1.02, 1.05, 1.1, 1.25, 1.5, 2, 3, 5, 10, 100, 1000)
_BOUND_REACH = 3  # a bound may hold by orders of magnitude, which would squeeze all the rest together

Place = tuple[Result, float, float]  # a figure, the middle of its row, and the row's height


def verdict_of(figure: Result) -> str:
    if not figure["ok"]:
        return "failed"
    return "known miss" if figure.get("verdict") == "known miss" else "ok"


def by_role(figures: Sequence[Result]) -> dict[str, list[Result]]:
    """Predictions come first, since they are the test."""
    roles = dict.fromkeys([*_ROLES, *(each["role"] for each in figures)])
    return {role: rows for role in roles if (rows := [each for each in figures if each["role"] == role])}


def is_bound(figure: Result) -> bool:
    return bool(figure["relation"] != "near" if "relation" in figure else figure["error"] is None)


def validation(figures: Sequence[Result]) -> Figure:
    """Simulated over published, with each figure's tolerance, in a panel for each role. It takes `validate`'s list.

    A few figures get a row each. Many get a row for each machine, and inequalities are then only counted.
    """
    if not figures:
        return style.notice("There are no figures.")
    named = len(figures) <= _MOST_NAMED
    drawn = figures if named else [each for each in figures if not is_bound(each)]
    reach = _reach(drawn)
    figure = _by_figure(figures, reach) if named else _by_machine(figures, reach)
    present = {verdict_of(each) for each in figures}
    entries: list[tuple[Artist, str]] = [(Patch(color=style.PALE), "allowed")]
    entries += [(Line2D([], [], **_look(verdict)), verdict) for verdict in _VERDICTS if verdict in present]
    if any(map(is_bound, drawn)):
        entries.append((Line2D([], [], **_look("ok", bound=True)), "hollow: published as a bound"))
    if any(_position(each, reach)[1] for each in drawn):
        entries.append((Line2D([], [], color=style.INK, marker="<", linestyle=""), "off the scale"))
    style.legend(figure, entries)
    return figure


def _by_figure(figures: Sequence[Result], reach: float) -> Figure:
    roles = by_role(figures)
    figure = style.new_figure(0.3 + 0.6 * len(roles) + 0.21 * len(figures))
    panels = figure.subplots(len(roles), squeeze=False, height_ratios=[len(rows) + 0.2 for rows in roles.values()])
    for axes, (role, rows) in zip(panels.flat, roles.items(), strict=True):
        _ratios(axes, [(row, y, 0.7) for y, row in enumerate(rows)], reach, 5.5)
        style.name_rows(axes, [f"{literal(row['machine'], 16)}: {literal(row['figure'], 56)}" for row in rows])
        _tally(axes, role, rows)
    axes.set_xlabel("Simulated / published")
    return figure


def _by_machine(figures: Sequence[Result], reach: float) -> Figure:
    machines = list(dict.fromkeys(each["machine"] for each in figures))
    bounds = [each for each in figures if is_bound(each)]
    roles = by_role([each for each in figures if not is_bound(each)])
    widths = [1.6 if role == "predicted" else 1 for role in roles] + [1.25] * bool(bounds)
    figure = style.new_figure(max(3, 0.9 + 0.38 * len(machines)))
    panels = figure.subplots(1, len(widths), squeeze=False, sharey=True, width_ratios=widths)[0]
    for axes, (role, rows) in zip(panels, roles.items(), strict=False):
        places: list[Place] = []
        for y, machine in enumerate(machines):
            own = [row for row in rows if row["machine"] == machine]
            places += [(row, y - 0.38 + 0.76 * (i + 0.5) / len(own), 0.76 / len(own)) for i, row in enumerate(own)]
        _ratios(axes, places, reach, 4)
        axes.set_xlabel("Simulated / published", fontsize=style.SMALL)
        _tally(axes, role, rows)
    if bounds:
        _count_bounds(panels[-1], bounds, machines)
    for axes in panels:
        style.name_rows(axes, [literal(machine, 20) for machine in machines])
        axes.set_yticks([y + 0.5 for y in range(len(machines) - 1)], minor=True)
        axes.tick_params(axis="y", which="minor", length=0)
        axes.yaxis.grid(True, which="minor", color="#E8E8E8", linewidth=0.7)
    return figure


def _count_bounds(axes: Axes, bounds: Sequence[Result], machines: Sequence[str]) -> None:
    ends = [0] * len(machines)
    for verdict, (color, _) in _VERDICTS.items():
        counts = [sum(each["machine"] == name and verdict_of(each) == verdict for each in bounds) for name in machines]
        axes.barh(range(len(machines)), counts, 0.5, ends, color=color)
        ends = [end + count for end, count in zip(ends, counts, strict=True)]
    axes.set_xlim(0, 1.05 * max(ends))
    axes.locator_params("x", integer=True, nbins=4)
    axes.set_xlabel("Figures, of any role", fontsize=style.SMALL)
    style.frame(axes, across=True)
    _tally(axes, "inequalities", bounds)


def _tally(axes: Axes, name: str, rows: Sequence[Result]) -> None:
    passed = sum(verdict_of(row) == "ok" for row in rows)
    axes.set_title(f"{literal(name)}: {passed} of {len(rows)} ok", loc="left", fontsize=style.SMALL)


def _ratio(figure: Result) -> float | None:
    if figure["simulated"] is None or not figure["published"]:
        return None
    ratio = float(figure["simulated"] / figure["published"])
    return ratio if 0 < ratio < math.inf else None


def _reach(figures: Sequence[Result]) -> float:
    """The axis runs from 1 / reach to reach."""
    factors = [1.02]
    for figure in figures:
        ratio = _ratio(figure) or 1
        factors.append(min(max(ratio, 1 / ratio), _BOUND_REACH if is_bound(figure) else _STEPS[-1]))
        tolerance = figure.get("tolerance") or 0
        factors.append(1 / (1 - tolerance) if tolerance <= 0.5 else 1 + tolerance)
    return math.pow(max(factors), 1.15)


def _position(figure: Result, reach: float) -> tuple[float, str]:
    """Where a figure is drawn, and an arrow if that is the edge and not its ratio."""
    ratio, edge = _ratio(figure), reach**0.95
    if ratio is None:
        return (edge, ">") if (figure["simulated"] or 0) > figure["published"] else (1 / edge, "<")
    return (edge, ">") if ratio > edge else (1 / edge, "<") if ratio < 1 / edge else (ratio, "")


def _allowed(figure: Result, reach: float) -> tuple[float, float]:
    if not is_bound(figure):
        tolerance = figure.get("tolerance") or 0
        return max(1 - tolerance, 1 / reach), 1 + tolerance
    if figure["published"] <= 0 or "relation" not in figure:
        return 1, 1
    return (1, reach) if figure["relation"] == "at_least" else (1 / reach, 1)


def _look(verdict: str, *, bound: bool = False, arrow: str = "") -> dict[str, Any]:
    color, marker = _VERDICTS[verdict]
    return {"color": color, "marker": arrow or marker, "linestyle": "", "markerfacecolor": "white" if bound else color}


def _ratios(axes: Axes, places: Sequence[Place], reach: float, size: float) -> None:
    rows, ys, heights = zip(*places, strict=True)
    spans = [_allowed(row, reach) for row in rows]
    widths, lefts = [high - low for low, high in spans], [low for low, _ in spans]
    axes.barh(ys, widths, heights, lefts, color=style.PALE, linewidth=0.3)
    axes.axvline(1, color=style.GREY, linewidth=0.8)
    marks: dict[tuple[str, bool, str], list[tuple[float, float]]] = {}
    for row, y, _ in places:
        x, arrow = _position(row, reach)
        marks.setdefault((verdict_of(row), is_bound(row), arrow), []).append((x, y))
    for (verdict, bound, arrow), dots in marks.items():
        axes.plot(*zip(*dots, strict=True), markersize=size, **_look(verdict, bound=bound, arrow=arrow))

    axes.set_xscale("log")
    axes.set_xlim(1 / reach, reach)
    outer = max(step for step in _STEPS if step <= reach)
    inner = [step for step in _STEPS if 0.35 < math.log(step, outer) < 0.65][:1]
    ticks = sorted({1.0, *(step**sign for step in (outer, *inner) for sign in (1, -1))})
    axes.set_xticks(ticks, [f"{tick:.2g}" if tick < 1 else f"{tick:g}" for tick in ticks])
    axes.xaxis.set_minor_locator(NullLocator())
    style.frame(axes, across=True)
