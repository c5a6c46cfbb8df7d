"""Find the goldens that no test uses. In doubt a golden is not an orphan."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from pytest_rocke import SUITE
from pytest_rocke.golden import names
from pytest_rocke.golden.format import Key, Unreadable, parse
from pytest_rocke.golden.names import Name
from pytest_rocke.golden.store import Store
from pytest_rocke.golden.uses import Claim, Slot


@dataclass
class Usage:
    """What a run that no option narrowed did with the goldens."""

    root: Path
    whole_suite: bool  # no paths were named
    used: dict[Name, set[Key]] = field(default_factory=dict)
    sizes: dict[Name, int] = field(default_factory=dict)
    unfinished: set[Claim] = field(default_factory=set)  # these tests may have more goldens than they reached
    modules: set[str] = field(default_factory=set)  # that ran, each as it stands in a name
    skipped_a_module: bool = False


def orphans(store: Store, usage: Usage) -> Iterator[str]:
    settled = {names.path_of(name) for name, keys in usage.used.items() if len(keys) == usage.sizes.get(name)}
    used = {names.spell(name): keys for name, keys in usage.used.items()}
    kept = {names.spell(claim.name) for claim in usage.unfinished}
    kept |= {f"{names.FAMILIES}/{claim.family}.{kind}" for claim in usage.unfinished for kind in ("ll", "hip")}
    family_files = {name[1].rpartition(".")[2] for name in usage.used if name[0] == names.FAMILIES}
    for path in sorted(set(store.paths()) - settled):
        try:
            document = parse((store.folder / path).read_bytes())
        except (Unreadable, OSError):
            continue
        if document.name not in kept and _is_of_this_run(document.name, usage, family_files):
            unused = sorted(document.pins.keys() - used.get(document.name, set()))
            yield from [path] if len(unused) == len(document.pins) else (str(Slot((path,), *key)) for key in unused)


def _is_of_this_run(name: str, usage: Usage, family_files: set[str]) -> bool:
    """Several suites may share one folder."""
    folder, _, rest = name.partition("/")
    if folder == names.FAMILIES:
        return rest.rpartition(".")[2] in family_files
    if folder == names.NAMED:
        all_reached = not usage.skipped_a_module and all(claim.family for claim in usage.unfinished)
        return usage.whole_suite and all_reached and any(used[0] == names.NAMED for used in usage.used)
    if folder == names.TESTS:
        module = rest.partition("[")[0].rpartition("/")[0]
        is_gone = not any((base / f"{module}.py").exists() for base in (usage.root, usage.root / "src", SUITE))
        return module in usage.modules or (usage.whole_suite and is_gone)
    return False
