"""One token of a gated delta network (GDN) for each sequence, on the vector units.

q and k are (batch, key head, DK), and v and the output (batch, value head, DV). The pool of states, which may be of any
size, is (page, value head, DV, DK). A sequence reads one page and writes one, and is skipped if either index is -1.

With q and k of unit length, and q times DK**-0.5: S *= decay; S += outer(sigmoid(b) * (v - S k), k); out = S q.
The log of the decay is -exp(A_log) * softplus(a + dt_bias), one for each head. With `gate_kind="kda"` it is
lower_bound * sigmoid(exp(A_log) * (a + dt_bias)), one for each column.

The rows of S are independent. A team of lanes takes a row, with 8 columns to each lane, so nothing passes through LDS.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from rocke import I64, Family, IRBuilder, KernelDef, Value, dtype_to_ir_type, type_bytes
from rocke import helpers as h
from rocke.data.targets import DEFAULT_TARGETS
from rocke.helpers.activations import exp, sigmoid, softplus
from rocke.helpers.elements import load, load_run, narrow, pointee, store_run, unpack
from rocke.helpers.spec import Signature, Verdict
from rocke.instances.common import NO_SPILLS, NUMPY_TYPES, Run, blocks, counters, linear, random, specs, split
from rocke.instances.parts.data import JUNK, Array, assert_rounded, exact, integers, table

RUN = 8
BLOCK = 128
EPSILON = 1e-6


@dataclass(frozen=True)
class GdnDecodeSpec:
    num_k_heads: int
    num_v_heads: int
    head_k_dim: int = 128
    head_v_dim: int = 128
    dtype: str = "bf16"
    state_dtype: str = "f32"
    gate_kind: str = "gdn"
    lower_bound: float = -5.0
    name: str = "gdn_decode"

    def kernel_name(self) -> str:
        sizes = f"h{self.num_k_heads}x{self.num_v_heads}", f"d{self.head_k_dim}x{self.head_v_dim}"
        return h.kernel_name_join(self.name, self.gate_kind, self.dtype, self.state_dtype, *sizes)


def is_valid_spec(spec: GdnDecodeSpec, arch: str = specs.DEFAULT_ARCH) -> Verdict:
    heads = spec.num_v_heads, spec.num_k_heads
    return specs.verdict(
        specs.target_problem(arch),
        specs.one_of("dtype", spec.dtype, ("f16", "bf16")),
        specs.one_of("state_dtype", spec.state_dtype, ("f16", "bf16", "f32")),
        specs.one_of("gate_kind", spec.gate_kind, ("gdn", "kda")),
        specs.one_of("head_k_dim", spec.head_k_dim, (32, 64, 128, 256)),
        specs.at_least(1, head_v_dim=spec.head_v_dim),
        specs.unless(
            min(heads) > 0 and heads[0] % heads[1] == 0, "{} value heads cannot share {} key heads".format(*heads)
        ),
    )


def gdn_decode_signature(spec: GdnDecodeSpec) -> Signature:
    return specs.signature(
        (f"*{spec.dtype}", "q k v a b"),
        ("*f32" if spec.gate_kind == "kda" else f"*{spec.dtype}", "dt_bias"),
        ("*f32", "A_log"),
        ("*i32", "read_indices write_indices"),
        (f"*{spec.state_dtype}", "state"),
        (f"*{spec.dtype}", "out"),
    )


def gdn_decode_grid(batch: int, spec: GdnDecodeSpec) -> tuple[int, int, int]:
    return batch, spec.num_v_heads, 1


def _read(b: IRBuilder, pointer: Value, index: Value, count: int = RUN) -> list[Value]:
    return [
        b.cast_to_f32(value)
        for value in unpack(b, load_run(b, pointer, index, pointee(pointer), count, is_aligned=True))
    ]


def build_gdn_decode(spec: GdnDecodeSpec, arch: str = specs.DEFAULT_ARCH) -> KernelDef:
    specs.require(spec, is_valid_spec(spec, arch))
    b, p = specs.declare(spec.kernel_name(), BLOCK, gdn_decode_signature(spec))
    sequence = b.block_id_x()
    head = b.block_id_y()
    depth = spec.head_k_dim
    lanes = spec.head_k_dim // RUN
    pages = [load(b, p[name], sequence) for name in ("read_indices", "write_indices")]
    with b.scf_if(b.cmp_lt(b.smin(*pages), b.const_i32(0))):
        b.ret()
    team, lane = split(b, b.thread_id_x(), lanes)
    column = b.mul(lane, b.const_i32(RUN))
    own_head = linear(b, sequence, spec.num_v_heads, head)

    def dot(left: list[Value], right: list[Value]) -> Value:
        return h.wave_reduce(b, h.tree_reduce(b, b.fadd, list(map(b.fmul, left, right))), lanes=lanes)

    def of_length(name: str, length: float) -> list[Value]:
        key_head = linear(b, sequence, spec.num_k_heads, b.div(head, b.const_i32(spec.num_v_heads // spec.num_k_heads)))
        values = _read(b, p[name], linear(b, key_head, depth, column))
        factor = b.fmul(b.rsqrt(b.fadd(dot(values, values), b.const_f32(EPSILON))), b.const_f32(length))
        return [b.fmul(value, factor) for value in values]

    q = of_length("q", depth**-0.5)
    k = of_length("k", 1)
    rate = exp(b, load(b, p["A_log"], head))
    beta = sigmoid(b, *_read(b, p["b"], own_head, 1))
    if spec.gate_kind == "kda":
        gates = map(
            b.fadd,
            _read(b, p["a"], linear(b, own_head, depth, column)),
            _read(b, p["dt_bias"], linear(b, head, depth, column)),
        )
        decays = [exp(b, b.fmul(b.const_f32(spec.lower_bound), sigmoid(b, b.fmul(rate, gate)))) for gate in gates]
    else:
        [gate] = map(b.fadd, _read(b, p["a"], own_head, 1), _read(b, p["dt_bias"], head, 1))
        decays = [exp(b, b.fneg(b.fmul(rate, softplus(b, gate))))] * RUN

    stored = dtype_to_ir_type(spec.state_dtype)
    page_bytes = b.const_i64(spec.num_v_heads * spec.head_v_dim * depth * type_bytes(stored))
    old, new = (b.global_ptr_add(p["state"], b.mul(b.sext(page, I64), page_bytes)) for page in pages)
    with b.scf_for(team, b.const_i32(spec.head_v_dim), b.const_i32(BLOCK // lanes), "row") as row:
        in_page = linear(b, linear(b, head, spec.head_v_dim, row), depth, column)
        in_batch = linear(b, own_head, spec.head_v_dim, row)
        state = list(map(b.fmul, _read(b, old, in_page), decays))
        correction = b.fmul(beta, b.fsub(_read(b, p["v"], in_batch, 1)[0], dot(state, k)))
        state = [b.fma(correction, key, value) for key, value in zip(k, state, strict=True)]
        store_run(b, new, in_page, b.vec_pack([narrow(b, value, stored) for value in state], stored), is_aligned=True)
        result = dot(state, q)
        with b.scf_if(b.cmp_eq(lane, b.const_i32(0))):
            h.store_scalar_from_f32(b, p["out"], in_batch, result, dtype=spec.dtype)
    return b.kernel


def build(arch: str, **config: Any) -> KernelDef:
    return build_gdn_decode(_spec(**config), arch)


def _spec(heads: tuple[int, int], dims: tuple[int, int], dtype: str, state: str, gate: str) -> GdnDecodeSpec:
    return GdnDecodeSpec(*heads, *dims, dtype, state, gate)


def _unit(vectors: Array, copies: int) -> Array:
    lengths = np.sqrt((exact(vectors) ** 2).sum(-1, keepdims=True) + EPSILON)
    return np.repeat(exact(vectors) / lengths, copies, axis=1)


def check(run: Run, arch: str, **config: Any) -> None:
    """The pool has over 4 GiB, of which only the pages in use are touched."""
    spec = _spec(**config)
    batch = 5
    heads = spec.num_v_heads
    depth = spec.head_k_dim
    is_kda = spec.gate_kind == "kda"
    q, k = (random(spec.dtype, batch, spec.num_k_heads, depth, seed=seed) for seed in (1, 2))
    v = random(spec.dtype, batch, heads, spec.head_v_dim)
    beta = 3 * random(spec.dtype, batch, heads, 1, seed=1)
    a = 3 * random(spec.dtype, batch, heads, depth if is_kda else 1, seed=3)
    rate = random("f32", heads, 1, seed=1)
    bias = random("f32" if is_kda else spec.dtype, *a.shape[1:])
    k[1, 0] = 0
    a[0, 0] = 96
    page = heads, spec.head_v_dim, depth
    pool = np.zeros(
        (blocks(2**32, math.prod(page) * np.dtype(NUMPY_TYPES[spec.state_dtype]).itemsize) + 4, *page),
        NUMPY_TYPES[spec.state_dtype],
    )
    last = len(pool) - 1
    reads = integers([last, 1, 2, -1, 3])
    writes = integers([0, 1, last - 1, 4, -1])
    live = slice(3)
    pool[reads[live]] = before = random(spec.state_dtype, 3, *page)
    out = np.full(v.shape, JUNK, v.dtype)
    run(q, k, v, a, beta, bias, rate, reads, writes, pool, out, grid=gdn_decode_grid(batch, spec), block=BLOCK)

    gate = exact(a[live]) + exact(bias)
    rate = np.exp(exact(rate))
    log_decay = spec.lower_bound / (1 + np.exp(-rate * gate)) if is_kda else -rate * np.logaddexp(0, gate)
    query, key = (_unit(each[live], heads // spec.num_k_heads)[:, :, None] for each in (q, k))
    state = exact(before) * np.exp(log_decay)[:, :, None]
    state += ((exact(v[live]) - (state * key).sum(-1)) / (1 + np.exp(-exact(beta[live]))))[..., None] * key
    assert_rounded(pool[writes[live]], state)
    assert_rounded(out[live], (state * query).sum(-1) * depth**-0.5)
    assert (out[3:] == JUNK).all() and not pool[4].any(), "a sequence with an index of -1 was not skipped"


GDN_DECODE = Family(
    "gdn_decode",
    build,
    archs=DEFAULT_TARGETS,
    configs=table(
        "heads dims dtype state gate",
        ((2, 4), (64, 37), "bf16", "f32", "gdn"),
        ((1, 2), (128, 128), "f16", "f32", "kda"),
        ((2, 2), (128, 64), "bf16", "bf16", "gdn"),
        ((1, 3), (32, 40), "f16", "f16", "gdn"),
        ((2, 2), (256, 9), "bf16", "bf16", "kda"),
    ),
    check=check,
    budget={**NO_SPILLS, "vgprs": 80, "lds_bytes": 0, **counters(conflicts=0, coalescing=0.45, occupancy=6)},
)
