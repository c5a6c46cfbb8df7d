"""rocke.tests.engines, ir_validity and lanes: each passes on what holds, fails on what does not, and skips by name."""

import unittest

import pytest

from rocke import I32, IRBuilder, PtrType, serialize
from rocke.core import extension
from rocke.core.engines import CppEngine
from rocke.requirements import MissingRequirement, requirement_of
from rocke.tests import engines, ir_validity, lanes
from rocke.toolchain import Toolchain

ARCH = "gfx942"
UNDEFINED = "global_store: %tid1 is not defined before this use"

needs_cpp = pytest.mark.rocke(needs=["cpp"])


@pytest.fixture(autouse=True)
def nothing_required(monkeypatch):
    for name in ("CPP", "CPP_ENGINE", "COMPILER_TOOLS", "GFX942", "GFX950"):
        monkeypatch.delenv(f"ROCKE_REQUIRE_{name}", raising=False)


def mark(space="global"):
    b = IRBuilder("mark")
    i = b.thread_id_x()
    b.global_store(b.param("out", PtrType(I32, space)), i, i, align=4)
    return b.kernel


def unsound():
    kernel = mark()
    kernel.body.ops.reverse()
    return kernel


@needs_cpp
def test_a_sound_kernel_is_accepted_and_a_difference_is_not(monkeypatch):
    assert engines.all_engines_backend() == "both"
    engines.assert_accepted_everywhere(mark(), ARCH)
    assert "amdgpu_kernel" in engines.lower_with_both_engines(mark(), ARCH, "llvm20")
    hip = engines.lower_hip_with_both_engines(mark(), ARCH)
    assert engines.hip_outcomes_of_both_engines(serialize(mark()), ARCH) == (hip, hip)
    with pytest.raises(AssertionError, match="the verifier finds"):
        engines.assert_accepted_everywhere(unsound(), ARCH)
    monkeypatch.setattr(CppEngine, "_lower", lambda *_: ("other text", []))
    with pytest.raises(AssertionError, match="the engines differ on mark"):
        engines.assert_accepted_everywhere(mark(), ARCH)
    with pytest.raises(AssertionError, match="the cpp engine accepts"):
        engines.assert_refused_everywhere(unsound(), ARCH, ValueError, UNDEFINED)


@needs_cpp
@pytest.mark.parametrize(
    "check",
    [engines.assert_both_engines_reject, engines.assert_both_engines_reject_hip, engines.assert_refused_everywhere],
)
def test_a_refusal_must_have_the_type_and_the_whole_message(check):
    check(unsound(), ARCH, ValueError, UNDEFINED)
    for wrong in [(unsound(), TypeError, UNDEFINED), (unsound(), ValueError, UNDEFINED[:-1]), (mark(), ValueError, "")]:
        with pytest.raises(AssertionError):
            check(wrong[0], ARCH, *wrong[1:])


@needs_cpp
@pytest.mark.parametrize("lane", engines.BACKEND_LANES)
def test_every_backend_lane_refuses_alike(monkeypatch, lane):
    expected = {"error_type": ValueError, "message": UNDEFINED, "llvm_flavor": "llvm22"}
    engines.assert_backend_lane_rejects(monkeypatch, lane, unsound(), ARCH, **expected)
    with pytest.raises(AssertionError, match="accepts"):
        engines.assert_backend_lane_rejects(monkeypatch, lane, mark(), ARCH, **expected)


@needs_cpp
def test_hip_refusals_are_values():
    (outcome,) = engines.native_hip_outcomes([(mark("lds"), ARCH)])
    assert outcome.error_type_name == "TypeError"
    assert outcome == engines.python_hip_outcome(serialize(mark("lds")), ARCH)


def test_no_extension_skips_unless_it_is_required(monkeypatch):
    monkeypatch.setattr(extension, "missing_reason", lambda: "not built")
    assert (engines.available_engines(), engines.all_engines_backend()) == (("python",), "python")
    engines.assert_refused_everywhere(unsound(), ARCH, ValueError, UNDEFINED)
    with pytest.raises(MissingRequirement, match=r"not built \[needs cpp\]"):
        engines.lower_with_both_engines(mark(), ARCH)
    monkeypatch.setenv("ROCKE_REQUIRE_CPP_ENGINE", "1")
    with pytest.raises(AssertionError, match="required by ROCKE_REQUIRE_CPP_ENGINE"):
        engines.assert_accepted_everywhere(mark(), ARCH)


@pytest.mark.rocke(needs=["cpp", "llvm22"])
def test_the_arbiter_is_a_real_compiler():
    text = engines.lower_with_both_engines(mark(), ARCH, ir_validity.require_arbiter_llvm_flavor())
    ir_validity.assert_kernel_target_accepts(mark(), ARCH)
    assert ir_validity.arbiter_verdict(text, ARCH) == ("accepted", "")
    assert ir_validity.arbiter_verdict(text, "gfx9999")[0] == "cannot_judge"
    mnemonics = ir_validity.target_mnemonics(text, ARCH)
    assert "global_store_dword" in mnemonics and mnemonics[-1] == "s_endpgm"
    with pytest.raises(AssertionError, match="rejects the text"):
        ir_validity.assert_target_accepts(text.replace("store", "shop"), ARCH)


def test_no_compiler_skips_unless_it_is_required(monkeypatch):
    monkeypatch.setenv("ROCKE_LLVM_FLAVOR", "llvm22")
    monkeypatch.setattr(ir_validity, "find_compiler", lambda flavor: Toolchain(flavor, missing="none here"))
    assert ir_validity.arbiter_llvm_flavor() == (None, "none here")
    with pytest.raises(MissingRequirement, match=r"none here \[needs llvm22\]"):
        ir_validity.assert_target_accepts("", ARCH)
    monkeypatch.setenv("ROCKE_REQUIRE_COMPILER_TOOLS", "1")
    with pytest.raises(AssertionError, match="required by ROCKE_REQUIRE_COMPILER_TOOLS"):
        ir_validity.assert_kernel_target_accepts(mark(), ARCH)


def test_lanes_say_what_they_wait_for(monkeypatch):
    reason = lanes.skip_until_reason(lanes.SOURCE_TREE, reason="reads the sources")
    assert reason.startswith("waits for source-tree: reads the sources") and requirement_of(reason) == "source"
    with pytest.raises(unittest.SkipTest, match=r"^waits for runner-hardware and ticket: why \[needs gpu\]"):
        lanes.skip_until(lanes.RUNNER_HARDWARE, lanes.TICKET, reason="why")
    with pytest.raises(ValueError, match="unknown lane 'someday'"):
        lanes.skip_until("someday", reason="why")
    with pytest.raises(MissingRequirement, match="needs gfx942"):
        lanes.skip_needing_arch(["gfx942", "gfx950"], "no MFMA here")
    monkeypatch.setenv("ROCKE_REQUIRE_GFX950", "1")
    with pytest.raises(AssertionError, match="required by ROCKE_REQUIRE_GFX950"):
        lanes.skip_needing_arch(["gfx942", "gfx950"], "no MFMA here")


def test_an_absent_module_skips_and_a_broken_one_does_not(tmp_path, monkeypatch):
    assert lanes.import_or_skip_until("unittest", lanes.BUILD_VARIANT) is unittest
    with pytest.raises(MissingRequirement, match=r"absent\.part is not installed"):
        lanes.import_or_skip_until("absent.part", lanes.BUILD_VARIANT)
    (tmp_path / "broken.py").write_text("import absent")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(ModuleNotFoundError):
        lanes.import_or_skip_until("broken", lanes.BUILD_VARIANT)
