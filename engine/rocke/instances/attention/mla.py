"""Prefill for multi-head latent attention (MLA), over a paged cache of any size, on the matrix cores.

All heads share two caches: C, of `r_kv` latent values for each token, and R, of `d_rope` rotated ones. W is (head,
r_kv, d_nope + d_v). A head's key is C times the first columns of its W, followed by R, and its value is C times the
other columns. Q is (token, head, d_nope + d_rope), with the sequences packed, and lines up with their last keys.

A workgroup takes 64 queries of one head. Its four waves expand each tile of C into LDS, a quarter of the columns each,
and then attend as usual.
"""

import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np

from rocke import F32, Family, IRBuilder, KernelDef, Value, assert_close
from rocke import helpers as h
from rocke.data.targets import DEFAULT_TARGETS, TARGETS
from rocke.helpers import tiling as t
from rocke.helpers.elements import add, guarded, load
from rocke.helpers.spec import Signature, Verdict
from rocke.instances.attention import tiled
from rocke.instances.attention.reference import TOLERANCE, Pages, softmax
from rocke.instances.attention.tiled import RESIDENT, RUN, STREAMED, Products
from rocke.instances.common import NO_SPILLS, NUMPY_TYPES, counters, linear, one_text, random, specs
from rocke.instances.matmul.loaders import gathering
from rocke.instances.matmul.tiles import WAVES, deepest
from rocke.instances.parts import ragged
from rocke.instances.parts.data import exact, integers, table
from rocke.runtime import Run

QUERIES = WAVES * RESIDENT
LATENT_STEP = 32


@dataclass(frozen=True)
class MlaPrefillSpec:
    num_heads: int
    d_nope: int = 128
    d_rope: int = 64
    d_v: int = 128
    r_kv: int = 512
    page_size: int = 16
    dtype: str = "bf16"
    name: str = "mla_prefill"

    @property
    def default_scale(self) -> float:
        return float((self.d_nope + self.d_rope) ** -0.5)

    def kernel_name(self) -> str:
        sizes = f"h{self.num_heads}", f"d{self.d_nope}x{self.d_rope}x{self.d_v}", f"r{self.r_kv}", f"p{self.page_size}"
        return h.kernel_name_join(self.name, self.dtype, *sizes)


def is_valid_spec(spec: MlaPrefillSpec, arch: str = specs.DEFAULT_ARCH) -> Verdict:
    return specs.verdict(
        tiled.matrix_problem(arch, spec.dtype),
        specs.at_least(1, num_heads=spec.num_heads, page_size=spec.page_size, r_kv=spec.r_kv),
        specs.one_of("d_nope", spec.d_nope, (64, 128)),
        specs.one_of("d_rope", spec.d_rope, (32, 64)),
        specs.one_of("d_v", spec.d_v, (64, 128)),
        specs.unless(spec.r_kv % LATENT_STEP == 0, f"r_kv is {spec.r_kv}, but must be a multiple of {LATENT_STEP}"),
    )


def mla_prefill_signature(spec: MlaPrefillSpec) -> Signature:
    arrays = (f"*{spec.dtype}", "Q C R W O"), ("*i32", "cu_seqlens_q seqused_k block_table")
    return specs.signature(*arrays, ("i32", "num_seqs block_table_stride"), ("f32", "scale"))


def mla_prefill_grid(total_q: int, num_seqs: int, spec: MlaPrefillSpec) -> tuple[int, int, int]:
    return ragged.block_count(total_q, num_seqs, QUERIES), spec.num_heads, 1


