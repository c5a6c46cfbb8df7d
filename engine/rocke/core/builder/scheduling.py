"""Hints to the scheduler, direct control of the wave, and raw assembly."""

from collections.abc import Sequence

from rocke.core.builder.arithmetic import require_type
from rocke.core.builder.conversions import Conversions
from rocke.core.nodes import Value
from rocke.core.types import BF8E5M2, BF16, F16, F32, FP8E4M3, I1, I8, I16, I32, I64, Type


class Scheduling(Conversions):
    def iglp_opt(self, level: int = 0) -> None:
        """Choose one of the compiler's stock interleavings for this block."""
        self._effect("tile.iglp_opt", level=level)

    def sched_barrier(self, mask: int = 0) -> None:
        """Only instructions of the classes in `mask` may be moved past here."""
        self._effect("tile.sched_barrier", mask=mask)

    def sched_group_barrier(self, mask: int, count: int, group: int = 0) -> None:
        """Schedule `count` instructions of a class: 0x8 matrix, 0x20 and 0x40 memory, 0x100 and 0x200 LDS."""
        self._effect("tile.sched_group_barrier", mask=mask, count=count, group=group)

    def s_setprio(self, level: int) -> None:
        """Set the wave's priority, 0 to 3."""
        self._effect("tile.s_setprio", level=level)

    def s_wait_event(self, imm: int = 0) -> None:
        """Wait for the events in a mask."""
        self._effect("tile.s_wait_event", imm=imm)

    def s_alloc_vgpr(self, count: int) -> Value:
        """Ask for vector registers at run time; 1 if they were granted."""
        return self._value("tile.s_alloc_vgpr", count=count)

    def s_prefetch_inst(self, ptr: Value, length: Value) -> None:
        """Warm the instruction cache."""
        self._effect("tile.s_prefetch_inst", ptr, length)

    def exec_and_saveexec(self, load_mask: Value) -> Value:
        """Narrow EXEC to a mask, behind the compiler's back; returns what it was."""
        return self._value("tile.exec_and_saveexec", load_mask)

    def exec_xor(self, saved_exec: Value) -> Value:
        """EXEC xor a mask."""
        return self._value("tile.exec_xor", saved_exec)

    def exec_or_saveexec(self, compl: Value) -> Value:
        """Widen EXEC by a mask; returns what it was."""
        return self._value("tile.exec_or_saveexec", compl)

    def exec_or(self, saved_exec: Value) -> None:
        """Widen EXEC by a mask."""
        self._effect("tile.exec_or", saved_exec)

    def optimization_barrier(self, value: Value) -> Value:
        """The same scalar, about which the compiler now knows nothing."""
        require_type("optimization_barrier", "value", value, I1, I8, I16, I32, I64, F16, BF16, F32, FP8E4M3, BF8E5M2)
        if value.type is I1 or value.type is I8:  # no register class holds so little
            return self.trunc(self.optimization_barrier(self.zext(value, I32)), value.type)
        if value.type in (BF16, FP8E4M3, BF8E5M2):
            return self.bitcast(
                self.optimization_barrier(self.bitcast(value, I16 if value.type is BF16 else I8)), value.type
            )
        return self.inline_asm_multi("", "=v,0", [value], result_types=[value.type], sideeffect=False)[0]

    def inline_asm(
        self,
        template: str,
        constraints: str,
        operands: Sequence[Value] = (),
        result_type: Type | None = None,
        *,
        sideeffect: bool = True,
        convergent: bool = False,
        result_name_hint: str = "asm",
    ) -> Value | None:
        """Raw assembly, with its template and constraints as LLVM writes them."""
        results = self.inline_asm_multi(
            template,
            constraints,
            operands,
            result_types=[result_type] if result_type else [],
            sideeffect=sideeffect,
            convergent=convergent,
            result_name_hint=result_name_hint,
        )
        return results[0] if results else None

    def inline_asm_multi(
        self,
        template: str,
        constraints: str,
        operands: Sequence[Value] = (),
        *,
        result_types: Sequence[Type] = (),
        sideeffect: bool = True,
        convergent: bool = False,
        result_name_hint: str = "asm",
    ) -> list[Value]:
        """`inline_asm` with any number of results. As in rocKE, `convergent` is only recorded."""
        attrs = {
            "template": template,
            "constraints": constraints,
            "sideeffect": bool(sideeffect),
            "convergent": bool(convergent),
        }
        return self._op(
            "tile.inline_asm", tuple(operands), tuple(result_types), attrs, self._hint(result_name_hint)
        ).results
