import shutil

import pytest

from rocke.toolchain import ToolchainError, find_compiler, install

from .support import kernel, stand_in

pytestmark = pytest.mark.usefixtures("bare_machine")


def test_the_look_up_order(tmp_path, monkeypatch):
    (tmp_path / "comgr/lib").mkdir(parents=True)
    (tmp_path / "comgr/lib/libamd_comgr.so.3").touch()
    cached = install.prefix_of("llvm22")
    order = [
        ("ROCKE_COMPILER_LLVM22", tmp_path / "chosen", tmp_path / "chosen"),
        ("ROCKE_LLVM_BIN", tmp_path / "bin", tmp_path / "bin"),
        ("LD_LIBRARY_PATH", tmp_path / "comgr/lib", tmp_path / "comgr/llvm/bin"),
        ("ROCM_PATH", tmp_path / "rocm", tmp_path / "rocm/llvm/bin"),
        ("ROCM_HOME", tmp_path / "home", tmp_path / "home/lib/llvm/bin"),
        *(
            (None, tmp_path / "opt" / name, tmp_path / "opt" / name / "llvm/bin")
            for name in ("rocm", "rocm-7.10", "rocm-7.2")
        ),
        (None, cached, cached / "bin"),
        ("PATH", tmp_path / "path", tmp_path / "path"),
    ]
    for variable, value, folder in order:
        stand_in(folder)
        if variable:
            monkeypatch.setenv(variable, str(value))
    (cached / ".complete").touch()
    for variable, value, folder in order:
        assert find_compiler("llvm22").clang == folder / "clang"
        monkeypatch.delenv(variable) if variable else shutil.rmtree(value)


def test_a_compiler_is_known_by_its_version_and_not_its_name(tmp_path):
    stand_in(tmp_path / "path", "23.0.0git", name="clang-20")
    stand_in(tmp_path / "path", "21.1.0", name="amdclang")
    stand_in(tmp_path / "path", "14.0.6", name="clang")
    assert find_compiler("llvm23").clang.name == "clang-20"
    assert find_compiler("llvm20").major == 21
    assert find_compiler("llvm22").clang is None


@pytest.mark.parametrize(
    ("flavor", "advice"), [("llvm22", "rocke toolchain install llvm22"), ("llvm24", "no release to install")]
)
def test_no_compiler_cannot_judge_and_says_what_to_do(flavor, advice):
    for lang in ("llvm", "hip"):
        verdict = find_compiler(flavor).verdict(kernel(), "gfx942", lang)
        assert verdict.status == "cannot_judge"
        assert advice in verdict.reason


def test_an_interrupted_install_is_not_used():
    stand_in(install.prefix_of("llvm22") / "bin")
    assert find_compiler("llvm22").missing


@pytest.mark.parametrize("variable", ["ROCKE_LLVM_BIN", "ROCKE_COMPILER_LLVM22"])
@pytest.mark.parametrize(("folder", "fault"), [("absent", "is not a folder"), (".", "holds no clang")])
def test_a_wrong_explicit_path_is_an_error_and_not_a_fallback(tmp_path, monkeypatch, variable, folder, fault):
    stand_in(tmp_path / "path")
    monkeypatch.setenv(variable, str(tmp_path / folder))
    with pytest.raises(ToolchainError, match=f"{variable}.*{fault}"):
        find_compiler("llvm22")


@pytest.mark.parametrize("variable", ["ROCM_PATH", "ROCM_HOME"])
def test_a_rocm_root_must_be_there_but_need_hold_no_compiler(tmp_path, monkeypatch, variable):
    stand_in(tmp_path / "path")
    monkeypatch.setenv(variable, str(tmp_path / "rocm"))
    with pytest.raises(ToolchainError, match=f"{variable} names {tmp_path}/rocm, which is not a folder"):
        find_compiler("llvm22")
    (tmp_path / "rocm").mkdir()
    assert find_compiler("llvm22").compiler.origin == "PATH"


def test_an_explicit_compiler_borrows_no_linker(tmp_path, monkeypatch):
    stand_in(tmp_path / "path")
    monkeypatch.setenv("ROCKE_LLVM_BIN", str(stand_in(tmp_path / "bin", linker=None)))
    verdict = find_compiler("llvm22").verdict(kernel(), "gfx942")
    assert verdict.status == "cannot_judge"
    assert "no linker" in verdict.reason


def test_mixed_installs_are_reported_with_both_paths_and_versions(tmp_path, monkeypatch):
    stand_in(tmp_path / "rocm/llvm/bin", "22.0.0git", linker=None)
    stand_in(tmp_path / "path", "20.1.8")
    monkeypatch.setenv("ROCM_PATH", str(tmp_path / "rocm"))
    assert find_compiler("llvm22").description == (
        f"clang 22.0.0git at {tmp_path}/rocm/llvm/bin/clang (ROCM_PATH), "
        f"mixed with LLD 20.1.8 at {tmp_path}/path/ld.lld (PATH)"
    )


def test_a_linked_compiler_takes_the_linker_of_its_own_install(tmp_path):
    home = stand_in(tmp_path / "llvm-22/bin")
    stand_in(tmp_path / "path", "20.1.8")
    (tmp_path / "path/clang-22").symlink_to(home / "clang")
    assert find_compiler("llvm22").linker.path == home / "ld.lld"


def test_a_chosen_build_judges_whatever_its_version(tmp_path, monkeypatch):
    stand_in(tmp_path / "nightly/bin", "25.0.0git")
    monkeypatch.setenv("ROCKE_COMPILER_LLVM24", str(tmp_path / "nightly"))
    assert find_compiler("llvm24").major == 25


def test_an_unknown_flavor_lists_the_known_ones():
    with pytest.raises(ValueError, match="llvm20, llvm22, llvm23, llvm24"):
        find_compiler("llvm21")
