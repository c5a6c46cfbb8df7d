"""Work runs when it is queued, except while a host function does. Then the work of all streams waits, in its order."""

import contextlib
from collections import deque
from collections.abc import Callable

from .declarations import HipError


class NotYet(Exception):
    """The call has done nothing, and is to be made again."""


class Backlog:
    def __init__(self) -> None:
        self.is_held = False
        self._steps = deque[Callable[[], None]]()

    def do(self, step: Callable[[], None]) -> None:
        if self.is_held:
            self._steps.append(step)
        else:
            step()

    def require_empty(self) -> None:
        if self.is_held:
            raise NotYet

    def release(self) -> None:
        self.is_held = False
        while self._steps and not self.is_held:
            with contextlib.suppress(HipError):  # its call has returned, and the error is a finding or a note
                self._steps.popleft()()
