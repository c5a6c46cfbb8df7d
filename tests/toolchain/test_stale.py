"""A remembered HIP verdict ends with any change in what clang read, or looked for and did not find."""

import os
from pathlib import Path

import pytest

from rocke.toolchain import steps
from rocke.toolchain.texts import including

from .support import INSTALLABLE, hip, kernel, real

GOOD, BAD = "// all well\n", "#error nope\n"
REFUSE_IF = "#if {}\n#error nope\n#endif\n"
PROBE = REFUSE_IF.format('__has_include("n.h")')

# Files under which src/k.hip compiles, and a change after which it does not. None deletes. CPATH is first:second.
CHANGES = {
    "same size and time": ({"src/k.hip": '#include "n.h"', "src/n.h": GOOD}, {"src/n.h": BAD}),
    "deleted": ({"src/k.hip": '#include "n.h"', "src/n.h": GOOD}, {"src/n.h": None}),
    "shadow beside the file": ({"src/k.hip": '#include "n.h"', "second/n.h": GOOD}, {"src/n.h": BAD}),
    "shadow in a new folder": ({"src/k.hip": "#include <a/b/n.h>", "second/a/b/n.h": GOOD}, {"first/a/b/n.h": BAD}),
    "shadow of a macro's name": (
        {"src/k.hip": '#define N "n.h"\n#include N', "second/n.h": GOOD},
        {"src/n.h": BAD},
    ),
    "shadow of a guarded header": (
        {"src/k.hip": '#include <n.h>\n#include "a/b.h"', "src/a/b.h": '#include "n.h"', "second/n.h": "#pragma once"},
        {"src/a/n.h": BAD},
    ),
    "shadow through dots": ({"src/k.hip": "#include <../n.h>", "second/x": "", "n.h": GOOD}, {"n.h": BAD}),
    "shadow of clang's own": ({"src/k.hip": "#include <stddef.h>"}, {"second/stddef.h": BAD}),
    "shadow of ours": ({"src/k.hip": "#include <hip/hip_runtime.h>"}, {"first/hip/hip_runtime.h": BAD}),
    "probe appears": ({"src/k.hip": PROBE}, {"src/n.h": ""}),
    "probe appears deep": (
        {"src/k.hip": REFUSE_IF.format("__has_include(<a/n.h>)"), "first/a/x": ""},
        {"first/a/n.h": ""},
    ),
    "probe vanishes": ({"src/k.hip": PROBE.replace("__has", "!__has"), "src/n.h": ""}, {"src/n.h": None}),
    "probe carried by a macro": (
        {
            "src/k.hip": "#include <m.h>\n#include <a/use.h>",
            "first/m.h": '#define THERE __has_include("n.h")',
            "first/a/use.h": REFUSE_IF.format("THERE"),
        },
        {"first/a/n.h": ""},
    ),
    "embed": (
        {"src/k.hip": 'constexpr char c[] = {\n#embed "data"\n};\nstatic_assert(c[0] == 49);', "src/data": "1"},
        {"src/data": "2"},
    ),
    "has_embed": ({"src/k.hip": REFUSE_IF.format('__has_embed("data")')}, {"src/data": "1"}),
}


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A folder whose name needs every escape of a Make rule."""
    folder = tmp_path / 'it\'s "größe" #$'
    folder.mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setenv("CPATH", os.pathsep.join(["first", "second"]))
    return folder


@pytest.fixture
def front_ends(monkeypatch):
    calls, front_end = [], steps.front_end
    monkeypatch.setattr(steps, "front_end", lambda *arguments: calls.append(1) or front_end(*arguments))
    return calls


def write(files):
    for name, text in files.items():
        if text is None:
            Path(name).unlink()
        else:
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text)
            os.utime(name, (1e9, 1e9))


def status(flavor="llvm22"):
    return real(flavor).verdict(hip(top=including(Path("src/k.hip"))), "gfx942", "hip").status


@pytest.mark.parametrize("flavor", INSTALLABLE)
def test_every_change_is_seen_and_no_change_compiles_nothing(project, monkeypatch, front_ends, flavor, subtests):
    for name, (files, change) in CHANGES.items():
        with subtests.test(name):
            (project / name).mkdir()
            monkeypatch.chdir(project / name)
            write(files)
            front_ends.clear()
            assert [status(flavor), status(flavor), len(front_ends)] == ["accepted", "accepted", 1]
            write(change)
            assert status(flavor) == "rejected"


@pytest.mark.parametrize(
    "source",
    ['#define HAS(x) __has_include(x)\n#if HAS("n.h")\n#endif', "const char* when = __TIME__;"],
)
def test_what_cannot_be_traced_is_not_remembered(project, front_ends, source):
    write({"src/k.hip": source})
    assert [status(), status(), len(front_ends)] == ["accepted", "accepted", 2]


def test_the_standard_library_can_be_traced(project, front_ends):
    write({"src/k.hip": "#if __has_include(<vector>)\n#include <vector>\n#endif // __has_include"})
    assert [status(), status(), len(front_ends)] == ["accepted", "accepted", 1]


def test_a_header_that_is_saved_while_clang_runs_is_read_again(project, monkeypatch):
    write({"src/k.hip": GOOD})
    front_end = steps.front_end
    monkeypatch.setattr(steps, "front_end", lambda *given: (front_end(*given), write({"src/k.hip": BAD}))[0])
    assert [status(), status()] == ["accepted", "rejected"]


def test_a_relative_cpath_follows_the_working_folder(project, monkeypatch):
    write({"a/first/n.h": GOOD, "b/first/n.h": BAD})
    for folder, expected in (("a", "accepted"), ("b", "rejected")):
        monkeypatch.chdir(project / folder)
        assert real("llvm22").verdict(hip(top="#include <n.h>"), "gfx942", "hip").status == expected


def test_a_file_that_inline_assembly_includes_is_read_again(tmp_path):
    text = kernel(rf'call void asm sideeffect ".include \22{tmp_path}/code.s\22", ""()')
    for code, expected in (("s_nop 0", "accepted"), ("s_nope", "rejected")):
        (tmp_path / "code.s").write_text(f"{code}\n")
        assert real("llvm22").verdict(text, "gfx942").status == expected
