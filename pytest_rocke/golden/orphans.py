"""Find the goldens that no test uses. In doubt a golden is not an orphan."""

import functools
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from pytest_rocke import SUITE
from pytest_rocke.golden import names
from pytest_rocke.golden.format import Document, Key, Unreadable, parse
from pytest_rocke.golden.names import Name
from pytest_rocke.golden.store import Store
from pytest_rocke.golden.uses import Claim, Slot

_CASE_ID = re.compile(r"-gfx\d")


@dataclass
class Usage:
    """What a run that no option narrowed did with the goldens."""

    root: Path
    configuration: str  # its path, from the root
    whole_suite: bool  # no paths were named
    used: dict[Name, set[Key]] = field(default_factory=dict)
    sizes: dict[Name, int] = field(default_factory=dict)
    unfinished: set[Claim] = field(default_factory=set)  # these tests may have more goldens than they reached
    whole_functions: set[str] = field(default_factory=set)  # keep their goldens at any parameters
    modules: set[str] = field(default_factory=set)  # that ran, each as it stands in a name
    may_lack_names: bool = False  # a test that did not run or end may have given a golden a name of its own

    def settle(self, finished: set[Claim], unfinished: set[Claim]) -> None:
        """One engine's test stands for another's, unless it names a golden itself, which no engine's gate does."""
        self.unfinished = unfinished - finished
        self.may_lack_names |= any(claim.name[1] != "gates" or claim not in finished for claim in unfinished)


class Orphan(NamedTuple):
    """A file with goldens that no test uses."""

    path: str
    document: Document
    unused: set[Key]

    def goldens(self) -> list[str]:
        whole = len(self.unused) == len(self.document.pins)
        return [self.path] if whole else [str(Slot((self.path,), *key)) for key in sorted(self.unused)]


def orphans(store: Store, usage: Usage) -> Iterator[Orphan]:
    settled = {names.path_of(name) for name, keys in usage.used.items() if len(keys) == usage.sizes.get(name)}
    used = {names.spell(name): keys for name, keys in usage.used.items()}
    kept = {names.spell(claim.name) for claim in usage.unfinished}
    # pytest skips a test whose list of parameters is empty on this machine, under the one parameter NOTSET.
    functions = usage.whole_functions | {name.partition("[")[0] for name in kept if "NOTSET" in name}
    kept |= {f"{names.FAMILIES}/{claim.family}.{kind}" for claim in usage.unfinished for kind in ("ll", "hip")}
    owner = _Ownership(store, usage)
    for path in sorted(set(store.paths()) - settled):
        try:
            document = parse((store.folder / path).read_bytes())
        except (Unreadable, OSError):
            continue
        name = document.name
        is_kept = not isinstance(name, str) or name in kept or name.partition("[")[0] in functions
        if is_kept or (name not in used and any(twin in used or twin in kept for twin in _on_default_targets(name))):
            continue
        if (unused := document.pins.keys() - used.get(name, set())) and owner.owns(name, name in used):
            yield Orphan(path, document, unused)


def _on_default_targets(name: str) -> list[str]:
    """A test runs on the other targets only under --rocke-arch, so its goldens for them live as long as these."""
    if "gfx" not in name:
        return []
    from rocke.data.targets import DEFAULT_TARGETS, TARGETS

    others = [target for target in TARGETS if target in name and target not in DEFAULT_TARGETS]
    return [name.replace(other, default) for other in others for default in DEFAULT_TARGETS]


def source_of(root: Path, name: str) -> Path | None:
    """The file of a test module's name."""
    return next(filter(Path.exists, (base / name for base in (root, root / "src", SUITE))), None)


class _Ownership:
    """Several suites may share one folder, and a golden does not say whose it is."""

    def __init__(self, store: Store, usage: Usage) -> None:
        self.usage = usage
        self.is_shared = store.is_shared(usage.root)
        self.kinds = {name[1].rpartition(".")[2] for name in usage.used if name[0] == names.FAMILIES}
        self.folders = {module.rpartition("/")[0] for module in usage.modules}

    def owns(self, name: str, is_used: bool) -> bool:
        usage = self.usage
        folder, _, rest = name.partition("/")
        if folder == names.FAMILIES:
            return is_used or (rest.rpartition(".")[2] in self.kinds and self.has_every_family)
        if folder == names.NAMED:
            all_reached = not usage.may_lack_names and not (_CASE_ID.search(rest) and self.left_out_the_gates)
            return usage.whole_suite and all_reached and not self.is_shared and self.ran_every_module
        if folder == names.TESTS:
            module = rest.partition("[")[0].rpartition("/")[0]
            would_have_run = usage.whole_suite or module.rpartition("/")[0] in self.folders
            is_gone = would_have_run and not self.is_shared and not source_of(usage.root, f"{module}.py")
            return module in usage.modules or is_gone
        return False

    @functools.cached_property
    def left_out_the_gates(self) -> bool:
        """They name the golden of a HIP or LLVM source after its case."""
        settings = (self.usage.root / name for name in (self.usage.configuration, "conftest.py"))
        has_families = any(path.is_file() and _says(path, "rocke_families") for path in settings)
        return has_families and "gates/kernels/test_golden" not in self.usage.modules

    @functools.cached_property
    def has_every_family(self) -> bool:
        ours = self.usage.root / self.usage.configuration
        others = (
            path for path in self.usage.root.iterdir() if path.suffix in (".ini", ".toml", ".cfg") and path != ours
        )
        return (
            self.usage.whole_suite and not self.is_shared and not any(_says(path, "rocke_families") for path in others)
        )

    @functools.cached_property
    def ran_every_module(self) -> bool:
        """Of those below the root that speak of goldens, since testpaths may leave some to another suite."""
        ran = {source_of(self.usage.root, f"{module}.py") for module in self.usage.modules}
        for folder, folders, files in os.walk(self.usage.root):
            folders[:] = [name for name in folders if name[0] != "." and not Path(folder, name, "pyvenv.cfg").exists()]
            modules = (Path(folder, name) for name in files if name.endswith(".py") and "test" in name)
            if any(path not in ran and path.stem != "conftest" and _says(path, "golden") for path in modules):
                return False
        return True


def _says(path: Path, word: str) -> bool:
    try:
        return word.encode() in path.read_bytes()
    except OSError:
        return True
