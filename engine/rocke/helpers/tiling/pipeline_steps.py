"""The steps of a recorded pipeline."""

from dataclasses import dataclass, field

from rocke.core.ir import Type
from rocke.helpers.tiling.encoding import WarpDistributionEncoding
from rocke.helpers.tiling.events import Moved
from rocke.helpers.tiling.swizzle import Swizzle
from rocke.helpers.tiling.tensors import Position, TensorDesc
from rocke.helpers.tiling.tiles import TileDesc


@dataclass(frozen=True)
class PipelineTransaction:
    """A load, a store or a fill. An id is the `id()` of a Value: of the memory, or of a fragment's vector."""

    kind: str
    seq: int
    space: str  # "global", "lds" or "reg"
    space_id: int
    space_name: str
    tile_desc: TileDesc
    dtype_name: str
    vw: int = 1  # the registers in one access
    tensor: TensorDesc | None = None
    origin: tuple[Position, ...] = ()
    swizzle: Swizzle = False
    produces: int | None = None
    consumes: tuple[int, ...] = ()
    moved: Moved | None = field(default=None, repr=False, compare=False)

    @property
    def encoding(self) -> WarpDistributionEncoding:
        return self.tile_desc.layout

    @property
    def register_count(self) -> int:
        return self.tile_desc.register_count

    @property
    def strides(self) -> tuple[Position, ...]:
        return self.tensor.strides if self.tensor else ()

    @property
    def lengths(self) -> tuple[Position, ...]:
        return self.tensor.lengths if self.tensor else ()

    @property
    def op_fanout(self) -> int:
        """The accesses of each thread."""
        return 0 if self.kind == "fill" else -(-self.register_count // self.vw)


@dataclass(frozen=True)
class PipelineOp:
    """A "reorder" of registers, from `src_enc` to `tgt_enc`; or an "mma", which has the other fields."""

    kind: str
    seq: int
    produces: int
    consumes: tuple[int, ...]
    note: str
    src_enc: WarpDistributionEncoding | None = None
    tgt_enc: WarpDistributionEncoding | None = None
    a_enc: WarpDistributionEncoding | None = None
    b_enc: WarpDistributionEncoding | None = None
    c_enc: WarpDistributionEncoding | None = None
    a_canon: WarpDistributionEncoding | None = None
    b_canon: WarpDistributionEncoding | None = None
    c_canon: WarpDistributionEncoding | None = None
    a_dtype: Type | None = None
    b_dtype: Type | None = None
    atom_shape: tuple[int, int, int] | None = None
    atom_count: int = 0
