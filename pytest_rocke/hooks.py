"""The hooks through which a conftest.py or another plugin extends this one.

Where several implementations give the same name, or a hook takes the first result, a conftest.py wins over a plugin.
"""

# mypy: disable-error-code="empty-body"
from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping

import pytest


@pytest.hookspec
def pytest_rocke_requirements(config: pytest.Config) -> Mapping[str, Callable[[], str | None]]:
    """Give requirement names with their probes. A new name joins the closed list.

    A probe returns None if the requirement is met, else what is missing and how to get it. It is called at most once
    in each process, and only when a test needs the answer.
    """


@pytest.hookspec
def pytest_rocke_summary(config: pytest.Config) -> Iterable[str]:
    """Give lines for the `rocke` section that ends the run. Called on the controller only."""
