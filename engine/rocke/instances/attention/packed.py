"""Attention over packed sequences of different lengths, forward and backward, on the matrix cores.

Q, the output and their gradients are (token, query head, dimension), and K, V and theirs (token, KV head, dimension).
`cu_seqlens_q` and `cu_seqlens_k` have where each sequence starts, and where the last ends. With `causal`, a sequence's
queries line up with its last keys. The forward pass also leaves each row's log-sum-exp, `lse`, which is (token, head).

The backward pass is two launches, which need no atomics. In the first the queries are resident: it gives dQ, and
`delta`, each row's dot product of the output with its gradient. In the second the keys are, and it gives dK and dV.
"""

from dataclasses import dataclass

from rocke import F32, IRBuilder, KernelDef, Value
from rocke import helpers as h
from rocke.data.targets import TARGETS
from rocke.helpers.activations import LOG2E
from rocke.helpers.elements import add, guarded, load, load_run, read_tile, unpack
from rocke.helpers.spec import Signature, Verdict
from rocke.helpers.tiling import Fragment
from rocke.instances.attention import tiled
from rocke.instances.attention.tiled import RESIDENT, STREAMED, Products, read_or_zero, times
from rocke.instances.common import linear, specs, split
from rocke.instances.matmul.loaders import Staged
from rocke.instances.parts import ragged

# For each pass, its arrays of the spec's dtype and of f32, in the order of its parameters.
ARRAYS = {"forward": ("Q K V O", "lse"), "dq": ("Q K V O dO dQ", "lse delta"), "dkv": ("Q K V dO dK dV", "lse delta")}


@dataclass(frozen=True)
class PackedAttentionSpec:
    head_size: int
    num_query_heads: int
    num_kv_heads: int
    dtype: str = "f16"
    causal: bool = False
    waves: int = 4

    @property
    def group(self) -> int:
        return self.num_query_heads // self.num_kv_heads

    def threads(self, arch: str) -> int:
        return self.waves * TARGETS[arch].wave_size

    def kernel_name(self, phase: str = "forward") -> str:
        sizes = f"d{self.head_size}", f"h{self.num_query_heads}x{self.num_kv_heads}", f"w{self.waves}"
        return h.kernel_name_join("packed_attention", phase, self.dtype, *sizes, flags={"causal": self.causal})


def is_valid_spec(spec: PackedAttentionSpec, arch: str = specs.DEFAULT_ARCH) -> Verdict:
    return specs.verdict(
        tiled.matrix_problem(arch, spec.dtype),
        tiled.heads_problem(spec.num_query_heads, spec.num_kv_heads),
        specs.one_of("head_size", spec.head_size, (32, 64, 128)),
        specs.one_of("waves", spec.waves, (1, 2, 4, 8)),
    )


def packed_attention_signature(spec: PackedAttentionSpec, phase: str = "forward") -> Signature:
    halves, floats = ARRAYS[phase]
    return specs.signature(
        (f"*{spec.dtype}", halves),
        ("*f32", floats),
        ("*i32", "cu_seqlens_q cu_seqlens_k"),
        ("i32", "num_seqs"),
        ("f32", "scale"),
    )


def packed_attention_grid(
    total_q: int, total_k: int, num_seqs: int, spec: PackedAttentionSpec, phase: str = "forward"
) -> tuple[int, int, int]:
    tokens, heads = (total_k, spec.num_kv_heads) if phase == "dkv" else (total_q, spec.num_query_heads)
    return ragged.block_count(tokens, num_seqs, spec.waves * RESIDENT), heads, 1


