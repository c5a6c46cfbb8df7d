from pathlib import PureWindowsPath

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_rocke.golden.format import Damaged, Document, Key, Pin, Unreadable, parse, render
from pytest_rocke.golden.names import PATH_BUDGET, path_of

# Users keep files like this one, so it must go on reading as it does. Add a sample for a new version; change none.
VERSION_1 = b"""\
@@ rocke-golden 1 "families/copy.ll"
@@ digest 0123456789abcdef0123456789abcdef for gfx942-n_2 at llvm20 llvm22 after the header
@@ text 1 for gfx942-n_1 at llvm20 after the header
@@ text 2 for gfx942-n_1 at llvm22 llvm23 after the header
@@ all
a
b
c
d
@@ only 1
old
@@ only 2
new
@@ all
e
f
g
h
@@ text 1 for gfx950
@@ all
@@ exactly "@@ end\\n"
@@ exactly "no newline"
@@ end
"""
PINS = {
    **{Key("gfx942-n_2", flavor): Pin("0123456789abcdef" * 2, True, "header") for flavor in ("llvm20", "llvm22")},
    Key("gfx942-n_1", "llvm20"): Pin("a\nb\nc\nd\nold\ne\nf\ng\nh\n", after="header"),
    **{Key("gfx942-n_1", each): Pin("a\nb\nc\nd\nnew\ne\nf\ng\nh\n", after="header") for each in ("llvm22", "llvm23")},
    Key("gfx950", ""): Pin("@@ end\nno newline"),
}

PIECES = ["\n", "\r\n", "\r", "@@ ", "@@ end", "@@ all", "<<<<<<< ", "=======", "é", "\0", "\u2028", "\ufeff", " ", '"']
TEXTS = st.lists(st.sampled_from([*PIECES, "a\nb\nc\nd\ne\nf\ng\nh\n", "i\nj\nk\nl\nm\nn\no\np\n"]), max_size=8)
KEYS = st.builds(Key, st.sampled_from(["", "gfx942", "at", "gfx950-n_1"]), st.sampled_from(["", "llvm20", "llvm22"]))
DOCUMENTS = st.builds(
    Document,
    st.text(),
    st.dictionaries(
        KEYS, st.builds(Pin, TEXTS.map("".join), st.just(False), st.sampled_from(["", "header", "prologue"]))
    ),
)


def test_version_1_reads_and_writes_as_it_always_did():
    assert parse(VERSION_1) == Document("families/copy.ll", PINS)
    assert render(Document("families/copy.ll", PINS)) == VERSION_1


@settings(derandomize=True, deadline=None, max_examples=300)
@given(DOCUMENTS)
def test_any_text_survives_the_file_and_a_windows_checkout(document):
    data = render(document)
    assert b"\r" not in data and b"\0" not in data
    assert parse(data) == document
    assert parse(b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n")) == document


def test_a_file_cut_anywhere_is_called_truncated():
    for length in range(len(VERSION_1) - 1):
        with pytest.raises(Damaged, match="truncated"):
            parse(VERSION_1[:length])


@pytest.mark.parametrize(
    ("old", "new", "error", "message"),
    [
        (b"old\n", b"<<<<<<< HEAD\nold\n=======\nnew\n>>>>>>> other\n", Damaged, "conflict markers.* line 11"),
        (b"golden 1", b"golden 2", Unreadable, "unknown format version 2"),
        (b"@@ rocke-golden", b"my notes", Unreadable, "not a golden"),
        (b"only 2", b"only 3", Damaged, "malformed"),
        (b"@@ only 2", b"@@ 0nly 2", Damaged, "malformed"),
        (b"llvm22 llvm23", b"llvm20", Damaged, "pins one text twice"),
    ],
)
def test_each_kind_of_damage_has_its_message(old, new, error, message):
    with pytest.raises(Unreadable, match=message) as raised:
        parse(VERSION_1.replace(old, new))
    assert raised.type is error


def test_paths_are_distinct_short_and_legal_everywhere():
    leaves = ["gfx90a:xnack+", "gfx90a:xnack-", "gfx90a_xnack+", "x" * 399 + "a", "x" * 399 + "b", "Gemm", "gemm"]
    leaves += ["con", "NUL.txt", "..", ".", "../up", "/root", "a/b", "a\\b", "end.", "end ", "é", "e\u0301", '<*?|">\n']
    found = [("by-name", leaf) for leaf in leaves]
    found += [("by-test", *folders, "test") for folders in (["aux"], ["a" * 200], ["ab"] * 99, ["x.golden"], ["a."])]
    paths = [path_of(name) for name in found]
    assert len({path.casefold() for path in paths}) == len(found)
    for path in paths:
        assert len(path) <= PATH_BUDGET and path.isascii() and not set(path) & set('<>:"\\|?*\n ')
        for part in path.split("/"):
            assert part and not part.startswith(".") and not part.endswith(".")
            assert part.partition(".")[0] not in ("con", "nul", "aux")
        assert PureWindowsPath(path).parts[0] in ("by-name", "by-test")


def test_paths_stay_as_they_are():
    assert path_of(("by-test", "tests", "test_a", "test_b[gfx942-3]")) == "by-test/tests/test_a/test_b[gfx942-3].golden"
    assert path_of(("by-name", "gfx90a:xnack+")) == "by-name/gfx90a_xnack+~faa6e9cbd76a.golden"
