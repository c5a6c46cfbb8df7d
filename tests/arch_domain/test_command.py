"""`rocke arch-domain`, and its gate, with a real compiler."""

import json

import pytest

from pytest_rocke.cli import main
from rocke.core.arch import domain
from rocke.toolchain import settings
from tests.plugin.conftest import project  # noqa: F401
from tests.toolchain.support import program, real, stand_in
from tests.toolchain.test_gates import engine_gate

# ruff: noqa: F811
pytestmark = pytest.mark.rocke(needs=["llvm22"])

MFMA, COPY = "mfma.f32.16x16x16f16", "global.load.lds"
SCOPE = ("--only", f"{MFMA},permlane64,{COPY}", "--arch", "gfx942", "--arch", "gfx1100")


@pytest.fixture
def run(capsys, monkeypatch):
    monkeypatch.setenv(settings.TIMEOUT_VARIABLE, "120")  # the command lowers it

    def run(*words, status=0):
        code = main(["arch-domain", "--flavor=llvm22", *map(str, words)])
        output = "".join(capsys.readouterr())
        assert code == status, output
        return pytest.LineMatcher(output.splitlines())

    return run


@pytest.fixture
def path(run, tmp_path):
    run(*SCOPE, "--out", tmp_path / "baseline.json")
    return tmp_path / "baseline.json"


def edit(path, statement):
    document = json.loads(path.read_text())
    exec(statement, {"document": document, "mfma": document["keys"][MFMA], "copy": document["keys"][COPY], **document})
    path.write_text(json.dumps(document))


def test_a_new_measurement_equals_the_committed_one(path, run):
    for key, cells in json.loads(path.read_text())["keys"].items():
        assert cells == {arch: domain.load("llvm22").document["keys"][key][arch] for arch in ("gfx942", "gfx1100")}
    run("--check", *SCOPE).fnmatch_lines(["unqualified cells*: 1", "  permlane64 on gfx942: toolchain_crash*", "OK: *"])


def test_only_missing_keys_are_probed_and_only_prune_drops_any(path, run, tmp_path):
    whole = path.read_bytes()
    edit(path, "keys['gone'] = keys.pop('permlane64')")
    run(*SCOPE, "--out", path, "--keep-ir", tmp_path / "ir").fnmatch_lines(["probing 1 of 5 keys on 2 targets"])
    assert "@llvm.amdgcn.permlane64" in (tmp_path / "ir/permlane64.ll").read_text()
    run(*SCOPE, "--out", path, "--prune").fnmatch_lines(["probing 0 of 4 keys*"])
    assert path.read_bytes() == whole
    edit(path, "toolchain['clang'] = 'clang version 22.0.1'")
    run(*SCOPE, "--out", path).fnmatch_lines(["probing 4 of 4 keys*"])
    run("--only=permlane64", "--arch=gfx942", "--out", path, status=2).fnmatch_lines(["*would lose them*"])
    assert path.read_bytes() == whole


