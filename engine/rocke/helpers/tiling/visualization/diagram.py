"""A recorded pipeline as boxes and arrows: a row for each step, and a column for each place that a tile can be."""

from pathlib import Path
from typing import TYPE_CHECKING

from rocke.helpers.tiling.arguments import refuse
from rocke.helpers.tiling.pipeline_steps import PipelineOp, PipelineTransaction
from rocke.helpers.tiling.visualization.canvas import PathLike, accent_tint, new_figure, save

if TYPE_CHECKING:
    from matplotlib.text import Text

    from rocke.helpers.tiling.pipeline import RecordedPipeline

COLUMNS = {"global": "global memory", "lds": "LDS", "reg": "registers", "mma": "matrix cores"}
MOST_STEPS = 200
STEP_INCHES = 0.36


def _place_and_label(node: PipelineTransaction | PipelineOp) -> tuple[str, str]:
    if isinstance(node, PipelineOp):
        return ("mma", f"{node.atom_count} x {node.note}") if node.kind == "mma" else ("reg", node.kind)
    tile = f"{'x'.join(map(str, node.tile_desc.shape))} {node.dtype_name}"
    if node.kind == "fill":
        return "reg", f"fill {tile}"
    return node.space, f"{node.kind} {node.space_name}: {tile}, {node.op_fanout} x {node.vw}"


def block_diagram(pipeline: "RecordedPipeline", out_path: PathLike, *, title: str = "") -> Path:
    """An arrow leads from a fragment to its use, or from a store to the loads that follow it in the same LDS tile."""
    if not 1 <= len(pipeline.nodes) <= MOST_STEPS:
        raise refuse(f"the pipeline has {len(pipeline.nodes)} steps, but a diagram takes 1 to {MOST_STEPS}")
    figure = new_figure(9.5, STEP_INCHES * len(pipeline.nodes) + 0.8, title)
    axes = figure.add_subplot(xlim=(-0.5, len(COLUMNS) - 0.5), ylim=(len(pipeline.nodes) - 0.4, -0.6), yticks=[])
    axes.set_xticks(range(len(COLUMNS)), list(COLUMNS.values()))
    axes.xaxis.tick_top()
    boxes: dict[int | None, Text] = {}  # by the id of a fragment or of an LDS tile: the box that last wrote it
    for row, node in enumerate(pipeline.nodes):
        place, label = _place_and_label(node)
        column = list(COLUMNS).index(place)
        frame = {"boxstyle": "round", "facecolor": accent_tint(column), "linewidth": 0.5}
        box = axes.text(column, row, label, ha="center", va="center", fontsize=7, bbox=frame, parse_math=False)
        read = [*node.consumes]
        written = node.produces
        if isinstance(node, PipelineTransaction) and node.space == "lds":
            read, written = (read, node.space_id) if node.kind == "store" else ([node.space_id], written)
        for source in (boxes[each] for each in read if each in boxes):
            from_column, from_row = source.get_position()
            bend = 0.12 if row - from_row > 1 else 0  # around the boxes between
            if from_column == column:
                bend = 0.9
            arrow = {"arrowstyle": "->", "linewidth": 0.7, "connectionstyle": f"arc3,rad={bend}"}
            arrow |= {"patchA": source.get_bbox_patch(), "patchB": box.get_bbox_patch()}
            axes.annotate("", (column, row), source.get_position(), arrowprops=arrow, zorder=4)
        boxes[written] = box
    return save(figure, out_path, 110)
