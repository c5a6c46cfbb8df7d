"""Keep the import paths of release 0.1.0 working. Each gives the very module that has taken its place.

A package that lost a module has ENTRY on its `__path__`, so Python asks here only for what the package's folder lacks.
"""

import importlib
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

ENTRY = __file__

_IN_PLUGIN = "axes commands compiler_options compilers devices engines families gating gpus header records"
_IN_CHECKS = {
    "arch_domain": "claims floor measure probes records uses",
    "catalog": "compilers numerics pictures probes reference",
    "fuzz": "checks kernels launching mutants search values worker",
}
# Both sides are relative to this package.
MOVED = {
    **{name: f"plugin.{name}" for name in (*_IN_PLUGIN.split(), "requirements", "summary", "usage")},
    **{name: f"checks.{name}" for name in ("difference", "lowering", "numerics", "sources", *_IN_CHECKS)},
    **{f"{top}.{name}": f"checks.{top}.{name}" for top, names in _IN_CHECKS.items() for name in names.split()},
    "alignment": "checks.line_diff",
    "folding": "plugin.failure_groups",
    "fuzz.choices": "checks.choices",
    "fuzz.uses": "checks.operands",
    "golden.prune": "receipts.prune",
    "junit": "receipts.junit",
    "overrides": "plugin.compat",
    "receipts.format": "results.format",
    "receipts.results": "results.gathering",
    "receipts.typed_json": "results.typed_json",
}


class Finder:
    """The finder of the path entry ENTRY, and the loader of what it finds."""

    def __init__(self, entry: str) -> None:
        if entry != ENTRY:
            raise ImportError(entry)

    def find_spec(self, fullname: str, target: ModuleType | None = None) -> ModuleSpec | None:
        name = fullname.partition(".")[2]
        if name not in MOVED:
            return None
        spec = ModuleSpec(fullname, self)  # type: ignore[arg-type]
        if name in _IN_CHECKS:  # with the new package's own path, each of its modules would be loaded twice
            spec.submodule_search_locations = [ENTRY]
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        package, _, name = module.__name__.partition(".")
        if name not in _IN_CHECKS:
            sys.modules[module.__name__] = importlib.import_module(f"{package}.{MOVED[name]}")


sys.path_hooks.append(Finder)
