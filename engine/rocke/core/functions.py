"""The `{@name}` placeholders: the irregular parts of entries. Each returns a fact, or more template to expand."""

import math
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, cast

from rocke.core.refusal import utf8
from rocke.core.type_facts import SPELLERS
from rocke.core.types import SmemType, lane_count
from rocke.data.ops.intrinsics import intrinsic
from rocke.data.ops.schema import as_text
from rocke.data.targets import EXPCNT_BITS, TARGETS, Target

if TYPE_CHECKING:
    from rocke.core.facts import Facts

_ASM_SYNTAX = re.compile(r"\$\$|\$([0-9])|\$\{([0-9]+)\}|[%{}]")


def string_literal(language: str, text: str) -> str:
    """Users' text as a quoted string. Braces are escaped too, so that it stays text inside a template."""
    escape = b"\\%02X" if language == "llvm" else b"\\%03o"
    return '"' + re.sub(rb'[^ -~]|["\\{}?]', lambda match: escape % match[0][0], utf8(text)).decode() + '"'


def total_lanes(facts: "Facts") -> str:
    return str(sum(map(lane_count, facts.operands)))


def lane_fit(facts: "Facts") -> str:
    return as_text(0 <= facts.attrs["index"] < lane_count(facts.operands[0]))


def high_against_low(facts: "Facts") -> str:
    """Whether the two are in order."""
    return as_text(facts.attrs["high"] >= facts.attrs["low"])


def cluster_size(facts: "Facts") -> str:
    return str(math.prod(facts.attrs.values()))


def pack(facts: "Facts") -> str:
    if facts.language == "hip":
        return "{ " + ", ".join(f"{{#{lane}}}" for lane in facts.variadic) + " }"
    lines = []
    vector = "poison"
    for lane in facts.variadic:
        target = f"{{%{lane}}} = " if lane + 1 in facts.variadic else ""
        lines.append(f"{target}insertelement {{result.type}} {vector}, {{result.elem.type}} {{#{lane}}}, i32 {lane}")
        vector = f"{{%{lane}}}"
    return "\n".join(lines)


def concat(facts: "Facts") -> str:
    first, second = map(lane_count, facts.operands)
    if facts.language == "hip":
        lanes = [f"{{a}}[{lane}]" for lane in range(first)] + [f"{{b}}[{lane}]" for lane in range(second)]
        return "{ " + ", ".join(lanes) + " }"

    def mask(lanes: list[int]) -> str:
        return f"<{len(lanes)} x i32> <{', '.join(f'i32 {lane}' for lane in lanes)}>"

    # shufflevector takes two vectors of one length, so the shorter is first padded with copies of its last lane.
    width = max(first, second)
    widen = ""
    operands = []
    for name, count in (("a", first), ("b", second)):
        operand = f"{{{name}}}"
        if count < width:
            padded = mask([min(lane, count - 1) for lane in range(width)])
            widen = f"{{%wide}} = shufflevector {{{name}.type}} {operand}, {{{name}.type}} poison, {padded}\n"
            operand = "{%wide}"
        operands.append(f"<{width} x {{a.elem.type}}> {operand}")
    return f"{widen}shufflevector {', '.join(operands)}, {mask([*range(first), *range(width, width + second)])}"


def scatter(facts: "Facts") -> str:
    return "\n".join(
        f"{{%index{lane}}} = extractelement {{addrs.type}} {{addrs}}, i32 {lane}\n"
        f"{{%value{lane}}} = extractelement {{values.type}} {{values}}, i32 {lane}\n"
        f"{{%at{lane}}} = getelementptr inbounds {{values.elem.type}}, {{ptr.type}} {{ptr}}, i32 {{%index{lane}}}\n"
        f"store {{values.elem.type}} {{%value{lane}}}, {{ptr.type}} {{%at{lane}}}, align {{values.elem.align}}"
        for lane in range(lane_count(facts.type("values")))
    )


