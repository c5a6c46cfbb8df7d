"""C programs hold opcodes as numbers, so the list only grows. No blessing writes it."""

from ctypes import c_char_p
from pathlib import Path

import pytest

from rocke.data.ops import GROUPS

from .library import function

_LINES = Path(__file__).with_name("opcodes.txt").read_text(encoding="utf-8").splitlines()
PINNED = [(int(code), name) for code, name in (line.split() for line in _LINES if not line.startswith("#"))]
CURRENT = [(row.opcode, row.name) for group in GROUPS for row in group.ROWS]


def listed(entries):
    return "".join(f"\n{code} {name}" for code, name in sorted(entries))


def test_no_opcode_has_changed_or_gone():
    lost = set(PINNED) - set(CURRENT)
    assert not lost, f"give these ops their codes back:{listed(lost)}"


def test_every_opcode_is_pinned():
    new = set(CURRENT) - set(PINNED)
    assert not new, f"add these lines to opcodes.txt:{listed(new)}"


def test_no_opcode_or_name_is_used_twice():
    codes, names = zip(*CURRENT, strict=True)
    assert not [(code, name) for code, name in CURRENT if codes.count(code) > 1 or names.count(name) > 1]


@pytest.mark.rocke(needs=["cpp"])
def test_the_library_has_the_pinned_opcodes():
    assert [(code, function("rocke_opcode_name", c_char_p)(code).decode()) for code, _ in PINNED] == PINNED
