"""What must hold of a sample. Each check raises a Finding, and runs in a child process that may die of it."""

import functools
import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pytest_rocke.checks.lowering import HIP, Finding, assert_same
from rocke.core import extension
from rocke.core.backend import ENGINES, get_engine
from rocke.core.ir_print import print_ir
from rocke.core.ir_serialize import parse, serialize
from rocke.core.passes import optimize_kernel
from rocke.core.refusal import is_refusal
from rocke.core.verify import verify
from rocke.runtime import HazardWarning, KernelFault, Source, open_device
from rocke.toolchain import ToolchainError, find_compiler

from .launching import Outputs, arguments_of, first_difference, launch, outputs_among

_REFUSED = "refused with "


class Sample(NamedTuple):
    text: str  # serialized IR
    arch: str
    flavor: str
    expected: tuple[tuple[str, bytes], ...] = ()  # the bytes of each output array, where NumPy knows them


def _outcome(action: Callable[[], str]) -> str:
    try:
        return action()
    except Exception as error:
        if not is_refusal(error):
            raise
        return f"{_REFUSED}{type(error).__name__}: {error}\n"


def _agreed(sample: Sample, flavor: str) -> str:
    lowerings = (get_engine(name).lower_serialized for name in ENGINES)
    python, cpp = (
        _outcome(functools.partial(each, sample.text, arch=sample.arch, flavor=flavor)) for each in lowerings
    )
    assert_same(python, cpp, f"the engines differ at {flavor}", ("python", "cpp"))
    return python


def check_mutant(sample: Sample) -> str:
    """Returns how far the text got."""
    lowered = _agreed(sample, sample.flavor)
    if lowered.startswith(f"{_REFUSED}ValueError: line "):
        return "unreadable"
    kernel = parse(sample.text)
    print_ir(kernel)
    errors = [found.message for found in verify(kernel) if found.severity == "error"]
    native = extension.load().verify_serialized_ir(sample.text)
    assert_same("\n".join(errors), "\n".join(native), "the verifiers differ", ("python", "cpp"))
    if errors:
        return "unsound"
    optimize_kernel(kernel)
    parse(serialize(kernel))
    return "refused" if lowered.startswith(_REFUSED) else "lowered"


def check_bytes(sample: Sample) -> str:
    assert_same(sample.text, serialize(parse(sample.text)), "the text changes when read", ("written", "read"))
    for flavor in (sample.flavor, HIP):
        if (lowered := _agreed(sample, flavor)).startswith(_REFUSED):
            raise Finding(f"a valid kernel is {lowered}", "refused")
    return "equal"


def _numbers(sample: Sample, via: str = "llvm", optimised: bool = False) -> Outputs:
    kernel = parse(sample.text)
    if optimised:
        optimize_kernel(kernel)
    return launch(open_device(sample.arch, "emulator").load(kernel, via, sample.flavor), kernel)


def _assert_same_numbers(one: Outputs, other: Outputs, subjects: str) -> None:
    if difference := first_difference(one, other):
        raise Finding(f"{subjects} give different numbers: {difference}", subjects)


def check_passes(sample: Sample) -> str:
    _assert_same_numbers(_numbers(sample), _numbers(sample, optimised=True), "the plain and the optimised kernel")
    return "equal"


def check_numbers(sample: Sample) -> str:
    _assert_same_numbers(_numbers(sample), _numbers(sample, via="hip"), "LLVM and HIP")
    return "equal"


def check_machine_code(sample: Sample) -> str:
    kernel = parse(sample.text)
    text = _agreed(sample, sample.flavor)
    arrays = outputs_among(arguments_of(kernel))
    expected = {name: np.frombuffer(data, arrays[name].dtype) for name, data in sample.expected}
    subjects = {
        "ir": "the IR",
        "machine": f"the IR is right, but the machine code of {find_compiler(sample.flavor).compiler}",
    }
    for level, subject in subjects.items():
        source = Source("llvm", text, flavor=sample.flavor, level=level)
        try:
            with warnings.catch_warnings(action="error", category=HazardWarning):
                found = launch(open_device(sample.arch, "emulator").load_lowered(kernel, source), kernel)
        except (KernelFault, HazardWarning) as fault:
            raise Finding(f"{subject} is at fault: {fault}", level) from None
        if difference := first_difference(found, expected):
            raise Finding(f"{subject} differs from NumPy: {difference}", level)
    return "equal"


def check_compiles(sample: Sample) -> str:
    for flavor, language in ((sample.flavor, "llvm"), (HIP, "hip")):
        verdict = find_compiler(sample.flavor).verdict(_agreed(sample, flavor), sample.arch, language)
        if verdict.status == "cannot_judge" or not verdict.lasting:
            raise ToolchainError(verdict.reason)
        if verdict.status == "rejected":
            raise Finding(f"the {language} text does not compile: {verdict.reason}", f"{language} does not compile")
    return "linked"
