"""Which of the machine's numbers the time depends on."""

from collections.abc import Sequence

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from . import style
from .style import Result, literal
from .units import percent

_MOST_BARS = 14
_NOTHING = 0.0005  # rounds to zero in a label


def parameters_of(result: Result) -> list[Result]:
    """The parameters, most important first."""
    if "sensitivity" not in result:
        raise ValueError("the result has no sensitivities; get it from explain")
    bare = [{"path": path, "label": path, "sensitivity": slope} for path, slope in result["sensitivity"].items()]
    return sorted(
        result.get("explanation", {}).get("parameters", bare), key=lambda each: -abs(each["sensitivity"] or 0)
    )


def sensitivity(result: Result) -> Figure:
    """d ln time / d ln value for each parameter of `explain`'s result, and what each upgrade that was run saves."""
    parameters = parameters_of(result)
    if not parameters:
        return style.notice("The time depends on none of the machine's parameters.")
    shown = [each for each in parameters[:_MOST_BARS] if abs(each["sensitivity"] or 0) >= _NOTHING] or parameters[:1]
    upgrades = upgrades_of(result)[:_MOST_BARS]
    heights = [0.95 + 0.25 * len(rows) for rows in (upgrades, shown) if rows]
    figure = style.new_figure(sum(heights))
    spacing = {"height_ratios": [height - 0.7 for height in heights], "hspace": 0.07}
    panels = figure.subplots(len(heights), squeeze=False, gridspec_kw=spacing)[:, 0]
    if upgrades:
        savings = [each["saving"] if abs(each["saving"]) >= _NOTHING else 0 for each in upgrades]
        _bars(panels[0], upgrades, [100 * saving for saving in savings], [percent(saving) for saving in savings])
        panels[0].set_xlabel("Time saved (%), from a run with the change")
        style.title(panels[0], "What an upgrade saves")
    slopes = [each["sensitivity"] or 0.0 for each in shown]
    _bars(panels[-1], shown, slopes, [slope_text(each) for each in shown])
    panels[-1].set_xlabel("d ln time / d ln value (below zero, more of it is faster)")
    note = f" (the top {len(shown)} of {len(parameters)})" if len(shown) < len(parameters) else ""
    style.title(panels[-1], f"What the time depends on{note}")
    if any(map(_assumed, [*shown, *upgrades])):
        entries: list[tuple[Artist, str]] = [
            (Patch(facecolor=style.ORANGE, hatch="///", edgecolor="white"), "* rests on an assumed number")
        ]
        style.legend(figure, entries)
    return figure


def upgrades_of(result: Result) -> list[Result]:
    """The changes that were run, the best first."""
    explanation = result.get("explanation", {})
    tried = [each for each in explanation.get("upgrades") or parameters_of(result) if each.get("saving") is not None]
    named = [{**each, "label": f"{each['change']} {each['label']}"} for each in tried]
    assumed = set(explanation.get("assumed", []))
    named = [each | {"source": "assumed"} if assumed.intersection(each.get("paths", [])) else each for each in named]
    return sorted(named, key=lambda each: -each["saving"])


def slope_text(parameter: Result) -> str:
    slope = parameter["sensitivity"] or 0
    return f"{slope:+.3f}" if abs(slope) >= _NOTHING else "0"


def _assumed(parameter: Result) -> bool:
    return parameter.get("source") == "assumed"


def _bars(axes: Axes, rows: Sequence[Result], values: Sequence[float], texts: Sequence[str]) -> None:
    colors = [style.ORANGE if _assumed(row) else style.BLUE for row in rows]
    hatches = ["///" if _assumed(row) else "" for row in rows]
    bars = axes.barh(range(len(rows)), values, 0.72, color=colors, hatch=hatches, edgecolor="white", linewidth=0)
    axes.bar_label(bars, texts, padding=4, fontsize=style.SMALL)
    style.name_rows(axes, [literal(row["label"]) + " *" * _assumed(row) for row in rows])
    low, high = min(0, *values), max(0, *values)
    margin = 0.13 * (high - low or 1)
    axes.set_xlim(low - margin * (low < 0), high + margin)
    axes.axvline(0, color=style.INK, linewidth=0.8)
    style.frame(axes, across=True)
    axes.spines["left"].set_visible(False)