@pytest.mark.parametrize(
    ("statement", "status", "line"),
    [
        ("mfma['gfx1100'] = mfma['gfx942']", 1, f"  {MFMA} on gfx1100: ok -> arch_absent (Cannot select*"),
        ("keys['permlane64']['gfx942'] = mfma['gfx942']", 1, "  permlane64 on gfx942: ok -> toolchain_crash*"),
        ("mfma['gfx942'] = mfma['gfx1100']", 0, "gains: 1"),
        ("mfma['gfx1100']['status'] = 'toolchain_timeout'", 0, "better measurements: 1"),
        ("mfma['gfx1100']['evidence'] = 'other words'", 0, "*evidence is 'other words' in the baseline*"),
        ("processors['gfx942']['accepted'] = False", 0, "  the processor gfx942 is now accepted"),
        ("toolchain['clang'] = 'AMD clang version 22.0.0git'", 0, "  toolchain.clang is 'AMD clang*"),
        ("toolchain['clang'] = 'clang version 21.1.0'", 2, "UNVALIDATED: the baseline is of LLVM 21, but*"),
        ("copy['gfx942']['probe_imm'] = 2", 1, "*probe_imm is 2 in the baseline, and 1 today"),
        ("toolchain['generator'] = 6", 1, "  toolchain.generator is 6 in the baseline, and 7 today"),
        ("toolchain['probe_cflags'] = []", 1, "  toolchain.probe_cflags is [[]] in the baseline*-O3*"),
        ("toolchain['arches'].pop()", 1, "  toolchain.arches is [[]'gfx942'] in the baseline*gfx1100*"),
        ("del keys['permlane64']", 1, "  keys: permlane64 is absent in the baseline, and present today"),
        ("probe_operands['permlane64'] = 'i64'", 1, "  probe_operands of permlane64 is 'i64'*'i32' today"),
        ("del mfma['gfx942']['verified_on']", 1, "*on gfx942 has no verified_on"),
        ("del mfma['gfx1100']['evidence']", 1, "*on gfx1100 is arch_absent, with no evidence"),
        ("del mfma['gfx1100']", 1, "*on gfx1100 has no cell"),
        ("mfma['gfx1100']['status'] = ['ok']", 1, "*unknown status*"),
        ("mfma['gfx1100']['status'] = 'probe_error'", 1, "*probe_error -> arch_absent*"),
        ("del toolchain['clang']", 1, "  toolchain.clang, the compiler's identity, is missing"),
        ("del document['processors']", 1, "  there is no map of processors"),
        ("document['schema'] = 'v0'", 1, "*the schema of * is 'v0'*"),
    ],
)
def test_check_holds_the_floor_and_never_writes(path, run, statement, status, line):
    edit(path, statement)
    before = path.read_bytes()
    run("--check", *SCOPE, "--out", path, status=status).fnmatch_lines([line])
    assert path.read_bytes() == before


def test_a_compiler_that_drops_a_processor_is_summed_up(run, tmp_path, monkeypatch):
    stand_in(tmp_path, "22.9.0", clang="echo \"clang: error: invalid target ID 'gfx942'\"; exit 1")
    monkeypatch.setenv("ROCKE_COMPILER_LLVM22", str(tmp_path))
    output = run("--check", "--arch=gfx942", "--only=workitem,workgroup,wave.reduce", status=1)
    output.fnmatch_lines(["FAILED, findings: 19", "  the processor gfx942 is no longer accepted", "  ... and 9 more"])


def test_a_faulty_probe_is_not_written(run, tmp_path, monkeypatch):
    monkeypatch.setenv("ROCKE_COMPILER_LLVM22", str(stand_in(tmp_path, clang="echo error: unheard of; exit 1")))
    run("--only=workitem.x", "--arch=gfx942", "--out", tmp_path / "out", status=1).fnmatch_lines(["*unheard of"])
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("script", "evidence"), [("exit 3", "crashed (exit status 3)"), ("yes", "was stopped after printing")]
)
def test_a_compiler_that_dies_or_floods_costs_one_cell(run, tmp_path, monkeypatch, script, evidence):
    stand_in(tmp_path, clang=f'grep -q id.y kernel.ll && {script}; echo x > "$output"')
    monkeypatch.setenv("ROCKE_COMPILER_LLVM22", str(tmp_path))
    run("--only=workitem", "--arch=gfx942", "--out", tmp_path / "out").fnmatch_lines(["*2 ok, 1 toolchain_crash"])
    assert json.loads((tmp_path / "out").read_text())["keys"]["workitem.y"]["gfx942"]["evidence"] == evidence


def test_a_processor_that_got_no_answer_is_not_written_as_unknown(run, tmp_path, monkeypatch):
    stand_in(tmp_path, clang='grep -q id.y kernel.ll || kill -KILL $$; echo x > "$output"')
    monkeypatch.setenv("ROCKE_COMPILER_LLVM22", str(tmp_path))
    output = run("--only=workitem.y", "--arch=gfx942", "--out", tmp_path / "out", status=1)
    output.fnmatch_lines(["  workitem.y on gfx942 is ok, but the processor is not accepted"])
    assert not (tmp_path / "out").exists()


