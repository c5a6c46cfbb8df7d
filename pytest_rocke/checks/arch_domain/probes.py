"""What the engine emits where, and a probe of each intrinsic, cut from the very text that an op lowers to."""

import functools
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from rocke.core.lowering.templates import compile_template, facts_for
from rocke.core.signature import Resolved
from rocke.core.type_facts import SPELLERS
from rocke.data.flavors import FLAVORS, TRIPLE
from rocke.data.ops.schema import Refuse
from rocke.data.targets import TARGETS

from .uses import every_use

Place = tuple[str, str]  # a target and a flavor

_CALL = re.compile(r"(?:(?P<result>%\S+) = )?call (?P<type>[^@]+) @(?P<name>llvm\.[\w.]+)\((?P<arguments>.*)\)")
_VALUE = re.compile(r"%[\w.]+")
_OVERLOADS = re.compile(r"(\.(v\d+)?([ifp]\d+|bf16))+$")
_IMMEDIATE = re.compile(r"\bi\d+ (-?[1-9]\d*)")


def kernel(*lines: str) -> str:
    body = "".join(f"  {line}\n" for line in lines)
    return f"""target triple = "{TRIPLE}"

define amdgpu_kernel void @probe(ptr addrspace(1) %base) {{
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %mine = getelementptr [256 x i8], ptr addrspace(1) %base, i32 %lane
{body}  ret void
}}
"""


class Probe(NamedTuple):
    """One call, after the lines that make its arguments."""

    lines: tuple[str, ...]
    live: bool  # whether the op uses the call's result; gfx908 has an atomic only where it does not

    @property
    def _call(self) -> re.Match[str]:
        call = _CALL.fullmatch(self.lines[-1])
        assert call
        return call

    @property
    def text(self) -> str:
        """A live result is stored, or the optimiser would drop the call."""
        keep = [self._call.expand(r"store volatile \g<type> \g<result>, ptr addrspace(1) %mine")]
        return kernel(*self.lines, *keep * self.live)

    @property
    def name(self) -> str:
        return self._call["name"]

    @property
    def operands(self) -> str:
        """The call's arguments: a type, followed by its value if that is a constant."""
        return re.sub(f" {_VALUE.pattern}", "", self._call["arguments"])

    @property
    def immediate(self) -> int | None:
        return next(map(int, _IMMEDIATE.findall(self._call["arguments"])), None)


@dataclass
class Intrinsic:
    """What the op table says of one key."""

    ops: dict[str, None] = field(default_factory=dict)  # the builder methods that may call it
    probes: dict[str, Probe] = field(default_factory=dict)  # by flavor
    emitted: set[Place] = field(default_factory=set)
    lowered: set[Place] = field(default_factory=set)  # where one of those ops exists, by this call or by other means

    def probe(self, flavor: str) -> Probe:
        """A flavor that never emits the call is asked about that of the nearest one that does."""
        return self.probes[min(self.probes, key=lambda other: abs(FLAVORS[other].major - FLAVORS[flavor].major))]


@functools.cache
def intrinsics() -> dict[str, Intrinsic]:
    found: dict[str, Intrinsic] = {}
    for use in every_use():
        named = list(_named_keys(use))
        lowerings = list(_lowerings(use))
        for template, places in lowerings:
            for probe in _probes(use, template):
                intrinsic = found.setdefault(_key(probe.name, named), Intrinsic())
                intrinsic.ops[use.facts().method] = None
                intrinsic.probes = dict.fromkeys((flavor for _, flavor in places), probe) | intrinsic.probes
                intrinsic.emitted.update(places)
                intrinsic.lowered.update(*(everywhere for _, everywhere in lowerings))
    return dict(sorted(found.items()))


def short_name(name: str) -> str:
    return _OVERLOADS.sub("", name.removeprefix("llvm.amdgcn."))


def _key(name: str, named: list[str]) -> str:
    """The key that the entry gives this intrinsic, if any; else its short name. rocKE writes `workitem.x`."""
    short = short_name(name)
    own = (key for key in reversed(named) if short_name(key.split()[0]) == short)
    return next(own, re.sub(r"^(workitem|workgroup)\.id\.", r"\1.", short))


def _named_keys(use: Resolved) -> Iterator[str]:
    """The keys that an ArchDomainError for this use could have, on any target."""
    facts = use.facts()
    for guard, outcome in use.row.exists:
        if isinstance(outcome, Refuse) and all(facts.holds(test) for test in guard if test.fact != "target"):
            yield facts.render(dict(outcome.arguments)["key"])


def _lowerings(use: Resolved) -> Iterator[tuple[str, list[Place]]]:
    """Each template that the use has, and where. Places that the entry cannot tell apart are asked about once."""
    row = use.row
    tests = {test for form in (*row.exists, *row.llvm) for test in form.guard}
    by_target = [test for test in tests if test.fact.startswith("target")]
    by_flavor = [test for test in tests if test.fact == "flavor"]
    irregular = any("{@" in form.outcome for form in row.llvm if isinstance(form.outcome, str))
    facts = facts_for(use, "llvm", "", "")
    targets: dict[object, list[str]] = {}
    flavors: dict[object, list[str]] = {}
    for facts.target, target in TARGETS.items():
        targets.setdefault((irregular and target.isa, *map(facts.holds, by_target)), []).append(facts.target)
    for facts.flavor in FLAVORS:
        flavors.setdefault(tuple(map(facts.holds, by_flavor)), []).append(facts.flavor)
    for alike in itertools.product(targets.values(), flavors.values()):
        places: list[Place] = list(itertools.product(*alike))
        facts.target, facts.flavor = places[0]
        if isinstance(facts.first((*row.exists, *row.llvm)), str):
            yield compile_template(use, "llvm", *places[0]).text, places


def _probes(use: Resolved, template: str) -> Iterator[Probe]:
    """Operands differ from lane to lane: with a uniform one, LLVM folds some calls away on targets that lack them."""
    names = [f"%operand{index}" for index in range(len(use.operands))]
    loads = [
        f"{name} = load volatile {SPELLERS['llvm'](t)}, ptr addrspace(1) %mine"
        for name, t in zip(names, use.operands, strict=True)
    ]
    lines = [*loads, *template.format("result", "", "probe", *names).splitlines()]
    for at, line in enumerate(lines):
        if call := _CALL.fullmatch(line):
            live = call["result"] in ["%result", *_VALUE.findall("\n".join(lines[at + 1 :]))]
            yield Probe(_needed_by_the_last(lines[: at + 1]), live)


def _needed_by_the_last(lines: list[str]) -> tuple[str, ...]:
    kept = lines[-1:]
    for line in reversed(lines[:-1]):
        if line.partition(" = ")[0] in _VALUE.findall("\n".join(kept)):
            kept.insert(0, line)
    return tuple(kept)
