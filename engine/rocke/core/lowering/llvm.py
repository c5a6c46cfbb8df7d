"""The LLVM lowering: control flow as blocks and phis, and the module around the kernel."""

from typing import Any

from rocke.core.functions import string_literal
from rocke.core.literals import llvm_literal
from rocke.core.lowering.walker import Walker
from rocke.core.nodes import KernelDef, Op
from rocke.core.signature import Resolved
from rocke.core.types import PtrType, Type
from rocke.data.flavors import FLAVORS, TRIPLE
from rocke.data.limits import TILE_ALIGNMENT
from rocke.data.ops.atomics import CHECK_WORD
from rocke.data.ops.gfx1250 import NAMED_BARRIERS
from rocke.data.ops.kernel import QUALIFIERS


class DebugInfo:
    """Line tables, and nothing more. Nodes 0 to 3 are fixed, and the rest are numbered as they are first needed."""

    SUBPROGRAM = "!3"

    def __init__(self, kernel: str) -> None:
        self.kernel = kernel
        self.numbers: dict[str, int] = {}

    def node(self, text: str) -> str:
        return f"!{self.numbers.setdefault(text, 4 + len(self.numbers))}"

    def location(self, file: str, line: int) -> str:
        file_node = self.node(f'!DIFile(filename: {string_literal("llvm", file)}, directory: "")')
        scope = self.node(f"!DILexicalBlockFile(scope: !3, file: {file_node}, discriminator: 0)")
        return self.node(f"!DILocation(line: {line}, scope: {scope})")

    def text(self) -> str:
        return f"""
!llvm.module.flags = !{{!0}}
!llvm.dbg.cu = !{{!2}}
!0 = !{{i32 2, !"Debug Info Version", i32 3}}
!1 = !DIFile(filename: "{self.kernel}", directory: "")
!2 = distinct !DICompileUnit(language: DW_LANG_Python, file: !1, emissionKind: LineTablesOnly)
!3 = distinct !DISubprogram(name: "{self.kernel}", file: !1, type: !DISubroutineType(types: !{{}}), \
spFlags: DISPFlagDefinition, unit: !2)
""" + "".join(f"!{number} = {text}\n" for text, number in self.numbers.items())


class LlvmLowering(Walker):
    language = "llvm"

    def __init__(self, kernel: KernelDef, target: str, flavor: str, **options: Any) -> None:
        super().__init__(kernel, target, flavor, **options)
        self.globals = ""
        self.debug = DebugInfo(kernel.name)

    def literal(self, t: Type, bits: int) -> str:
        return llvm_literal(t, bits)

    def parameter(self, name: str, resolved: Resolved) -> str:
        words = [self.spell(resolved.results[0])]
        facts = resolved.facts()
        if isinstance(resolved.results[0], PtrType):
            words += [qualifier for qualifier in QUALIFIERS if facts.text(qualifier) == "true"]
            if (alignment := facts.text("align")) != "1":
                words.append(f"align {alignment}")
            if (size := facts.text("dereferenceable")) != "0":
                words.append(f"dereferenceable({size})")
        return " ".join([*words, name])

    def declare_block(self, base: str, size: int) -> None:
        array = f"[{size} x i8] undef, align {TILE_ALIGNMENT}"
        self.globals += f"@{self.kernel.name}.{base} = internal addrspace(3) global {array}\n"

    def declare_tile(self, base: str, t: Type, block: str, offset: int) -> str:
        array = f"@{self.kernel.name}.{block}"
        return f"getelementptr inbounds (i8, ptr addrspace(3) {array}, i32 {offset})" if offset else array

    def with_location(self, line: str) -> str:
        assert self.location
        return f"{line}, !dbg {self.debug.location(*self.location)}\n" if line[0] == " " else f"{line}\n"

    def enter(self, label: str, branch: str = "") -> None:
        """End the open block with a branch, by default to `label`, and open that."""
        self.write(f"  br {branch or f'label %{label}'}\n{label}:\n")
        self.block = label

    def rolled_loop(self, op: Op, bases: list[str]) -> None:
        iv = bases[0]
        before = self.block
        lower, upper, step, *starts = self.texts(op.operands)
        index, *types = (self.spell(value.type) for value in (op.operands[0], *op.operands[3:]))
        self.enter(f"{iv}.header")
        phis = len(self.pieces)  # they name what the body yields, so they are written after it
        self.pieces.append("")
        self.write(f"  %{iv}.more = icmp slt {index} %{iv}, {upper}\n")
        self.enter(f"{iv}.body", f"i1 %{iv}.more, label %{iv}.body, label %{iv}.exit")
        yielded = self.region(op.regions[0])
        self.enter(f"{iv}.latch")
        self.write(f"  %{iv}.next = add nsw {index} %{iv}, {step}\n")
        self.enter(f"{iv}.exit", f"label %{iv}.header")
        self.pieces[phis] = "".join(
            f"  %{base} = phi {t} [ {first}, %{before} ], [ {then}, %{iv}.latch ]\n"
            for base, t, first, then in zip(
                bases, [index, *types], [lower, *starts], [f"%{iv}.next", *yielded], strict=True
            )
        )

    def branch(self, op: Op) -> list[str]:
        base = self.fresh("%if")
        labels = [f"{base}.{region.label}" for region in op.regions] + [f"{base}.end"]
        self.enter(labels[0], f"i1 {self.text[op.operands[0].name]}, label %{labels[0]}, label %{labels[1]}")
        arms = []
        for region, following in zip(op.regions, labels[1:], strict=True):
            arms.append((self.region(region), self.block))
            self.enter(following, f"label %{base}.end")
        names = [f"%{self.fresh(result.name)}" for result in op.results]
        for index, (name, result) in enumerate(zip(names, op.results, strict=True)):
            incoming = ", ".join(f"[ {yielded[index]}, %{block} ]" for yielded, block in arms)
            self.write(f"  {name} = phi {self.spell(result.type)} {incoming}\n")
        return names

    def module(self, parameters: str, attributes: list[str]) -> str:
        if "check_word" in self.traits:
            self.globals += f"@{CHECK_WORD}{self.kernel.name} = protected addrspace(1) global i32 0, align 4\n"
        if "named_barriers" in self.traits:
            self.globals += NAMED_BARRIERS.llvm
        declared = f"{self.globals}\n" if self.globals else ""
        debug = f" !dbg {DebugInfo.SUBPROGRAM}" if self.locations else ""
        return f"""\
target datalayout = "{FLAVORS[self.flavor].datalayout}"
target triple = "{TRIPLE}"

{declared}\
define amdgpu_kernel void @{self.kernel.name}({parameters}) #0{debug} {{
entry:
{"".join(self.pieces)}\
  ret void
}}

attributes #0 = {{ "uniform-work-group-size"="true" {" ".join(attributes)} norecurse nounwind }}
{self.debug.text() if self.locations else ""}"""