def test_a_part_does_not_replace_a_baseline_that_has_a_malformed_record(path, run):
    edit(path, "del mfma['gfx942']['verified_on']")
    before = path.read_bytes()
    run("--only=permlane64", "--out", path, status=2).fnmatch_lines(["*is malformed*has no verified_on*"])
    assert path.read_bytes() == before


def test_a_cell_that_a_merge_left_twice_is_malformed(path, run):
    twice = '"gfx942": {"status": "ok", "verified_on": "llvm22"}, "gfx942": {"status": "toolchain_crash"'
    path.write_text(path.read_text().replace('"gfx942": {"status": "toolchain_crash"', twice))
    run("--check", *SCOPE, "--out", path, status=1).fnmatch_lines(["*'gfx942' is given twice*"])


def test_what_cannot_be_checked_is_unvalidated(run, tmp_path, monkeypatch):
    run("--check", "--flavor=llvm24").fnmatch_lines(["UNVALIDATED: llvm24 has no baseline*"])
    run("--check", "--flavor=llvm24", "--unvalidated-exit-code=77", status=77)
    monkeypatch.setenv("ROCKE_COMPILER_LLVM22", str(stand_in(tmp_path, "23.0.0")))
    run("--check", status=2).fnmatch_lines(["UNVALIDATED: the baseline is of LLVM 22, but this is clang 23.0.0*"])
    run("--check", "--unvalidated-exit-code=77", status=77)
    run("--out", tmp_path / "out", status=2).fnmatch_lines(["*is no compiler of llvm22"])
    monkeypatch.setenv("ROCKE_COMPILER_LLVM22", str(stand_in(tmp_path / "half", linker=None)))
    run("--check").fnmatch_lines(["UNVALIDATED: no linker*"])


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--only perm", "--out"),
        ("--unvalidated-exit-code 77", "needs --check"),
        ("--check --unvalidated-exit-code 256", "1 to 255"),
        ("--check --prune", "never writes"),
        ("--check --only nothing", "no key contains 'nothing'"),
        ("--check --arch gfx9999", "unknown target 'gfx9999'"),
        ("--check --out nowhere.json", "no baseline at nowhere.json"),
        ("--out no/folder.json", "no folder"),
        ("--out notes.txt", "notes.txt is not JSON"),
    ],
)
def test_wrong_use(run, tmp_path, monkeypatch, words, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    run(*words.split(), status=2).fnmatch_lines([f"rocke arch-domain: error: *{message}*"])
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_the_gate_is_red_when_a_new_compiler_loses_an_intrinsic(project, tmp_path, monkeypatch):
    whole = domain.load("llvm22").document
    few = whole | {"keys": {key: whole["keys"][key] for key in (MFMA, "perm")}}
    monkeypatch.setattr(domain, "load", lambda flavor: domain.ArchDomain(few))
    toolchain = real("llvm22")
    rename = "sed -i 's/amdgcn.perm(/amdgcn.gone(/' kernel.ll"
    program(tmp_path / "new/clang", "clang version 22.9.0", f'{rename}; exec "{toolchain.clang}" "$@"')
    program(tmp_path / "new/ld.lld", "LLD 22.9.0", f'exec "{toolchain.linker.path}" "$@"')
    options = ("--rocke-flavor=llvm22", "--rocke-arch=gfx942", f"--rocke-compiler=llvm22={tmp_path}/new")
    result = engine_gate(project, "links_what_the_baseline", *options, status=1)
    result.stdout.fnmatch_lines(["clang 22.9.0 * below the baseline's floor: 1", "*perm on gfx942: ok -> name_absent*"])


def test_a_new_target_is_probed_alone(path, run):
    whole = path.read_bytes()
    path.unlink()
    run(*SCOPE[:2], "--arch", "gfx1100", "--out", path)
    run(*SCOPE, "--out", path).fnmatch_lines(["probing 4 of 4 keys on 1 targets"])
    assert path.read_bytes() == whole
