"""The parts of a GEMM in which one wave issues one MFMA at a time, straight from global memory."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from rocke.core.arch import ArchTarget
from rocke.core.dtypes import normalize_dtype
from rocke.core.ir import F16, F32, IRBuilder, Type, Value, dtype_to_ir_type, type_bytes
from rocke.core.refusal import choose, misfit, refuse
from rocke.helpers.atoms import MfmaAtom, mfma_atom
from rocke.helpers.elements import Index, add, as_value, guarded, load_run, read_tile, scaled, weighted_sum
from rocke.helpers.tensor_view import TensorDescriptor, TensorView

Loader = Callable[[IRBuilder, Value], Value]  # an operand, from the number of a step along K
Hook = Callable[[IRBuilder, Value, Value], Value]  # a new accumulator, from the old one and the step's number


@dataclass(frozen=True)
class LaneDecode:
    """Where a lane stands in an MFMA: its row of A, its column of B, and its run of k."""

    lane: Value
    m_in_atom: Value
    n_in_atom: Value
    k_blk: Value  # which run of k the lane holds


def mfma_atom_for_dtype(dtype_in: str, m: int = 16, n: int = 16, *, prefer_packed_k: bool = True) -> MfmaAtom:
    """The atom with the longest K, which for 16-bit floats needs gfx950. Without `prefer_packed_k`, gfx942's."""
    dtype = choose("dtype", normalize_dtype(dtype_in), ("fp16", "bf16", "fp8e4m3", "bf8e5m2"))
    if (m, n) not in ((16, 16), (32, 32)):
        raise misfit("mfma_atom_for_dtype", "the tile", f"{m} x {n}", "16 x 16 or 32 x 32")
    is_halved = not prefer_packed_k and (dtype == "fp16" or (dtype, m) == ("bf16", 16))  # bf16 at 32 as in rocKE
    return mfma_atom(dtype, m, n, (256 if is_halved else 512) // m)


def decode_mfma_lanes(b: IRBuilder, atom: MfmaAtom, lane: Value) -> LaneDecode:
    """Emit the row, the column and the run of k that this lane loads for the atom."""
    m, n = b.const_i32(atom.m), b.const_i32(atom.n)
    return LaneDecode(lane, b.mod(lane, m), b.mod(lane, n), b.div(lane, m))


def _input_type(atom: MfmaAtom) -> Type:
    if atom.is_f4f6 or atom.m * atom.k != 64 * atom.a_per_lane:
        raise refuse(f"the lanes of {atom.name} do not hold one run of k each; use its LayoutMap", NotImplementedError)
    return dtype_to_ir_type(atom.dtype_in)


def load_a_row_major_contiguous(
    b: IRBuilder, *, A: Value, atom: MfmaAtom, lane_decode: LaneDecode, m_tile_base: Index, k_tile_base: Index, K: Index
) -> Value:
    """This lane's operand from a row-major (M, K) matrix."""
    row = add(b, m_tile_base, lane_decode.m_in_atom)
    first = weighted_sum(b, (row, lane_decode.k_blk), (K, atom.a_per_lane), k_tile_base)
    return load_run(b, A, first, _input_type(atom), atom.a_per_lane)


def load_b_col_strided_scalars(
    b: IRBuilder, *, B: Value, atom: MfmaAtom, lane_decode: LaneDecode, n_tile_base: Index, k_tile_base: Index, N: Index
) -> Value:
    """This lane's operand from a row-major (K, N) matrix, one element at a time."""
    dtype = _input_type(atom)
    column = add(b, n_tile_base, lane_decode.n_in_atom)
    first = weighted_sum(b, [weighted_sum(b, [lane_decode.k_blk], [atom.b_per_lane], k_tile_base)], [N], column)
    indices = (add(b, first, scaled(b, step, N)) for step in range(atom.b_per_lane))
    return b.vec_pack([b.global_load(B, index, dtype, align=type_bytes(dtype)) for index in indices], dtype)


def _k_loop(
    b: IRBuilder,
    steps: Index,
    *,
    atom: MfmaAtom,
    load_a: Loader,
    load_b: Loader,
    per_tile_post_mfma: Hook | None = None,
    initial_acc: Value | None = None,
    iv_name: str = "kt",
    acc_name: str = "acc",
) -> Value:
    start = atom.zero_acc(b) if initial_acc is None else initial_acc
    loop = b.scf_for_iter(b.const_i32(0), as_value(b, steps), b.const_i32(1), [(acc_name, start)], iv_name)
    with loop as (step, [sums]):
        sums = atom.emit(b, load_a(b, step), load_b(b, step), sums)
        b.scf_yield(per_tile_post_mfma(b, sums, step) if per_tile_post_mfma else sums)
    return loop.results[0]


def mfma_k_loop(b: IRBuilder, *, K: int, atom: MfmaAtom, **loop: Any) -> Value:
    """The accumulator after `K / atom.k` steps, each on the operands `load_a(b, step)` and `load_b(b, step)`.

    The other keywords are `per_tile_post_mfma(b, acc, step)`, `initial_acc`, `iv_name` and `acc_name`.
    """
    if K % atom.k:
        raise misfit("mfma_k_loop", "K", K, f"a multiple of the atom's {atom.k}")
    return _k_loop(b, K // atom.k, atom=atom, **loop)


def mfma_k_loop_dynamic_K(b: IRBuilder, *, K_runtime: Value, atom: MfmaAtom, **loop: Any) -> Value:
    """The same for a K that is known only at run time, and that the caller keeps a multiple of `atom.k`."""
    return _k_loop(b, b.div(K_runtime, b.const_i32(atom.k)), atom=atom, **loop)


def store_acc_to_global(
    b: IRBuilder,
    *,
    C: Value,
    atom: MfmaAtom,
    lane_decode: LaneDecode,
    m_tile_base: Index,
    n_tile_base: Index,
    acc: Value,
    N: Index,
    out_dtype: str = "f16",
    atomic_add: bool = False,
    epilogue: Callable[..., object] | None = None,
) -> None:
    """Store or add the accumulator to a row-major C. An `epilogue` is called to do that in its place."""
    if epilogue is not None:
        epilogue(b, atom, lane_decode, C, m_tile_base, n_tile_base, acc, N, out_dtype)
        return
    dtype = dtype_to_ir_type(out_dtype)
    if atomic_add and dtype is not F32:
        raise misfit("store_acc_to_global", "out_dtype", out_dtype, "f32, for atomic_add")
    for slot in range(atom.c_per_lane):
        row, column = atom.lane_to_output(b, lane_decode.lane, slot)
        index = weighted_sum(b, [add(b, m_tile_base, row)], [N], add(b, n_tile_base, column))
        if atomic_add:
            b.global_atomic_add_f32(C, index, b.vec_extract(acc, slot))
        else:
            b.store(b.cast_f32_to(b.vec_extract(acc, slot), dtype), C, index)


def load_smem_frag_contiguous_f16(
    b: IRBuilder, smem: Value, row: Value, col_base: Value, frag_len: int, *, needs_mask: bool, valid_k: Index = 0
) -> Value:
    """A run of a row of an LDS tile. With `needs_mask` it is zero from column `valid_k` on, where nothing is read."""
    if not needs_mask:
        return TensorView(smem, TensorDescriptor.packed((1, 1), F16), "lds").load_vec(b, (row, col_base), frag_len)

    def element(column: Value) -> Value:
        inside = b.cmp_lt(column, as_value(b, valid_k))
        return guarded(b, inside, lambda: [read_tile(b, smem, row, column)], [b.fp16_zero()])[0]

    return b.vec_pack([element(add(b, col_base, step)) for step in range(frag_len)], F16)


def validate_arch_and_block_size(arch: str, block_size: int) -> tuple[bool, str, ArchTarget | None]:
    """Whether the target exists and takes this block size, the reason, and the target if it exists."""
    try:
        target = ArchTarget.from_gfx(arch)
    except KeyError as error:
        return False, str(error), None
    if not 1 <= block_size <= target.max_threads_per_block:
        return False, f"block_size is {block_size}, but {arch} takes 1 to {target.max_threads_per_block}", target
    return True, "ok", target


def validate_mfma_atom_in_catalog(atom: MfmaAtom, arch: str, *, where: str) -> None:
    """Raise NotImplementedError, with `where` in its message, if the target lacks the atom."""
    if ArchTarget.from_gfx(arch).mma.by_op_id(atom.name) is None:
        raise refuse(f"{where}: {arch} has no {atom.name}; choose another atom or target", NotImplementedError)
