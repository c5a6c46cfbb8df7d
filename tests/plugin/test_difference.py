from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_rocke.checks.difference import RENUMBERED, Difference, changes_between
from pytest_rocke.checks.line_diff import hunks

LINES = st.lists(st.sampled_from("abcdefgh"), max_size=30)


def chain(first, length=300):
    return "".join(f"  %v{n + 1} = fadd float %v{n}, %k\n" for n in range(first, first + length))


@settings(derandomize=True, deadline=None)
@given(LINES, LINES)
def test_applying_the_hunks_gives_the_new_text(old, new):
    patched = list(old)
    for hunk in reversed(hunks(old, new)):
        patched[hunk.old.start : hunk.old.stop] = new[hunk.new.start : hunk.new.stop]
    assert patched == new


@settings(derandomize=True, deadline=None)
@given(LINES, st.integers(0, 30), st.sampled_from(["x", "", "x\ny"]))
def test_the_quick_way_finds_the_same_change(lines, place, word):
    old = "".join(f"{line} {number}\n" for number, line in enumerate(lines))
    new = old.replace(f" {place}\n", f"{word}\n")
    if old != new:
        assert changes_between(old, new) == Difference(old, new).changes


def test_one_changed_line_is_shown_in_its_context():
    assert str(Difference("a\nb\nc\nd\ne\nf\ng\n", "a\nb\nc\nD\ne\nf\ng\n")) == "@@ line 4 @@\n b\n c\n-d\n+D\n e\n f"


def test_what_a_terminal_hides_is_spelt_out():
    assert "+a\\r" in str(Difference("a\n", "a\r\n"))
    assert "+a $" in str(Difference("a\n", "a \n"))
    assert "-(a final newline)" in str(Difference("a\n", "a"))
    assert "\x1b" not in str(Difference("a\n", "\x1b[2J\n"))


def test_a_long_line_is_cut_around_its_change():
    lines = str(Difference("x" * 5000 + "old" + "y" * 5000, "x" * 5000 + "new" + "y" * 5000)).splitlines()
    assert "old" in lines[1] and "new" in lines[2]
    assert max(map(len, lines)) < 200


def test_the_diff_of_huge_texts_is_short():
    old = "".join(f"line {n % 1000}\n" if n % 2 else f"unique {n}\n" for n in range(100_000))
    assert len(str(Difference(old, old.replace("line", "row"))).splitlines()) < 60


def test_renumbering_is_called_that():
    assert list(Difference(chain(0), chain(7)).changes) == [RENUMBERED]
    hip = "int v1 = x;\nfloat4 v2 = f(v1);\n"
    assert Difference(hip, hip.replace("v1", "v8").replace("v2", "v9")).renumbered
    labels = "br label %loop1\nloop1:\n  br label %loop1\n"
    assert Difference(labels, labels.replace("1", "2")).renumbered


def test_other_changes_of_digits_are_not_renumbering():
    llvm = "%v1 = load i32\n%v2 = load i32, align 4\n%v3 = sub i32 %v1, %v2\n"
    for changed in (llvm.replace("i32", "i64"), llvm.replace("n 4", "n 8"), llvm.replace("%v1, %v2", "%v2, %v1")):
        assert not Difference(llvm, changed).renumbered
    assert not Difference("float4 v2 = f(v1);\n", "float2 v2 = f(v1);\n").renumbered


def test_a_new_instruction_is_not_lost_among_the_values_that_it_renumbers():
    old = "%a0 = alloca\n" + "".join(f"%v{n} = op{'x' * n} %a0\n" for n in range(1, 100))
    new = "%a0 = alloca\n%b1 = freeze %a0\n" + "".join(f"%v{n + 1} = op{'x' * n} %a0\n" for n in range(1, 100))
    lines = str(Difference(old, new)).splitlines()
    assert [line for line in lines if line[0] in "+-"] == ["+%b1 = freeze %a0"]
    assert "differ only in the numbers of values" in lines[-1]


def test_one_change_is_the_same_in_other_kernels_and_unlike_another():
    def changes(text, old, new):
        return Difference(text, text.replace(old, new)).changes.keys()

    assert len(changes(chain(0), "fadd", "fadd fast")) == 1
    assert changes(chain(0), "fadd", "fadd fast") == changes("%sum = fadd half %a, %b\n", "fadd", "fadd fast")
    assert changes("store i8, align 4\n", "4", "8") != changes("%a = add i32 %b, 4\n", "4", "8")
