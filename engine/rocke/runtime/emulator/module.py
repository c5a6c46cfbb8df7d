"""One load of a source on the emulator: its kernels, and the variables that they share."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..device import Source
from ..launch import check_symbol, variable_named
from ..names import mentioning
from ..signature import Signature
from .memory import Memory
from .program.kernel import FrontEnd, Kernel


class EmulatedModule:
    def __init__(self, memory: Memory, source: Source, read: Callable[[Source], FrontEnd]) -> None:
        self.memory = memory
        self.source = source
        self._read = read
        self._front_ends: dict[tuple[str, str | None], FrontEnd] = {}
        self._variables: dict[tuple[FrontEnd | None, str], NDArray[Any]] = {}

    @property
    def has_state(self) -> bool:
        """Whether a launch may have left something behind in it."""
        return any(front_end is None for front_end, _ in self._variables)

    def front_end(self, name: str | None) -> FrontEnd:
        """The instance of a template may need a compilation of its own."""
        text = mentioning(self.source.text, name) if self.source.lang == "hip" else self.source.text
        key = text, name if self.source.lang == "code_object" else None  # a program may hold several code objects
        if key not in self._front_ends:
            self._front_ends[key] = self._read(self.source._replace(text=text, name=name))
        return self._front_ends[key]

    def kernel(self, name: str | None) -> tuple[FrontEnd, Kernel]:
        front_end = self.front_end(name)
        first = next(iter(self._front_ends.values()))
        # A code object has its variables within it, so another compilation cannot share them.
        if front_end is first or self.source.lang != "hip" or not any(each.within for each in first.variables.values()):
            return front_end, front_end.kernel(name)
        try:
            return first, first.kernel(front_end.kernel(name).symbol)
        except ValueError as error:
            raise ValueError(
                f"as machine code, the kernels of a module are compiled together; instantiate {name} in the source"
            ) from error

    def variable(self, front_end: FrontEnd, symbol: str) -> NDArray[Any]:
        """Its bytes, which are read-only if it is constant."""
        declared = front_end.variables[symbol]
        if declared.within:
            whole, start = declared.within
            return self.variable(front_end, whole)[start : start + declared.size]
        key = front_end if declared.is_private else None, symbol
        if key not in self._variables:
            data, relocations = front_end.initial_contents(symbol)
            shown = self._variables[key] = data.view()
            shown.flags.writeable = not declared.is_constant
            self.memory.admit(shown, f"global {declared.name!r}")
            for start, other, offset in relocations:
                target = self.variable(front_end, other)
                address = target.ctypes.data + self.memory.admit(target, "") + offset
                data[start : start + 8].view(np.uint64)[0] = address % (1 << 64)
        return self._variables[key]

    def host_view(self, front_end: FrontEnd, signature: Signature, name: str, given: Any) -> NDArray[Any]:
        """The start of the variable that a key of `symbols=` names."""
        symbol = variable_named(signature, name, front_end.variables)
        check_symbol(signature, name, given, front_end.variables[symbol].size)
        return self.writable(front_end, symbol)[: given.nbytes]

    def writable(self, front_end: FrontEnd, symbol: str) -> NDArray[Any]:
        """A variable's bytes. The host may write even a `__constant__` one."""
        declared = front_end.variables[symbol]
        whole, start = declared.within or (symbol, 0)
        data = self.variable(front_end, whole).base
        assert isinstance(data, np.ndarray)
        return data[start : start + declared.size]


class SeparateLoads:
    """Remembers which variables the kernels of each source use, to tell when two loads should have been one."""

    def __init__(self) -> None:
        self._uses: dict[int, dict[str, dict[str, bool]]] = {}  # by source, kernel and variable: whether it gets filled

    def add(self, module: EmulatedModule, front_end: FrontEnd, kernel: Kernel) -> str | None:
        """Returns a warning, if there is cause for one."""
        uses = {}
        for each in kernel.objects if front_end.level == "ir" else ():  # machine code does not say which it uses
            if each.kind == "global" and not front_end.variables[each.symbol].is_private:
                is_constant = front_end.variables[each.symbol].is_constant
                awaits_host = is_constant and not module.variable(front_end, each.symbol).any()
                uses[each.name] = awaits_host or (not is_constant and (each.may_be_written or kernel.stores_anywhere))
        if not uses:
            return None
        loaded = self._uses.setdefault(hash(module.source.text), {})
        name = kernel.signature.name
        loaded[name] = uses
        for other, its_uses in loaded.items():
            shared = [each for each in uses if each in its_uses and (uses[each] or its_uses[each])]
            if shared and other != name:
                return (
                    f"{name!r} and {other!r} come from one source and both use {', '.join(map(repr, shared))}, "
                    f"but each load has its own; to share them, load once and call run.module.kernel({name!r})"
                )
        return None
