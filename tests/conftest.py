import concurrent.futures.process  # noqa: F401  (its package would keep classes that an inner run has forgotten)
import os
import re

# An inner run in this process forgets the modules that it imported, and native ones cannot be imported twice.
import ml_dtypes  # noqa: F401
import numpy  # noqa: F401
import pytest

from gates.collector import pytest_collection_finish, pytest_collectstart  # noqa: F401
from rocke.core import extension
from rocke.toolchain import settings, sweeps  # noqa: F401  (or an inner run would leave a second copy of some modules)

pytest_plugins = ["pytester", "tests.installation"]

# pytester moves HOME, and the installed compilers would go out of sight with it.
os.environ["ROCKE_CACHE_DIR"] = str(settings.cache_dir())

SETTINGS_OF_THE_OUTER_RUN = re.compile("CI|BUILD_NUMBER|ROCKE_BACKEND|ROCKE_REQUIRE_.*|PYTEST_XDIST_.*")


@pytest.fixture
def pytester(pytester, monkeypatch):
    """An inner pytest that inherits neither CI nor what the outer run requires."""
    extension.missing_reason()
    for name in list(os.environ):
        if SETTINGS_OF_THE_OUTER_RUN.fullmatch(name):
            monkeypatch.delenv(name)
    # An editable install imports its redirecting finder before pytest can rewrite it.
    quiet = "-W 'ignore:Module already imported:pytest.PytestAssertRewriteWarning'"
    # These two plugins come with other packages, and would take longer than most inner runs.
    monkeypatch.setenv("PYTEST_ADDOPTS", f"{quiet} -p no:hypothesispytest -p no:anyio")
    return pytester
