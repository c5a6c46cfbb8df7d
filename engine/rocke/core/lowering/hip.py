"""The HIP lowering: control flow as C++ statements, and the kernel's declaration."""

from rocke.core.functions import string_literal
from rocke.core.literals import hip_literal
from rocke.core.lowering.walker import Walker
from rocke.core.nodes import Op, Region
from rocke.core.signature import Resolved
from rocke.core.types import PtrType, Type
from rocke.data.hip import PROLOGUE, RESERVED_NAMES
from rocke.data.limits import TILE_ALIGNMENT
from rocke.data.ops.atomics import CHECK_WORD
from rocke.data.ops.gfx1250 import NAMED_BARRIERS


class HipLowering(Walker):
    language = "hip"

    def literal(self, t: Type, bits: int) -> str:
        return hip_literal(t, bits)

    def parameter(self, name: str, resolved: Resolved) -> str:
        t = resolved.results[0]
        restrict = isinstance(t, PtrType) and resolved.attrs.get("noalias") is not False
        return f"{self.spell(t)} __restrict__ {name}" if restrict else f"{self.spell(t)} {name}"

    def statement(self, text: str) -> None:
        self.write(f"{self.indent}{text}\n")

    def declare_block(self, base: str, size: int) -> None:
        self.statement(f"__shared__ __attribute__((aligned({TILE_ALIGNMENT}))) unsigned char lds_{base}[{size}];")

    def declare_tile(self, base: str, t: Type, block: str, offset: int) -> str:
        self.statement(f"{self.spell(t)} v_{base} = ({self.spell(t)})(lds_{block} + {offset});")
        return f"v_{base}"

    def with_location(self, line: str) -> str:
        assert self.location
        return f"#line {self.location[1]} {string_literal('hip', self.location[0])}\n{line}\n"

    def nested(self, region: Region, bases: list[str], may_swap: bool) -> None:
        """A region's statements, then the assignment of what it yields to the variables with these bases."""
        self.indent += "  "
        yielded = self.region(region)
        if may_swap and len(bases) > 1:
            for base, text in zip(bases, yielded, strict=True):
                self.statement(f"auto t_{base}_next = {text};")
            yielded = [f"t_{base}_next" for base in bases]
        for base, text in zip(bases, yielded, strict=True):
            self.statement(f"v_{base} = {text};")
        self.indent = self.indent[2:]

    def rolled_loop(self, op: Op, bases: list[str]) -> None:
        iv = f"v_{bases[0]}"
        (lower, upper, step, *starts) = self.texts(op.operands)
        for base, result, start in zip(bases[1:], op.results, starts, strict=True):
            self.statement(f"{self.spell(result.type)} v_{base} = {start};")
        self.statement(f"for ({self.spell(op.operands[0].type)} {iv} = {lower}; {iv} < {upper}; {iv} += {step}) {{")
        self.nested(op.regions[0], bases[1:], may_swap=True)
        self.statement("}")

    def branch(self, op: Op) -> list[str]:
        bases = [self.fresh(result.name) for result in op.results]
        for base, result in zip(bases, op.results, strict=True):
            self.statement(f"{self.spell(result.type)} v_{base};")
        for region, opening in zip(op.regions, (f"if ({self.text[op.operands[0].name]}) {{", "} else {"), strict=False):
            self.statement(opening)
            self.nested(region, bases, may_swap=False)
        self.statement("}")
        return [f"v_{base}" for base in bases]

    def module(self, parameters: str, attributes: list[str]) -> str:
        name = self.kernel.name
        reserved = name in RESERVED_NAMES or name[0] == "_"
        identifier = f"kernel_{name}" if reserved else name
        head = f'extern "C" __global__ {" ".join(attributes)} void {identifier}({parameters})'
        label = f'{head} asm("{name}");\n' if reserved else ""
        declared = ""
        if "check_word" in self.traits:
            declared += f'extern "C" {{ __attribute__((device)) int {CHECK_WORD}{name}; }}\n'
        if "named_barriers" in self.traits:
            declared += NAMED_BARRIERS.hip
        # Left to itself clang fuses multiplies into adds, and the two lowerings would round differently.
        return f"{PROLOGUE}\n{declared}{label}{head} {{\n#pragma clang fp contract(off)\n{''.join(self.pieces)}}}\n"
