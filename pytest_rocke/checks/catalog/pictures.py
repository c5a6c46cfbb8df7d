"""Show a lane map: as a table of lanes, or as a picture of the matrix."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from rocke.data.matrix import MatrixRow
from rocke.data.matrix.schema import LAYOUT_SOURCES, Operand

_AXES = {"a": "MK", "b": "KN", "c": "MN", "d": "MN", "index": "MK", "a_scale": "MK", "b_scale": "KN"}
_COLOURS = ("#a6cee3", "#fdbf6f", "#b2df8a", "#cab2d6")  # one for each group of 16 lanes
_PANEL_INCHES, _LINE_INCHES, _MARGIN_INCHES = 9.0, 0.2, 1.0


class Run(NamedTuple):
    """Adjacent slots of one lane that hold adjacent elements."""

    lane: int
    slots: range
    block: int
    rows: range
    columns: range


def runs(row: MatrixRow, operand: Operand) -> list[Run]:
    """The columns of a sparse A, and of its index, count the stored values."""
    down = operand not in ("a", "index", "a_scale")  # the direction in which slots go through the matrix
    found: list[Run] = []
    for lane, elements in enumerate(row.lane_map(operand)):
        for slot, element in enumerate(elements):
            if element is None:
                continue
            block, top, left = element
            if row.family == "sparse" and not down:
                left = left // 2 + slot % 2
            rows = range(top, top + 1)
            columns = range(left, left + 1)
            slots = range(slot, slot + 1)
            last = found[-1] if found else None
            if last and (last.lane, last.slots.stop, last.block) == (lane, slot, block):
                follows = (last.rows.stop, last.columns.start) if down else (last.rows.start, last.columns.stop)
                if follows == (top, left):
                    found.pop()
                    rows, columns = range(last.rows.start, top + 1), range(last.columns.start, left + 1)
                    slots = range(last.slots.start, slot + 1)
            found.append(Run(lane, slots, block, rows, columns))
    return found


def _span(values: range) -> str:
    return f"{values[0]}-{values[-1]}" if len(values) > 1 else str(values[0])


def _axes(row: MatrixRow, operand: Operand) -> list[str]:
    k = "K"
    if operand != "b" and row.extras:
        k = f"K/{row.scale.block_k}" if row.scale else "stored K"
    return [k if axis == "K" and (operand in row.extras or not row.scale) else axis for axis in _AXES[operand]]


def heading(row: MatrixRow, arch: str) -> str:
    blocks = f", {row.dims.B} blocks" if row.dims.B > 1 else ""
    shape = f"{row.family} {row.m}x{row.n}x{row.k}{blocks}, wave{row.wave_size}"
    source = f"layout {row.layout_source}: {LAYOUT_SOURCES[row.layout_source]}"
    return f"{row.op_id} on {arch}\n{row.mnemonic(arch)}: {shape}\n{source}"


def _title(row: MatrixRow, operand: Operand) -> str:
    name = operand.upper() if len(operand) == 1 else operand
    sets = f", set 0 of {row.sets(operand)}" if row.sets(operand) > 1 else ""
    return f"{name}[{', '.join(_axes(row, operand))}]: {row.slots(operand)} x {row.dtype(operand)} in each lane{sets}"


def table(row: MatrixRow, operand: Operand) -> str:
    """One line for each lane, and one column for each run of slots."""
    lines: dict[int, list[str]] = {}
    header = {"lane": None}
    for run in runs(row, operand):
        noun = "slots" if len(run.slots) > 1 else "slot"
        header[f"{noun} {_span(run.slots)}"] = None
        block = f"block {run.block} " if row.dims.B > 1 else ""
        lines.setdefault(run.lane, [str(run.lane)]).append(f"{block}[{_span(run.rows)}, {_span(run.columns)}]")
    cells = [[*header], *lines.values()]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join([_title(row, operand), *("  ".join(map(str.ljust, line, widths)).rstrip() for line in cells)])


def draw(row: MatrixRow, arch: str, operands: Sequence[Operand], path: Path) -> None:
    """One panel for each operand, in the format that the file's suffix names."""
    import matplotlib
    from matplotlib.figure import Figure

    panels = [_Panel(row, operand) for operand in operands]
    heights = [panel.lines * _LINE_INCHES + _MARGIN_INCHES for panel in panels]
    width = max(_PANEL_INCHES, max(panel.across for panel in panels) * 0.62 + _MARGIN_INCHES)
    figure = Figure(figsize=(width, sum(heights) + _MARGIN_INCHES), layout="constrained")
    figure.suptitle(
        f"{heading(row, arch)}\nEach box reads lane:slots, and has the colour of its 16 lanes.", fontsize=10
    )
    grid = figure.add_gridspec(len(panels), height_ratios=[panel.lines for panel in panels])
    for number, panel in enumerate(panels):
        panel.draw(figure.add_subplot(grid[number]))
    # Text stays text, and the same map gives the same bytes.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "rocke"}):
        figure.savefig(path, dpi=110, metadata={"Date": None} if path.suffix.lower() == ".svg" else None)


class _Panel:
    """A matrix as it is written, with its blocks one below the other."""

    def __init__(self, row: MatrixRow, operand: Operand) -> None:
        self.row = row
        self.operand = operand
        self.boxes: dict[tuple[int, range, range], list[Run]] = {}  # RDNA3 has each input in two lanes
        for run in runs(row, operand):
            self.boxes.setdefault(run[2:], []).append(run)
        self.height = max(rows.stop for _, rows, _ in self.boxes)
        self.width = max(columns.stop for _, _, columns in self.boxes)
        self.tops = sorted({block * self.height + rows.start for block, rows, _ in self.boxes})
        self.lefts = sorted({columns.start for _, _, columns in self.boxes})
        self.lines = len(self.tops) * (1 if len(self.tops) >= 16 else 2)
        self.across = len(self.lefts)

    def draw(self, axes: Any) -> None:
        from matplotlib.patches import Rectangle

        blocks = self.row.dims.B
        for (block, rows, columns), held in self.boxes.items():
            left = columns.start
            top = block * self.height + rows.start
            colour = _COLOURS[held[0].lane // 16]
            axes.add_patch(Rectangle((left, top), len(columns), len(rows), facecolor=colour, edgecolor="white"))
            label = f"{','.join(str(run.lane) for run in held)}:{_span(held[0].slots)}"
            axes.text(left + len(columns) / 2, top + len(rows) / 2, label, ha="center", va="center", fontsize=7)
        for block in range(1, blocks):
            axes.axhline(block * self.height, color="black", linewidth=1)
        down, across = _axes(self.row, self.operand)
        axes.set_title(_title(self.row, self.operand), fontsize=10, loc="left")
        axes.set(xlim=(0, self.width), ylim=(blocks * self.height, 0), xlabel=across)
        axes.set_ylabel(f"block, {down}" if blocks > 1 else down)
        # A tick stands at the middle of the first element of each box.
        axes.set_xticks([left + 0.5 for left in self.lefts], self.lefts)
        names = [f"{top // self.height}, {top % self.height}" if blocks > 1 else top for top in self.tops]
        axes.set_yticks([top + 0.5 for top in self.tops], names)
        axes.tick_params(labelsize=7, length=2)