class _Pass:
    """One workgroup's resident rows, of one head and one sequence, and that sequence's rows on the other side."""

    def __init__(self, spec: PackedAttentionSpec, arch: str, phase: str) -> None:
        specs.require(spec, is_valid_spec(spec, arch))
        signature = packed_attention_signature(spec, phase)
        b, p = specs.declare(spec.kernel_name(phase), spec.threads(arch), signature, num_seqs=ragged.ITEM_COUNT)
        self.b = b
        self.p = p
        self.spec = spec
        self.head = b.block_id_y()
        sides = [(p["cu_seqlens_q"], spec.num_query_heads), (p["cu_seqlens_k"], spec.num_kv_heads)]
        (own_starts, own_heads), (other_starts, self.other_heads) = reversed(sides) if phase == "dkv" else sides
        self.block = ragged.own_block(b, b.block_id_x(), p["num_seqs"], spec.waves * RESIDENT, own_starts)
        self.other_start, self.other_length = ragged.extent(b, other_starts, self.block.item)
        self.tiles = Products(b, arch, spec.dtype, spec.head_size, spec.head_size, spec.waves)
        self.position = b.add(self.block.corner, self.tiles.row)
        self.has_row = b.cmp_lt(self.position, self.block.length)
        self.row = linear(b, b.add(self.block.start, self.position), own_heads, self.head)
        self.first = b.mul(self.row, b.const_i32(spec.head_size))
        self.diagonal = b.sub(self.other_length, self.block.length)  # the other side's row that lines up with row 0

    def resident(self, name: str) -> Fragment:
        return self.tiles.resident(self.p[name], self.first, self.has_row)

    def other_row(self, position: Value, head: Value) -> Value:
        return linear(self.b, self.b.add(self.other_start, position), self.other_heads, head)

    def stage(self, first: Value, head: Value, **arrays: tuple[Staged | None, Staged | None]) -> None:
        """Copy the other side's tile of each array into LDS, as rows, as columns or as both."""
        b = self.b
        with self.tiles.each_run(self.spec.head_size) as (row, column):
            position = b.add(first, row)
            index = linear(b, self.other_row(position, head), self.spec.head_size, column)
            inside = b.cmp_lt(position, self.other_length)
            for name, (rows, columns) in arrays.items():
                run = read_or_zero(b, self.p[name], index, inside)
                if rows:
                    rows.put(b, row, column, run)
                if columns:
                    columns.put_down(b, column, row, run)

    def sees_key(self, key: Value) -> Value:
        """Where the queries are resident."""
        b = self.b
        return (
            h.causal_mask(b, key, self.diagonal, self.position)
            if self.spec.causal
            else b.cmp_lt(key, self.other_length)
        )

    def end_of_keys(self) -> Value:
        if not self.spec.causal:
            return self.other_length
        return self.b.smin(self.other_length, add(self.b, self.diagonal, self.block.corner, self.spec.waves * RESIDENT))

    def gradients(self, dot: Value, dp: Value, lse: Value, delta: Value, seen: Value) -> tuple[Value, Value]:
        """For a query and a key: the weight, and the gradient of their dot product, but for its scale."""
        b = self.b
        weight = b.exp2_fast(b.fmul(b.fsub(b.fmul(dot, self.p["scale"]), lse), b.const_f32(LOG2E)))
        weight = b.select(seen, weight, b.const_f32(0))
        return weight, b.fmul(weight, b.fsub(dp, delta))


def build_packed_attention(spec: PackedAttentionSpec, arch: str = specs.DEFAULT_ARCH) -> KernelDef:
    own = _Pass(spec, arch, "forward")
    b = own.b
    p = own.p
    kv_head = own.b.div(own.head, own.b.const_i32(spec.group))
    keys = own.tiles.rows_in_lds("keys")
    values = own.tiles.columns_in_lds("values")
    softmax = tiled.attend(
        own.tiles,
        own.resident("Q"),
        keys,
        values,
        b.const_i32(0),
        own.end_of_keys(),
        lambda first: own.stage(first, kv_head, K=(keys, None), V=(None, values)),
        lambda key, dot: (b.fmul(dot, p["scale"]), own.sees_key(key)),
    )
    with b.scf_if(own.has_row):
        own.tiles.store(p["O"], own.first, softmax.output(b))
        with b.scf_if(own.tiles.speaks_for_row()):
            b.store(softmax.log_sum_exp(b), p["lse"], own.row)
    return b.kernel


def _lse_and_delta(b: IRBuilder, own: _Pass) -> list[Value]:
    """Of this lane's resident row."""

    def read() -> list[Value]:
        products: list[Value] = []
        for _, length, index in own.tiles.runs_of_sums(own.first):
            out, gradient = (
                unpack(b, load_run(b, own.p[name], index, own.tiles.dtype, length, is_aligned=True))
                for name in ("O", "dO")
            )
            products += map(b.fmul, map(b.cast_to_f32, out), map(b.cast_to_f32, gradient))
        return [load(b, own.p["lse"], own.row), h.tree_reduce(b, b.fadd, products)]

    lse, share = guarded(b, own.has_row, read, [b.const_f32(0)] * 2)
    return [lse, own.tiles.over_the_row(share, b.fadd)]


