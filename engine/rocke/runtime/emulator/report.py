"""Put the executor's findings into words."""

import linecache
import operator
import re
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..device import Source
from ..errors import KernelFault, Unsupported
from ..launch import Launch
from .code import Statement
from .kernel import Kernel
from .llvm import types
from .llvm.locations import TEXT, Location, Site, locate

if TYPE_CHECKING:
    from .device import Emulator

HIP_FILE = "kernel.hip"  # what the toolchain calls the source
_LIBRARY_HEADER = re.compile(r"include.c\+\+|lib.clang.\d+.include")
_ARITHMETIC = {"add": ("+", operator.add), "sub": ("-", operator.sub), "mul": ("*", operator.mul)}
_ACTIONS = {"barrier.signal": "barrier", "barrier.wait": "barrier", "locate": "buffer access", "trap": "trap"}
_NARROW = {types.HALF: "float16", types.BFLOAT: "bfloat16", types.FLOAT: "float32", types.I32: "int32"}
_UNSUPPORTED = {
    "partial_wave": "a matrix instruction, transposing read or lane swap in a wave with inactive lanes",
    "unequal_halves": "a WMMA whose inputs differ between the two halves of the wave, which RDNA3 requires to be equal",
    "unordered_index": "a sparse matrix instruction with a pair of index fields that does not increase",
    "too_many_events": "a launch with more than 2**26 distinct accesses to memory that it also writes",
}


class Diagnosis(NamedTuple):
    kind: str
    problem: str
    advice: str = ""


