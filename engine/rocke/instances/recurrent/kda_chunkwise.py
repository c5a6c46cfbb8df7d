"""Kimi delta attention (KDA) over whole sequences, a chunk of tokens at a time, on the matrix cores.

For each batch and head: q and k are (T, DK) and of unit length, v and the output are (T, DV), and all are bf16. The log
decay g is (T, DK), from -5 to 0, and beta is (T). The state S, (DK, DV), is read at the start and written at the end.
Token by token, this is: S *= exp(g)[:, None]; S += outer(k, beta * (v - k S)); o = scale * q S.

Within a chunk, let G be the exponential of g's running sum, and L the part of (K G)(K / G)' below the diagonal. Then
U = beta * (V - (K G) S - L U), solved row by row; O = scale * ((Q G) S + tril((Q G)(K / G)') U); and the next S is
G_last S + (K G_last / G)' U. The two square products take G relative to the middle row, or 1 / G would overflow.

A workgroup takes 64 columns of S, and each of its waves keeps 16 of them in registers, in f32.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from rocke import BF16, F32, Family, IRBuilder, KernelDef, Type, Value, assert_close, type_bytes
from rocke import helpers as h
from rocke.core.builder.control import Loop
from rocke.data.targets import DEFAULT_TARGETS, TARGETS
from rocke.helpers import tiling as t
from rocke.helpers.activations import exp
from rocke.helpers.elements import VECTOR_BYTES, add, as_value, guarded, load, read_tile, unpack
from rocke.helpers.spec import Signature, Verdict
from rocke.instances.common import NO_SPILLS, NUMPY_TYPES, counters, linear, one_text, random, specs
from rocke.instances.matmul.loaders import Staged
from rocke.instances.matmul.tiles import WAVES, instructions
from rocke.instances.parts.data import exact, table
from rocke.runtime import Run

WAVE_COLUMNS = 16
COLUMNS = WAVES * WAVE_COLUMNS
RUN = 8  # bf16 in one access to LDS


@dataclass(frozen=True)
class KdaChunkwiseSpec:
    head_k_dim: int = 128
    head_v_dim: int = 128
    chunk: int = 16
    name: str = "kda_chunkwise"

    def kernel_name(self) -> str:
        return h.kernel_name_join(self.name, f"d{self.head_k_dim}x{self.head_v_dim}", f"c{self.chunk}")

    @property
    def tiles(self) -> dict[str, tuple[Type, int, int]]:
        """What a chunk keeps in LDS. An operand of a product has the axis that is summed over last."""
        depth, chunk = self.head_k_dim, self.chunk
        return {
            **dict.fromkeys(("kg", "qg", "k_near", "q_near", "k_inverse"), (BF16, chunk, depth)),
            "k_last": (BF16, depth, chunk),
            "decay": (F32, 1, depth),
            "state": (BF16, COLUMNS, depth),
            "lower": (F32, chunk, chunk),
            "scores": (BF16, chunk, chunk),
            "solved": (F32, chunk, COLUMNS),
            "u": (BF16, COLUMNS, chunk),
        }


def is_valid_spec(spec: KdaChunkwiseSpec, arch: str = specs.DEFAULT_ARCH) -> Verdict:
    lds_bytes = sum(rows * (columns * type_bytes(dtype) + VECTOR_BYTES) for dtype, rows, columns in spec.tiles.values())
    problem = specs.one_of("head_k_dim", spec.head_k_dim, (32, 64, 128)) or specs.one_of("chunk", spec.chunk, (16, 32))
    if problem := problem or specs.target_problem(arch, lds_bytes=lds_bytes):
        return False, problem
    in_slices = spec.head_v_dim > 0 and spec.head_v_dim % COLUMNS == 0
    return specs.verdict(
        specs.unless(in_slices, f"head_v_dim is {spec.head_v_dim}, but must be a positive multiple of {COLUMNS}"),
        specs.unless(
            any(op.k <= spec.chunk for op in instructions(arch, "bf16")),
            f"{arch} has no bf16 instruction for so short a chunk",
        ),
    )


def kda_chunkwise_signature(spec: KdaChunkwiseSpec) -> Signature:
    return specs.signature(("*bf16", "q k v out"), ("*f32", "g beta state"), ("i32", "T"), ("f32", "scale"))


def kda_chunkwise_grid(batch_times_heads: int, spec: KdaChunkwiseSpec) -> tuple[int, int, int]:
    return h.ceil_div_grid((batch_times_heads, 1), (spec.head_v_dim, COLUMNS))


class _Chunks:
    """The steps of one chunk, in the order of the methods, with a barrier after each."""

    def __init__(self, b: IRBuilder, p: dict[str, Value], spec: KdaChunkwiseSpec, arch: str) -> None:
        self.b = b
        self.p = p
        self.spec = spec
        self.thread = b.thread_id_x()
        self.wave = b.div(self.thread, b.const_i32(TARGETS[arch].wave_size))
        self.columns = b.mul(self.wave, b.const_i32(WAVE_COLUMNS))  # this wave's, among the workgroup's
        self.first_column = b.mul(b.block_id_y(), b.const_i32(COLUMNS))
        self.first_token = b.mul(b.block_id_x(), p["T"])

        def product(m: int, n: int, k: int) -> t.TileMma:
            atom = max(op.k for op in instructions(arch, "bf16") if op.k <= k)
            return t.TileMma((m, n, k), a=BF16, b=BF16, c=F32, target=arch, tiling=t.Tiling((16, 16, atom)))

        chunk, depth = spec.chunk, spec.head_k_dim
        self.square = product(chunk, chunk, depth)
        self.recall = product(chunk, WAVE_COLUMNS, depth)
        self.mix = product(chunk, WAVE_COLUMNS, chunk)
        self.update = product(depth, WAVE_COLUMNS, chunk)
        uses = self._uses()
        self.lds = {
            name: Staged.for_uses(b, name, arch, dtype, (rows, columns), uses.get(name, ()))
            for name, (dtype, rows, columns) in spec.tiles.items()
        }

    def _uses(self) -> dict[str, tuple[t.LdsUse, ...]]:
        """Of each tile, those that go across its rows."""
        down = t.by_lanes("write", lambda lane: (lane, 0), RUN)
        return {
            **dict.fromkeys(("kg", "qg"), (t.reading(self.recall.a_desc),)),
            **dict.fromkeys(("k_near", "q_near"), (t.reading(self.square.a_desc),)),
            "k_inverse": (t.reading(self.square.b_desc),),
            "k_last": (t.reading(self.update.a_desc), down),
            "state": (t.reading(self.recall.b_desc), t.writing(self.update.c_desc.swap_dims(0, 1))),
            "lower": (t.writing(self.square.c_desc),),
            "scores": (t.reading(self.mix.a_desc), t.writing(self.square.c_desc)),
            "solved": (t.writing(self.recall.c_desc),),
            "u": (t.reading(self.mix.b_desc), down),
        }

    def _read(self, name: str, token: Value, width: int, column: Value | int) -> Value:
        """Zero past the last token, which makes such a row change nothing."""
        b = self.b
        index = linear(self.b, self.b.add(self.first_token, token), width, column)
        return guarded(
            b, b.cmp_lt(token, self.p["T"]), lambda: [b.cast_to_f32(load(b, self.p[name], index))], [b.const_f32(0)]
        )[0]

    def _rows(self, begin: int, end: int | Value, name: str, start: Value) -> Loop[Any]:
        b = self.b
        return b.scf_for_iter(b.const_i32(begin), as_value(b, end), b.const_i32(1), [(name, start)], f"{name}_row")

    def _put_transposed(self, name: str, row: Value, recent: Value, value: Value) -> Value:
        """A thread gathers a run of its column before it writes. One by one, the lanes would meet in a few banks."""
        b = self.b
        recent = b.vec_pack([*unpack(b, recent)[1:], b.trunc_f32_to_bf16(value)], BF16)
        with b.scf_if(b.cmp_eq(b.mod(row, b.const_i32(RUN)), b.const_i32(RUN - 1))):
            self.lds[name].put(b, self.thread, add(b, row, 1 - RUN), recent)
        return recent

    def _each_row(self, *state: tuple[str, Value]) -> Loop[Any]:
        """It carries a run for `_put_transposed`, and then `state`."""
        b = self.b
        begin, end, step = map(b.const_i32, (0, self.spec.chunk, 1))
        return b.scf_for_iter(begin, end, step, [("recent", b.zero_vec(BF16, RUN)), *state], "row")

    def _multiply(self, mma: t.TileMma, left: str, right: t.Fragment, sums: Value | None = None) -> Value:
        b = self.b
        sums = b.zero_vec(F32, mma.c_desc.register_count) if sums is None else sums
        return mma(b, self.lds[left].load(b, mma.a_desc), right, t.make_fragment(mma.c_desc, F32, sums)).value

    def _elements(self, mma: t.TileMma, sums: Value) -> Iterator[tuple[Value, Value, Value]]:
        positions = t.emit_positions(self.b, mma.c_layout, self.thread, (0, 0))
        return ((row, column, value) for (row, column), value in zip(positions, unpack(self.b, sums), strict=True))

    def stage(self, first: Value, state: Value) -> None:
        """Put the state in LDS, and K and Q with their decays. For those, a thread takes a column."""
        b = self.b
        depth = self.spec.head_k_dim
        column = self.thread
        self.lds["state"].store(b, t.make_fragment(self.update.c_desc.swap_dims(0, 1), F32, state), (self.columns, 0))

        def summed(begin: int, end: int, start: Value) -> Value:
            with (loop := self._rows(begin, end, "sum", start)) as (row, [total]):
                b.scf_yield(b.fadd(total, self._read("g", b.add(first, row), depth, column)))
            return loop.results[0]

        with b.scf_if(b.cmp_lt(column, b.const_i32(depth))):
            middle = summed(0, self.spec.chunk // 2 + 1, b.const_f32(0))
            last = summed(self.spec.chunk // 2 + 1, self.spec.chunk, middle)
            self.lds["decay"].put(b, 0, column, exp(b, last))
            with self._each_row(("running", b.const_f32(0))) as (row, [recent, total]):
                g, k, q = (self._read(name, b.add(first, row), depth, column) for name in "gkq")
                total = b.fadd(total, g)
                whole = exp(b, total)
                near = exp(b, b.fsub(total, middle))
                inverse = exp(b, b.fsub(middle, total))
                factors = {
                    "kg": (k, whole),
                    "qg": (q, whole),
                    "k_near": (k, near),
                    "q_near": (q, near),
                    "k_inverse": (k, inverse),
                }
                for name, pair in factors.items():
                    self.lds[name].put(b, row, column, b.trunc_f32_to_bf16(b.fmul(*pair)))
                b.scf_yield(self._put_transposed("k_last", row, recent, b.fmul(k, exp(b, b.fsub(last, total)))), total)

    def products(self) -> Value:
        """Put L, the scores and (K G) S in LDS, and return (Q G) S. The first two waves each make one square."""
        b = self.b
        zero = self.b.const_f32(0)
        for wave, (left, name) in enumerate((("k_near", "lower"), ("q_near", "scores"))):
            with b.scf_if(b.cmp_eq(self.wave, b.const_i32(wave))):
                square = self._multiply(self.square, left, self.lds["k_inverse"].load(b, self.square.b_desc))
                kept = [
                    b.select(b.cmp_le(column, row), value, zero)
                    for row, column, value in self._elements(self.square, square)
                ]
                self.lds[name].store(b, t.make_fragment(self.square.c_desc, F32, b.vec_pack(kept, F32)))
        state = self.lds["state"].load(b, self.recall.b_desc, (self.columns, 0))
        recalled = t.make_fragment(self.recall.c_desc, F32, self._multiply(self.recall, "kg", state))
        self.lds["solved"].store(b, recalled, (0, self.columns))
        return self._multiply(self.recall, "qg", state)

    def solve(self, first: Value) -> None:
        """Turn (K G) S into U, in place. A thread takes a column."""
        b = self.b
        column = self.thread
        solved = self.lds["solved"]
        with b.scf_if(b.cmp_lt(column, b.const_i32(COLUMNS))), self._each_row() as (row, [recent]):
            with (loop := self._rows(0, row, "known", solved.element(b, row, column))) as (earlier, [known]):
                b.scf_yield(
                    b.fma(self.lds["lower"].element(b, row, earlier), solved.element(b, earlier, column), known)
                )
            token = b.add(first, row)
            value = self._read("v", token, self.spec.head_v_dim, b.add(self.first_column, column))
            u = b.fmul(self._read("beta", token, 1, 0), b.fsub(value, loop.results[0]))
            solved.put(b, row, column, u)
            b.scf_yield(self._put_transposed("u", row, recent, u))

    def finish(self, first: Value, recalled: Value, state: Value) -> Value:
        """Write the output, and return the next state."""
        b = self.b
        width = self.spec.head_v_dim
        u = self.lds["u"].load(self.b, self.mix.b_desc, (self.columns, 0))
        for row, column, value in self._elements(self.mix, self._multiply(self.mix, "scores", u, recalled)):
            token = b.add(first, row)
            with b.scf_if(b.cmp_lt(token, self.p["T"])):
                index = linear(
                    b, b.add(self.first_token, token), width, add(b, self.first_column, self.columns, column)
                )
                h.store_scalar_from_f32(b, self.p["out"], index, b.fmul(value, self.p["scale"]), dtype="bf16")
        decayed = [
            b.fmul(value, read_tile(b, self.lds["decay"].memory, row))
            for row, _, value in self._elements(self.update, state)
        ]
        return self._multiply(self.update, "k_last", u, b.vec_pack(decayed, F32))


def build_kda_chunkwise(spec: KdaChunkwiseSpec, arch: str = specs.DEFAULT_ARCH) -> KernelDef:
    specs.require(spec, is_valid_spec(spec, arch))
    b, p = specs.declare(spec.kernel_name(), WAVES * TARGETS[arch].wave_size, kda_chunkwise_signature(spec))
    chunks = _Chunks(b, p, spec, arch)
    shape = (spec.head_k_dim, spec.head_v_dim)
    tensor = t.make_tensor_desc((1, *shape), (shape[0] * shape[1], shape[1], 1), F32)
    window = t.make_window(tensor, (b.block_id_x(), 0, b.add(chunks.first_column, chunks.columns)))
    layout = chunks.update.c_desc
    start = t.load_fragment(b, p["state"], window, layout, chunks.thread).value
    loop = b.scf_for_iter(b.const_i32(0), p["T"], b.const_i32(spec.chunk), [("carried", start)], "token0")
    with loop as (first, [state]):
        chunks.stage(first, state)
        b.sync_lds_only()
        recalled = chunks.products()
        b.sync_lds_only()
        chunks.solve(first)
        b.sync_lds_only()
        state = chunks.finish(first, recalled, state)
        b.sync_lds_only()
        b.scf_yield(state)
    t.store_fragment(b, p["state"], window, t.make_fragment(layout, F32, loop.results[0]), chunks.thread)
    return b.kernel


def build(arch: str, **config: Any) -> KernelDef:
    return build_kda_chunkwise(KdaChunkwiseSpec(**config), arch)


def check(run: Run, arch: str, **config: Any) -> None:
    """Against the rule for single tokens. The first head decays slowly, and the second as fast as it may."""
    spec = KdaChunkwiseSpec(**config)
    scale = 0.7
    tokens = 2 * spec.chunk + 5
    depth = spec.head_k_dim
    v = random("bf16", 2, tokens, spec.head_v_dim)
    state = random("f32", 2, depth, spec.head_v_dim)
    directions = (0.5 + random("f32", 2, tokens, depth, seed=seed) for seed in (1, 2))  # alike, so that L matters
    q, k = ((each / np.linalg.norm(each, axis=-1, keepdims=True)).astype(v.dtype) for each in directions)
    g = -abs(random("f32", 2, tokens, depth, seed=3)) / 16
    beta = abs(random("f32", 2, tokens, 1))
    g[1, :, ::2] = -5
    out = run.device.empty(v.shape, NUMPY_TYPES["bf16"])
    expected = np.zeros(v.shape)
    carried = exact(state)
    run(
        q,
        k,
        v,
        out,
        g,
        beta,
        state,
        tokens,
        scale,
        grid=kda_chunkwise_grid(2, spec),
        block=WAVES * TARGETS[arch].wave_size,
    )
    for token in range(tokens):
        key = exact(k[:, token, :, None])
        carried = carried * np.exp(g[:, token, :, None])
        carried += key * (beta[:, token] * (exact(v[:, token]) - (key * carried).sum(axis=1)))[:, None]
        expected[:, token] = scale * (exact(q[:, token, :, None]) * carried).sum(axis=1)
    assert_close(out, expected, rtol=0, atol=0.01)  # every operand of a product is rounded to bf16
    assert_close(state, carried, rtol=0, atol=0.005)


def configs(arch: str) -> list[dict[str, Any]]:
    listed = table(
        "head_k_dim head_v_dim chunk",
        (32, 128, 16),
        (128, 128, 16),
        (64, 64, 16),
        (64, 64, 32),
        (32, 64, 32),
        (32, 192, 32),
        (64, 128, 32),
        (128, 64, 32),
    )
    if TARGETS[arch].isa == "rdna3":  # whose operands take twice the registers, so that the largest would spill
        listed = [config for config in listed if config["head_k_dim"] < 128]
    return [config for config in listed if is_valid_spec(KdaChunkwiseSpec(**config), arch)[0]]


KDA_CHUNKWISE = Family(
    "kda_chunkwise",
    build,
    archs=DEFAULT_TARGETS,
    configs=configs,
    check=check,
    marks=one_text,
    budget={**NO_SPILLS, "vgprs": 256, **counters(conflicts=0, coalescing=0.55, occupancy=1)},
)
