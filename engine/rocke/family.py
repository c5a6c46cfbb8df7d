"""A kernel family: one builder, with the targets and configs for which the gates hold it to account."""

from __future__ import annotations

import dataclasses
import enum
import functools
import hashlib
import numbers
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from rocke.data.targets import TARGETS

if TYPE_CHECKING:
    from pathlib import Path

    from rocke.core.ir import KernelDef
    from rocke.runtime import Source

Config = Mapping[str, Any]
COUNTER_BUDGET_NAMES = ("bank_conflicts", "min_coalescing", "min_occupancy")  # over the launches of a check
BUDGET_NAMES = ("vgprs", "sgprs", "agprs", "lds_bytes", "scratch_bytes", "spills", *COUNTER_BUDGET_NAMES)


class Family:
    """The fields are described in docs/plugin.md."""

    def __init__(
        self,
        name: str,
        build: Callable[..., KernelDef | Source | Path | str],
        *,
        archs: Iterable[str],
        configs: Iterable[Config] | Callable[[str], Iterable[Config]] = ({},),
        check: Callable[..., object] | None = None,
        budget: Mapping[str, float] | None = None,
        refusals: Callable[..., type[Exception] | None] | None = None,
        marks: Callable[..., Any] | None = None,
    ) -> None:
        if not isinstance(name, str) or not name:
            raise ValueError(f"a family's name must be text that is not empty, not {name!r}")
        self.name = name
        self.build = build
        self.archs = (archs,) if isinstance(archs, str) else _ordered(archs)
        self.configs = configs if callable(configs) else self._checked(configs)
        self.check = check
        self.budget = dict(budget or {})
        self.refusals = refusals
        self.marks = marks
        for field, function in (("build", build), ("check", check), ("refusals", refusals), ("marks", marks)):
            if not callable(function) and (function is not None or field == "build"):
                raise TypeError(f"family {name!r}: {field} must be a function, not {function!r}")
        for what, given, known in (("target", self.archs, TARGETS), ("budget", self.budget, BUDGET_NAMES)):
            if unknown := [each for each in given if each not in known]:
                raise ValueError(f"family {name!r}: unknown {what} {unknown[0]!r}; known: {', '.join(known)}")
        for resource, limit in self.budget.items():
            if resource == "min_coalescing":
                if not isinstance(limit, numbers.Real) or not 0 <= limit <= 1:
                    raise ValueError(f"family {name!r}: min_coalescing is a share from 0 to 1, not {limit!r}")
            elif not isinstance(limit, numbers.Integral) or limit < 0:
                raise ValueError(f"family {name!r}: the budget of {resource} must be a whole number, not {limit!r}")
            if resource in COUNTER_BUDGET_NAMES and not check:
                raise ValueError(
                    f"family {name!r}: {resource} is counted over the launches of a check, but it has none"
                )

    def __repr__(self) -> str:
        return f"<Family {self.name}>"

    @functools.cached_property
    def cases(self) -> list[Case]:
        """One case for each target and config. Two cases with the same id are a ValueError."""
        cases = [
            Case(self, arch, config)
            for arch in self.archs
            for config in (self._checked(self.configs(arch)) if callable(self.configs) else self.configs)
        ]
        for case_id, count in Counter(case.id for case in cases).items():
            if count > 1:
                twins = " and ".join(f"{case.arch} {case.config}" for case in cases if case.id == case_id)
                raise ValueError(f"family {self.name!r}: {twins} are the same case, {case_id}")
        return cases

    def _checked(self, configs: Iterable[Config]) -> tuple[Config, ...]:
        listed = tuple(configs)
        if not all(isinstance(config, Mapping) for config in listed):
            raise TypeError(f"family {self.name!r}: configs must be a list of dicts of keywords, not {configs!r}")
        return listed


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Case:
    """One kernel: a family, built for one target with one config."""

    family: Family
    arch: str
    config: Config

    def __repr__(self) -> str:
        return f"<Case {self.id}>"

    @functools.cached_property
    def label(self) -> str:
        """What tells this case from the others of its family, such as `gfx942-block_64`."""
        return "-".join([self.arch, *(_word(f"{key}_{_spell(value)}") for key, value in self.config.items())])

    @functools.cached_property
    def id(self) -> str:
        """Its name in test ids and goldens, such as `double-gfx942-block_64`."""
        return f"{_word(self.family.name)}-{self.label}"

    @functools.cached_property
    def kernel(self) -> Any:
        """What `build` gives: a KernelDef, or HIP source or LLVM text, or the path of either."""
        return self.family.build(self.arch, **self.config)

    def refusal(self, flavor: str) -> type[Exception] | None:
        """The exception that lowering is declared to raise at a flavor, or at "hip"."""
        expected = self.family.refusals(self.arch, flavor, **self.config) if self.family.refusals else None
        if expected is not None and not (isinstance(expected, type) and issubclass(expected, Exception)):
            raise TypeError(f"{self.id}: refusals must give an exception type or None, not {expected!r}")
        return expected


def _ordered(values: Iterable[str]) -> tuple[str, ...]:
    """A set's order changes with the hash seed."""
    return tuple(sorted(values) if isinstance(values, set | frozenset) else values)


def _spell(value: object) -> str:
    """A config's value as text that is the same in every process."""
    match value:
        case enum.Enum():
            return value.name
        case str() | numbers.Number() | None:
            return str(value)
        case tuple() | list():
            return "x".join(map(_spell, value))
        case set() | frozenset():
            return "+".join(sorted(map(_spell, value)))
        case Mapping():
            return "+".join(f"{_spell(key)}_{_spell(each)}" for key, each in value.items())
    if isinstance(name := getattr(value, "name", None) or getattr(value, "__name__", None), str):
        return name
    if dataclasses.is_dataclass(value):
        return _spell({field.name: getattr(value, field.name) for field in dataclasses.fields(value)})
    if " at 0x" in repr(value):
        raise ValueError(f"the config value {value!r} has no name that lasts; give it a `name` or a __repr__")
    return repr(value)


def _word(text: str) -> str:
    """Only characters that `pytest -k` takes. A digest keeps apart the texts that lose some."""
    plain = re.sub(r"[^A-Za-z0-9_.+-]+", "_", text)
    return text if plain == text else f"{plain}.{hashlib.sha256(ascii(text).encode()).hexdigest()[:8]}"
