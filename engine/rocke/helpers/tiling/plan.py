"""Choose the matrix instruction for one wave's tile, and the layouts of its operands."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from rocke.core.arch import MmaOp
from rocke.core.dtypes import normalize_dtype
from rocke.core.ir import Type, dtype_to_ir_type
from rocke.data.matrix.schema import Operand
from rocke.helpers.tiling.arguments import integers, refuse, scalar_type
from rocke.helpers.tiling.styles import CanonicalStyle, LayoutStyle, require_one_block
from rocke.helpers.tiling.tiles import TileDesc
from rocke.helpers.tiling.traits import MmaTraits, MmaTraitsCatalog, load_mma_traits

Dtypes = dict[Operand, Type]


def _extents(name: str, shape: Sequence[int]) -> tuple[int, ...]:
    if isinstance(shape, str) or len(extents := integers(name, shape)) != 3:
        raise refuse(f"{name} is {shape!r}, but must be (M, N, K); atom_override names an instruction")
    return extents


@dataclass(frozen=True)
class Tiling:
    """How a wave's tile is cut into matrix instructions, and in which order they are issued."""

    atom_shape: tuple[int, ...] | None = None  # one instruction's (M, N, K); by default the whole tile's
    order: str = "MNK"  # the loops over instructions, the last one innermost
    mac_prio: int = 0  # the wave's priority from the second instruction to the last

    def __post_init__(self) -> None:
        if self.atom_shape is not None:
            object.__setattr__(self, "atom_shape", _extents("atom_shape", self.atom_shape))
        if not isinstance(self.order, str) or sorted(self.order) != sorted("MNK"):
            raise refuse(f"order is {self.order!r}, but must have each of M, N and K once, such as 'KMN'")
        if type(self.mac_prio) is not int or self.mac_prio not in range(4):
            raise refuse(f"mac_prio is {self.mac_prio!r}, but must be in 0..3")


class TileMmaPlan:
    """D = A times B transposed, plus C, for one wave's `shape` of (M, N, K). It emits nothing.

    `atom_override` names an instruction of the catalog, which then supplies whatever shape and dtypes are left out.
    """

    def __init__(
        self,
        shape: Sequence[int] | None = None,
        *,
        a: Type | None = None,
        b: Type | None = None,
        c: Type | None = None,
        d: Type | None = None,
        target: str,
        tiling: Tiling | None = None,
        style: LayoutStyle | None = None,
        catalog: MmaTraitsCatalog | None = None,
        atom_override: str | None = None,
    ) -> None:
        self.target = target
        self.tiling = tiling or Tiling()
        self.style = style or CanonicalStyle()
        given: dict[Operand, Type | None] = {"a": a, "b": b, "c": c, "d": d}
        dtypes = {name: scalar_type(name, dtype) for name, dtype in given.items() if dtype is not None}
        shape = None if shape is None else _extents("shape", shape)
        catalog = load_mma_traits() if catalog is None else catalog
        if atom_override is None:
            self.traits = self._select(catalog, shape, dtypes)
        else:
            self.traits = self._check_named(catalog.get(atom_override), dtypes)
        self.op_id = self.traits.op_id
        self.wave_size = self.traits.wave_size
        self.a_dtype, self.b_dtype, self.c_dtype, self.d_dtype = (
            dtypes.get(name) or dtype_to_ir_type(self.traits.dtype(name)) for name in given
        )

        self.atom_shape = (self.traits.m, self.traits.n, self.traits.k)
        self.shape = shape or self.atom_shape
        if any(length % step for length, step in zip(self.shape, self.atom_shape, strict=True)):
            fix = "round it up, and let the windows clip"
            raise refuse(f"shape {self.shape} is no multiple of {self.op_id}'s {self.atom_shape}; {fix}")
        self.subtiles = tuple(length // step for length, step in zip(self.shape, self.atom_shape, strict=True))
        self.mfma_count = math.prod(self.subtiles)
        self.a_desc, self.b_desc, self.c_desc = self.descs(self.style)
        self.a_layout = self.a_desc.layout
        self.b_layout = self.b_desc.layout
        self.c_layout = self.c_desc.layout

    def _select(self, catalog: MmaTraitsCatalog, shape: Sequence[int] | None, dtypes: Dtypes) -> MmaTraits:
        missing = [name for name in "abc" if name not in dtypes]
        if shape is None or missing:
            names = ", ".join(["shape", *missing] if shape is None else missing)
            raise refuse(f"TileMma got no {names}; give shape, a, b and c, or name a row with atom_override")
        m, n, k = self.tiling.atom_shape or shape
        a, b, c = dtypes["a"], dtypes["b"], dtypes["c"]
        try:
            return catalog.select(target=self.target, a=a, b=b, c=c, d=dtypes.get("d"), m=m, n=n, k=k)
        except ValueError as miss:
            raise refuse(f"{miss}. Tiling(atom_shape=) gives the instruction's shape") from None

    def _check_named(self, traits: MmaTraits, dtypes: Dtypes) -> MmaTraits:
        if self.tiling.atom_shape is not None:
            raise refuse("atom_override and Tiling(atom_shape=) both choose the instruction; keep one")
        if not traits.supports(self.target):
            raise refuse(f"{self.target} has no {traits.op_id}; target {', '.join(traits.supported_targets)}")
        for name, dtype in dtypes.items():
            if not traits.takes(name, normalize_dtype(dtype.name)):
                raise refuse(f"{name} is {dtype}, but {traits.op_id} has {traits.dtype(name)}; leave {name} out")
        require_one_block(traits)
        return traits

    def descs(self, style: LayoutStyle) -> tuple[TileDesc, TileDesc, TileDesc]:
        """The tiles of A, B and C in a style."""
        m_sub, n_sub, k_sub = self.subtiles
        return (
            style.operand_desc(self.traits, role="A", free_sub=m_sub, k_sub=k_sub),
            style.operand_desc(self.traits, role="B", free_sub=n_sub, k_sub=k_sub),
            style.accumulator_desc(self.traits, m_sub=m_sub, n_sub=n_sub),
        )

    def emit_op(self, *, scale_format: str | Type | None = None) -> MmaOp:
        """The instruction, for `b.mma`."""
        if self.op_id not in load_mma_traits().by_op_id:
            raise refuse(
                f"the engines cannot issue {self.op_id}; choose a row of the bundled catalog", NotImplementedError
            )
        return MmaOp.of(self.traits, a=self.a_dtype, b=self.b_dtype, scale_format=scale_format)
