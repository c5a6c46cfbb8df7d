"""The host's side of unified attention: describe a batch, choose the kernels for it, and launch them."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from rocke import helpers as h
from rocke.core.refusal import choose, refuse
from rocke.data.targets import TARGETS
from rocke.helpers.attention import least_block_m
from rocke.helpers.spec import Verdict
from rocke.instances.attention import tiled, unified
from rocke.instances.attention.unified import (
    TiledSpec,
    UnifiedAttention2DTiledSpec,
    UnifiedAttention3DTiledSpec,
    UnifiedAttentionReduceTiledSpec,
)
from rocke.instances.common import specs
from rocke.instances.parts.data import Array
from rocke.instances.parts.ragged import block_count
from rocke.runtime import Device, Run

WORKGROUPS_PER_CU = 4


@dataclass(frozen=True)
class UnifiedAttentionProblem:
    """rocKE's description of a batch. The last three fields are only kept: every kernel here has 64-bit addresses."""

    total_q: int
    num_seqs: int
    num_query_heads: int
    num_kv_heads: int
    head_size: int
    block_size: int
    max_seqlen_q: int
    max_seqlen_k: int
    dtype: str
    q_dtype: str | None = None
    sliding_window: int = 0
    softcap: float = 0.0
    use_sinks: bool = False
    use_alibi: bool = False
    use_qq_bias: bool = False
    use_fp8: bool = False
    fp8_fnuz: bool = False
    num_cus: int = 120
    target_ctas: int = 0  # the workgroups that fill the GPU; by default four for each compute unit
    waves_per_eu: int | None = None
    compile_backend: str | None = None
    num_kv_blocks: int = 0

    @property
    def num_queries_per_kv(self) -> int:
        if problem := tiled.heads_problem(self.num_query_heads, self.num_kv_heads):
            raise refuse(problem)
        return self.num_query_heads // self.num_kv_heads

    @property
    def all_decode(self) -> bool:
        return self.max_seqlen_q == 1

    @property
    def total_num_q_blocks_upper_bound(self) -> int:
        return block_count(
            self.total_q, self.num_seqs, least_block_m(self.num_queries_per_kv) // self.num_queries_per_kv
        )

    def _facts(self, names: str) -> dict[str, Any]:
        """The keywords of a rule of the selector."""
        programs = self.total_num_q_blocks_upper_bound * self.num_kv_heads
        return {name: getattr(self, name) for name in f"head_size max_seqlen_k {names}".split()} | {
            "num_2d_prgms": programs
        }

    @property
    def target_num_prgms(self) -> int:
        return self.target_ctas or WORKGROUPS_PER_CU * self.num_cus

    def select_path(self) -> str:
        return (
            "2d" if h.use_2d_kernel(**self._facts("sliding_window all_decode max_seqlen_q target_num_prgms")) else "3d"
        )

    def select_2d(self) -> h.Attention2DConfig:
        return h.select_2d_config(**self._facts("block_size sliding_window all_decode max_seqlen_q num_queries_per_kv"))

    def select_3d(self) -> tuple[h.Attention3DConfig, h.Attention3DConfig]:
        return h.select_3d_config(**self._facts("block_size target_num_prgms"), element_size=2)

    def spec(self, path: str | None = None) -> TiledSpec:
        """The kernel for "2d" or "3d", by default the selector's. It takes the config's rows and segments."""
        shape = self.head_size, self.block_size, self.num_query_heads, self.num_kv_heads, self.dtype
        options: dict[str, Any] = {"has_softcap": self.softcap > 0}
        options |= {
            name: getattr(self, name) for name in ("use_sinks", "sliding_window", "use_alibi", "use_qq_bias", "use_fp8")
        }
        if choose("path", path or self.select_path(), ("2d", "3d")) == "2d":
            return UnifiedAttention2DTiledSpec(*shape, **options, block_m=self.select_2d().BLOCK_M)
        return UnifiedAttention3DTiledSpec(*shape, **options, num_segments=self.select_3d()[0].NUM_SEGMENTS_PER_SEQ)


def supports_native_unified_attention(problem: UnifiedAttentionProblem, arch: str = specs.DEFAULT_ARCH) -> Verdict:
    if reason := tiled.heads_problem(problem.num_query_heads, problem.num_kv_heads) or specs.at_least(
        1, num_seqs=problem.num_seqs
    ):
        return False, reason
    if reason := specs.unless(*unified.is_valid_spec(problem.spec(), arch)):
        return False, reason
    dialect = "fnuz" if problem.fp8_fnuz else "ocp"
    return specs.verdict(
        specs.unless(
            problem.q_dtype in (None, problem.dtype), f"q_dtype is {problem.q_dtype}, but must be {problem.dtype}"
        ),
        specs.unless(not problem.use_fp8 or TARGETS[arch].fp8 == dialect, f"{arch} cannot convert {dialect} fp8"),
    )


