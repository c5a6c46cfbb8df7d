"""Pictures of layouts. A cell's hue is its lane modulo 8, and it is paler the later its access comes."""

import dataclasses
import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from rocke.core.refusal import choose
from rocke.helpers.tiling.analysis.coalescing import (
    AddressFunction,
    CoalescingReport,
    Slot,
    addr_fn_from_strides,
    vector_transactions,
)
from rocke.helpers.tiling.arguments import refuse
from rocke.helpers.tiling.encoding import Coordinates, ForwardMap, Layout, forward_map
from rocke.helpers.tiling.plan import TileMmaPlan
from rocke.helpers.tiling.visualization.canvas import Cell, Colour, Grid, PathLike, accent_tint, render_grids

Orders = tuple[Mapping[Slot, int], int]  # as `vector_transactions` gives them
_ONE_ACCESS: Orders = ({}, 1)


class Component(Protocol):
    def grid(self, title: str = "") -> Grid: ...


def _colour(slot: Slot, orders: Orders) -> Colour:
    return accent_tint(slot[0], orders[0].get(slot, 0), orders[1])


def _required(layout: Layout | None) -> ForwardMap:
    if layout is None:
        raise refuse("a component needs a layout: an encoding as dist, or a map")
    return forward_map(layout)


def _commas(place: Coordinates) -> str:
    return ",".join(map(str, place))


@dataclass(frozen=True)
class RegisterFileComponent:
    """A row for each lane and a column for each register, with the coordinates that it holds."""

    dist: Layout | None = None
    fwd_map: ForwardMap | None = None
    dims: Sequence[str] = ("M", "K")
    orders: Orders = field(default=_ONE_ACCESS, kw_only=True)

    def grid(self, title: str = "") -> Grid:
        cells = {
            slot: Cell(_commas(place), _colour(slot, self.orders))
            for slot, place in _required(self.fwd_map or self.dist).items()
        }
        return Grid(title or f"registers: {','.join(self.dims)}", ("lane", "register"), cells)


@dataclass(frozen=True)
class LogicalTileComponent:
    """The tile as a matrix, with the lowest lane that holds each element, and its register.

    `owner_map` gives the (lane, register) of each element. `row_coord` is the axis that runs down the page.
    """

    dist: Layout | None = None
    owner_map: Mapping[Coordinates, Slot] | None = None
    dims: Sequence[str] = ("M", "K")
    row_coord: int = 0
    mode: str = "layout"
    orders: Orders = field(default=_ONE_ACCESS, kw_only=True)

    def grid(self, title: str = "") -> Grid:
        choose("mode", self.mode, ("layout",))
        owners = self.owner_map or {place: slot for slot, place in sorted(_required(self.dist).items(), reverse=True)}
        if any(len(place) != 2 for place in owners):
            raise refuse("only a tile with two axes can be drawn as a matrix")
        down, across = self.row_coord, 1 - self.row_coord
        cells = {
            (place[down], place[across]): Cell("{}:{}".format(*slot), _colour(slot, self.orders))
            for place, slot in owners.items()
        }
        return Grid(title or "tile: lane:register", (self.dims[down], self.dims[across]), cells)


