"""The three families of unified attention, with their batches and their reference."""

import itertools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from rocke import Family, KernelDef, assert_close
from rocke.data.targets import DEFAULT_TARGETS, TARGETS
from rocke.instances.attention import unified
from rocke.instances.attention.reference import TOLERANCE, Pages, softmax
from rocke.instances.attention.unified import (
    TiledSpec,
    UnifiedAttention2DTiledSpec,
    UnifiedAttention3DTiledSpec,
    UnifiedAttentionReduceTiledSpec,
)
from rocke.instances.attention.unified_launch import Batch, workspace_shapes
from rocke.instances.common import NO_SPILLS, NUMPY_TYPES, counters, one_text, random
from rocke.instances.parts import codes
from rocke.instances.parts.data import Array, assert_rounded, exact, integers, table
from rocke.runtime import Run

# Queries and keys: a decode, a prefill, a sequence with no query, a prefill that goes on, and queries with no key.
LENGTHS = ((1, 101), (19, 19), (0, 7), (6, 70), (3, 1))


def example(spec: TiledSpec, arch: str, scale: float = 0.5, lengths: tuple[tuple[int, int], ...] = LENGTHS) -> Batch:
    """A batch that uses all that the spec has, in caches of over 4 GiB."""
    dtype = spec.dtype.replace("fp16", "f16")
    heads = spec.num_query_heads
    (queries, keys) = integers(lengths).T.copy()
    q = random(dtype, int(queries.sum()), heads, spec.head_size)
    stored = codes.numpy_type(arch, "fp8") if spec.use_fp8 else q.dtype
    row = spec.num_kv_heads, spec.head_size
    pages = Pages(keys, spec.block_size, math.prod(row) * stored.itemsize)
    k, v = (pages.cache(stored, row, seed) for seed in (1, 2))
    return Batch(
        *(q, k, v, integers([0, *queries.cumsum()]), keys, pages.table, scale),
        softcap=1.5 if spec.has_softcap else 0,
        sinks=3 * random(dtype, heads) if spec.use_sinks else None,
        alibi_slopes=abs(random("f32", heads)) / 8 if spec.use_alibi else None,
        qq_bias=random("f32", 11, 11) if spec.use_qq_bias else None,
        k_scale=1.25 if spec.use_fp8 else 1,
        v_scale=0.75 if spec.use_fp8 else 1,
        out_scale=0.5,
    )


def expected(batch: Batch, window: int) -> Array:
    outputs = []
    group = batch.q.shape[1] // batch.k.shape[2]
    for (start, end), keys, pages in zip(
        itertools.pairwise(batch.cu_seqlens_q), batch.seqused_k, batch.block_table, strict=True
    ):
        k, v = (exact(np.concatenate(cache[pages])[:keys]).repeat(group, axis=1) for cache in (batch.k, batch.v))
        logits = np.einsum("ihd,jhd->hij", exact(batch.q[start:end]), k) * batch.softmax_scale * batch.k_scale
        query, key = np.indices((end - start, keys))
        key = key - (keys - (end - start))  # counted from the first query
        if batch.softcap:
            logits = batch.softcap * np.tanh(logits / batch.softcap)
        if batch.alibi_slopes is not None:
            logits += batch.alibi_slopes[:, None, None] * key
        if batch.qq_bias is not None:
            exists = (key >= 0) & (np.maximum(query, key) < len(batch.qq_bias))
            logits[:, exists] += batch.qq_bias[query[exists], key[exists]]
        seen = (key <= query) & (query - key < (window or np.inf))
        weights, _ = softmax(logits, seen, -np.inf if batch.sinks is None else exact(batch.sinks)[:, None, None])
        outputs.append(np.einsum("hij,jhd->ihd", weights, v) * batch.v_scale * batch.out_scale)
    return np.concatenate(outputs)


def merged(sums: Array, maxima: Array, totals: Array) -> Array:
    """The output that the segments' results stand for."""
    weights, _ = softmax(exact(maxima), maxima > -np.inf)
    total = (weights * totals).sum(axis=-1, keepdims=True)
    result: Array = (weights[..., None] * sums).sum(axis=-2) / np.where(total == 0, 1, total)
    return result


SCALES = (0.5, 40.0)  # the second overflows a naive softmax


def build_2d(arch: str, **config: Any) -> KernelDef:
    return unified.build_unified_attention_2d_tiled(UnifiedAttention2DTiledSpec(**_fields(**config)), arch)


def check_2d(run: Run, arch: str, **config: Any) -> None:
    spec = UnifiedAttention2DTiledSpec(**_fields(**config))
    for scale in SCALES:
        batch = example(spec, arch, scale)
        out = run.device.empty(batch.q.shape, NUMPY_TYPES[spec.dtype])
        batch.launch(run, spec, arch, out)
        assert_close(out, expected(batch, spec.sliding_window), rtol=0, atol=TOLERANCE[spec.dtype] / 2)


def build_3d(arch: str, segments: int, **config: Any) -> KernelDef:
    return unified.build_unified_attention_3d_tiled(
        UnifiedAttention3DTiledSpec(**_fields(**config), num_segments=segments), arch
    )


