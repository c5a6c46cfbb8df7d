"""Each gate goes red on a planted bug, in a user's project."""

import shlex
import shutil

import pytest

from rocke.core import extension, ir_serialize

CPP = pytest.mark.rocke(needs=["cpp"])
CLANG = pytest.mark.rocke(needs=["llvm22"])
ONE = "ONE = Family('one', build, archs=['gfx942'], configs=[{'block': 64}], %s)"
REFUSED = """
def refusing(arch, block):
    b = IRBuilder("refused")
    if block == 0:
        b.fadd(b.const_i32(1), b.const_f32(1.0))
    return build(arch, block)
ONE = Family("one", refusing, archs=["gfx942"], configs=[{"block": block} for block in %s], refusals=%s)
"""
DECLARED = "lambda arch, flavor, block: None if block else Exception"


@pytest.mark.rocke(needs=["cpp", "llvm22"])
def test_the_design_s_example_passes_its_gates_and_says_how_much_it_checked(project):
    project.families()
    options = ("--rocke-gates", "--rocke-backend=both", "--rocke-flavor=llvm22")
    project.run(*options, status=1).stdout.fnmatch_lines(["goldens: 8 missing", "to bless: * --bless"])
    project.run(*options, "--bless").stdout.fnmatch_lines(["blessed: 8 new"])
    result = project.run(*options, "-n2")
    for line in ("compared between engines: 4 HIP, 4 LLVM", "compiled and linked: 4 HIP, 4 LLVM", "goldens: 8 matched"):
        assert line in result.outlines


@CPP
@pytest.mark.parametrize(("old", "new", "failed"), [("align 4", "align 2", 16), ("__global__ ", "__global__  ", 4)])
def test_one_byte_between_the_engines_is_red_with_a_diff_and_is_not_blessed(project, old, new, failed):
    project.families()
    project.engine("cpp", f"text.replace({old!r}, {new!r}, 1)")
    result = project.gates(only="test_identity", status=1)
    result.assert_outcomes(failed=failed, passed=20 - failed, deselected=result.parseoutcomes()["deselected"])
    result.stdout.fnmatch_lines(
        ["the python and cpp engines differ*", "--- python", "+++ cpp", f"-*{old}*", f"+*{new}*"]
    )
    assert len(result.outlines) < 50
    project.gates("--bless", only="test_golden", status=1).stdout.fnmatch_lines(
        [f"blessed: {failed} left as they were*"]
    )
    assert len([path for path in project.tree() if path.startswith("families/")]) == 1


@CPP
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("throw(RuntimeError('boom'))", "*RuntimeError: boom"),
        ("None", "*gave None, which is neither text nor a refusal"),
        ("''", "*neither text nor a refusal"),
        ("get_engine('python').lower_llvm(kernel, arch='gfx1')", "+refused with *"),
    ],
)
def test_an_engine_that_crashes_or_gives_no_text_fails_and_bars_the_other_from_blessing(project, change, message):
    project.families(ONE % "")
    project.engine("cpp", change)
    project.gates(only="test_identity", status=1).stdout.fnmatch_lines([message, "*5 failed*"])
    project.gates("--bless", status=1)
    assert project.tree() == {}


@CPP
def test_an_engine_that_kills_its_worker_fails_and_nothing_is_blessed(project):
    project.families(ONE % "")
    project.engine("cpp", "os._exit(11)")
    result = project.gates("--bless", "-n1", only="test_hip_matches", status=1)
    result.stdout.fnmatch_lines(["*crashed while running*", "to repeat: *"])
    assert project.tree() == {}


@pytest.mark.parametrize(
    ("definitions", "message"),
    [
        (["pass"], "there is no case to run*"),
        ([ONE % "", "NONE = Family('none', build, archs=['gfx942'], configs=[])"], "family 'none' has no case*"),
        ([ONE % "", "NONE = Family('none', build, archs=[])"], "family 'none' has no case*"),
        ([REFUSED % ([0], DECLARED)], "family 'one' is refused whole*"),
        ([REFUSED % ([0, 64], None)], "one-gfx942-block_0 is refused at *, where its family declares no refusal"),
        ([REFUSED % ([0, 64], DECLARED.replace("Exception", "OSError"))], "*where its family declares OSError"),
        ([ONE % "refusals=lambda arch, flavor, block: KeyError if flavor == 'hip' else None"], "*lowers at hip, but*"),
    ],
)
def test_the_gates_fail_closed(project, definitions, message):
    project.families(*definitions)
    project.gates("--bless", status=1).stdout.fnmatch_lines([message])


