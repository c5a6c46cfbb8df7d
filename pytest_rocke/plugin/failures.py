"""Have a failure explained in the process that ran its test. A green run does not import what does that."""

from collections.abc import Generator

import pytest

from pytest_rocke.plugin.usage import engine_is_loaded


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    if call.excinfo is None or not engine_is_loaded():
        return (yield)
    from pytest_rocke.plugin import tracebacks

    call.excinfo = tracebacks.without_our_frames(item.config, call.excinfo)
    report = yield
    tracebacks.explain(item, call.excinfo, report)
    return report
