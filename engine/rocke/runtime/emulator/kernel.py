"""One kernel, translated: its signature, its objects and its program."""

import re
from dataclasses import replace
from typing import NamedTuple

from rocke.data.targets import MAX_THREADS_PER_BLOCK, TARGETS, Target

from ..names import pick, plain_name
from ..signature import Parameter, Signature
from .assemble import Assembled, assemble
from .bits import from_words, word_count
from .context import Context, Value
from .forwarding import forward
from .llvm import syntax, types
from .llvm.locations import Site
from .llvm.operands import FLOAT_NAMES
from .llvm.syntax import Instruction, Module
from .memory import size_of
from .objects import Object
from .pointers import space_of
from .translate import MOST_ROWS_IN_A_VALUE, Translator

_CHECKED_ATTRIBUTES = ("noalias", "readonly", "writeonly", "nonnull", "dereferenceable", "align")


class Kernel(NamedTuple):
    module: Module
    signature: Signature
    objects: list[Object]
    stores_anywhere: bool
    program: Assembled


def translate_kernel(module: Module, name: str | None, target: Target) -> Kernel:
    function = module.functions[pick([symbol for symbol, each in module.functions.items() if each.is_kernel], name)]
    attributes = module.attributes_of(function)
    _check_target(module, attributes.get("target-cpu", ""), target)
    context = Context(module, target, Site(Instruction("define", function.line)))
    code = context.code

    parameters, arguments, rows = [], [], list[int]()
    for position, declared in enumerate(function.parameters):
        parameters.append(_describe(context, position, declared))
        is_pointer = declared.type.kind == "ptr"
        words = code.fresh(word_count(declared.type))
        base = context.add_object(Object("parameter", parameter=position)) if is_pointer else 0
        arguments.append(Value(declared.type, from_words(context, words, declared.type), base))
        rows += words
    if any("llvm.amdgcn.s.setreg" in line for line in module.lines):
        (context.saturates,) = code.compute("move", (context.saturates,))
    Translator(context).inline(function, arguments, None)
    code.perform("trap")  # never reached; the last block may be one that no lane leaves
    if any(each.opcode == "alloca" for each in next(iter(function.blocks.values()))):
        forward(code, context.locals)

    # Two `__restrict__` inputs may be one array. Unoptimised text does not say readonly, but its stores show it.
    for object in context.objects:
        if object.kind == "parameter" and not object.store and not context.stores_anywhere:
            parameter = parameters[object.parameter]
            parameters[object.parameter] = replace(parameter, attrs={**parameter.attrs, "readonly": True})

    limit = re.fullmatch(r"\d+, *(\d{1,4})", attributes.get("amdgpu-flat-work-group-size", ""), re.ASCII)
    most_threads = min(int(limit[1]), MAX_THREADS_PER_BLOCK) if limit else MAX_THREADS_PER_BLOCK
    static_lds = sum(object.size for object in context.objects if object.kind == "lds")
    signature = Signature(plain_name(function.name), tuple(parameters), most_threads, None, static_lds)
    return Kernel(module, signature, context.objects, context.stores_anywhere, assemble(code, tuple(rows)))


def _check_target(module: Module, compiled_for: str, target: Target) -> None:
    if module.triple and not module.triple.startswith(("amdgcn", "amdgpu")):
        raise ValueError(f"the text is for {module.triple}, not for an AMD GPU")
    if compiled_for in TARGETS and TARGETS[compiled_for].isa != target.isa:
        raise ValueError(f"the text was compiled for {compiled_for}, but the device is {target.name}")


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
