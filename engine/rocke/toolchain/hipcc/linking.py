"""Link the device code of files that were compiled with -fgpu-rdc. This happens when the program runs."""

from collections.abc import Sequence

from rocke.requirements import MissingRequirement

from .. import steps
from ..compiler import Toolchain
from ..locate import find_compiler
from ..offload_bundle import KeptIr
from ..verdict import CompileError


def linked_ir(parts: Sequence[KeptIr], arch: str) -> KeptIr:
    flavor = parts[0].flavor
    return KeptIr(_linked([part.text for part in parts], _toolchain(flavor), arch), flavor)


def linked_code(parts: Sequence[KeptIr], arch: str) -> bytes:
    toolchain = _toolchain(parts[0].flavor)
    verdict = toolchain.verdict(_linked([part.optimisable for part in parts], toolchain, arch), arch)
    if not verdict.code:
        raise CompileError(verdict)
    return verdict.code.image


def _toolchain(flavor: str) -> Toolchain:
    toolchain = find_compiler(flavor)
    if not toolchain.clang:
        raise MissingRequirement(flavor, f"device code from -fgpu-rdc is linked by clang: {toolchain.missing}")
    return toolchain


def _linked(texts: Sequence[str], toolchain: Toolchain, arch: str) -> str:
    assert toolchain.compiler
    with steps.scratch() as folder:
        return steps.link_ir(toolchain.compiler, folder, arch, texts)
