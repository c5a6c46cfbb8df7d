"""C (M, N) = A (M, K) times B (K, N), in the plainest way: a wave to each atom of C, with operands from global memory.

The sizes are fixed by the spec, in whole atoms, and a launch must repeat them.
"""

from dataclasses import dataclass
from typing import Any

from rocke import Family, IRBuilder, KernelDef, Value
from rocke import helpers as h
from rocke.data.targets import DEFAULT_TARGETS, TARGETS
from rocke.helpers.spec import Signature, Verdict
from rocke.instances.common import NO_SPILLS, NUMPY_TYPES, counters, specs
from rocke.instances.matmul.operands import operand, rounded
from rocke.instances.parts.data import assert_equal, table
from rocke.runtime import Run


@dataclass(frozen=True)
class MfmaGemmSpec:
    M: int
    N: int
    K: int
    dtype: str = "f16"
    tile_m: int = 16
    tile_n: int = 16
    kpack: bool = True  # the atoms with twice the K, which gfx950 has
    name: str = "rocke_mfma_gemm"

    @property
    def atom(self) -> h.MfmaAtom:
        return h.mfma_atom_for_dtype(self.dtype, self.tile_m, self.tile_n, prefer_packed_k=self.kpack)

    @property
    def block_size(self) -> int:
        return 64

    def kernel_name(self) -> str:
        sizes = f"{self.M}x{self.N}x{self.K}", f"t{self.tile_m}x{self.tile_n}"
        return h.kernel_name_join(self.name, self.dtype, *sizes, flags={"kpack": self.kpack})


def is_valid_spec(spec: MfmaGemmSpec, arch: str = specs.DEFAULT_ARCH) -> Verdict:
    if problem := specs.target_problem(arch) or specs.one_of("dtype", spec.dtype, h.IOSpecRule.allowed_dtypes):
        return False, problem
    try:
        atom = spec.atom
        h.validate_mfma_atom_in_catalog(atom, arch, where=f"kpack={spec.kpack}")
    except (ValueError, NotImplementedError) as error:
        return False, str(error)
    steps = {"M": (spec.M, atom.m), "N": (spec.N, atom.n), "K": (spec.K, atom.k)}
    return specs.verdict(
        *(
            specs.unless(size > 0 and size % step == 0, f"{name} is {size}, but must be a positive multiple of {step}")
            for name, (size, step) in steps.items()
        ),
        specs.unless(
            max(spec.M * spec.K, spec.K * spec.N, spec.M * spec.N) <= 2**31, "a matrix has over 2**31 elements"
        ),
    )


def mfma_gemm_signature(spec: MfmaGemmSpec) -> Signature:
    return specs.signature((f"*{spec.dtype}", "A B C"), ("i32", "M N K"))


def mfma_gemm_grid(spec: MfmaGemmSpec) -> tuple[int, int, int]:
    return h.ceil_div_grid((spec.N, spec.tile_n), (spec.M, spec.tile_m))


def build_mfma_gemm(spec: MfmaGemmSpec, arch: str = specs.DEFAULT_ARCH) -> KernelDef:
    specs.require(spec, is_valid_spec(spec, arch))
    sizes = {name: {"eq": getattr(spec, name)} for name in "MNK"}
    b, p = specs.declare(spec.kernel_name(), spec.block_size, mfma_gemm_signature(spec), **sizes)
    atom = spec.atom
    lanes: dict[str, Any] = {"atom": atom, "lane_decode": h.decode_mfma_lanes(b, atom, b.thread_id_x())}
    row = b.mul(b.block_id_y(), b.const_i32(atom.m))
    column = b.mul(b.block_id_x(), b.const_i32(atom.n))

    def load_a(b: IRBuilder, step: Value) -> Value:
        k = b.mul(step, b.const_i32(atom.k))
        return h.load_a_row_major_contiguous(b, A=p["A"], **lanes, m_tile_base=row, k_tile_base=k, K=spec.K)

    def load_b(b: IRBuilder, step: Value) -> Value:
        k = b.mul(step, b.const_i32(atom.k))
        return h.load_b_col_strided_scalars(b, B=p["B"], **lanes, n_tile_base=column, k_tile_base=k, N=spec.N)

    sums = h.mfma_k_loop(b, K=spec.K, atom=atom, load_a=load_a, load_b=load_b)
    h.store_acc_to_global(
        b, C=p["C"], **lanes, m_tile_base=row, n_tile_base=column, acc=sums, N=spec.N, out_dtype=spec.dtype
    )
    return b.kernel


def build(arch: str, **config: Any) -> KernelDef:
    return build_mfma_gemm(MfmaGemmSpec(**config), arch)


def check(run: Run, arch: str, **config: Any) -> None:
    spec = MfmaGemmSpec(**config)
    a = operand(arch, spec.dtype, spec.M, spec.K)
    b = operand(arch, spec.dtype, spec.K, spec.N)
    c = run.device.empty((spec.M, spec.N), NUMPY_TYPES[spec.dtype])
    run(a.memory, b.memory, c, spec.M, spec.N, spec.K, grid=mfma_gemm_grid(spec), block=spec.block_size)
    assert_equal(c, rounded(a.values @ b.values, spec.dtype))


def configs(arch: str) -> list[dict[str, Any]]:
    listed = table(
        "M N K dtype tile_m tile_n kpack",
        (48, 80, 96, "f16", 16, 16, True),
        (64, 96, 48, "bf16", 32, 32, True),
        (48, 80, 112, "f16", 16, 16, False),
        (32, 48, 16, "bf16", 16, 16, False),
        (96, 64, 40, "f16", 32, 32, False),
    )
    return [config for config in listed if is_valid_spec(MfmaGemmSpec(**config), arch)[0]]


MFMA_GEMM = Family(
    "mfma_gemm",
    build,
    archs=[arch for arch in DEFAULT_TARGETS if TARGETS[arch].wave_size == 64],
    configs=configs,
    check=check,
    budget={**NO_SPILLS, "vgprs": 80, "lds_bytes": 0, **counters(conflicts=0, coalescing=0.2, occupancy=6)},
)
