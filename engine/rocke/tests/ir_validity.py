"""rocKE's helpers for asking a real compiler, the arbiter, about LLVM text."""

import re
from typing import NoReturn

from rocke.core.llvm_profile import default_flavor
from rocke.core.lower_llvm import lower_kernel_to_llvm
from rocke.core.nodes import KernelDef
from rocke.data.flavors import FLAVORS
from rocke.tests.lanes import skip_unless_required
from rocke.toolchain import CodeObject, Toolchain, find_compiler

_INSTRUCTION = re.compile(r"^\t([a-z][^;\n]*)", re.MULTILINE)


def arbiter_llvm_flavor() -> tuple[str | None, str]:
    """The default flavor if it has a compiler, else the newest that does, else None; and the compiler or the reason."""
    arbiter = _arbiter()
    return None if arbiter.missing else arbiter.flavor, arbiter.description


def require_arbiter_llvm_flavor() -> str:
    if (arbiter := _arbiter()).missing:
        _cannot_judge(arbiter.flavor, arbiter.description)
    return arbiter.flavor


def arbiter_verdict(ir_text: str, target: str) -> tuple[str, str]:
    """`accepted`, `rejected` or `cannot_judge`, from compiling and linking; and the compiler's words."""
    verdict = _arbiter(ir_text).verdict(ir_text, target)
    return verdict.status, verdict.reason


def assert_target_accepts(ir_text: str, target: str) -> None:
    __tracebackhide__ = True
    _linked(ir_text, target)


def assert_kernel_target_accepts(kernel: KernelDef, target: str) -> None:
    __tracebackhide__ = True
    _linked(lower_kernel_to_llvm(kernel, llvm_flavor=require_arbiter_llvm_flavor(), arch=target), target)


def target_instructions(ir_text: str, target: str) -> list[str]:
    """The instructions that the text compiles to, with their operands."""
    code = _linked(ir_text, target).assembly.partition(".amdgpu_metadata")[0]
    return [" ".join(line.split()) for line in _INSTRUCTION.findall(code)]


def target_mnemonics(ir_text: str, target: str) -> list[str]:
    return [instruction.split()[0] for instruction in target_instructions(ir_text, target)]


def _arbiter(ir_text: str = "") -> Toolchain:
    """Text that has a flavor's datalayout goes to that flavor's compiler, if there is one."""
    default = default_flavor()
    flavors = sorted([default, *reversed(FLAVORS)], key=lambda name: f'"{FLAVORS[name].datalayout}"' not in ir_text)
    return next((found for found in map(find_compiler, flavors) if not found.missing), None) or find_compiler(default)


def _linked(ir_text: str, target: str) -> CodeObject:
    __tracebackhide__ = True
    arbiter = _arbiter(ir_text)
    verdict = arbiter.verdict(ir_text, target)
    if verdict.status == "cannot_judge":
        _cannot_judge(arbiter.flavor, verdict.reason)
    if not verdict.code:
        raise AssertionError(verdict.reason)
    return verdict.code


def _cannot_judge(flavor: str, reason: str) -> NoReturn:
    skip_unless_required(flavor, reason, "ROCKE_REQUIRE_COMPILER_TOOLS")
