"""Draws the pictures of the Dirichlet process in docs/model.md, from `stickbreak draw`."""

import argparse
import sys
from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd
from bench.binary import DEFAULT_BINARY, ROOT, Binary, Failure
from bench.plots import panels
from matplotlib.figure import Figure

ALPHAS = (0.5, 3, 15)
STICKS = 8
CUSTOMERS = 200


def draw(binary: Binary, process: str, alpha: float, count: int, draws: int) -> pd.DataFrame:
    printed = binary.run("draw", process, "--alpha", alpha, "-n", count, "--draws", draws)
    return pd.read_csv(StringIO(printed))


def sticks(binary: Binary) -> Figure:
    figure, grid = panels(f"Stick-breaking: {STICKS} draws of the weights", 1, 3, (3.4, 2.6))
    for axes, alpha in zip(grid, ALPHAS, strict=True):
        pieces = draw(binary, "sticks", alpha, 120, STICKS)
        starts = 1 - pieces["rest"] - pieces["weight"]
        colours = [f"C{piece}" for piece in pieces["piece"]]
        axes.barh(pieces["draw"], pieces["weight"], left=starts, color=colours, ec="white", lw=0.3)
        axes.set(title=f"α = {alpha}", xlabel="weight", xlim=(0, 1), yticks=[])
        axes.spines["left"].set_visible(False)
    return figure


def restaurant(binary: Binary) -> Figure:
    figure, grid = panels("The Chinese restaurant: where each customer sits", 1, 3, (3.4, 3))
    for axes, alpha in zip(grid, ALPHAS, strict=True):
        seats = draw(binary, "crp", alpha, CUSTOMERS, 1)
        colours = [f"C{table}" for table in seats["table"]]
        axes.scatter(seats["customer"] + 1, seats["table"] + 1, s=9, c=colours)
        earlier = np.arange(CUSTOMERS)
        expected = np.cumsum(alpha / (alpha + earlier))
        axes.plot(earlier + 1, expected, "k--", linewidth=1, label="expected number of tables")
        axes.set(title=f"α = {alpha}", xlabel="customer")
    for axes in grid:
        axes.set_ylim(0, grid[-1].get_ylim()[1])
    grid[0].set_ylabel("table")
    grid[0].legend(loc="upper left", frameon=False)
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=ROOT / "docs/images", metavar="DIR")
    output, binary = parser.parse_args().output, Binary(DEFAULT_BINARY)
    output.mkdir(parents=True, exist_ok=True)
    for picture in (sticks, restaurant):
        picture(binary).savefig(output / f"{picture.__name__}.png", dpi=100)


if __name__ == "__main__":
    try:
        main()
    except (Failure, OSError) as error:
        sys.exit(f"error: {error}")
