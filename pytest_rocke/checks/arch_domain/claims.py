"""Hold what the op table and the catalog say of each intrinsic to what a compiler said."""

from collections.abc import Iterator, Mapping

from rocke.core.arch import domain

from .floor import other_probes
from .probes import intrinsics
from .records import Document


def disagreements(baseline: Document) -> dict[tuple[str, str], str]:
    """By key and target. A cell with no data bears nothing out, and contradicts nothing."""
    flavor = baseline["toolchain"]["flavor"]
    found = {}
    for key, intrinsic in intrinsics().items():
        ops = " and ".join(list(intrinsic.ops)[:2])
        for arch, cell in baseline["keys"].get(key, {}).items():
            links = cell["status"] == domain.STATUS_OK
            if links and (arch, flavor) not in intrinsic.lowered:
                found[key, arch] = f"{key} links for {arch}, but {ops} is refused there"
            elif not links and cell["status"] not in domain.NO_DATA_STATUSES and (arch, flavor) in intrinsic.emitted:
                found[key, arch] = f"{ops} emits {key} for {arch}, but it is {cell['status']} ({cell['evidence']})"
    return found


def findings(baseline: Document, waivers: Mapping[tuple[str, str, str], str]) -> Iterator[str]:
    flavor = baseline["toolchain"]["flavor"]
    operands = {key: intrinsic.probe(flavor).operands for key, intrinsic in intrinsics().items()}
    for line in other_probes(baseline, operands):
        yield f"{line}; run `rocke arch-domain --flavor {flavor} --prune`"
    found = disagreements(baseline)
    waived = {(key, arch): reason for (key, arch, its_flavor), reason in waivers.items() if its_flavor == flavor}
    explained = {cell for cell, reason in waived.items() if reason.strip()}
    yield from (line for cell, line in found.items() if cell not in explained)
    for key, arch in (cell for cell in waived if cell not in found):
        yield f"the waiver of {key} on {arch} is not needed; remove it"
