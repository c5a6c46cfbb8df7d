"""Issue a plan's grid of matrix instructions on fragments."""

import functools
import itertools

from rocke.core.ir import F32, TF32, IRBuilder, Type, Value, VectorType, element_type, lane_count
from rocke.helpers.tiling.arguments import refuse
from rocke.helpers.tiling.encoding import WarpDistributionEncoding
from rocke.helpers.tiling.events import Multiplied, announce
from rocke.helpers.tiling.fragments import Fragment
from rocke.helpers.tiling.plan import TileMmaPlan, Tiling
from rocke.helpers.tiling.registers import join, lane_of, lanes_of
from rocke.helpers.tiling.soundness import mma_accumulator_flow_consistent, mma_pair_compatible
from rocke.helpers.tiling.styles import CanonicalStyle, InterleavedStyle, LayoutStyle

# rocKE's names in this module.
__all__ = ["CanonicalStyle", "InterleavedStyle", "LayoutStyle", "TileMma", "TileMmaDriver", "TileMmaPlan", "Tiling"]

Layouts = tuple[WarpDistributionEncoding, ...]


@functools.lru_cache(maxsize=256)
def _layout_problem(layouts: Layouts, canon: Layouts) -> str | None:
    (a, b, c) = layouts
    (a_canon, b_canon, c_canon) = canon
    found = mma_pair_compatible(a, b, a_canon=a_canon, b_canon=b_canon)
    if found.severity == "ok":
        found = mma_accumulator_flow_consistent(c, a, b, a_canon=a_canon, b_canon=b_canon, c_canon=c_canon)
    return None if found.severity == "ok" else found.message


def _split(b: IRBuilder, fragment: Fragment, count: int) -> list[Value]:
    """Each instruction's registers."""
    size = fragment.storage_type.count // count
    return [lanes_of(b, fragment.value, index * size, size) for index in range(count)]


def _operands(b: IRBuilder, fragment: Fragment, count: int, dtype: Type) -> list[Value]:
    parts = _split(b, fragment, count)
    if dtype is not TF32:
        return parts
    # The instruction ignores the low 13 bits, so an f32 needs no rounding.
    return [b.vec_bitcast(part, VectorType(TF32, lane_count(part.type))) for part in parts]


def _spread(b: IRBuilder, vector: Value, stride: int) -> Value:
    """RDNA3 gives each 16-bit result a whole register, of which a fragment holds only the half that is used."""
    if stride == 1:
        return vector
    unused = b.vec_extract(b.zero_vec(element_type(vector.type), 1), 0)
    slots = range(lane_count(vector.type) * stride)
    return join(b, [unused if slot % stride else lane_of(b, vector, slot // stride) for slot in slots])


def _gathered(b: IRBuilder, vector: Value, stride: int) -> Value:
    if stride == 1:
        return vector
    return join(b, [lane_of(b, vector, slot) for slot in range(0, lane_count(vector.type), stride)])


class TileMmaDriver:
    """Issues the instructions of a plan: `accumulator = driver(b, a_fragment, b_fragment, accumulator)`."""

    def __init__(self, plan: TileMmaPlan) -> None:
        self.plan = plan

    def __call__(self, b: IRBuilder, a_fragment: Fragment, b_fragment: Fragment, accumulator: Fragment) -> Fragment:
        """A new fragment, in the accumulator's layout. Layouts that would compute something else are refused."""
        self._check(a_fragment, b_fragment, accumulator)
        plan = self.plan
        op = self.plan.emit_op()
        stride = self.plan.traits.result_stride
        m_sub, n_sub, k_sub = plan.subtiles
        a_parts = _operands(b, a_fragment, m_sub * k_sub, plan.a_dtype)
        b_parts = _operands(b, b_fragment, n_sub * k_sub, plan.b_dtype)
        sums = [_spread(b, part, stride) for part in _split(b, accumulator, m_sub * n_sub)]

        order = plan.tiling.order
        counts = dict(zip("MNK", plan.subtiles, strict=True))
        priority = plan.tiling.mac_prio if plan.mfma_count > 1 else 0
        for issued, indices in enumerate(itertools.product(*(range(counts[axis]) for axis in order))):
            i, j, k = (indices[order.index(axis)] for axis in "MNK")
            sums[i * n_sub + j] = b.mma(op, a_parts[i * k_sub + k], b_parts[j * k_sub + k], sums[i * n_sub + j])
            if priority and not issued:
                b.s_setprio(priority)
        if priority:
            b.s_setprio(0)
        result = Fragment(accumulator.tile_desc, plan.d_dtype, join(b, [_gathered(b, part, stride) for part in sums]))
        announce(b, Multiplied(plan, (a_fragment, b_fragment, accumulator), result))
        return result

    def _check(self, *fragments: Fragment) -> None:
        plan = self.plan
        if plan.traits.family != "dense":
            problem = f"{plan.op_id} is {plan.traits.family}, and also takes {' and '.join(plan.traits.extras)}"
            raise refuse(f"{problem}; issue it with b.mma(mma.emit_op(), ...)", NotImplementedError)
        if plan.d_dtype is not plan.c_dtype and plan.subtiles[2] > 1:
            problem = f"{plan.op_id} turns {plan.c_dtype} into {plan.d_dtype}, so its result cannot accumulate further"
            raise refuse(f"{problem}; make K {plan.atom_shape[2]}, or leave d out")
        wanted = {"A": plan.a_dtype, "B": plan.b_dtype, "the accumulator": plan.c_dtype}
        for (role, dtype), fragment in zip(wanted.items(), fragments, strict=True):
            if not isinstance(fragment, Fragment):
                raise refuse(f"{role} is a {type(fragment).__name__}; wrap a value with make_fragment", TypeError)
            if fragment.dtype is not dtype and (fragment.dtype, dtype) != (F32, TF32):
                raise refuse(f"{role} is {fragment}, but this TileMma takes {dtype}; make one for {fragment.dtype}")
        layouts = tuple(fragment.tile_desc.layout for fragment in fragments)
        if mismatch := _layout_problem(layouts, tuple(desc.layout for desc in plan.descs(CanonicalStyle()))):
            raise refuse(
                f"these layouts would make {plan.op_id} compute something else: {mismatch}; "
                "use this TileMma's a_desc for A as (M, K), b_desc for B as (N, K), and c_desc"
            )


class TileMma(TileMmaPlan):
    """A plan that can be called: `accumulator = mma(b, a_fragment, b_fragment, accumulator)`."""

    @property
    def plan(self) -> TileMmaPlan:
        """This object itself, as it is its own plan."""
        return self

    @functools.cached_property
    def driver(self) -> TileMmaDriver:
        """The object that issues its instructions when it is called."""
        return TileMmaDriver(self)

    def __call__(self, b: IRBuilder, a_fragment: Fragment, b_fragment: Fragment, accumulator: Fragment) -> Fragment:
        return self.driver(b, a_fragment, b_fragment, accumulator)
