"""The IR, its builder and verifier, and the two lowerings."""

from rocke.core.backend import BackendCoverageGap, BackendError, BackendMismatch, resolve_backend
from rocke.core.codegen_policy import CodegenPolicy, SchedulerStrategy, apply_codegen_policy, codegen_policy_for_kernel
from rocke.core.compile import KernelArtifact, compile_kernel
from rocke.core.dtypes import DTypeCategory, DTypeInfo, dtype_info, normalize_dtype
from rocke.core.ir import *
from rocke.core.ir_print import print_ir
from rocke.core.ir_serialize import canonical_equal, canonicalize, parse, serialize
from rocke.core.lower_hip import lower_kernel_to_hip
from rocke.core.lower_llvm import ArchDomainError, ArchDomainWarning, lower_kernel_to_llvm
from rocke.core.passes import PassStats, canonicalize_region, constant_int, eliminate_dead_pure_ops, optimize_kernel
from rocke.core.refusal import UnknownAttributeWarning
from rocke.core.verify import Diagnostic, verify, verify_or_raise
