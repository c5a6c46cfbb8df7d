"""The bundled kernel families. Each module reads as an example: a `build`, a `check` against NumPy, and a `Family`."""

from rocke.instances.attention.flash import FLASH_ATTENTION
from rocke.instances.attention.paged_decode import PAGED_DECODE
from rocke.instances.cooperation.compact import COMPACT
from rocke.instances.cooperation.dot import DOT
from rocke.instances.cooperation.histogram import HISTOGRAM
from rocke.instances.cooperation.stencil import STENCIL
from rocke.instances.matmul.batched import GEMM_BATCHED
from rocke.instances.matmul.block_scaled import GEMM_BLOCK_SCALED
from rocke.instances.matmul.convolution import CONVOLUTION
from rocke.instances.matmul.every_dtype import GEMM
from rocke.instances.matmul.f64_probe import F64_PROBE
from rocke.instances.matmul.i4_weights import GEMM_I4_WEIGHTS
from rocke.instances.matmul.split_k import GEMM_SPLIT_K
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
from rocke.instances.rows.layer_norm import LAYER_NORM
from rocke.instances.rows.quantize import QUANTIZE
from rocke.instances.rows.rms_norm import RMS_NORM
from rocke.instances.rows.row_reduce import ROW_REDUCE
from rocke.instances.rows.scan import SCAN
from rocke.instances.rows.softmax import SOFTMAX
from rocke.instances.rows.top_k import TOP_K

__all__ = [
    "ASYNC_COPY",
    "BUFFER_COPY",
    "COMPACT",
    "CONVOLUTION",
    "DEQUANTIZE",
    "DOT",
    "ELEMENTWISE",
    "EMBEDDING",
    "F64_PROBE",
    "FLASH_ATTENTION",
    "GATED_ACTIVATION",
    "GEMM",
    "GEMM_BATCHED",
    "GEMM_BLOCK_SCALED",
    "GEMM_I4_WEIGHTS",
    "GEMM_SPLIT_K",
    "GEMM_UNIVERSAL",
    "HISTOGRAM",
    "LAYER_NORM",
    "PAGED_DECODE",
    "POOLING",
    "QUANTIZE",
    "RMS_NORM",
    "ROTARY",
    "ROW_REDUCE",
    "SCAN",
    "SOFTMAX",
    "STENCIL",
    "STREAMING_COPY",
    "TOP_K",
    "TRANSPOSE",
]