def check_3d(run: Run, arch: str, segments: int, **config: Any) -> None:
    spec = UnifiedAttention3DTiledSpec(**_fields(**config), num_segments=segments)
    for scale in SCALES:
        batch = example(spec, arch, scale, ((1, 133), (1, 5), (3, 70), (2, 1)))
        workspace = [run.device.empty(shape, np.float32) for shape in workspace_shapes(len(batch.q), spec)]
        batch.launch(run, spec, arch, *workspace)
        assert not any(np.isnan(part).any() for part in workspace), "a segment left its result unwritten"
        assert_close(merged(*workspace), expected(batch, spec.sliding_window), rtol=0, atol=TOLERANCE[spec.dtype] / 2)


def build_merge(arch: str, **config: Any) -> KernelDef:
    return unified.build_unified_attention_reduce_tiled(UnifiedAttentionReduceTiledSpec(**config), arch)


def check_merge(run: Run, arch: str, head_size: int, dtype: str, num_segments: int) -> None:
    maxima = 3 * random("f32", 7, num_segments)
    totals = 2 + random("f32", 7, num_segments, seed=1)
    maxima[0] = -np.inf
    maxima[1, 0] = -np.inf
    maxima[2, -1] = -np.inf
    maxima[3] += 100
    totals[maxima == -np.inf] = 0
    sums = random("f32", 7, num_segments, head_size) * totals[..., None]
    out = run.device.empty((7, head_size), NUMPY_TYPES[dtype])
    run(out, sums, maxima, totals, grid=len(out), block=head_size)
    assert_rounded(out, merged(sums, maxima, totals), atol=2e-5)


def _fields(
    dtype: str, head_size: int, page: int, heads: tuple[int, int], block_m: int, options: str
) -> dict[str, Any]:
    """A spec's keywords, from a config that is short enough for a test's name."""
    fields: dict[str, Any] = {"dtype": dtype, "head_size": head_size, "block_size": page, "block_m": block_m}
    fields |= {"num_query_heads": heads[0], "num_kv_heads": heads[1]}
    for option in options.split("+"):
        fields |= _OPTIONS[option]
    return fields


_OPTIONS: dict[str, dict[str, Any]] = {
    "plain": {},
    "sinks": {"use_sinks": True},
    "window": {"sliding_window": 37},
    "cap": {"has_softcap": True},
    "alibi": {"use_alibi": True},
    "bias": {"use_qq_bias": True},
    "fp8": {"use_fp8": True},
}


def _supported(keywords: str, *rows: tuple[object, ...]) -> Callable[[str], list[dict[str, Any]]]:
    configs = table(f"dtype head_size page heads block_m options {keywords}", *rows)
    return lambda arch: [config for config in configs if TARGETS[arch].fp8 or "fp8" not in config["options"]]


UNIFIED_ATTENTION_2D = Family(
    "unified_attention_2d",
    build_2d,
    archs=DEFAULT_TARGETS,
    configs=_supported(
        "",
        ("f16", 32, 16, (6, 2), 32, "sinks+window+cap+fp8"),
        ("f16", 32, 24, (6, 2), 32, "sinks+window"),
        ("bf16", 64, 16, (4, 4), 16, "alibi+bias"),
        ("bf16", 128, 32, (8, 1), 64, "plain"),
        ("f16", 64, 1, (10, 2), 128, "window+alibi"),
        ("bf16", 64, 64, (2, 1), 16, "sinks+cap"),
    ),
    check=check_2d,
    marks=one_text,
    budget={**NO_SPILLS, "vgprs": 256, **counters(conflicts=0, coalescing=0.1, occupancy=2)},
)
UNIFIED_ATTENTION_3D = Family(
    "unified_attention_3d",
    build_3d,
    archs=DEFAULT_TARGETS,
    configs=_supported(
        "segments",
        ("f16", 32, 16, (10, 2), 16, "sinks+alibi", 3),
        ("bf16", 128, 16, (8, 1), 16, "fp8", 8),
        ("bf16", 64, 32, (4, 2), 16, "plain", 16),
        ("f16", 64, 16, (24, 1), 32, "window+cap", 2),
        ("f16", 128, 64, (2, 2), 16, "sinks", 4),
        ("bf16", 32, 8, (3, 1), 16, "bias", 1),
    ),
    check=check_3d,
    marks=one_text,
    # With a window and a cap, clang 23 keeps 8 scalars in lanes of a vector register on gfx90a. None reach memory.
    budget={**NO_SPILLS, "spills": 8, "vgprs": 256, **counters(conflicts=0, coalescing=0.1, occupancy=1)},
)
UNIFIED_ATTENTION_MERGE = Family(
    "unified_attention_merge",
    build_merge,
    archs=DEFAULT_TARGETS,
    configs=table(
        "head_size dtype num_segments",
        (64, "f16", 3),
        (128, "bf16", 16),
        (32, "f16", 8),
        (256, "bf16", 2),
        (128, "f16", 128),
    ),
    check=check_merge,
    budget={**NO_SPILLS, "vgprs": 64, "lds_bytes": 0, **counters(conflicts=0, coalescing=0.95, occupancy=7)},
)
