"""The object that the `golden` fixture gives. It only reads: to bless, it offers its texts to the controller."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import pytest

from pytest_rocke.golden import names
from pytest_rocke.golden.claims import claim_of
from pytest_rocke.golden.compare import Mismatch, compare
from pytest_rocke.golden.format import Damaged, Unreadable
from pytest_rocke.golden.store import header_name, store_of
from pytest_rocke.golden.uses import Slot, State, Use
from pytest_rocke.plugin import commands
from pytest_rocke.plugin.failure_groups import fail
from pytest_rocke.plugin.records import record

if TYPE_CHECKING:
    from rocke.family import Case

FEW_CONFIGS = 4  # a family with more on one target keeps text for the first alone

_SURROGATE = re.compile("[\ud800-\udfff]")


class Missing(Exception):
    """There is no such golden, or no header for it."""


class Golden:
    def __init__(self, item: pytest.Item, settings: dict[str, Any]) -> None:
        self._item = item
        self._claim = claim_of(item)
        record(item, "golden claim", tuple(self._claim))
        self._store = store_of(item.config)
        self._bless: bool = item.config.option.bless
        self._check_only: bool = settings.get("check_only", False)
        self._quarantine: str = settings.get("quarantine", "")
        self._as_text: bool | None = settings.get("text")
        self._given: dict[Slot, str] = {}
        self._quarantine_is_due = False
        self._was_called = False
        self.was_cut_short = False  # a subtest skipped or failed, and may have been the one to check

    def check(self, text: str, name: str | None = None) -> None:
        """Fail unless `text` equals its golden. The default name is the test's, without the engine."""
        __tracebackhide__ = True
        self._was_called = True
        if name is not None and (not isinstance(name, str) or not name or _SURROGATE.search(name)):
            raise ValueError(f"a golden's name must be text that is not empty, not {name!a}")
        slot = Slot(self._claim.name if name is None else (names.NAMED, name), "", self._claim.flavor)
        self._check(slot, text, as_digest=self._as_text is False)

    def check_case(self, case: Case, flavor: str, lower: Callable[[str], str]) -> None:
        """Check `lower(flavor)` against the family's file. The flavor may be "hip"."""
        from rocke.data.flavors import FLAVORS

        self._was_called = True
        as_text = _keeps_text(case) if self._as_text is None else self._as_text
        self._check(_slot_of(case, flavor), lower(flavor), as_digest=not as_text and not case.refusal(flavor))
        if self._quarantine and not self._quarantine_is_due:
            # A family marks a whole case, so the mark is due while any of the case's texts differs.
            self._quarantine_is_due = self._any_differs(
                (_slot_of(case, each), lower(each)) for each in (*FLAVORS, "hip")
            )

    def finish(self) -> None:
        """Called once the test's body has passed."""
        if self._quarantine and not self._quarantine_is_due:
            found = "matches its golden" if self._given else "checks no golden"
            fail(self._item, f"this test {found}: remove golden(quarantine={self._quarantine!r})", cause="quarantine")
        if not self._was_called and not self.was_cut_short and _promises_a_check(self._item):
            fail(self._item, "this test takes `golden` but never calls golden.check", cause="no check")

    def _check(self, slot: Slot, text: str, as_digest: bool) -> None:
        __tracebackhide__ = True
        if not isinstance(text, str):
            raise TypeError(f"a golden is text, not {type(text).__name__}")
        if not text.isascii() and (surrogate := _SURROGATE.search(text)):
            line = text.count("\n", 0, surrogate.start()) + 1
            message = f"the text for the golden {slot} has the lone surrogate {surrogate[0]!a} on line {line}"
            fail(
                self._item,
                f"{message}, which UTF-8 cannot hold; was it decoded with surrogateescape?",
                cause="surrogate",
            )
        if self._given.setdefault(slot, text) != text:
            self._report(slot, "changed")
            message = f"this test gives the golden {slot} two different texts; give each its own name="
            fail(self._item, message, cause="two texts")
        if self._bless and not self._check_only and not self._quarantine:
            self._report(slot, "offered", text=str(text), as_digest=as_digest)
            return
        try:
            mismatch = self._compare(slot, text)
        except Missing as missing:
            if self._bless and not self._quarantine and slot.key not in self._store.read(slot.name):
                self._report(slot, "offered", text=str(text), as_digest=as_digest)
                return
            self._report(slot, "missing")
            message, cause = f"{missing}\n{self._advice('record it')}", "missing"
        except Unreadable as error:
            self._report(slot, "unreadable")
            advice = f"\n{self._advice('write it anew')}" if isinstance(error, Damaged) else ""
            message, cause = f"{error}{advice}", str(error)
        else:
            size = len(self._store.read(slot.name))
            if mismatch is None:
                self._report(slot, "matched", size=size)
                return
            if self._quarantine:
                self._quarantine_is_due = True
                self._report(slot, "quarantined", size=size, quarantine=self._quarantine)
                return
            changes = mismatch.changes()
            self._report(slot, "changed", size=size, changes=changes, holds=self._held_header(slot, text))
            message = f"the text differs from the golden {slot}\n{mismatch}\n{self._advice('accept it')}"
            cause = "\n".join(sorted(changes))
        fail(self._item, message, cause=cause)

    def _compare(self, slot: Slot, text: str) -> Mismatch | None:
        pin = self._store.read(slot.name).get(slot.key)
        if pin is None:
            raise Missing(f"the golden {slot} is missing from {self._store.path(slot.name)}")
        header = self._store.header(header_name(pin.after, slot.flavor)) if pin.after else ""
        if header is None:
            raise Missing(f"the shared header {self._store.path(header_name(pin.after, slot.flavor))} is missing")
        return compare(pin, header, text, slot.flavor)

    def _any_differs(self, texts: Iterable[tuple[Slot, str]]) -> bool:
        return any(slot.key in self._store.read(slot.name) and self._compare(slot, text) for slot, text in texts)

    def _held_header(self, slot: Slot, text: str) -> names.Name:
        after = self._store.read(slot.name)[slot.key].after
        name = header_name(after, slot.flavor)
        return name if self._check_only and after and not text.startswith(self._store.header(name) or "") else ()

    def _advice(self, action: str) -> str:
        command = commands.to_bless(self._item.config)
        if self._quarantine:
            return f"to {action}, remove golden(quarantine=) and run: {command}"
        if self._check_only and action != "record it":
            return f"it is marked golden(check_only=True); to {action}, remove that mark and run: {command}"
        return f"to {action}: {command}"

    def _report(self, slot: Slot, state: State, **details: Any) -> None:
        record(self._item, "golden", tuple(Use(*slot, state, **details)))


def _promises_a_check(item: Any) -> bool:
    """Not if only a fixture takes `golden`, for it may check in its teardown."""
    return "golden" in inspect.signature(item.function).parameters


def _slot_of(case: Case, flavor: str) -> Slot:
    if flavor == "hip":
        return Slot((names.FAMILIES, f"{case.family.name}.hip"), case.label, "")
    return Slot((names.FAMILIES, f"{case.family.name}.ll"), case.label, flavor)


def _keeps_text(case: Case) -> bool:
    """Decided by the family alone, never by which tests run. A case that is always refused has no text to keep."""
    from rocke.data.flavors import FLAVORS

    on_target = [other for other in case.family.cases if other.arch == case.arch]
    if len(on_target) <= FEW_CONFIGS:
        return True
    firsts = (next((other.id for other in on_target if not other.refusal(each)), None) for each in (*FLAVORS, "hip"))
    return case.id in firsts
