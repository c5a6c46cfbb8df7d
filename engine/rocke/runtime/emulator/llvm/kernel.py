"""LLVM text as a device sees it: its kernels and its variables."""

import re
from collections.abc import Iterator
from dataclasses import replace

from rocke.data.targets import MAX_THREADS_PER_BLOCK, TARGETS, Target

from ...names import pick, plain_name, symbol_of
from ...signature import Parameter, Signature
from ..program.ballots import check_narrowed_ballots
from ..program.finish import finish
from ..program.forwarding import forward
from ..program.kernel import Initial, Kernel, Variable
from ..program.objects import Object
from ..program.provenance import follow_pointers
from ..semantics import types
from ..semantics.bits import from_words, word_count
from ..semantics.memory import size_of
from ..semantics.pointers import space_of
from ..semantics.types import FLOAT_NAMES
from ..semantics.values import Value
from . import syntax
from .context import Context
from .globals import element_size, initial_contents
from .syntax import Function, Module, metadata
from .translate import MOST_ROWS_IN_A_VALUE, Translator

_CHECKED_ATTRIBUTES = ("noalias", "readonly", "writeonly", "nonnull", "dereferenceable", "align")


class LlvmText:
    """A `FrontEnd`. With `zeroes_locals`, we had clang mark the declarations of locals: see `mark_lifetimes`."""

    level = "ir"

    def __init__(self, text: str, target: Target, zeroes_locals: bool, is_lazy: bool = False) -> None:
        self.text = text
        self.target = target
        self.zeroes_locals = zeroes_locals
        self.module = syntax.parse(text, is_lazy)
        self.lines = self.module.lines
        self.variables = {
            symbol: Variable(plain_name(symbol), each.type.size, element_size(each), each.is_constant, each.is_private)
            for symbol, each in self.module.globals.items()
            if each.space != types.LDS
        }

    def files(self) -> Iterator[str]:
        return metadata.files(self.module)

    def initial_contents(self, symbol: str) -> Initial:
        return initial_contents(self.module, symbol, self.target)

    def has_kernel(self, symbol: str) -> bool:
        return symbol in self.module.functions and self.module.functions[symbol].is_kernel

    def argument_offsets(self, symbol: str) -> list[int]:
        """Where a kernel's arguments lie when a program packs them into one block."""
        offsets = []
        end = 0
        for _, type, attributes in self.module.functions[symbol].parameters:
            passed = attributes.get("byref", type)
            offsets.append(end + -end % (attributes.get("align", passed.align) if passed is not type else type.align))
            end = offsets[-1] + passed.size
        return offsets

    def kernel(self, name: str | None) -> Kernel:
        kernels = [symbol for symbol, each in self.module.functions.items() if each.is_kernel]
        function = self.module.functions[pick(kernels, symbol_of(self.text, name))]
        context = Context(self.module, self.target, function.line)
        _check_target(context, self.module.attributes_of(function))
        parameters = [_describe(context, position, each) for position, each in enumerate(function.parameters)]
        words = [context.fresh(word_count(declared.type)) for declared in function.parameters]
        arguments = [_argument(context, function, position, rows) for position, rows in enumerate(words)]
        if "llvm.amdgcn.s.setreg" in self.text:
            (context.saturates,) = context.compute("move", (context.saturates,))
        Translator(context, self.zeroes_locals).inline(function, arguments, None)
        context.perform("trap")  # never reached; the last block may be one that no lane leaves

        check_narrowed_ballots(context)
        stores_anywhere = follow_pointers(context)
        if any(each.opcode == "alloca" for each in next(iter(function.blocks.values()))):
            forward(context)
        # Two `__restrict__` inputs may be one array. Unoptimised text does not say readonly, but its stores show it.
        for each in context.objects:
            if each.kind == "parameter" and not each.may_be_written and not stores_anywhere:
                parameter = parameters[each.parameter]
                parameters[each.parameter] = replace(parameter, attrs={**parameter.attrs, "readonly": True})
        signature = _signature(context, function, parameters)
        program = finish(context, sum(words, ()))
        placed = list(context.placed)
        wave_size = self.target.wave_size
        kernel = Kernel(function.name, signature, context.objects, placed, stores_anywhere, program, wave_size)
        return kernel._replace(uses_fp8=context.uses_fp8)


def _argument(context: Context, function: Function, position: int, words: tuple[int, ...]) -> Value:
    type = function.parameters[position].type
    if type.kind == "ptr":
        return Value(type, context.add_object(Object("parameter", parameter=position), words))
    return Value(type, from_words(context, words, type))


def _signature(context: Context, function: Function, parameters: list[Parameter]) -> Signature:
    sizes = context.module.attributes_of(function).get("amdgpu-flat-work-group-size", "")
    limit = re.fullmatch(r"\d+, *(\d{1,4})", sizes, re.ASCII)
    return Signature(
        plain_name(function.name),
        tuple(parameters),
        max_threads=min(int(limit[1]), MAX_THREADS_PER_BLOCK) if limit else MAX_THREADS_PER_BLOCK,
        static_lds=sum(each.size for each in context.objects if each.kind == "lds"),
        exact_block=_required_block(context.module, function),
    )


def _required_block(module: Module, function: Function) -> tuple[int, ...] | None:
    if "!reqd_work_group_size" not in function.attributes:
        return None
    position = function.attributes.index("!reqd_work_group_size")
    tokens = metadata.flattened(module, function.attributes[position + 1 : position + 2])
    sides = tuple(int(token) for token in tokens if token.isdecimal() and len(token) < 10)
    return sides if len(sides) == 3 else None


def _check_target(context: Context, attributes: dict[str, str]) -> None:
    triple = context.module.triple
    target = context.target
    compiled_for = attributes.get("target-cpu", "")
    if triple and not triple.startswith(("amdgcn", "amdgpu")):
        raise ValueError(f"the text is for {triple}, not for an AMD GPU")
    if compiled_for in TARGETS and TARGETS[compiled_for].isa != target.isa:
        raise ValueError(f"the text was compiled for {compiled_for}, but the device is {target.name}")
    if target.wave_size == 32 and "+wavefrontsize64" in attributes.get("target-features", "").split(","):
        context.unsupported(f"waves of 64 lanes on {target.name}")


def _describe(context: Context, position: int, declared: syntax.Parameter) -> Parameter:
    name, type, attributes = declared
    name = f"#{position + 1}" if name.isdigit() else name.removesuffix(".coerce")  # clang's suffix
    context.require(type.rows, f"a parameter cannot be {type}")
    if type.kind == "ptr":
        if space_of(context, type) in (types.LDS, types.PRIVATE):
            context.unsupported(f"a kernel parameter of type {type}")
        if isinstance(passed := attributes.get("byref") or attributes.get("byval"), types.Type):
            return Parameter(name, "bytes", passed.size)
        return Parameter(
            name, "pointer", 8, None, {key: attributes[key] for key in _CHECKED_ATTRIBUTES if key in attributes}
        )
    if type.size > MOST_ROWS_IN_A_VALUE:
        context.unsupported(f"a kernel parameter as large as {type}")
    if type.kind == "int":
        return Parameter(name, "integer", size_of(type), "i1" if type is types.I1 else None)
    return Parameter(name, "float" if type in FLOAT_NAMES else "bytes", size_of(type), FLOAT_NAMES.get(type))