@dataclass(frozen=True)
class LdsBankView:
    """A column for each bank, with the lowest lane that touches each dword. Lanes in one column may conflict."""

    mp: Layout
    addr_fn: AddressFunction
    nbanks: int
    elem_bytes: float
    lds_base_bytes: int = 0
    orders: Orders = field(default=_ONE_ACCESS, kw_only=True)

    def grid(self, title: str = "") -> Grid:
        cells: dict[tuple[int, int], Cell] = {}
        for slot, place in sorted(forward_map(self.mp).items()):
            first = self.lds_base_bytes + int(self.addr_fn(*place) * self.elem_bytes)
            for byte in range(first, first + max(int(self.elem_bytes), 1), 4):
                cells.setdefault(divmod(byte // 4, self.nbanks), Cell(str(slot[0]), _colour(slot, self.orders)))
        return Grid(title or "LDS: lane", ("depth", "bank"), cells)


@dataclass(frozen=True)
class FlowStage:
    """One panel of a `Pipeline`. `source`, `transform` and `info` are its caption; the last three are only kept."""

    name: str
    component: Component
    source: str
    transform: str = ""
    info: Sequence[str] = ()
    legend: bool = False
    dist: Layout | None = None
    relabel: bool = False

    def grid(self) -> Grid:
        return self.component.grid("\n".join(filter(None, (self.name, self.source, self.transform, *self.info))))


@dataclass(frozen=True)
class Pipeline:
    stages: Sequence[FlowStage]
    title: str = ""

    def render(self, out_path: PathLike, dpi: int = 200) -> Path:
        """All the stages in one file, from left to right."""
        return render_grids([[stage.grid() for stage in self.stages]], out_path, self.title, dpi)

    def render_panels(self, out_path: PathLike, dpi: int = 200) -> list[Path]:
        """A file for each stage, with its number after the stem of `out_path`."""
        path = Path(out_path)
        singles = (dataclasses.replace(self, stages=[stage]) for stage in self.stages)
        return [single.render(path.with_stem(f"{path.stem}_{number}"), dpi) for number, single in enumerate(singles)]


@dataclass(frozen=True)
class MmaTee:
    """A product as it is written: A on the left, B above, and C where they meet."""

    plan: TileMmaPlan

    @classmethod
    def from_mma(cls, mma: TileMmaPlan) -> "MmaTee":
        return cls(mma)

    def c_mapping(self) -> ForwardMap:
        return forward_map(self.plan.c_layout)

    def render(self, out_dir: PathLike = ".", name: str = "mma") -> Path:
        a = LogicalTileComponent(self.plan.a_layout, dims="MK").grid("A")
        b = LogicalTileComponent(self.plan.b_layout, dims="NK", row_coord=1).grid("B")
        c = LogicalTileComponent(self.plan.c_layout, dims="MN").grid("C")
        title = f"{self.plan.op_id} on {self.plan.target}. Each cell reads lane:register."
        return render_grids([[None, b], [a, c]], Path(out_dir, f"{name}.png"), title)


def render_views(
    enc: Layout,
    axes: Sequence[str] = ("M", "K"),
    *,
    views: Sequence[str] = ("logical", "register", "lds"),
    dtype_bits: int = 16,
    layout: str = "col",
    order_by: str = "reg",
    replicate: tuple[int, int] = (1, 1),
    out_dir: PathLike = ".",
    name: str = "layout",
    combined: bool = True,
) -> list[Path]:
    """Draw a layout as a matrix, as registers and in 32 banks of LDS, in one PNG file or in one each.

    In memory the first axis is the fastest for `layout="col"`, and the second for "row". `replicate` repeats the tile
    along each axis, in further registers.
    """
    single = forward_map(enc)
    if len(axes) != 2 or any(len(place) != 2 for place in single.values()):
        raise refuse("only a tile with two axes can be drawn")
    height, width = (max(coordinates) + 1 for coordinates in zip(*single.values(), strict=True))
    registers = 1 + max(register for _, register in single)
    copies = itertools.product(*map(range, replicate))
    held = {
        (lane, copy * registers + register): (down * height + row, across * width + column)
        for copy, (down, across) in enumerate(copies)
        for (lane, register), (row, column) in single.items()
    }
    by_columns = choose("layout", layout, ("col", "row")) == "col"
    address = addr_fn_from_strides((1, height * replicate[0]) if by_columns else (width * replicate[1], 1))
    orders = vector_transactions(held, address, dtype_bits, order_by)
    components: dict[str, Component] = {
        "logical": LogicalTileComponent(held, dims=axes, orders=orders),
        "register": RegisterFileComponent(held, dims=axes, orders=orders),
        "lds": LdsBankView(held, address, 32, dtype_bits / 8, orders=orders),
    }
    grids = {view: components[choose("view", view, components)].grid() for view in views}
    if combined:
        return [render_grids([[grid] for grid in grids.values()], Path(out_dir, f"{name}.png"))]
    return [render_grids([[grid]], Path(out_dir, f"{name}_{view}.png")) for view, grid in grids.items()]


def render_coalescing(
    report: CoalescingReport,
    out: PathLike,
    *,
    dtype_label: str,
    lane_group: int = 16,
    title: str = "",
    instruction: int = 0,
) -> Path:
    """A row for each cache line that one access touches, with the lane at each dword. White is fetched and not used."""
    access = report.per_instruction[instruction]
    lines = sorted({byte // report.line_bytes for span in access.lane_bytes.values() for byte in span})
    groups = max(access.lane_bytes) // lane_group + 1
    cells = {(0, 0): Cell("", (1, 1, 1)), (0, report.line_bytes // 4 - 1): Cell("", (1, 1, 1))}
    for lane, span in sorted(access.lane_bytes.items(), reverse=True):
        for line, byte in (divmod(byte, report.line_bytes) for byte in span):
            cells[lines.index(line), byte // 4] = Cell(str(lane), accent_tint(lane, lane // lane_group, groups))
    caption = (
        f"a {report.direction} of {dtype_label} touches {access.lines} lines, where {access.fewest_lines} would do"
    )
    return render_grids([[Grid(caption, ("cache line touched", "dword"), cells)]], out, title)
