"""Barriers and waits.

A barrier's `fence` is "workgroup", which orders memory across it; "compiler", which only keeps the compiler from
moving accesses across it; or "none". Left out, it is the builder's `fence_barriers`, and then the barrier's default.
"""

from rocke.core.builder.lds import Lds
from rocke.core.nodes import Value


class Barriers(Lds):
    def _barrier(self, name: str, fence: str | None) -> None:
        chosen = self.fence_barriers if fence is None else fence
        if isinstance(chosen, bool):
            chosen = "workgroup" if chosen else "none"
        self._effect(name, fence=chosen)

    def sync(self, *, fence: str | None = None) -> None:
        """A workgroup barrier that, by default, orders LDS and global memory."""
        self._barrier("tile.sync", fence)

    def sync_lds_only(self, *, fence: str | None = None) -> None:
        """A workgroup barrier that, by default, orders LDS and leaves global traffic pending."""
        self._barrier("tile.sync_lds_only", fence)

    def s_barrier_bare(self, *, fence: str | None = None) -> None:
        """The barrier instruction with no wait, which by default orders no memory."""
        self._barrier("tile.s_barrier_bare", fence)

    def sync_half_block(self, half_selector: Value) -> None:
        """A bare barrier in those waves whose i32 selector is not zero."""
        self._effect("tile.sync_half_block", half_selector)

    def s_waitcnt(self, *, vmcnt: int = -1, lgkmcnt: int = -1, expcnt: int = -1) -> None:
        """Wait until at most so many operations of each kind are pending. -1 skips a counter; large counts clamp."""
        self._effect("tile.s_waitcnt", vmcnt=vmcnt, lgkmcnt=lgkmcnt, expcnt=expcnt)
