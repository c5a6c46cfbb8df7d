"""The record of how a kernel's tiles move: through global memory, LDS, registers and matrix instructions."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from rocke.core.ir import KernelDef
from rocke.helpers.tiling.pipeline_steps import PipelineOp as PipelineOp
from rocke.helpers.tiling.pipeline_steps import PipelineTransaction as PipelineTransaction


@dataclass
class RecordedPipeline:
    arch: str | None = None
    wave_size: int | None = None
    nodes: list[PipelineTransaction | PipelineOp] = field(default_factory=list)
    kernel: KernelDef | None = field(default=None, repr=False)

    @property
    def transactions(self) -> list[PipelineTransaction]:
        return [node for node in self.nodes if isinstance(node, PipelineTransaction)]

    @property
    def ops(self) -> list[PipelineOp]:
        return [node for node in self.nodes if isinstance(node, PipelineOp)]

    @property
    def spaces(self) -> dict[int, str]:
        """The name of each array in global memory or LDS, by its id."""
        return {each.space_id: each.space_name for each in self.transactions if each.space != "reg"}

    def lds_spaces(self) -> list[int]:
        return list(dict.fromkeys(each.space_id for each in self.transactions if each.space == "lds"))

    def block_diagram(self, out_path: str | os.PathLike[str], *, title: str = "") -> Path:
        from rocke.helpers.tiling.visualization import block_diagram

        return block_diagram(self, out_path, title=title)
