"""The few kinds of plot that the studies share."""

from collections.abc import Iterable

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from .tools import TOOLS

COLOURS = {tool.name: f"C{index}" for index, tool in enumerate(TOOLS)}


def panels(
    title: str, rows: int, columns: int, size: tuple[float, float]
) -> tuple[Figure, list[Axes]]:
    """A figure with a grid of panels, each of `size` inches."""
    figure = Figure((columns * size[0], rows * size[1] + 0.4), layout="constrained")
    figure.suptitle(title, fontweight="bold")
    grid = list(figure.subplots(rows, columns, squeeze=False).flat)
    for axes in grid:
        axes.spines[["top", "right"]].set_visible(False)
    return figure, grid


def bars(axes: Axes, table: pd.DataFrame, value: str, notes: Iterable[str]) -> None:
    """A bar for each `tool`, with a note at its end. One that had fewer rows is pale."""
    fewer = table["rows"] < table["rows"].max()
    names = table["tool"].where(~fewer, table["tool"] + table["rows"].map(" ({:,} rows)".format))
    colours = [COLOURS.get(name, "C0" if "Stickbreak" in name else "C7") for name in table["tool"]]
    drawn = axes.barh(names, table[value], color=colours)
    for bar, pale in zip(drawn, fewer, strict=True):
        bar.set_alpha(0.35 if pale else 1)
    axes.bar_label(drawn, list(notes), padding=4, fontsize=9)
    longest = max(len(text.get_text()) for text in axes.texts)
    axes.margins(x=0.03 * longest)
    axes.invert_yaxis()


def bar_panels(title: str, table: pd.DataFrame, by: str, value: str, note: str) -> Figure:
    """A panel of bars for each value of `by`. `note` is a format for a row of `table`."""
    groups = table.groupby(by, sort=False)
    columns = 2 if len(groups) > 3 else 1
    size = (7, 0.9 + 0.26 * groups.size().max())
    figure, grid = panels(title, -(-len(groups) // columns), columns, size)
    for axes, (name, rows) in zip(grid, groups, strict=False):
        bars(axes, rows, value, (note.format(**row) for row in rows.to_dict("records")))
        axes.set(title=name, xlabel=value.replace("_", " "))
    for axes in grid[len(groups) :]:
        axes.remove()
    return figure


def lines(axes: Axes, table: pd.DataFrame, x: str, y: str, by: str) -> None:
    """A line for each value of `by`."""
    for name, rows in table.groupby(by, sort=False):
        axes.plot(rows[x], rows[y], "o-", color=COLOURS.get(name), label=name, markersize=4)
    axes.set(xlabel=x.replace("_", " "), ylabel=y.replace("_", " "))
    axes.grid(alpha=0.3)


def logarithmic(axes: Axes, x_ticks: Iterable[float]) -> None:
    axes.set(xscale="log", yscale="log")
    axes.set_xticks(sorted(set(x_ticks)))
    low, high = axes.get_ylim()
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 200 * low else (1,)))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
        axis.set_minor_formatter(NullFormatter())