def test_a_module_that_cannot_be_imported_is_one_message(project):
    project.families("import nowhere")
    result = project.gates(status=4)
    result.stderr.fnmatch_lines(["*cannot import the module 'my_kernels'*"])
    assert "error" not in result.stdout.str().lower()


def test_a_run_that_forgot_the_gates_is_told(project):
    project.families()
    project.run("--bless", status=5).stdout.fnmatch_lines(["*add --rocke-gates"])


def test_identity_fails_when_it_has_nothing_to_compare(project):
    project.families("pass")
    project.gates("--rocke-backend=both", only="test_identity", status=1)
    project.families()
    project.gates("--rocke-arch=gfx90a", status=1).stdout.fnmatch_lines(["*no text is compared"])
    project.gates("--rocke-backend=python", only="test_identity", status=5)


def test_without_the_extension_identity_skips_by_name_or_fails_if_both_were_named(project, monkeypatch):
    project.families(ONE % "")
    monkeypatch.setattr(extension, "missing_reason", lambda: "not built")
    project.gates("--bless").stdout.fnmatch_lines(["skipped: 10 for cpp", "blessed: 5 new"])
    project.gates("--rocke-backend=both", status=1)


@CPP
def test_a_declared_refusal_is_compared_pinned_and_not_compiled(project):
    project.families(REFUSED % ([0, 64], DECLARED))
    project.gates("--bless").stdout.fnmatch_lines(["compared between engines: 1 HIP, 4 LLVM, 5 refusals"])
    assert b"\nrefused with " in project.tree()["families/one.ll.golden"]
    project.gates(only="test_compile and block_0", status=5).stdout.fnmatch_lines(["left out: 8 as their family decl*"])
    project.edit("b.fadd(", "b.fsub(", "my_kernels.py")
    project.gates(status=1).stdout.fnmatch_lines(["-refused with *fadd*", "+refused with *fsub*"])


def test_a_builder_s_own_refusal_may_be_declared(project):
    project.families(REFUSED.replace("b.fadd(", "raise ValueError('no threads', ") % ([0, 64], DECLARED))
    project.edit(", b.const_i32(1), b.const_f32(1.0)", "", "my_kernels.py")
    project.gates("--bless", "--rocke-backend=python")
    assert b"\nrefused with ValueError: no threads\n" in project.tree()["families/one.ll.golden"]


def test_a_parser_that_loses_something_fails_the_round_trip(project, monkeypatch):
    project.families(ONE % "")
    parse = ir_serialize.parse
    monkeypatch.setattr(ir_serialize, "parse", lambda text: parse(text.replace("i:64", "i:65")))
    project.gates(only="test_round_trip", status=1).stdout.fnmatch_lines(["*differently once parsed", "-*i:64*"])


@CLANG
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("text.replace('workitem.id.x', 'workitem.idd.x')", "*workitem.idd.x*"),
        ("text + 'int broken = nowhere;' if flavor == 'hip' else text", "*nowhere*"),
    ],
)
def test_text_that_no_compiler_takes_fails(project, change, message):
    project.families(ONE % "")
    project.engine("python", change)
    result = project.gates("--rocke-flavor=llvm22", "--rocke-backend=python", only="test_compile", status=1)
    result.stdout.fnmatch_lines([message, "*1 failed, 1 passed*"])


@pytest.mark.parametrize(("status", "exit_code"), [("cannot_judge", 0), ("maybe", 1), ("accepted", 1)])
def test_only_a_code_object_passes_and_only_cannot_judge_skips(project, status, exit_code):
    project.families(ONE % "")
    project.pytester.makeconftest(f"""
        from types import SimpleNamespace
        from rocke.toolchain import Verdict
        def pytest_rocke_compiler(flavor):
            return SimpleNamespace(missing=None, description="ours", verdict=lambda *_, **__: Verdict("{status}"))
    """)
    result = project.gates("--rocke-flavor=llvm22", only="test_compile", status=exit_code)
    assert ("skipped: 2 for llvm22" in result.outlines) == (status == "cannot_judge")
    project.gates("--rocke-flavor=llvm22", "--rocke-require=llvm22", only="test_compile", status=1)


@CLANG
def test_a_kernel_over_its_budget_fails_with_the_numbers_and_the_compiler(project):
    project.families(ONE % "budget={'vgprs': 32, 'spills': 0}")
    project.gates("--rocke-flavor=llvm22", only="test_budget").stdout.fnmatch_lines(["within budget: 1 code objects"])
    project.edit("'vgprs': 32", "'vgprs': 1", "my_kernels.py")
    result = project.gates("--rocke-flavor=llvm22", only="test_budget", status=1)
    result.stdout.fnmatch_lines(["*over its budget: vgprs ?, where the budget is 1", "compiled by *clang*22*"])


