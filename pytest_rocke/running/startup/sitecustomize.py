"""Every Python under `rocke run` starts here, because this folder leads PYTHONPATH.

It may be any Python, with or without rocke. So this imports nothing that start-up has not loaded already, and acts only
when the program itself imports one of the modules below.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False  # importing `typing` would double the time that Python takes to start
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

# Once the module on the left has been imported, the function on the right is called.
AFTER_IMPORT = {
    "rocke.runtime": ("rocke.runtime.reporting", "start"),
    "triton": ("rocke.runtime.triton_switch", "after_importing_triton"),
    "torch": ("rocke.runtime.triton_switch", "after_importing_torch"),
}


class Finder:
    """Lets the other finders find a module of AFTER_IMPORT, and wraps its loader."""

    def find_spec(self, name: str, path: Any = None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in AFTER_IMPORT:
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target)
            if spec is not None:
                if spec.loader is not None:
                    spec.loader = Loader(spec)  # type: ignore[assignment]
                return spec
        return None


class Loader:
    def __init__(self, spec: ModuleSpec) -> None:
        self._spec = spec
        self._loader: Any = spec.loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        module.__loader__ = self._spec.loader = self._loader
        self._loader.exec_module(module)
        if self._spec.name in AFTER_IMPORT:
            home, function = AFTER_IMPORT.pop(self._spec.name)
            try:
                __import__(home)
            except ModuleNotFoundError as error:
                if error.name != "rocke":
                    raise
                problem = f"to run {self._spec.name} under `rocke run`, install pytest-rocke for {sys.executable}"
                raise RuntimeError(problem) from None
            getattr(sys.modules[home], function)()


def hand_over() -> None:
    """Run the sitecustomize that this one hides, if there is one, and leave it in our place."""
    here = os.path.dirname(__file__)  # noqa: PTH120
    sys.path[:] = [folder for folder in sys.path if folder != here]
    ours = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, ours)


if __name__ == "sitecustomize":
    sys.meta_path.insert(0, Finder())
    hand_over()
