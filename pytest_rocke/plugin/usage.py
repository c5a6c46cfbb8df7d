"""Read options, ini keys and markers, and refuse the names in them that are misspelt."""

import sys
from collections.abc import Collection, Iterable
from pathlib import Path

import pytest

MARKER_KEYWORDS = ("archs", "flavors", "engines", "builds", "needs")


def names(value: str | Iterable[str]) -> list[str]:
    """The distinct names in `"a,b"`, `["a", "b"]` or `["a,b", "c"]`, in their order."""
    parts = [value] if isinstance(value, str) else value
    return list(dict.fromkeys(name for part in parts for name in str(part).replace(",", " ").split()))


def ini_path(config: pytest.Config, key: str) -> Path:
    base = config.inipath.parent if config.inipath else config.rootpath
    return base / Path(config.getini(key)).expanduser()


def for_this_run(config: pytest.Config) -> pytest.MonkeyPatch:
    """Its changes are undone when the run ends, since pytest may be one call in a longer process."""
    patch = pytest.MonkeyPatch()
    config.add_cleanup(patch.undo)
    return patch


def unknown(what: str, name: str, known: Collection[str]) -> str:
    import difflib

    guess = "".join(f" (did you mean {near}?)" for near in difflib.get_close_matches(name.lower(), known, 1, 0.4))
    return f"unknown {what} {str(name)!r}{guess}; known: {', '.join(known)}"


def check_known(given: Iterable[str], known: Collection[str], what: str, where: str) -> None:
    for name in given:
        if name not in known:
            raise pytest.UsageError(f"{where}: {unknown(what, name, known)}")


def marked(node: pytest.Item, keyword: str) -> list[list[str]]:
    """The names that each `rocke` marker of a test gives for one keyword."""
    found = []
    for marker in node.iter_markers("rocke"):
        if marker.args:
            raise pytest.UsageError(f"{node.nodeid}: the rocke marker takes only {'=, '.join(MARKER_KEYWORDS)}=")
        check_known(marker.kwargs, MARKER_KEYWORDS, "keyword of the rocke marker", node.nodeid)
        if marker.kwargs.get(keyword) is not None:
            found.append(names(marker.kwargs[keyword]))
    return found


def engine_is_loaded() -> bool:
    """Whether the run has imported our `rocke`. One that has not must not pay for it."""
    return "rocke.family" in sys.modules
