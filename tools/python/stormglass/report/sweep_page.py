"""The page of a sweep."""

from collections.abc import Callable, Sequence
from functools import partial

from .. import plots
from ..plots.curves import assign_roles
from ..plots.points import Point, grouped, read_points, value_text, values_of, varied_keys
from ..plots.style import Result, activity_name
from ..plots.units import counted, named_quantity, number, percent, quantity
from . import run_page
from .page import Page

_MOST_FINDINGS = 12
_MOST_METRICS = 3


def page(rows: Sequence[Result]) -> Page:
    points = read_points(rows)
    keys = varied_keys(points)
    done = [point for point in points if not point.failed]
    fixed = [str(done[0].row[key]) for key in ("workload", "machine") if done and key not in keys]
    subject = f"stormglass sweep: {' on '.join(fixed)}".rstrip(": ")
    subject += f", {counted(len(points), 'point')}" + (f" over {', '.join(keys)}" if keys else "")
    headline, *findings = _findings(points) if done else ["Every point failed"]
    page = Page(subject, headline, _command(points))
    if len(findings) <= _MOST_FINDINGS:
        page.items(findings)
    failed = [point for point in points if point.failed]
    if failed:
        first = f"{failed[0].label(keys)}: {failed[0].row.get('error')}"
        page.warnings([f"{len(failed):,} of {counted(len(points), 'point')} failed. The first is {first}"])
    page.warnings(warning for point in done for warning in point.row.get("warnings", []))
    if done:
        page.picture(plots.scaling(rows), "Run time over the sweep")
        page.section("Where the time goes")
        page.picture(plots.breakdown(rows), "Time by activity, for each point")
        page.section("Points")
        _add_points(page, done, keys)
    if failed:
        page.section("Failed points")
        page.table({"Point": "<", "Error": "<"}, [(point.label(keys), point.row.get("error")) for point in failed])
    return page


def _findings(points: Sequence[Point]) -> list[str]:
    """The headline, and then a line for each curve. There is a point that did not fail."""
    done = [point for point in points if not point.failed]
    keys = varied_keys(points)
    if len(done) == 1:
        return [f"{run_page.job(done[0].row)} takes {quantity(done[0].time)}"]
    if assign_roles(points).x != "ranks":
        return [_comparison(done, keys)]
    others = [key for key in keys if key != "ranks"]
    curves = [sorted(curve, key=lambda point: point.keys["ranks"]) for curve in grouped(done, others).values()]
    if not others:
        return [f"{done[0].row['workload']} on {done[0].row['machine']} takes {_course(curves[0])}"]
    # Curves are compared where the most of them have a point, and there at the largest size.
    size = max(grouped(done, ["ranks"]).values(), key=lambda same: (len(same), same[0].keys["ranks"]))
    lines = [f"{_name(curve[0], others)}: {_course(curve)}." for curve in curves]
    return [f"At {size[0].label(['ranks'])}, {_comparison(size, others, opens=False)}", *lines]


def _name(point: Point, keys: Sequence[str]) -> str:
    return point.label(keys[:1]) + (f" ({point.label(keys[1:])})" if keys[1:] else "")


def _course(curve: Sequence[Point]) -> str:
    first, last = curve[0], curve[-1]
    text = f"{quantity(first.time)} on {first.label(['ranks'])}"
    if last is not first:
        text += f" and {quantity(last.time)} on {last.keys['ranks']:,}"
        if last.row.get("efficiency") is not None:
            text += f", a {last.row['scaling']}-scaling efficiency of {percent(last.row['efficiency'])}"
    return text


def _comparison(points: Sequence[Point], keys: Sequence[str], *, opens: bool = True) -> str:
    best, worst = min(points, key=lambda point: point.time), max(points, key=lambda point: point.time)
    if worst.time <= 1.001 * best.time:
        return f"{'The' if opens else 'the'} time is {quantity(best.time)} at every point that ran"
    # Points that do different work have no winner.
    most = "shortest" if any(key == "workload" or key.startswith("param.") for key in keys) else "fastest"
    against = f"{quantity(worst.time)} for {_name(worst, keys)}"
    return f"{_name(best, keys)} is {most} at {quantity(best.time)}, against {against}"


def _add_points(page: Page, points: Sequence[Point], keys: Sequence[str]) -> None:
    def optional(key: str, text: Callable[[float], str]) -> Callable[[Point], str]:
        return lambda point: "" if point.row.get(key) is None else text(point.row[key])

    repeated = any(point.row.get("repeats", 1) > 1 for point in points)
    cells: dict[str, Callable[[Point], str]] = {"Median time" if repeated else "Time": lambda p: quantity(p.time)}
    if repeated:
        cells["Range"] = lambda point: " to ".join(map(quantity, point.span))
    for heading, key, text in (("Speed-up", "speedup", number), ("Efficiency", "efficiency", percent)):
        if any(key in point.row for point in points):
            cells[heading] = optional(key, text)
    for name in list(points[0].row.get("metrics", {}))[:_MOST_METRICS]:
        cells.setdefault(name, partial(_metric, name))
    cells["Nodes"] = optional("nodes", value_text)
    columns = [(key, "<" if isinstance(points[0].keys[key], str) else ">") for key in keys]
    rows = [
        [*map(value_text, point.at(keys)), *(cell(point) for cell in cells.values()), _largest(point)]
        for point in points
    ]
    page.table([*columns, *((heading, ">") for heading in cells), ("Largest part", "<")], rows)


def _metric(name: str, point: Point) -> str:
    value = point.row.get("metrics", {}).get(name)
    return "" if value is None else named_quantity(name, value)


def _largest(point: Point) -> str:
    name, total = run_page.largest_part(point.breakdown), sum(point.breakdown.values())
    return f"{activity_name(name)}, {percent(point.breakdown[name] / total)}" if total else ""


def _command(points: Sequence[Point]) -> list[str]:
    first = next((point for point in points if not point.failed), None)
    if first is None:
        return []
    words = ["sweep", *run_page.flags(first.row, without=first.keys)]
    for key in first.keys:
        words += ["--vary", f"{key}={','.join(map(str, values_of(points, key)))}"]
    return words + (["--repeat", str(first.row["repeats"])] if "repeats" in first.row else [])
