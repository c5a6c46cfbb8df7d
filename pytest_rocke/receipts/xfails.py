"""Tell an expected failure that ran and failed from one that gave up before it checked anything."""

import ast
import inspect
import textwrap
import traceback
from types import FrameType

import pytest

_CHECKING_CALLS = ("assert", "raises", "warns")


def gave_up(item: pytest.Item, call: pytest.CallInfo[None]) -> bool:
    """Of a phase that ended as xfailed. Checks through our fixtures are on the report, and are not looked for here."""
    if call.when == "setup":
        return True
    if call.when != "call" or not call.excinfo or not isinstance(call.excinfo.value, pytest.xfail.Exception):
        return False
    if isinstance(call.excinfo.value.__context__, AssertionError | pytest.fail.Exception):
        return False
    frames = list(traceback.walk_tb(call.excinfo.value.__traceback__))
    own = (position for position, (frame, _) in enumerate(frames) if frame.f_code.co_filename == str(item.path))
    return not any(_checks_before(frame, line) for frame, line in frames[next(own, len(frames)) :])


def _checks_before(frame: FrameType, line: int) -> bool:
    """Whether the function has an `assert`, or a call such as `assert_close`, above that line."""
    try:
        lines, first = inspect.getsourcelines(frame.f_code)
        tree = ast.parse(textwrap.dedent("".join(lines)))
    except (OSError, SyntaxError):
        return False
    candidates = (node for node in ast.walk(tree) if isinstance(node, ast.Assert | ast.Call))
    return any(first + node.lineno <= line and _is_check(node) for node in candidates)


def _is_check(node: ast.Assert | ast.Call) -> bool:
    return isinstance(node, ast.Assert) or ast.unparse(node.func).rpartition(".")[2].startswith(_CHECKING_CALLS)
