"""The two engines behind one interface. For the same input they give the same bytes, or the same refusal."""

import abc
import warnings
from collections.abc import Sequence

from rocke.core import extension
from rocke.core.ir_serialize import parse, serialize
from rocke.core.ir_serialize.writer import attributes_and_locations
from rocke.core.llvm_profile import resolve_flavor
from rocke.core.lowering.hip import HipLowering
from rocke.core.lowering.llvm import LlvmLowering
from rocke.core.lowering.templates import Absence
from rocke.core.lowering.walker import absent_error, described
from rocke.core.nodes import KernelDef
from rocke.core.refusal import ERRORS, ArchDomainWarning, UnknownAttributeWarning, advised, choose, deliberate, utf8
from rocke.core.switches import arch_domain_mode
from rocke.core.verify import locate, unknown_attributes
from rocke.data.refusals import STATUSES
from rocke.data.targets import TARGETS

HIP = "hip"  # stands in for a flavor


def warn_of(absences: Sequence[Absence], arch: str, flavor: str) -> None:
    for found in absences if arch_domain_mode() == "warn" else ():
        warnings.warn(described(ArchDomainWarning, found, arch, flavor), stacklevel=4)


class Engine(abc.ABC):
    """One engine, with no fallback to the other. `locations` forces source locations in the text on or off."""

    name: str

    def lower_llvm(
        self, kernel: KernelDef, *, arch: str, flavor: str | None = None, locations: bool | None = None
    ) -> str:
        return self._checked(kernel, arch, resolve_flavor(flavor), locations)

    def lower_hip(self, kernel: KernelDef, *, arch: str, locations: bool | None = None) -> str:
        return self._checked(kernel, arch, HIP, locations)

    def lower_serialized(self, text: str, *, arch: str, flavor: str | None = None) -> str:
        """Serialized IR to LLVM text, or with the flavor "hip" to HIP."""
        return self._checked(text, arch, HIP if flavor == HIP else resolve_flavor(flavor), None)

    def _checked(self, source: KernelDef | str, arch: str, flavor: str, locations: bool | None) -> str:
        text, absences = self._lower(
            source, choose("target", arch, TARGETS), flavor, locations, arch_domain_mode() == "error"
        )
        warn_of(absences, arch, flavor)
        for message in () if isinstance(source, str) else unknown_attributes(source):
            warnings.warn(message, UnknownAttributeWarning, stacklevel=3)
        return text

    @abc.abstractmethod
    def _lower(
        self, source: KernelDef | str, arch: str, flavor: str, locations: bool | None, strict: bool
    ) -> tuple[str, Sequence[Absence]]: ...


class PythonEngine(Engine):
    name = "python"

    def _lower(
        self, source: KernelDef | str, arch: str, flavor: str, locations: bool | None, strict: bool
    ) -> tuple[str, Sequence[Absence]]:
        kernel = parse(source) if isinstance(source, str) else source
        lowering = (HipLowering if flavor == HIP else LlvmLowering)(
            kernel, arch, flavor, locations=locations, strict=strict
        )
        return lowering.lower(), lowering.absences


class CppEngine(Engine):
    name = "cpp"

    def _lower(
        self, source: KernelDef | str, arch: str, flavor: str, locations: bool | None, strict: bool
    ) -> tuple[str, Sequence[Absence]]:
        engine = extension.load()
        outcome = None
        if not isinstance(source, str):
            attrs, located = attributes_and_locations(source, locations)
            outcome = engine.lower_kernel_def(source, attrs, located, arch, flavor, strict)
        if outcome is None:
            serialized = source if isinstance(source, str) else serialize(source, locations=locations)
            outcome = engine.lower(utf8(serialized), arch, flavor, strict)
        status, text, found, position, advice = outcome
        absences = [Absence(*fields) for fields in found]
        if not status:
            return text, absences
        if status == STATUSES["ArchDomainError"]:
            error = absent_error(absences[-1], arch, flavor)
        else:
            error = deliberate(next(ERRORS[name] for name, code in STATUSES.items() if code == status)(text))
        advised(error, advice)
        if position >= 0 and not isinstance(source, str):
            locate(error, list(source.body.walk())[position])
        raise error
