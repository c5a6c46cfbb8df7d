"""Put a tree together, and move it into place only once it is known to be relocatable."""

import json
import os
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

from pytest_rocke.ctest import entries
from pytest_rocke.ctest.project import Project, TreeError
from pytest_rocke.ctest.relocation import ENTRIES, PROJECT, problems
from pytest_rocke.lanes import Lane
from pytest_rocke.receipts.identity import CARRIED, revision, uncommitted
from rocke.toolchain import janitor

GENERATED = ("pyvenv.cfg", "conda-meta", "CMakeCache.txt")  # a folder with one of these is an environment or a build


def is_portable(lane: Lane) -> bool:
    return "source" not in lane.requires


def write(folder: Path, project: Project, lanes: Sequence[Lane], extra: Iterable[Path] = ()) -> list[str]:
    """Returns the tree's problems. If there is any, `folder` is left as it was."""
    if folder.exists() and any(folder.iterdir()) and not is_tree(folder):
        raise TreeError(f"{folder} holds other files than an earlier tree; name a new or empty folder")
    with janitor.temporary_folder() as staged:
        _carry(project, [*project.needs(lanes), *extra], staged / PROJECT)
        configuration = project.configuration.name if project.configuration else "pytest.ini"
        texts = {
            ENTRIES: entries.testfile(lanes, configuration),
            "test_categories.yaml": entries.categories(lanes),
            "launch.py": Path(__file__).with_name("launch.py").read_text(encoding="utf-8"),
            "REVISION": f"{revision(project.root)}\n",
        }
        if changes := uncommitted(project.root, project.goldens):
            texts[f"{PROJECT}/{CARRIED}"] = json.dumps(changes)
        if not project.configuration:  # or pytest would take the settings of some folder above the tree
            texts[f"{PROJECT}/{configuration}"] = "[pytest]\n"
        for name, text in texts.items():
            (staged / name).write_text(text, encoding="utf-8", newline="\n")
        if found := problems(staged):
            return found
        folder.mkdir(parents=True, exist_ok=True)
        if (folder / PROJECT).exists():
            shutil.rmtree(folder / PROJECT)
        for path in sorted(staged.iterdir()):
            shutil.move(path, folder / path.name)
    return []


def is_tree(folder: Path) -> bool:
    return (folder / ENTRIES).is_file() and (folder / ENTRIES).read_bytes().startswith(entries.SIGNATURE.encode())


def _carry(project: Project, wanted: list[Path], destination: Path) -> None:
    """Copy these, and whatever else of the project they use."""
    destination.mkdir()
    seen: set[Path] = set()
    while wanted:
        path = Path(os.path.normpath(wanted.pop()))
        # What lies outside is not carried. The setting that names it is then found to leave the tree.
        if path in seen or not path.is_relative_to(project.root) or not os.path.lexists(path):
            continue
        seen.add(path)
        name = path.relative_to(project.root)
        links = [project.root / above for above in name.parents[:-1] if (project.root / above).is_symlink()]
        if links:  # a copy made through it would be written to where it leads
            wanted.append(links[-1])
        elif path.is_symlink() or path.is_file():
            (destination / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, destination / name, follow_symlinks=False)
            if path.is_symlink():
                wanted.append(path.parent / path.readlink())
            else:
                wanted += project.used_by(path)
        elif path.is_dir() and not is_tree(path) and not any((path / sign).exists() for sign in GENERATED):
            wanted += (inner for inner in path.iterdir() if not inner.name.startswith((".", "__pycache__")))