# rocKE asks about each of its kernels. All of ours are tiled, and take the same problems.
supports_native_unified_attention_tiled = supports_native_unified_attention
supports_native_unified_attention_3d_tiled = supports_native_unified_attention


@dataclass(frozen=True)
class Batch:
    """The inputs of one launch. `cu_seqlens_q` has where each sequence's queries start, and where the last end."""

    q: Array
    k: Array
    v: Array
    cu_seqlens_q: Array
    seqused_k: Array
    block_table: Array
    softmax_scale: float
    softcap: float = 0.0
    sinks: Array | None = None
    alibi_slopes: Array | None = None
    qq_bias: Array | None = None
    k_scale: float = 1.0
    v_scale: float = 1.0
    out_scale: float = 1.0

    def require_fit(self, spec: TiledSpec) -> None:
        """Refuse a batch of which the kernel would compute something else, or read what is not its own."""
        page = (spec.block_size, spec.num_kv_heads, spec.head_size)
        sequences = len(self.seqused_k)
        side = 0 if self.qq_bias is None else len(self.qq_bias)
        shapes = {
            "q": (int(self.cu_seqlens_q[-1]), spec.num_query_heads, spec.head_size),
            "k": (len(self.k), *page),
            "v": (len(self.k), *page),
            "cu_seqlens_q": (sequences + 1,),
            "block_table": (sequences, self.block_table.shape[-1]),
            "sinks": (spec.num_query_heads,) if spec.use_sinks else None,
            "alibi_slopes": (spec.num_query_heads,) if spec.use_alibi else None,
            "qq_bias": (side, side) if spec.use_qq_bias else None,
        }
        for name, shape in shapes.items():
            if (found := getattr(getattr(self, name), "shape", None)) != shape:
                raise refuse(f"the shape of {name} is {found}, but {spec.kernel_name()} needs {shape}")
        if (self.softcap > 0) != spec.has_softcap:
            raise refuse(f"softcap is {self.softcap}, but the kernel has has_softcap={spec.has_softcap}")
        if not spec.use_fp8 and (self.k_scale, self.v_scale) != (1, 1):
            raise refuse("k_scale and v_scale are for an fp8 cache; leave them at 1")
        if self.cu_seqlens_q[0] != 0 or (np.diff(self.cu_seqlens_q) < 0).any():
            raise refuse("cu_seqlens_q must start at 0, and never fall")
        if (longest := self.seqused_k.max()) > (room := self.block_table.shape[1] * spec.block_size):
            raise refuse(f"a sequence has {longest} keys, but a row of block_table has pages for {room}")

    def launch(self, run: Run, spec: TiledSpec, arch: str, *outputs: Array) -> None:
        self.require_fit(spec)
        arrays = self.q, self.k, self.v, self.sinks, self.block_table, self.seqused_k, self.alibi_slopes, self.qq_bias
        scales = self.softmax_scale, self.k_scale, self.v_scale, self.out_scale, self.softcap
        counts = len(self.seqused_k), self.block_table.shape[1], 0 if self.qq_bias is None else len(self.qq_bias)
        grid = unified.unified_attention_grid(len(self.q), len(self.seqused_k), spec)
        run(*outputs, *arrays, self.cu_seqlens_q, *scales, *counts, grid=grid, block=spec.threads(arch))


def workspace_shapes(total_q: int, spec: UnifiedAttention3DTiledSpec) -> list[tuple[int, ...]]:
    """Of the segments' sums, maxima and totals, which are f32."""
    each = total_q, spec.num_query_heads, spec.num_segments
    if math.prod(each) * spec.head_size > 2**31:
        raise refuse(f"the sums of {each} segments have over 2**31 elements; take the 2D kernel, or fewer segments")
    return [(*each, spec.head_size), each, each]


def run_unified_attention(
    device: Device, problem: UnifiedAttentionProblem, batch: Batch, path: str | None = None
) -> Array:
    """Attention for a batch, by the path that the selector chooses, unless "2d" or "3d" is given."""
    specs.require(problem, supports_native_unified_attention(problem, device.arch))
    spec = problem.spec(path)
    arch = device.arch
    out = device.empty(batch.q.shape, batch.q.dtype)
    if isinstance(spec, UnifiedAttention2DTiledSpec):
        batch.launch(device.load(unified.build_unified_attention_2d_tiled(spec, arch)), spec, arch, out)
        return out
    workspace = [device.empty(shape, np.float32) for shape in workspace_shapes(len(out), spec)]
    batch.launch(device.load(unified.build_unified_attention_3d_tiled(spec, arch)), spec, arch, *workspace)
    merge = UnifiedAttentionReduceTiledSpec(spec.head_size, spec.dtype, spec.num_segments)
    run = device.load(unified.build_unified_attention_reduce_tiled(merge, arch))
    run(out, *workspace, grid=len(out) * spec.num_query_heads, block=spec.head_size)
    return out