def test_gates_are_strict_about_the_arch_domain_and_keep_locations_out_of_goldens(project, monkeypatch):
    project.families(ONE % "")
    project.engine("python", "text if os.environ['ROCKE_ARCH_DOMAIN'] == 'error' else None")
    monkeypatch.setenv("ROCKE_BACKEND", "python")
    project.gates("--bless")
    plain = project.tree()
    shutil.rmtree(project.goldens)
    monkeypatch.setenv("ROCKE_ARCH_DOMAIN", "off")
    monkeypatch.setenv("ROCKE_DEBUG_LOC", "1")
    project.gates("--bless")
    assert project.tree() == plain


def test_a_project_s_own_fixtures_and_naming_rules_do_not_reach_the_gates(project):
    project.families(ONE % "")
    names = ("case", "engine", "flavor", "golden")
    project.pytester.makeconftest("import pytest\n" + "".join(f"@pytest.fixture\ndef {n}(): return 0\n" for n in names))
    project.test("def check_own(case, engine): assert case == engine == 0", name="check_golden")
    options = ("-opython_files=check_*.py", "-opython_functions=check_*", "--bless", "-v")
    result = project.gates(*options, only="golden")
    result.stdout.fnmatch_lines(
        ["check_golden.py::check_own PASSED*", "gates/kernels/test_golden.py::*", "blessed: 5 new"]
    )


def test_a_failed_gate_prints_a_command_that_repeats_it_alone(project):
    project.families(
        "ODD = Family('odd name', lambda arch, tag: 1 / 0, archs=['gfx908'], configs=[{'tag': \"a 'b'\"}])"
    )
    arguments = ("--rocke-gates", "--rocke-backend=python", "-n", "1", "-k", "test_hip_matches or test_families")
    result = project.pytester.runpytest_subprocess(*arguments)
    (command,) = (line.removeprefix("to repeat: ") for line in result.outlines if line.startswith("to repeat: "))
    repeated = project.pytester.run(*shlex.split(command))
    assert repeated.parseoutcomes().keys() == {"failed", "deselected"}
    repeated.stdout.fnmatch_lines(["*ZeroDivisionError*", "*1 failed*"])


@pytest.mark.parametrize(
    "keywords",
    [
        "gfx1151",
        "DOT and not gfx942",
        "(gfx1151 or round_trip) and f64_probe",
        "test_llvm_matches_its_golden[dot-gfx942",
        "llvm22-python] and dot-",
        "llvm",
        "golden and gfx942",
        "added_later",
        "not (gfx942 or dot)",
    ],
)
def test_the_gates_collect_all_that_k_selects(project, pytester, keywords):
    """The same tests as when a plugin sets -k only once they are collected."""
    project.families("from rocke.instances import DOT, F64_PROBE")
    pytester.makeconftest("""
        import os, pytest

        @pytest.hookimpl(tryfirst=True)
        def pytest_collection_modifyitems(config, items):
            config.option.keyword = config.option.keyword or config.getini("rocke_goldens")
            for item in items[::3] if "added_later" in config.option.keyword else ():
                item.extra_keyword_matches.add("added_later")
    """)

    def selected(*arguments):
        lines = project.run("--rocke-gates", "--collect-only", "-q", "--rocke-arch=gfx942,gfx1151", *arguments).outlines
        return [line for line in lines if "::" in line]

    assert selected("-k", keywords) == selected("-o", f"rocke_goldens={keywords}") != []


def test_the_gates_do_not_collect_cases_that_k_or_m_rules_out(project, pytester):
    pytester.makeini("[pytest]\nrocke_families = rocke.instances")
    pytester.makeconftest("""
        def pytest_deselected(items):
            print(*(item.name for item in items), sep="\\n")
    """)
    options = "--rocke-gates", "--collect-only", "-q", "-s", "--rocke-arch=gfx942"
    made = project.run(*options, "-k", "rotary", "-m", "not exhaustive").outlines
    [test] = (line for line in made if "test_round_trip_through_serialized_ir[" in line)
    assert "[rotary-gfx942" in test


def test_a_module_that_an_installed_one_hides_is_named(project, pytester):
    pytester.makeini("[pytest]\nrocke_families = json")
    pytester.makefile(".py", json="")
    project.gates(status=4).stderr.fnmatch_lines(["*'json' is <module 'json' from*, which hides your json.py*"])