def tile_address(facts: "Facts") -> str:
    """The address of `smem[indices]`."""
    shape = cast(SmemType, facts.type("smem")).shape
    if facts.language == "hip":
        strides = [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
        terms = [f"{{#{index}}} * {stride}" for index, stride in zip(facts.variadic, strides, strict=True)]
        return f"{{smem}} + ({' + '.join(terms).removesuffix(' * 1')})"
    row = "".join(f"[{length} x " for length in shape[1:]) + "{smem.elem.type}" + "]" * len(shape[1:])
    indices = "".join(f", {{#{index}.type}} {{#{index}}}" for index in facts.variadic)
    return f"getelementptr inbounds {row}, ptr addrspace(3) {{smem}}{indices}"


def _split_wait(language: str, counter: str, count: int) -> str:
    llvm, hip = intrinsic(f"s.wait.{counter}", f"i16 {count}", builtin=False)
    return llvm if language == "llvm" else hip


def _wait_word(target: Target, vmcnt: int, lgkmcnt: int, expcnt: int) -> int:
    def field(count: int, bits: int) -> int:
        most = (1 << bits) - 1
        return most if count < 0 else min(count, most)

    at = target.wait_word
    high, low = divmod(field(vmcnt, target.vmcnt_bits), 1 << at.vmcnt_low_bits)
    word = (low << at.vmcnt) | (high << at.vmcnt_high)
    word |= field(lgkmcnt, target.lgkmcnt_bits) << at.lgkmcnt
    return word | (field(expcnt, EXPCNT_BITS) << at.expcnt)


def _wait(facts: "Facts", vmcnt: int, lgkmcnt: int, expcnt: int) -> str:
    """Wait until each counter is at most its count; -1 leaves it alone, and a count too large is clamped."""
    target = TARGETS[facts.target]
    if target.split_counters:
        counts = {"vmcnt": vmcnt, "lgkmcnt": lgkmcnt, "expcnt": expcnt}
        return "\n".join(
            _split_wait(facts.language, counter.name, min(counts[counter.part_of], counter.most))
            for counter in target.split_counters
            if counts[counter.part_of] >= 0
        )
    word = _wait_word(target, vmcnt, lgkmcnt, expcnt)
    if facts.language == "llvm":
        return f"call void @llvm.amdgcn.s.waitcnt(i32 {word})"
    return f"__builtin_amdgcn_s_waitcnt({word})"


def wait(facts: "Facts") -> str:
    return _wait(facts, *(int(facts.text(counter)) for counter in ("vmcnt", "lgkmcnt", "expcnt")))


def wait_all(facts: "Facts") -> str:
    return _wait(facts, 0, 0, -1)


def wait_lds(facts: "Facts") -> str:
    return _wait(facts, -1, 0, -1)


def _constraints(facts: "Facts") -> tuple[list[str], list[str], list[str]]:
    """LLVM's list of constraints, parted into outputs, inputs and clobbers."""
    listed = [each.strip(" ") for each in facts.attrs["constraints"].split(",") if each.strip(" ")]
    inputs = [each for each in listed if each[0] not in "=~"]
    return [each for each in listed if each[0] == "="], inputs, [each for each in listed if each[0] == "~"]


def constraints_fit(facts: "Facts") -> str:
    outputs, inputs, _ = _constraints(facts)
    return as_text(len(outputs) == len(facts.given) and len(inputs) == len(facts.operands))


def constraint_counts(facts: "Facts") -> str:
    outputs, inputs, _ = _constraints(facts)
    return f"{len(outputs)} outputs and {len(inputs)} inputs"


def inline_asm(facts: "Facts") -> str:
    outputs, inputs, clobbers = _constraints(facts)
    language = facts.language
    template = facts.attrs["template"]
    volatile = facts.text("sideeffect") == "true"
    types = [SPELLERS[language](t) for t in facts.given]
    results = ["{result}"] if len(types) == 1 else [f"{{%{index}}}" for index in range(len(types))]
    if language == "hip":
        # LLVM writes an operand as $0 or ${0}, where C has %0; and C gives meanings to % and the braces.
        template = _ASM_SYNTAX.sub(
            lambda match: "$" if match[0] == "$$" else f"%{match[1] or match[2] or match[0]}", template
        )
        parts = (
            [f"{string_literal(language, each)}({result})" for each, result in zip(outputs, results, strict=True)],
            [f"{string_literal(language, each)}({{#{index}}})" for index, each in enumerate(inputs)],
            [string_literal(language, each.strip("~{}")) for each in clobbers],
        )
        declarations = "".join(f"{spelled} {result}\n" for spelled, result in zip(types, results, strict=True))
        lists = "".join(f" : {', '.join(part)}" for part in parts)
        return f"{declarations}asm{' volatile' if volatile else ''}({string_literal(language, template)}{lists})"
    returned = f"{{ {', '.join(types)} }}" if len(types) > 1 else "".join(types) or "void"
    strings = ", ".join(string_literal(language, text) for text in (template, ",".join(outputs + inputs + clobbers)))
    arguments = ", ".join(f"{{#{index}.type}} {{#{index}}}" for index in facts.variadic)
    call = f"call {returned} asm{' sideeffect' if volatile else ''} {strings}({arguments})"
    if len(types) < 2:
        return call
    return f"{{%all}} = {call}" + "".join(
        f"\n{result} = extractvalue {returned} {{%all}}, {index}" for index, result in enumerate(results)
    )


FUNCTIONS: dict[str, Callable[["Facts"], str]] = {
    function.__name__: function
    for function in (
        total_lanes,
        lane_fit,
        high_against_low,
        cluster_size,
        pack,
        concat,
        scatter,
        tile_address,
        wait,
        wait_all,
        wait_lds,
        constraints_fit,
        constraint_counts,
        inline_asm,
    )
}
