"""The bundled kernel families. Each module reads as an example: a `build`, a `check` against NumPy, and a `Family`."""

from rocke.instances.attention.flash import FLASH_ATTENTION
from rocke.instances.attention.mla import MLA_PREFILL
from rocke.instances.attention.packed_checks import PACKED_ATTENTION, PACKED_ATTENTION_BACKWARD
from rocke.instances.attention.paged_decode import PAGED_DECODE
from rocke.instances.attention.unified_checks import UNIFIED_ATTENTION_2D, UNIFIED_ATTENTION_3D, UNIFIED_ATTENTION_MERGE
from rocke.instances.common.elementwise import COMMON_ELEMENTWISE
from rocke.instances.common.mfma_gemm import MFMA_GEMM
from rocke.instances.common.moe_sorting import MOE_SORTING
from rocke.instances.common.rmsnorm2d import RMSNORM2D
from rocke.instances.common.smoothquant import SMOOTHQUANT
from rocke.instances.common.topk_softmax import MOE_TOPK_SOFTMAX
from rocke.instances.common.transpose import TRANSPOSE2D
from rocke.instances.cooperation.column_sums import COLUMN_SUMS
from rocke.instances.cooperation.compact import COMPACT
from rocke.instances.cooperation.dot import DOT
from rocke.instances.cooperation.histogram import HISTOGRAM
from rocke.instances.cooperation.stencil import STENCIL
from rocke.instances.matmul.batched import GEMM_BATCHED
from rocke.instances.matmul.block_scaled import GEMM_BLOCK_SCALED
from rocke.instances.matmul.convolution import CONVOLUTION
from rocke.instances.matmul.every_dtype import GEMM
from rocke.instances.matmul.f64_probe import F64_PROBE
from rocke.instances.matmul.grouped import GEMM_GROUPED
from rocke.instances.matmul.i4_weights import GEMM_I4_WEIGHTS
from rocke.instances.matmul.moe_experts import MOE_FUSED_EXPERTS
from rocke.instances.matmul.split_k import GEMM_SPLIT_K
from rocke.instances.matmul.stream_k import GEMM_STREAM_K
from rocke.instances.matmul.universal import GEMM_UNIVERSAL
from rocke.instances.movement.async_copy import ASYNC_COPY
from rocke.instances.movement.buffer_copy import BUFFER_COPY
from rocke.instances.movement.embedding import EMBEDDING
from rocke.instances.movement.streaming_copy import STREAMING_COPY
from rocke.instances.movement.transpose import TRANSPOSE
from rocke.instances.pointwise.dequantize import DEQUANTIZE
from rocke.instances.pointwise.elementwise import ELEMENTWISE
from rocke.instances.pointwise.gated_activation import GATED_ACTIVATION
from rocke.instances.pointwise.pooling import POOLING
from rocke.instances.pointwise.rotary import ROTARY
from rocke.instances.recurrent.gdn_decode import GDN_DECODE
from rocke.instances.recurrent.kda_chunkwise import KDA_CHUNKWISE
from rocke.instances.rows.layer_norm import LAYER_NORM
from rocke.instances.rows.layer_norm_backward import LAYER_NORM_BACKWARD
from rocke.instances.rows.quantize import QUANTIZE
from rocke.instances.rows.rms_norm import RMS_NORM
from rocke.instances.rows.row_reduce import ROW_REDUCE
from rocke.instances.rows.scan import SCAN
from rocke.instances.rows.softmax import SOFTMAX
from rocke.instances.rows.top_k import TOP_K

__all__ = [
    "ASYNC_COPY",
    "BUFFER_COPY",
    "COLUMN_SUMS",
    "COMMON_ELEMENTWISE",
    "COMPACT",
    "CONVOLUTION",
    "DEQUANTIZE",
    "DOT",
    "ELEMENTWISE",
    "EMBEDDING",
    "F64_PROBE",
    "FLASH_ATTENTION",
    "GATED_ACTIVATION",
    "GDN_DECODE",
    "GEMM",
    "GEMM_BATCHED",
    "GEMM_BLOCK_SCALED",
    "GEMM_GROUPED",
    "GEMM_I4_WEIGHTS",
    "GEMM_SPLIT_K",
    "GEMM_STREAM_K",
    "GEMM_UNIVERSAL",
    "HISTOGRAM",
    "KDA_CHUNKWISE",
    "LAYER_NORM",
    "LAYER_NORM_BACKWARD",
    "MFMA_GEMM",
    "MLA_PREFILL",
    "MOE_FUSED_EXPERTS",
    "MOE_SORTING",
    "MOE_TOPK_SOFTMAX",
    "PACKED_ATTENTION",
    "PACKED_ATTENTION_BACKWARD",
    "PAGED_DECODE",
    "POOLING",
    "QUANTIZE",
    "RMSNORM2D",
    "RMS_NORM",
    "ROTARY",
    "ROW_REDUCE",
    "SCAN",
    "SMOOTHQUANT",
    "SOFTMAX",
    "STENCIL",
    "STREAMING_COPY",
    "TOP_K",
    "TRANSPOSE",
    "TRANSPOSE2D",
    "UNIFIED_ATTENTION_2D",
    "UNIFIED_ATTENTION_3D",
    "UNIFIED_ATTENTION_MERGE",
]