def build_packed_attention_dq(spec: PackedAttentionSpec, arch: str = specs.DEFAULT_ARCH) -> KernelDef:
    own = _Pass(spec, arch, "dq")
    b = own.b
    p = own.p
    tiles = own.tiles
    kv_head = own.b.div(own.head, own.b.const_i32(spec.group))
    query = own.resident("Q")
    gradient = own.resident("dO")
    (lse, delta) = _lse_and_delta(b, own)
    keys = tiles.rows_in_lds("keys")
    key_columns = tiles.columns_in_lds("key_columns")
    values = tiles.rows_in_lds("values")
    loop = b.scf_for_iter(b.const_i32(0), own.end_of_keys(), b.const_i32(STREAMED), [("dq", tiles.no_sums())], "key0")
    with loop as (first, [sums]):
        own.stage(first, kv_head, K=(keys, key_columns), V=(values, None))
        b.sync_lds_only()
        pairs = zip(tiles.streamed_rows(first), tiles.dots(keys, query), tiles.dots(values, gradient), strict=True)
        slopes = [own.gradients(dot, dp, lse, delta, own.sees_key(key))[1] for key, dot, dp in pairs]
        sums = tiles.accumulate(sums, slopes, key_columns)
        b.sync_lds_only()
        b.scf_yield(sums)
    with b.scf_if(own.has_row):
        tiles.store(p["dQ"], own.first, times(b, loop.results[0], p["scale"]))
        with b.scf_if(tiles.speaks_for_row()):
            b.store(delta, p["delta"], own.row)
    return b.kernel


def build_packed_attention_dkv(spec: PackedAttentionSpec, arch: str = specs.DEFAULT_ARCH) -> KernelDef:
    own = _Pass(spec, arch, "dkv")
    b = own.b
    p = own.p
    tiles = own.tiles
    zero = own.b.const_i32(0)
    key, value = own.resident("K"), own.resident("V")
    queries, gradients = ((tiles.rows_in_lds(name), tiles.columns_in_lds(f"{name}_columns")) for name in ("Q", "dO"))
    statistics = {name: b.smem_alloc(F32, [STREAMED], name) for name in ("lse", "delta")}
    begin = b.smax(zero, b.add(own.diagonal, own.block.corner)) if spec.causal else zero
    first_query = b.add(own.diagonal, own.position) if spec.causal else zero

    # A trip takes one tile of one of the query heads that share this KV head.
    tile_count = b.div(add(b, b.sub(own.other_length, begin), STREAMED - 1), b.const_i32(STREAMED))
    trips = b.mul(tile_count, b.const_i32(spec.group))
    sums = [("dk", tiles.no_sums()), ("dv", tiles.no_sums())]
    loop = b.scf_for_iter(zero, trips, b.const_i32(1), sums, "trip")
    with loop as (trip, [dk, dv]):
        tile, head = split(b, trip, spec.group)
        first = linear(b, tile, STREAMED, begin)
        head = linear(b, own.head, spec.group, head)
        own.stage(first, head, Q=queries, dO=gradients)
        with b.scf_if(b.cmp_lt(tiles.thread, b.const_i32(STREAMED))):
            row = own.other_row(b.smin(b.add(first, tiles.thread), add(b, own.other_length, -1)), head)
            for name, staged in statistics.items():
                b.smem_store_vN(staged, [tiles.thread], load(b, p[name], row), 1)
        b.sync_lds_only()
        pairs = []
        for row, dot, dp in zip(
            tiles.streamed_rows(zero), tiles.dots(queries[0], key), tiles.dots(gradients[0], value), strict=True
        ):
            query = b.add(first, row)
            (lse, delta) = (read_tile(b, staged, row) for staged in statistics.values())
            pairs.append(
                own.gradients(
                    dot, dp, lse, delta, b.land(b.cmp_ge(query, first_query), b.cmp_lt(query, own.other_length))
                )
            )
        weights, slopes = zip(*pairs, strict=True)
        dk = tiles.accumulate(dk, slopes, queries[1])
        dv = tiles.accumulate(dv, weights, gradients[1])
        b.sync_lds_only()
        b.scf_yield(dk, dv)
    with b.scf_if(own.has_row):
        tiles.store(p["dK"], own.first, times(b, loop.results[0], p["scale"]))
        tiles.store(p["dV"], own.first, loop.results[1])
    return b.kernel
