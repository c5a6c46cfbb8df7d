"""Load the `rocke_engine` extension, and refuse one that was built from other tables or sources."""

import functools
import importlib
import importlib.util
from types import ModuleType

from rocke.data import fingerprint

REBUILD = "run `make setup` in a checkout, or reinstall pytest-rocke"


class BackendError(RuntimeError):
    """An engine cannot be used."""


class StaleExtensionError(BackendError):
    """The extension does not belong to the Python beside it, so comparing the two would prove nothing."""


def missing_reason() -> str | None:
    """Why there is no extension, or None if there is one. A stale or broken one is an error, not an absence."""
    if importlib.util.find_spec("rocke_engine") is None:
        return f"the rocke_engine extension is not built; {REBUILD}"
    load()
    return None


@functools.cache
def load() -> ModuleType:
    try:
        extension = importlib.import_module("rocke_engine")
    except ImportError as error:
        raise BackendError(f"cannot load the rocke_engine extension ({error}); {REBUILD}") from error
    for what, current in (("tables", fingerprint.of_tables()), ("sources", fingerprint.of_sources())):
        if current is not None and getattr(extension, f"{what.upper()}_FINGERPRINT", None) != current:
            raise StaleExtensionError(f"the rocke_engine extension is stale: it was built from other {what}; {REBUILD}")
    return extension
