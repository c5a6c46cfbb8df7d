"""From a kernel to a code object, in one call."""

import contextlib
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass, field

from rocke import toolchain
from rocke.core.backend import lower_with_backend
from rocke.core.ir_print import print_ir
from rocke.core.llvm_profile import resolve_flavor
from rocke.core.nodes import KernelDef
from rocke.core.passes import PassStats, optimize_kernel
from rocke.core.switches import switched_on
from rocke.data.flavors import TRIPLE


@dataclass(frozen=True)
class KernelArtifact:
    """What `compile_kernel` gives: the code object, the LLVM IR that it was made from, and the time that took."""

    kernel: KernelDef = field(repr=False)
    isa: str
    llvm_text: str = field(repr=False)
    hsaco: bytes = field(repr=False)  # what a GPU runtime loads
    timings: dict[str, float]  # milliseconds, by phase
    pass_stats: PassStats = field(default_factory=PassStats)
    has_ir_text: bool = field(default=True, repr=False)

    @property
    def kernel_name(self) -> str:
        """The kernel's symbol in the code object."""
        return self.kernel.name

    @property
    def ir_text(self) -> str:
        """The kernel as `print_ir` shows it, or "" if that text was not asked for."""
        return print_ir(self.kernel) if self.has_ir_text else ""

    @property
    def hsaco_bytes(self) -> int:
        """The size of the code object."""
        return len(self.hsaco)


@contextlib.contextmanager
def _timed(timings: dict[str, float], *phases: str) -> Iterator[None]:
    started = time.perf_counter()
    yield
    timings.update(dict.fromkeys(phases, 1000 * (time.perf_counter() - started)))


def compile_kernel(
    kernel: KernelDef,
    *,
    arch: str | None = None,
    isa: str = f"{TRIPLE}--gfx950",
    capture_ir_text: bool = True,
    optimize_ir: bool = False,
    backend: str | None = None,
    llvm_flavor: str | None = None,
) -> KernelArtifact:
    """Lower, compile and link. Raises `CompileError` if the compiler rejects it, `MissingRequirement` with none.

    `arch` is a target id, which may have features, and wins over `isa`. `optimize_ir` first runs `optimize_kernel`, in
    place. ROCKE_DEBUG=1 prints the IR and the compiler to standard error, and ROCKE_TIME=1 the timings.
    """
    from rocke.core import arch as targets  # brings the matrix catalog with it, which `import rocke` does without

    target = targets.compiler_target_from_target_id(targets.target_id_from_isa(isa) if arch is None else arch)
    flavor = resolve_flavor(llvm_flavor)
    stats = PassStats()
    # rocKE's phases. Here the kernel arrives built, and the compiler's three steps are one call, timed as the last.
    timings = dict.fromkeys(("ir_opt", "ir_build", "comgr_bc", "comgr_relocatable"), 0.0)
    with _timed(timings, "total"):
        if optimize_ir:
            with _timed(timings, "ir_opt"):
                stats = optimize_kernel(kernel)
        with _timed(timings, "lower", "ir_lower_llvm"):
            text = lower_with_backend(kernel, targets.base_arch_from_target_id(target), flavor, backend)
        with _timed(timings, "compile", "comgr_executable"):
            image = _link(kernel, text, target, flavor)
    if switched_on("ROCKE_TIME"):
        print(f"{kernel.name}: lower {timings['lower']:.1f} ms, compile {timings['compile']:.1f} ms", file=sys.stderr)
    return KernelArtifact(kernel, f"{TRIPLE}--{target}", text, image, timings, stats, capture_ir_text)


def _link(kernel: KernelDef, text: str, target: str, flavor: str) -> bytes:
    compiler = toolchain.find_compiler(flavor)
    if switched_on("ROCKE_DEBUG"):
        print(f"{print_ir(kernel)}compiling for {target} at {flavor}: {compiler.description}", file=sys.stderr)
    verdict = compiler.verdict(text, target)
    if verdict.status == "cannot_judge":
        from rocke.requirements import MissingRequirement  # brings unittest with it, which is slow to import

        raise MissingRequirement(flavor, verdict.reason)
    if not verdict.code:
        raise toolchain.CompileError(verdict)
    return verdict.code.image
