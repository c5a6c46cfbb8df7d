"""The families of attention over packed sequences, with the reference for both directions."""

import itertools
from typing import Any

import numpy as np

from rocke import Family, KernelDef, assert_close
from rocke.data.targets import DEFAULT_TARGETS
from rocke.instances.attention import packed
from rocke.instances.attention.packed import PackedAttentionSpec
from rocke.instances.attention.reference import TOLERANCE, softmax
from rocke.instances.common import NO_SPILLS, NUMPY_TYPES, counters, one_text, random
from rocke.instances.parts.data import Array, exact, integers, table
from rocke.runtime import Run

LENGTHS = ((37, 70), (0, 5), (35, 35), (3, 0), (9, 4))  # queries and keys
STARTS = [integers([0, *np.cumsum(side)]) for side in zip(*LENGTHS, strict=True)]
BUILDERS = {
    "forward": packed.build_packed_attention,
    "dq": packed.build_packed_attention_dq,
    "dkv": packed.build_packed_attention_dkv,
}
OUTPUTS = {"forward": ("O", "lse"), "dq": ("dQ", "delta"), "dkv": ("dK", "dV")}


def _one_sequence(spec: PackedAttentionSpec, scale: float, q: Array, do: Array, k: Array, v: Array) -> dict[str, Array]:
    k = k.repeat(spec.group, axis=1)
    v = v.repeat(spec.group, axis=1)
    seen = np.tri(len(q), len(k), len(k) - len(q) if spec.causal else len(k), dtype=bool)
    weights, lse = softmax(scale * np.einsum("ihd,jhd->hij", q, k), seen)
    out = np.einsum("hij,jhd->ihd", weights, v)
    delta = (out * do).sum(axis=-1)
    slopes = scale * weights * (np.einsum("ihd,jhd->hij", do, v) - delta.T[..., None])

    def over_queries(factors: Array, rows: Array) -> Array:
        each_head: Array = np.einsum("hij,ihd->jhd", factors, rows)
        return exact(each_head.reshape(len(k), spec.num_kv_heads, spec.group, spec.head_size).sum(axis=2))

    dq = np.einsum("hij,jhd->ihd", slopes, k)
    return {
        "O": out,
        "lse": lse.T,
        "delta": delta,
        "dQ": dq,
        "dK": over_queries(slopes, q),
        "dV": over_queries(weights, do),
    }


def reference(spec: PackedAttentionSpec, scale: float) -> dict[str, Array]:
    """Every array of the three passes, in f64. The inputs are exact in the spec's dtype."""
    sides = {"Q": 0, "dO": 0, "K": 1, "V": 1}
    heads = spec.num_query_heads, spec.num_kv_heads
    inputs = {
        name: exact(random(spec.dtype, STARTS[side][-1], heads[side], spec.head_size, seed=seed))
        for seed, (name, side) in enumerate(sides.items())
    }
    parts = [
        _one_sequence(spec, scale, *(inputs[name][slice(*spans[side])] for name, side in sides.items()))
        for spans in zip(*map(itertools.pairwise, STARTS), strict=True)
    ]
    return inputs | {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _spec(dtype: str, head_size: int, heads: tuple[int, int], causal: bool, waves: int) -> PackedAttentionSpec:
    return PackedAttentionSpec(head_size, *heads, dtype, causal, waves)


def build(arch: str, phase: str = "forward", **config: Any) -> KernelDef:
    return BUILDERS[phase](_spec(**config), arch)


def check(run: Run, arch: str, phase: str = "forward", **config: Any) -> None:
    """A backward pass is given the reference's results of the earlier passes."""
    spec = _spec(**config)
    for scale in (0.4, 40.0) if phase == "forward" else (0.4,):
        wanted = reference(spec, scale)
        arrays = {}
        for names, dtype in zip(packed.ARRAYS[phase], (spec.dtype, "f32"), strict=True):
            for name in names.split():
                arrays[name] = run.device.empty(wanted[name].shape, NUMPY_TYPES[dtype])
                if name not in OUTPUTS[phase]:
                    arrays[name][:] = wanted[name]
        grid = packed.packed_attention_grid(len(wanted["Q"]), len(wanted["K"]), len(LENGTHS), spec, phase)
        run(*arrays.values(), *STARTS, len(LENGTHS), scale, grid=grid, block=spec.threads(arch))
        for name in OUTPUTS[phase]:
            largest = 1 if phase == "forward" else abs(wanted[name]).max()
            rtol, atol = (1e-5, 1e-4) if name == "lse" else (0, TOLERANCE[spec.dtype] * largest)
            assert_close(arrays[name], wanted[name], rtol=rtol, atol=atol)


_KEYWORDS = "dtype head_size heads causal waves"
PACKED_ATTENTION = Family(
    "packed_attention",
    build,
    archs=DEFAULT_TARGETS,
    configs=table(
        _KEYWORDS,
        ("f16", 32, (4, 2), True, 2),
        ("bf16", 64, (2, 2), False, 4),
        ("bf16", 128, (2, 1), True, 4),
        ("f16", 64, (3, 1), False, 1),
        ("f16", 64, (1, 1), True, 8),
    ),
    check=check,
    marks=one_text,
    budget={**NO_SPILLS, "vgprs": 256, **counters(conflicts=0, coalescing=0.1, occupancy=2)},
)
PACKED_ATTENTION_BACKWARD = Family(
    "packed_attention_backward",
    build,
    archs=DEFAULT_TARGETS,
    configs=table(
        f"phase {_KEYWORDS}",
        ("dkv", "f16", 32, (4, 2), True, 2),
        ("dq", "f16", 32, (4, 2), True, 2),
        ("dkv", "bf16", 64, (2, 2), False, 4),
        ("dq", "bf16", 64, (2, 2), False, 4),
        ("dkv", "f16", 64, (3, 1), True, 1),
        ("dq", "f16", 64, (3, 1), True, 1),
    ),
    check=check,
    marks=one_text,
    budget={**NO_SPILLS, "vgprs": 256, **counters(conflicts=0, coalescing=0.1, occupancy=1)},
)