class Report:
    def __init__(
        self, kernel: Kernel, source: Source, device: "Emulator", launch: Launch, arrays: list[NDArray[Any] | None]
    ) -> None:
        self.kernel = kernel
        self.source = source
        self.device = device
        self.launch = launch
        self.arrays = arrays

    def fault(self, finding: Any) -> Exception:
        statement = self._statement(finding.place)
        if finding.reason == "step_limit":  # a wave may stop anywhere, and not every instruction has a source line
            earlier = reversed(self.kernel.program.statements[: finding.place.instruction + 1])
            statement = next((each for each in earlier if self._location(each.site).file != TEXT), statement)
        file, line = self._location(statement.site)
        if finding.reason in _UNSUPPORTED:
            what = _UNSUPPORTED[finding.reason]
            return Unsupported(f"the emulator does not model {what} ({file}:{line}, {self._who(finding.place)})")
        if finding.reason == "read_only":
            return self.read_only(finding.object, statement.site)
        kind, problem, advice = getattr(self, f"_{finding.reason}")(finding, statement)
        parts = [f"{kind} in kernel {self.launch.signature.name!r} on {self.device.target.name}: {problem}", ""]
        if finding.reason != "unassigned":
            action = "stopped here," if kind == "step_limit" else f"{self._action(statement)} by"
            parts += self._show(statement.site, f"{action} {self._who(finding.place)}")
        else:
            file, line = self._location(self._statement(finding.other).site)
        if finding.other:
            other = self._statement(finding.other)
            role = f"earlier {self._action(other)} by" if kind in ("race", "barrier_divergence") else _use(other)
            parts += self._show(other.site, f"{role} {self._who(finding.other)}")
        return KernelFault("\n".join([*parts, "", advice] if advice else parts), kind, file, line)

    def read_only(self, number: int, site: Site) -> ValueError:
        object = self.kernel.objects[number]
        why = "is constant"
        if object.kind == "parameter":
            declared = self.launch.signature.parameters[object.parameter].attrs.get("readonly")
            why = "is declared readonly" if declared else "got a read-only array"
        problem = f"cannot launch {self.launch.signature.name}: {self._name(number)} {why}, but the kernel stores to it"
        return ValueError("\n".join([problem, *self._show(site, "store")]))

    def check_dtypes(self) -> None:
        """Any other mismatch may be meant, but NumPy's default dtypes come from a forgotten `dtype=`."""
        for number, (object, array) in enumerate(zip(self.kernel.objects, self.arrays, strict=True)):
            if object.kind != "parameter" or self.launch.signature.parameters[object.parameter].dtype:
                continue  # a declared pointee has been checked already
            wanted = next((name for type, name in _NARROW.items() if object.accessed_as == {type}), None)
            if wanted and array is not None and array.dtype in (np.float64, np.int64):
                raise TypeError(
                    f"cannot launch {self.launch.signature.name}: the kernel uses {self._name(number)} as {wanted}, "
                    f"but the array is {array.dtype}; convert it with .astype, or keep its bits with .view"
                )

    def check_alignment(self, number: int, skew: int) -> None:
        claimed = self.launch.signature.parameters[self.kernel.objects[number].parameter].attrs.get("align")
        if claimed and skew % claimed:
            raise ValueError(
                f"cannot launch {self.launch.signature.name}: {self._name(number)} is declared aligned to {claimed} "
                f"bytes, but got a view that starts {skew % claimed} bytes past such a boundary"
            )

    def clipped(self, finding: Any) -> str:
        scalar, records = finding.values
        offsets = f"voffset {finding.offset:,} + soffset {scalar:,}"
        if scalar >> 31:
            offsets += f" ({scalar - (1 << 32)} as unsigned: the two are not added in 32 bits)"
        where = f"{offsets} against num_records {records:,} of {self._name(finding.object)}"
        return "\n".join(
            self._show(self._statement(finding.place).site, f"{where}, first in {self._who(finding.place)}")
        )

    # One method for each of the executor's reasons.

    def _out_of_bounds(self, finding: Any, statement: Statement) -> Diagnosis:
        access, objects = f"a {finding.values[0]}-byte {self._action(statement)}", self.kernel.objects
        if finding.object == 0:
            nulls = [
                each.name
                for each, given in zip(self.launch.signature.parameters, self.launch.arguments, strict=True)
                if given is None
            ]
            advice = f"None was passed for {', '.join(map(repr, nulls))}." if nulls else ""
            return Diagnosis("out_of_bounds", f"{access} at offset {finding.offset:,} from a null pointer", advice)
        if finding.object >= len(objects):
            return Diagnosis("out_of_bounds", f"{access} through a pointer that belongs to no buffer")
        object, array = objects[finding.object], self.arrays[finding.object]
        size = (
            self.launch.dynamic_lds if object.kind == "dynamic lds" else object.size if array is None else array.nbytes
        )
        advice = "Its size is the launch's dynamic_lds=." if object.kind == "dynamic lds" else ""
        if statement.fields[3]:
            advice = "Its buffer descriptor did not stop it: num_records reaches beyond the array, as Triton's does."
        return Diagnosis("out_of_bounds", f"{access} at {self._where(finding)}, which has {size:,} bytes", advice)

    def _misaligned(self, finding: Any, statement: Statement) -> Diagnosis:
        size, align = finding.values
        problem = (
            f"a {size}-byte {self._action(statement)} claims {align}-byte alignment, but is at {self._where(finding)}"
        )
        is_view = finding.offset % align == 0
        return Diagnosis("misaligned", problem, "The array is a view that starts off that alignment." * is_view)

    def _race(self, finding: Any, statement: Statement) -> Diagnosis:
        if finding.place.group != finding.other.group:
            advice = "Only release and acquire at agent scope order two workgroups; relaxed atomics alone do not."
        elif self._frames(statement.site) == self._frames(self._statement(finding.other).site):
            advice = (
                "Both are on one line. Put a barrier between the trips of its loop, or between its load and its store. "
                "To update one place from many threads, use an atomic."
            )
        else:
            advice = "Put a barrier between the two."
        return Diagnosis("race", f"two waves touch {self._where(finding)}, and nothing orders them", advice)

    def _early(self, finding: Any, statement: Statement) -> Diagnosis:
        advice = "The wave that issued the copy must wait for it; other waves need a barrier after that wait."
        return Diagnosis("race", f"{self._where(finding)} is touched while an async copy of it is under way", advice)

    def _unwritten(self, finding: Any, statement: Statement) -> Diagnosis:
        return Diagnosis("uninitialized", f"{self._where(finding)} is read before anything was written there")

    def _unassigned(self, finding: Any, statement: Statement) -> Diagnosis:
        return Diagnosis(
            "uninitialized", f"the local variable {statement.site.instruction.name!r} is read before it is assigned"
        )

    def _poison(self, finding: Any, statement: Statement) -> Diagnosis:
        name, *flags, _ = statement.name.split(".")
        bits, is_signed = statement.fields[0], name in ("sdiv", "srem") or flags == ["nsw"]

        def held(value: int) -> int:
            return (value + (is_signed << bits - 1)) % (1 << bits) - (is_signed << bits - 1)

        left, right = map(held, finding.values)
        if name in _ARITHMETIC:
            sign, function = _ARITHMETIC[name]
            exact, type = function(left, right), f"{'' if is_signed else 'unsigned '}i{bits}"
            return Diagnosis(
                "overflow", f"{left:,} {sign} {right:,} is {exact:,}, which {type} wraps to {held(exact):,}"
            )
        if name in ("shl", "lshr", "ashr"):
            return Diagnosis("overflow", f"an i{bits} is shifted by {right:,} bits")
        if right:
            return Diagnosis("overflow", f"{left:,} divided by {right} does not fit in i{bits}")
        return Diagnosis("trap", f"division by zero, of {left:,}")

    def _different_barriers(self, finding: Any, statement: Statement) -> Diagnosis:
        advice = "All waves of a workgroup that have not returned must reach the same call."
        return Diagnosis("barrier_divergence", "two waves meet at different barriers", advice)

    def _second_signal(self, finding: Any, statement: Statement) -> Diagnosis:
        advice = "A wave must wait for the barrier between two of its signals."
        return Diagnosis("barrier_divergence", "a wave signals a barrier again before it has completed", advice)

    def _endless_barrier(self, finding: Any, statement: Statement) -> Diagnosis:
        return Diagnosis("barrier_divergence", "every wave waits at a barrier that some have not signalled")

    def _step_limit(self, finding: Any, statement: Statement) -> Diagnosis:
        polling, unstarted = finding.values
        problem = f"no wave has ended in {self.device.step_limit:,} steps"
        if polling:
            problem += "; this one polls memory that does not change"
        if polling and unstarted:
            problem += f", and there is no room to start the other {unstarted:,} workgroups"
        return Diagnosis("step_limit", problem, "If it only needs longer, raise device.step_limit or ROCKE_STEP_LIMIT.")

    def _trap(self, finding: Any, statement: Statement) -> Diagnosis:
        problems = {"call": "the kernel trapped", "unreachable": "the kernel reached code marked unreachable"}
        return Diagnosis(
            "trap", problems.get(statement.site.instruction.opcode, "a value failed its gpu_checked_value")
        )

    def _statement(self, place: Any) -> Statement:
        statement: Statement = self.kernel.program.statements[place.instruction]
        return statement

    def _action(self, statement: Statement) -> str:
        if statement.name in ("load", "store"):
            return "async copy" if statement.fields[5] else statement.name
        if statement.name.startswith("atomic."):
            return " ".join(statement.name.split(".")[:2])
        return _ACTIONS.get(statement.name, statement.site.instruction.opcode)

    def _who(self, place: Any) -> str:
        width, height, _ = self.launch.grid
        ids = place.group % width, place.group // width % height, place.group // width // height
        group = ids[0] if self.launch.grid[1:] == (1, 1) else ids
        thread = place.wave * self.device.target.wave_size + place.lane
        return f"workgroup {group}, wave {place.wave}, lane {place.lane} (thread {thread})"

    def _name(self, number: int) -> str:
        if not 0 < number < len(self.kernel.objects):
            return "no buffer"
        object = self.kernel.objects[number]
        if object.kind == "parameter":
            return f"parameter {self.launch.signature.parameters[object.parameter].name!r}"
        label = {
            "member": "parameter",
            "lds": "LDS array",
            "dynamic lds": "dynamic LDS array",
            "private": "private array",
        }.get(object.kind, object.kind)
        return f"{label} {object.name!r}" if object.name and not object.name.isdigit() else f"the {label}"

    def _where(self, finding: Any) -> str:
        array = self.arrays[finding.object]
        element = self.kernel.objects[finding.object].element or (1 if array is None else array.itemsize)
        index = f" (element {finding.offset // element})" if element > 1 else ""
        return f"byte offset {finding.offset}{index} of {self._name(finding.object)}"

    def _location(self, site: Site) -> Location:
        return self._frames(site)[0]

    def _frames(self, site: Site) -> list[Location]:
        """From the innermost frame in the kernel's own file outwards: the rest are a library's."""
        frames = locate(self.kernel.module, site)
        if self.source.lang == "hip":  # here the author's own headers can be told from the rest
            return [frame for frame in frames if not _LIBRARY_HEADER.search(frame.file)] or frames
        return frames[[frame.file for frame in frames].index(frames[-1].file) :]

    def _show(self, site: Site, caption: str) -> list[str]:
        (file, line), *callers = self._frames(site)
        if file in (TEXT, HIP_FILE) and (file == TEXT or self.source.lang == "hip"):
            lines = self.kernel.module.lines if file == TEXT else self.source.text.split("\n")
        else:
            linecache.checkcache(file)
            lines = linecache.getlines(file)
        shown = [f"      {text.strip()[:200]}" for text in lines[line - 1 : line]]
        return [f"  {file}:{line}: {caption}", *shown, *(f"      called from {file}:{line}" for file, line in callers)]


def _use(statement: Statement) -> str:
    """What a bad value reached."""
    if statement.name == "branch":
        return "the value decides a branch in"
    return "the value reaches an address or global memory in"
