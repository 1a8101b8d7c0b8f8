"""What all the pictures share: colours, frames, legends and the handling of users' text."""

import io
import math
from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

Result = Mapping[str, Any]

# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
BLUE, ORANGE, GREEN, RED, PINK, SKY, YELLOW = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#D55E00",
    "#CC79A7",
    "#56B4E9",
    "#F0E442",
)
INK, GREY, PALE = "#222222", "#777777", "#DDDDDD"
SERIES = (BLUE, ORANGE, GREEN, RED, PINK, SKY, INK)
ACTIVITIES = {
    "compute": BLUE,
    "memory": SKY,
    "noise": PINK,
    "point_to_point": ORANGE,
    "collective": RED,
    "io": GREEN,
    "idle": "#BBBBBB",
}
WIDTH = 9.0  # inches
SMALL = 9  # points


class Picture(Figure):
    """A notebook shows a plain `Figure` only once pyplot has been used."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()


def new_figure(height: float, width: float = WIDTH) -> Figure:
    return Picture(figsize=(width, height), layout="constrained")


def notice(text: str) -> Figure:
    """Stands in for a picture that would be empty."""
    figure = new_figure(0.8)
    figure.text(0.5, 0.5, text, ha="center", va="center", color=GREY)
    return figure


def literal(value: object, limit: int = 48) -> str:
    """Text that matplotlib draws as it is, not as mathematics. A long one loses its middle."""
    text = "".join(letter if letter.isprintable() else " " for letter in str(value))
    if len(text) > limit:
        text = text[: limit // 2] + "…" + text[limit // 2 + 1 - limit :]
    return text.replace("$", r"\$")


def activity_name(activity: str) -> str:
    return "I/O" if activity == "io" else activity.replace("_", " ")


def frame(axes: Axes, *, across: bool = False, up: bool = False) -> None:
    """An open frame, with grid lines for the values that run `across` or `up`."""
    axes.spines[["top", "right"]].set_visible(False)
    axes.tick_params(labelsize=SMALL)
    axes.set_axisbelow(True)
    for axis, wanted in ((axes.xaxis, across), (axes.yaxis, up)):
        if wanted:
            axis.grid(True, color="#E8E8E8", linewidth=0.7)


def title(axes: Axes, text: str) -> None:
    axes.set_title(text, loc="left", fontsize=10, fontweight="bold")


def name_rows(axes: Axes, names: Sequence[str]) -> None:
    """Labels rows 0, 1, ... from the top."""
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)


def end_label(axes: Axes, text: str, x: float, y: float, color: str = INK) -> None:
    axes.annotate(text, (x, y), (4, 0), textcoords="offset points", va="center", fontsize=SMALL, color=color)


def legend(figure: Figure, entries: Sequence[tuple[Artist, str]]) -> None:
    """One legend below all the panels, in as many columns as fit."""
    if not entries:
        return
    room = figure.get_figwidth() - 0.3
    widths = [0.5 + 0.068 * len(label) for _, label in entries]
    columns = len(entries) if sum(widths) <= room else max(1, int(room / max(widths)))
    # Labels are set afterwards because matplotlib drops those that start with an underscore.
    box = figure.legend(
        [handle for handle, _ in entries],
        [" "] * len(entries),
        loc="lower center",
        ncols=columns,
        frameon=False,
        fontsize=SMALL,
        columnspacing=1.2,
        handlelength=1.8,
        handletextpad=0.5,
    )
    for text, (_, label) in zip(box.get_texts(), entries, strict=True):
        text.set_text(label)
    strip = 0.15 + 0.2 * math.ceil(len(entries) / columns)
    height = figure.get_figheight() + strip
    figure.set_figheight(height)
    figure.set_layout_engine("constrained", rect=(0, strip / height, 1, 1 - strip / height))
