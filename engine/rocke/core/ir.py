"""The IR under rocKE's import path: types, nodes and the builder."""

from rocke.core.builder import IRBuilder
from rocke.core.builder.checks import gpu_check_word_symbol, kernel_checks_on_gpu
from rocke.core.builder.copies import (
    CACHE_ALL,
    CACHE_GLOBAL,
    CACHE_STREAM,
    CPOL_ATOMIC_CASCADE_DEV,
    NON_TEMPORAL,
    cache_policy_from_name,
)
from rocke.core.builder.gfx1250 import HW_REG_MODE, MODE_SCALAR_PREFETCH_EN_BIT, check_cluster_dims, hwreg
from rocke.core.builder.global_memory import TemporalHint
from rocke.core.builder.tensor_descriptor import encode_tdm_padding
from rocke.core.nodes import PURE_OP_NAMES, KernelDef, Op, Param, Region, Value, is_pure_op_name
from rocke.core.types import (
    BF8E5M2,
    BF16,
    E5M3,
    E8M0,
    F16,
    F32,
    F64,
    FP4E2M1,
    FP6E2M3,
    FP6E3M2,
    FP8E4M3,
    I1,
    I4,
    I8,
    I16,
    I32,
    I64,
    TF32,
    U4,
    U8,
    PtrType,
    SmemType,
    Type,
    VectorType,
    dtype_to_ir_type,
    element_type,
    is_packed_only,
    lane_count,
    smem_vector_access_align,
    type_bits,
    type_bytes,
    vector_access_align,
)
from rocke.data.ops.barriers import BARRIER_FENCES
from rocke.data.ops.global_memory import STREAMING_TARGETS as STREAMING_ARCHS
from rocke.data.ops.kernel import MAX_CLUSTER_DIM, MAX_CLUSTER_WORKGROUPS
