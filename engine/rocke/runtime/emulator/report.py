"""Turn the executor's findings into exceptions and notes."""

import typing
from collections.abc import Iterable, Sequence

from rocke.data.executor import findings
from rocke.data.executor.findings import Finding, Message, Place
from rocke.data.executor.operations import Stream

from .. import allowances
from ..allowances import Allowance
from ..errors import KernelFault, Unsupported, UnsupportedCode
from .diagnoses import diagnose
from .listing import Listing
from .messages import text_of
from .program.kernel import Hazard
from .program.places import TEXT, Site
from .regions import HOST
from .scene import Scene

_NOT_MODELLED: dict[type, str] = {
    findings.PartialWave: "a matrix instruction, transposing read or lane swap in a wave with inactive lanes",
    findings.UnequalHalves: (
        "a WMMA whose inputs differ between the two halves of the wave, which RDNA3 requires to be equal"
    ),
    findings.UnorderedIndex: "a sparse matrix instruction with a pair of index fields that does not increase",
    findings.TooManyEvents: "a launch with more than 2**26 distinct accesses to memory that it also writes",
    findings.TooManyResident: "so many workgroups that wait for one another, whose state needs more than 2 GiB",
}
# No launch goes on after these.
_FINAL = (
    *typing.get_args(findings.NotModelled),
    *(findings.ReadOnly, findings.Trap, findings.StepLimit, findings.SecondSignal, findings.EndlessBarrier),
    findings.BeyondRegisters,
)
_USES = {
    **dict.fromkeys(("branch", "branch.scalar"), "decides a branch"),
    "activate": "decides which lanes are active",
    "require": "decides a check",
    "print.word": "is printed",
}


def is_final(scene: Scene, finding: Finding) -> bool:
    return isinstance(finding.cause, _FINAL) or bool(_gap(scene, finding))


def _gap(scene: Scene, finding: Finding) -> str:
    """What is not modelled, if that is the finding."""
    cause = finding.cause
    if isinstance(cause, findings.OutOfBounds) and scene.region(cause.extent).lack == HOST:
        return "machine code that calls the host, as for malloc or a buffered printf"
    if isinstance(cause, findings.Refused):
        return scene.statement(finding.place).remark
    return _NOT_MODELLED.get(type(cause), "")


def _places(finding: Finding) -> list[Place]:
    return [place for place in (finding.place, finding.other, finding.use) if place]


def allowance_for(scene: Scene, finding: Finding, candidates: Iterable[Allowance]) -> Allowance | None:
    if is_final(scene, finding) or not (candidates := list(candidates)):
        return None
    kind = diagnose(finding.cause, finding, scene).kind
    lines = [frame for place in _places(finding) for frame in scene.statement(place).site.frames()]
    return next((each for each in candidates if each.covers(kind, scene.launch.signature.name, lines)), None)


def error_for(scene: Scene, finding: Finding, messages: Sequence[Message], schedule: int | None) -> Exception:
    cause = finding.cause
    listing = scene.listing
    site = _site_of(scene, finding)
    if gap := _gap(scene, finding):
        where = f"{listing.location(site)}, {scene.who(finding.place)}"
        if scene.is_machine_code:
            return UnsupportedCode(f"the emulator does not model {gap} ({where}, at {site})")
        return Unsupported(f"the emulator does not model {gap} ({where})")
    if isinstance(cause, findings.ReadOnly):
        return read_only(scene, cause.extent, site)

    kind, problem, advice = diagnose(cause, finding, scene)
    if isinstance(cause, findings.Trap) and (said := _last_words(finding.place, messages)):
        problem += f": {said}"
    shown = _shown(scene, finding, site) + scene.regions.history(getattr(cause, "extent", None))
    parts = [f"{kind} in kernel {scene.launch.signature.name!r} on {scene.target.name}: {problem}", "", *shown]
    if advice:
        parts += ["", advice]
    if any(allowances.MARK in line for line in shown):
        form = (
            "ends the launch, so no comment can allow it"
            if is_final(scene, finding)
            else f"needs `{allowances.MARK}({kind}) REASON`"
        )
        parts += ["", f"The comment does not allow this fault, which {form}."]
    if schedule is not None:
        parts += ["", f"Workgroups and waves ran in the order of --rocke-schedule={schedule}."]
    return KernelFault("\n".join(parts), kind, *listing.location(site))


