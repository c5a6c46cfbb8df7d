"""Grids of coloured cells, and the saving of a figure. matplotlib is imported only once something is drawn."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from rocke.helpers.tiling.arguments import refuse

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Colour = tuple[float, float, float]
PathLike = str | os.PathLike[str]

# Okabe and Ito's colours, which stay apart for readers with any common colour blindness; grey stands in for black.
ACCENTS = ("#e69f00", "#56b4e9", "#009e73", "#f0e442", "#0072b2", "#d55e00", "#cc79a7", "#999999")
NACC = len(ACCENTS)

MOST_CELLS = 1 << 16
MOST_LABELS = 1 << 11
CHARACTER_INCHES = 0.058
ROW_INCHES = 0.17
MARGIN_INCHES = 1.0
UNLABELLED_INCHES = 7


def accent_tint(lane: int, order: int = 0, count: int = 1) -> Colour:
    """The lane's hue, which pales with `order` among `count` accesses."""
    white = 0.35 + 0.5 * order / max(count - 1, 1)
    red, green, blue = (white + (1 - white) * byte / 255 for byte in bytes.fromhex(ACCENTS[lane % NACC][1:]))
    return red, green, blue


class Cell(NamedTuple):
    label: str
    colour: Colour


class Grid:
    """Cells by (row, column). A grid that is too large to read cell by cell is drawn without its labels."""

    def __init__(self, title: str, names: Sequence[str], cells: Mapping[tuple[int, int], Cell]) -> None:
        self.title = title
        self.names = names
        self.cells = cells
        self.rows, self.columns = (range(min(axis), max(axis) + 1) for axis in zip(*cells, strict=True))
        self.area = len(self.rows) * len(self.columns)
        if self.area > MOST_CELLS:
            raise refuse(f"{title} would have {self.area} cells, which is over the limit of {MOST_CELLS}; draw a part")

    @property
    def inches(self) -> tuple[float, float]:
        if self.area > MOST_LABELS:
            return UNLABELLED_INCHES, UNLABELLED_INCHES
        cell = (2 + max(len(cell.label) for cell in self.cells.values())) * CHARACTER_INCHES
        width = max(len(self.columns) * cell, 1.3 * CHARACTER_INCHES * max(map(len, self.title.split("\n"))))
        return width + MARGIN_INCHES, len(self.rows) * ROW_INCHES + MARGIN_INCHES

    def draw(self, axes: "Axes") -> None:
        from matplotlib.ticker import MaxNLocator

        blank = Cell("", (1, 1, 1))
        image = [[self.cells.get((row, column), blank).colour for column in self.columns] for row in self.rows]
        extent = self.columns.start - 0.5, self.columns.stop - 0.5, self.rows.stop - 0.5, self.rows.start - 0.5
        axes.imshow(image, aspect="auto", interpolation="nearest", extent=extent)
        for (row, column), cell in self.cells.items() if self.area <= MOST_LABELS else ():
            axes.text(column, row, cell.label, ha="center", va="center", fontsize=6, in_layout=False)
        axes.set_title(self.title, fontsize=9, parse_math=False)
        for axis, name in zip((axes.yaxis, axes.xaxis), self.names, strict=True):
            axis.set_label_text(name, fontsize=8, parse_math=False)
            axis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.tick_params(labelsize=7)


def new_figure(width: float, height: float, title: str) -> "Figure":
    try:
        from matplotlib.figure import Figure
    except ImportError:
        raise ImportError("drawing needs matplotlib: pip install 'pytest-rocke[plot]'") from None

    figure = Figure(figsize=(width, height), layout="constrained")
    if title:
        figure.suptitle(title, fontsize=10, parse_math=False)
    return figure


def save(figure: "Figure", out: PathLike, dpi: int) -> Path:
    """In the format that the file's suffix names."""
    path = Path(out)
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=dpi)
    return path


def render_grids(rows: Sequence[Sequence[Grid | None]], out: PathLike, title: str = "", dpi: int = 110) -> Path:
    """A figure with a table of grids, in which None leaves a place empty."""
    widths = [max(grid.inches[0] for grid in column if grid) for column in zip(*rows, strict=True)]
    heights = [max(grid.inches[1] for grid in row if grid) for row in rows]
    figure = new_figure(sum(widths), sum(heights), title)
    ratios = [[size - 0.8 * MARGIN_INCHES for size in sizes] for sizes in (widths, heights)]
    table = figure.add_gridspec(len(heights), len(widths), width_ratios=ratios[0], height_ratios=ratios[1])
    for down, row in enumerate(rows):
        for across, grid in enumerate(row):
            if grid:
                grid.draw(figure.add_subplot(table[down, across]))
    return save(figure, out, dpi)
