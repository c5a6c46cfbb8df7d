"""Which intrinsic links for which target, as real compilers answered. docs/arch-domain.md says how it is measured.

Lowering goes by the op table alone. A gate holds that table to these baselines.
"""

import functools
import itertools
import json
from pathlib import Path
from typing import Any, NamedTuple

from rocke.core.refusal import choose
from rocke.core.switches import arch_domain_mode
from rocke.data.flavors import FLAVORS
from rocke.data.targets import compiler_knows, targets_of

SCHEMA = "rocke.intrinsic_arch_domain/v1"
DATA = Path(__file__).with_name("data")
WAIVERS = DATA / "arch_domain_waivers.json"

STATUSES = (
    STATUS_OK := "ok",
    STATUS_ARCH_ABSENT := "arch_absent",  # a real intrinsic, but not on this target
    STATUS_NAME_ABSENT := "name_absent",  # this LLVM has no such intrinsic
    STATUS_TARGET_UNSUPPORTED := "target_unsupported",  # this LLVM has no such target
    STATUS_TOOLCHAIN_CRASH := "toolchain_crash",
    STATUS_TOOLCHAIN_TIMEOUT := "toolchain_timeout",
    STATUS_PROBE_ERROR := "probe_error",  # the probe is at fault, so no baseline may hold this
)
NO_DATA_STATUSES = frozenset(
    (STATUS_TARGET_UNSUPPORTED, STATUS_TOOLCHAIN_CRASH, STATUS_TOOLCHAIN_TIMEOUT, STATUS_PROBE_ERROR)
)

mode = arch_domain_mode


class Cell(NamedTuple):
    status: str
    evidence: str | None  # the compiler's words, unless the status is ok
    verified_on: str  # the flavor
    probe_imm: int | None = None  # the first immediate of the call that is not 0, if the status is ok

    @classmethod
    def of(cls, record: dict[str, Any]) -> "Cell":
        return cls(*map(record.get, cls._fields))  # type: ignore[arg-type]


class ArchDomain:
    """One flavor's baseline. `document` is the file's JSON."""

    def __init__(self, document: dict[str, Any]) -> None:
        self.document = document
        self.flavor: str = document["toolchain"]["flavor"]

    def keys(self) -> list[str]:
        return list(self.document["keys"])

    def lookup(self, key: str, arch: str) -> Cell | None:
        record = self.document["keys"].get(key, {}).get(arch)
        return Cell.of(record) if record else None

    def accepts_processor(self, arch: str) -> bool:
        return bool(self.document["processors"].get(arch, {}).get("accepted"))


def path_of(flavor: str) -> Path:
    return DATA / f"intrinsic_arch_domain.{choose('flavor', flavor, FLAVORS)}.json"


@functools.cache
def load(flavor: str) -> ArchDomain | None:
    """None for a name that has no baseline, such as llvm24, of which there is no release to measure."""
    if flavor not in FLAVORS or not path_of(flavor).exists():
        return None
    return ArchDomain(json.loads(path_of(flavor).read_bytes()))


def is_negative(status: str) -> bool:
    """Whether the status says that the target lacks the intrinsic."""
    return status == STATUS_ARCH_ABSENT


@functools.cache
def waivers() -> dict[tuple[str, str, str], str]:
    """By key, target and flavor: why the op table differs there from the baseline. Each may be a name or a list.

    The name of an ISA stands for all of its targets that the flavor's compiler knows.
    """
    return {
        (key, arch, flavor): waiver["reason"]
        for waiver in json.loads(WAIVERS.read_bytes())["waivers"]
        for key, name, flavor in itertools.product(*(_listed(waiver[field]) for field in ("key", "arch", "flavor")))
        for arch in [each for each in targets_of(name) if compiler_knows(flavor, each)] or [name]
    }


def _listed(names: str | list[str]) -> list[str]:
    return [names] if isinstance(names, str) else names


def is_waived(key: str, arch: str, flavor: str) -> bool:
    return (key, arch, flavor) in waivers()


def evidence(key: str, arch: str, flavor: str) -> str:
    """What backs the op table's word that the target lacks the intrinsic."""
    baseline = load(flavor)
    cell = baseline.lookup(key, arch) if baseline else None
    if not cell:
        return f"the op table; there is no measurement at {flavor}"
    return waivers().get((key, arch, flavor)) or f"{cell.status} at {flavor}: {cell.evidence}"
