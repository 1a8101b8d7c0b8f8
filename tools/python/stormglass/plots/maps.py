"""Heat maps: the load on the links, and who sends to whom."""

import textwrap
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator, NullFormatter, StrMethodFormatter

from . import style
from .style import Result, literal

# Dark is heavy, and even the lightest colour differs from the grey of no traffic.
_COLORS = ListedColormap(colormaps["YlOrRd"](np.linspace(0.14, 1, 256))).with_extremes(bad="#F0F0F0")


def details_of(result: Result, part: str) -> Any:  # noqa: ANN401
    if not result.get("details"):
        raise ValueError("the result has no details; run it with details=True, or with --details")
    return result["details"].get(part)


def _whole_ticks(axes: Axes, most: int) -> None:
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(most, integer=True, min_n_ticks=1, steps=[1, 2, 4, 5, 10]))
        axis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.tick_params(labelsize=style.SMALL)
    axes.spines[:].set_color("#BBBBBB")


def link_load(result: Result) -> Figure:
    """The utilization of the links, in views of the torus or the tree on one scale. The result needs details."""
    network = details_of(result, "network") or {}
    views = [(view, 100 * np.array(view["utilization"], dtype=float)) for view in network.get("views", [])]
    views = [(view, load) for view, load in views if np.isfinite(load).any()]
    if not views:
        return style.notice("No link carries traffic.")
    columns = 2 if len(views) in (2, 4) else min(len(views), 3)
    rows = -(-len(views) // columns)
    figure = style.new_figure(0.4 + 2.9 * rows)
    # An idle network must not look hot, so the scale never ends below a few percent.
    scale = Normalize(0, max(5, *(np.nanmax(load) for _, load in views)))
    for index, (view, load) in enumerate(views):
        axes = figure.add_subplot(rows, columns, index + 1)
        left, bottom = view["x_first"] - 0.5, view["y_first"] - 0.5
        extent = (left, left + load.shape[1] * view["x_step"], bottom, bottom + load.shape[0] * view["y_step"])
        image = axes.imshow(load, _COLORS, scale, aspect="auto", interpolation="none", origin="lower", extent=extent)
        axes.set_title(textwrap.fill(literal(view["title"], 120), 90 // columns), fontsize=style.SMALL)
        axes.set(xlabel=literal(view["x_label"]), ylabel=literal(view["y_label"]))
        _whole_ticks(axes, 5)
    bar = figure.colorbar(image, ax=figure.axes, label="Utilization over the run (%)", pad=0.02, aspect=20 * rows)
    bar.ax.tick_params(labelsize=style.SMALL)
    figure.suptitle(f"{literal(network['description'], 70)} (grey: no traffic)", fontsize=10)
    return figure


def matrix(result: Result) -> Figure:
    """The bytes that each rank, or each block of ranks, sends to each other. The result needs details."""
    blocks = details_of(result, "matrix") or {}
    sent = np.ma.masked_less_equal(np.array(blocks.get("bytes", []), dtype=float), 0)
    if not sent.count():
        return style.notice("No bytes are sent.")
    per_block = blocks["ranks_per_block"]
    scale = LogNorm(sent.min(), sent.max()) if sent.max() > 20 * sent.min() else Normalize(0, sent.max())
    figure = style.new_figure(5.0, 6.4)
    axes = figure.subplots()
    end, last = len(sent) * per_block - 0.5, result["ranks"] - 0.5
    image = axes.imshow(sent, _COLORS, scale, aspect="auto", interpolation="none", extent=(-0.5, end, end, -0.5))
    axes.set(xlabel="Receiving rank", ylabel="Sending rank", xlim=(-0.5, last), ylim=(last, -0.5))
    _whole_ticks(axes, 5)
    between = f" between blocks of {per_block:,} ranks" if per_block > 1 else ""
    bar = figure.colorbar(image, label=f"Bytes sent{between} (grey: none)", format=EngFormatter("B"), pad=0.03)
    bar.ax.yaxis.set_minor_formatter(NullFormatter())
    bar.ax.tick_params(labelsize=style.SMALL)
    return figure