def _site_of(scene: Scene, finding: Finding) -> Site:
    if isinstance(finding.cause, findings.Undefined) and finding.use and not scene.is_machine_code:
        return scene.statement(finding.use).site
    site = scene.statement(finding.place).site
    if isinstance(finding.cause, findings.StepLimit):  # a wave may stop anywhere, and not all code has a source line
        earlier = reversed(scene.kernel.program.statements[: finding.place.instruction + 1])
        return next((each.site for each in earlier if scene.listing.location(each.site).file != TEXT), site)
    return site


def _shown(scene: Scene, finding: Finding, site: Site) -> list[str]:
    place, other, use = finding.place, finding.other, finding.use
    lines = []
    if scene.is_machine_code or not isinstance(finding.cause, findings.Undefined):
        action = "stopped here," if isinstance(finding.cause, findings.StepLimit) else f"{scene.action(place)} by"
        lines += scene.listing.show(site, f"{action} {scene.who(place)}")
    if other:
        lines += scene.listing.show(scene.statement(other).site, f"earlier {scene.action(other)} by {scene.who(other)}")
    if use:
        statement = scene.statement(use)
        fate = _USES.get(statement.name, "reaches an address or global memory")
        lines += scene.listing.show(statement.site, f"the value {fate} in {scene.who(use)}")
    return lines


def _last_words(place: Place, messages: Sequence[Message]) -> str:
    """What the wave that trapped has written to the error stream: the trapping lane's, if it wrote any."""
    errors = [each for each in messages if each.stream == Stream.ERROR and each.place.group == place.group]
    own = [each for each in errors if (each.place.wave, each.place.lane) == (place.wave, place.lane)]
    return text_of((own or errors)[-1]).strip() if errors else ""


def read_only(scene: Scene, extent: int, site: Site) -> ValueError:
    objects = scene.kernel.objects
    signature = scene.launch.signature
    why = "is read-only"
    if extent < len(objects) and objects[extent].kind == "parameter":
        declared = signature.parameters[objects[extent].parameter].attrs.get("readonly")
        why = "is declared readonly" if declared else "got a read-only array"
    elif extent < len(objects):
        why = "is constant"
    problem = f"cannot launch {signature.name}: {scene.region(extent).name} {why}, but the kernel stores to it"
    return ValueError("\n".join([problem, *scene.listing.show(site, "store")]))


def warning_for(hazard: Hazard, listing: Listing, kernel: str, arch: str) -> str:
    shown = [*listing.show(hazard.site, "here"), *listing.show(hazard.earlier, "after this")]
    return "\n".join([f"hazard in kernel {kernel!r} on {arch}: {hazard.problem}", "", *shown, "", hazard.advice])


def note_for(scene: Scene, finding: Finding) -> str:
    cause, place = finding.cause, finding.place
    what = f"{scene.action(place)} made a NaN in kernel {scene.launch.signature.name!r}"
    if isinstance(cause, findings.Clipped):
        what = f"voffset {cause.vector_offset:,} + soffset {cause.scalar_offset:,}"
        if cause.scalar_offset >> 31:
            what += f" ({cause.scalar_offset - (1 << 32)} as unsigned: the two are not added in 32 bits)"
        what += f" against num_records {cause.records:,} of {scene.region(cause.extent).name}"
    return "\n".join(scene.listing.show(scene.statement(place).site, f"{what}, first in {scene.who(place)}"))
