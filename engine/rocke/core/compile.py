"""From a kernel to a code object, in one call."""

import sys
import time
from dataclasses import dataclass, field

from rocke import toolchain
from rocke.core.ir_print import print_ir
from rocke.core.llvm_profile import resolve_flavor
from rocke.core.lower_llvm import lower_kernel_to_llvm
from rocke.core.nodes import KernelDef
from rocke.core.switches import switched_on
from rocke.data.flavors import TRIPLE


@dataclass(frozen=True)
class KernelArtifact:
    kernel: KernelDef = field(repr=False)
    isa: str
    llvm_text: str = field(repr=False)
    hsaco: bytes = field(repr=False)  # what a GPU runtime loads
    timings: dict[str, float]  # milliseconds, by phase

    @property
    def kernel_name(self) -> str:
        return self.kernel.name

    @property
    def ir_text(self) -> str:
        return print_ir(self.kernel)


def compile_kernel(kernel: KernelDef, *, arch: str, llvm_flavor: str | None = None) -> KernelArtifact:
    """Lower, compile and link. Raises `CompileError` if the compiler rejects it, `MissingRequirement` with none.

    ROCKE_DEBUG=1 prints the IR and the compiler to standard error, and ROCKE_TIME=1 the timings.
    """
    flavor, started = resolve_flavor(llvm_flavor), time.perf_counter()
    text = lower_kernel_to_llvm(kernel, llvm_flavor=flavor, arch=arch)
    lowered, compiler = time.perf_counter(), toolchain.find_compiler(flavor)
    if switched_on("ROCKE_DEBUG"):
        print(f"{print_ir(kernel)}compiling for {arch} at {flavor}: {compiler.description}", file=sys.stderr)
    verdict = compiler.verdict(text, arch)
    if verdict.status == "cannot_judge":
        from rocke.requirements import MissingRequirement  # brings unittest with it, which is slow to import

        raise MissingRequirement(flavor, verdict.reason)
    if not verdict.code:
        raise toolchain.CompileError(verdict)
    timings = {"lower": 1000 * (lowered - started), "compile": 1000 * (time.perf_counter() - lowered)}
    if switched_on("ROCKE_TIME"):
        print(f"{kernel.name}:", ", ".join(f"{phase} {ms:.1f} ms" for phase, ms in timings.items()), file=sys.stderr)
    return KernelArtifact(kernel, f"{TRIPLE}--{arch}", text, verdict.code.image, timings)