def build_mla_prefill_fwd(spec: MlaPrefillSpec, arch: str = specs.DEFAULT_ARCH) -> KernelDef:
    specs.require(spec, is_valid_spec(spec, arch))
    threads = WAVES * TARGETS[arch].wave_size
    depth = spec.d_nope + spec.d_rope
    columns = spec.d_nope + spec.d_v
    b, p = specs.declare(spec.kernel_name(), threads, mla_prefill_signature(spec), num_seqs=ragged.ITEM_COUNT)
    block = ragged.own_block(b, b.block_id_x(), p["num_seqs"], QUERIES, p["cu_seqlens_q"])
    head = b.block_id_y()
    tiles = Products(b, arch, spec.dtype, depth, spec.d_v, WAVES)
    query = b.add(block.corner, tiles.row)
    first_entry = b.mul(block.item, p["block_table_stride"])
    has_row = b.cmp_lt(query, block.length)
    row = linear(b, b.add(block.start, query), spec.num_heads, head)
    context = b.sub(load(b, p["seqused_k"], block.item), block.length)
    end = b.add(context, b.smin(add(b, block.corner, QUERIES), block.length))

    def read(cache: str, length: int, key: Value, column: Value, count: int = RUN) -> Value:
        def present() -> list[Value]:
            cached_row = tiled.paged_row(b, p["block_table"], first_entry, key, spec.page_size)
            return [tiled.read_paged(b, p[cache], cached_row, length, column, count)]

        return guarded(b, b.cmp_lt(key, end), present, [b.zero_vec(tiles.dtype, count)])[0]

    latents = gathering(tiles.dtype, lambda b, key, column, count: read("C", spec.r_kv, key, column, count))
    weights = t.make_tensor_desc((spec.num_heads, columns, spec.r_kv), (spec.r_kv * columns, 1, columns), tiles.dtype)
    shares = [width // WAVES for width in (spec.d_nope, spec.d_v)]
    products = [deepest(arch, (STREAMED, share, LATENT_STEP), spec.dtype) for share in shares]
    key_column, value_column = (b.mul(tiles.wave, b.const_i32(share)) for share in shares)

    def expand(b: IRBuilder, first: Value) -> list[Value]:
        """This wave's columns of a tile of keys, and of values."""
        zeros = [(name, b.zero_vec(F32, mma.c_desc.register_count)) for name, mma in zip("kv", products, strict=True)]
        loop = b.scf_for_iter(b.const_i32(0), b.const_i32(spec.r_kv), b.const_i32(LATENT_STEP), zeros, "latent0")
        with loop as (step, carried):
            part = latents(b, products[0].a_desc, (first, step))
            updated = []
            for mma, column, sums in zip(
                products, (key_column, add(b, value_column, spec.d_nope)), carried, strict=True
            ):
                factor = t.load_fragment(
                    b, p["W"], t.make_window(weights, (head, column, step)), mma.b_desc, tiles.thread
                )
                updated.append(mma(b, part, factor, t.make_fragment(mma.c_desc, F32, sums)).value)
            b.scf_yield(*updated)
        return loop.results

    turned = products[1].c_desc.swap_dims(0, 1)
    keys = tiles.rows_in_lds("keys", t.writing(products[0].c_desc), tiled.runs_along(spec.d_rope))
    values = tiles.columns_in_lds("values", t.writing(turned))

    def stage(first: Value) -> None:
        k, v = expand(b, first)
        keys.store(b, t.make_fragment(products[0].c_desc, F32, k), (0, key_column))
        values.store(b, t.make_fragment(turned, F32, v), (value_column, 0))
        with tiles.each_run(spec.d_rope) as (key, column):
            keys.put(b, key, add(b, column, spec.d_nope), read("R", spec.d_rope, b.add(first, key), column))

    def score(key: Value, dot: Value) -> tuple[Value, Value]:
        return b.fmul(dot, p["scale"]), h.causal_mask(b, key, context, query)

    resident = tiles.resident(p["Q"], b.mul(row, b.const_i32(depth)), has_row)
    result = tiled.attend(tiles, resident, keys, values, b.const_i32(0), end, stage, score)
    with b.scf_if(has_row):
        tiles.store(p["O"], b.mul(row, b.const_i32(spec.d_v)), result.output(b))
    return b.kernel


def build(arch: str, **config: Any) -> KernelDef:
    return build_mla_prefill_fwd(MlaPrefillSpec(**config), arch)


def check(run: Run, arch: str, **config: Any) -> None:
    spec = MlaPrefillSpec(**config)
    (queries, keys) = integers([(67, 0, 5), (67, 3, 41)])
    starts = integers([0, *queries.cumsum()])
    scale = 4 * MlaPrefillSpec(**config).default_scale
    q = random(spec.dtype, starts[-1], spec.num_heads, spec.d_nope + spec.d_rope)
    w = (random(spec.dtype, spec.num_heads, spec.r_kv, spec.d_nope + spec.d_v) / spec.r_kv**0.5).astype(q.dtype)
    pages = Pages(keys, spec.page_size, spec.r_kv * q.itemsize)
    c, r = (pages.cache(q.dtype, (length,), seed) for seed, length in enumerate((spec.r_kv, spec.d_rope)))
    out = run.device.empty((*q.shape[:2], spec.d_v), NUMPY_TYPES[spec.dtype])
    grid = mla_prefill_grid(len(q), len(keys), spec)
    threads = WAVES * TARGETS[arch].wave_size
    run(q, c, r, w, out, starts, keys, pages.table, *pages.table.shape, scale, grid=grid, block=threads)

    for (start, end), length, own in zip(itertools.pairwise(starts), keys, pages.table, strict=True):
        latent, rotated = (exact(np.concatenate(cache[own])[:length]) for cache in (c, r))
        expanded = latent @ exact(w)
        (plain, turned) = np.split(exact(q[start:end]).swapaxes(0, 1), [spec.d_nope], -1)
        logits = plain @ expanded[..., : spec.d_nope].swapaxes(1, 2) + turned @ rotated.T
        weights, _ = softmax(scale * logits, np.tri(end - start, length, length - (end - start), dtype=bool))
        if end > start:
            expected = (weights @ expanded[..., spec.d_nope :]).swapaxes(0, 1)
            assert_close(out[start:end], expected, rtol=0, atol=1.5 * TOLERANCE[spec.dtype])  # K and V are rounded too


def configs(arch: str) -> list[dict[str, Any]]:
    """A lane of a wave of 32 holds twice as much, and at the default sizes would spill."""
    listed = table(
        "num_heads d_nope d_rope d_v r_kv page_size dtype",
        (2, 64, 32, 64, 64, 16, "f16"),
        (2, 64, 64, 128, 96, 1, "bf16"),
        (3, 128, 32, 64, 32, 24, "f16"),
        (2, 64, 32, 64, 128, 64, "bf16"),
        (1, 64, 64, 64, 512, 16, "f16"),
        (1, 128, 64, 128, 512, 16, "bf16"),
    )
    return listed if TARGETS[arch].wave_size == 64 else listed[:-1]


MLA_PREFILL = Family(
    "mla_prefill",
    build,
    archs=[arch for arch in DEFAULT_TARGETS if TARGETS[arch].isa != "rdna3"],  # whose operands take twice the registers
    configs=configs,
    check=check,
    marks=one_text,
    budget={**NO_SPILLS, "vgprs": 256, **counters(conflicts=0, coalescing=0.2, occupancy=2)},
)
