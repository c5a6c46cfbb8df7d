"""Ask a compiler about the probes, and put its answers in the shape of a baseline."""

import re
from collections.abc import Callable, Collection, Sequence
from typing import Any

from rocke.core.arch import domain
from rocke.toolchain import Cell, Toolchain, Verdict, settings, steps, sweep

from .probes import intrinsics, kernel
from .records import Document

GENERATOR = 7  # rocKE's number for this layout; raise it when probes are wrapped or answers are read in another way
LONGEST_PROBE = 60  # seconds

Sweep = Callable[[Toolchain, Sequence[Cell]], list[Verdict]]

# The first that matches a rejection decides, and its groups are the evidence: they hold no address or line number.
_MESSAGES = (
    (domain.STATUS_NAME_ABSENT, r"(unknown intrinsic|use of undefined value) '@?llvm\."),
    (domain.STATUS_ARCH_ABSENT, r"(Cannot select:) (?:\w+: \S+ = )?(intrinsic \S+|[\w:]+)"),
    (domain.STATUS_ARCH_ABSENT, r"((?:instruction|intrinsic) not supported on (?:this GPU|subtarget))"),
    (domain.STATUS_ARCH_ABSENT, r"(Do not know how to \w+ (?:the result of )?this operator(?:'s operand)?)"),
    (domain.STATUS_ARCH_ABSENT, r"(requires target feature .*|invalid data size for load-to-LDS intrinsic)"),
)
_OTHER_SIGNATURE = "invalid intrinsic signature"
# A kill or a full disk is none of these. It is not the compiler's doing, so it must not reach a baseline.
_EVENTS = (
    (domain.STATUS_TOOLCHAIN_CRASH, r"(crashed \([\w ]+\)|was stopped after printing)"),
    (domain.STATUS_TOOLCHAIN_TIMEOUT, r"(timed out)"),
)


def probe_timeout() -> float:
    return min(LONGEST_PROBE, settings.timeout())


def plan(toolchain: Toolchain, keys: Collection[str], arches: Collection[str]) -> Document:
    """What is to be asked, and how: a baseline with no answers yet."""
    assert toolchain.compiler
    probes = {key: intrinsics()[key].probe(toolchain.flavor) for key in keys}
    return {
        "schema": domain.SCHEMA,
        "toolchain": {
            "flavor": toolchain.flavor,
            "clang": toolchain.compiler.banner,
            "arches": list(arches),
            "generator": GENERATOR,
            "probe_cflags": list(steps.OPTIMISED),
            "probe_timeout_s": probe_timeout(),
        },
        "processors": {},
        "keys": {key: {} for key in keys},
        "canonical": {key: probe.name for key, probe in probes.items()},
        "probe_operands": {key: probe.operands for key, probe in probes.items()},
    }


def measure(toolchain: Toolchain, document: Document, ask: Sweep = sweep) -> None:
    """Fill in the processors, and every cell that a plan lacks."""
    flavor = toolchain.flavor
    arches = document["toolchain"]["arches"]
    wanted = [(key, arch) for key, cells in document["keys"].items() for arch in arches if arch not in cells]
    cells = [Cell(intrinsics()[key].probe(flavor).text, arch) for key, arch in wanted]
    verdicts = iter(ask(toolchain, [*(Cell(kernel(), arch) for arch in arches), *cells]))
    document["processors"] = {arch: {"accepted": next(verdicts).status == "accepted"} for arch in arches}
    for (key, arch), verdict in zip(wanted, verdicts, strict=True):
        document["keys"][key][arch] = _record(key, flavor, verdict)
    document["keys"] = {key: {arch: cells[arch] for arch in arches} for key, cells in document["keys"].items()}


def _record(key: str, flavor: str, verdict: Verdict) -> dict[str, Any]:
    intrinsic = intrinsics()[key]
    if verdict.status == "accepted":
        witness = intrinsic.probe(flavor).immediate
        return {"status": domain.STATUS_OK, "verified_on": flavor} | ({"probe_imm": witness} if witness else {})
    status, evidence = classify(verdict, borrowed=flavor not in intrinsic.probes)
    return {"status": status, "verified_on": flavor, "evidence": evidence}


def classify(verdict: Verdict, *, borrowed: bool) -> tuple[str, str]:
    """The status and evidence of a probe that did not link. A `borrowed` one is written for another flavor."""
    if verdict.status == "cannot_judge":
        return domain.STATUS_TARGET_UNSUPPORTED, "unknown processor"
    if borrowed and verdict.failure == "error" and _OTHER_SIGNATURE in verdict.reason:
        return domain.STATUS_NAME_ABSENT, _OTHER_SIGNATURE
    for status, pattern in _MESSAGES if verdict.failure == "error" else _EVENTS:
        if found := re.search(pattern, verdict.reason):
            return status, " ".join(found.groups())
    return domain.STATUS_PROBE_ERROR, verdict.reason.partition("\n")[0]


def reuse(document: Document, earlier: Document) -> None:
    """From a baseline of the same compiler and method, take each key that had the same probe and an answer."""
    for key in document["keys"].keys() & earlier["keys"].keys():
        same_probe = all(earlier[part].get(key) == document[part][key] for part in ("canonical", "probe_operands"))
        statuses = {cell["status"] for cell in earlier["keys"][key].values()}
        if same_probe and statuses.isdisjoint((domain.STATUS_TOOLCHAIN_TIMEOUT, domain.STATUS_PROBE_ERROR)):
            document["keys"][key] = dict(earlier["keys"][key])
