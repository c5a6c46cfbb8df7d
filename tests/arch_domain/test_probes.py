import re

import pytest

from gates.engine.ops.harness import kernels
from pytest_rocke.checks.arch_domain import measure, probes
from rocke.core.backend import get_engine
from rocke.data.ops import OPS
from rocke.data.ops.intrinsics import both, intrinsic
from rocke.data.ops.schema import op
from rocke.toolchain import Verdict


def test_what_the_op_samples_call_is_probed():
    """The samples are written by hand, and know nothing of how probes are found."""
    probed = {probe.name for each in probes.intrinsics().values() for probe in each.probes.values()}
    for arch in ("gfx950", "gfx1250"):
        for kernel in kernels(arch, "llvm23"):
            text = get_engine("python").lower_llvm(kernel, arch=arch, flavor="llvm23")
            called = set(re.findall(r"@(llvm\.[\w.]+)\(", text))
            assert set(map(probes.short_name, called)) <= set(map(probes.short_name, probed))


def test_a_new_row_is_probed_with_no_word_here(monkeypatch):
    lowerings = both(intrinsic("lerp", "a", "b", "i32 7", returns="i32"))
    monkeypatch.setitem(OPS, "tile.lerp", op(9999, "tile.lerp", "lerp(a: i32, b: i32) -> i32", **lowerings))
    probe = probes.intrinsics.__wrapped__()["lerp"].probe("llvm22")
    assert (probe.name, probe.operands, probe.immediate) == ("llvm.amdgcn.lerp", "i32, i32, i32 7", 7)
    assert probe.text.count("load volatile i32, ptr addrspace(1) %mine") == 2
    assert "store volatile i32 %result" in probe.text


@pytest.mark.parametrize(
    ("reason", "failure", "borrowed", "expected"),
    [
        (
            "Cannot select: 0x55d1: f32 = AMDGPUISD::FDOT2 # D:1",
            "error",
            False,
            ("arch_absent", "Cannot select: AMDGPUISD::FDOT2"),
        ),
        ("error: invalid intrinsic signature", "error", True, ("name_absent", "invalid intrinsic signature")),
        ("error: invalid intrinsic signature", "error", False, ("probe_error", "error: invalid intrinsic signature")),
        ("error: unheard of\nmore", "error", True, ("probe_error", "error: unheard of")),
        ("clang timed out after 60 s", "timeout", False, ("toolchain_timeout", "timed out")),
        (
            "was killed: Cannot select: intrinsic %x",
            "machine",
            False,
            ("probe_error", "was killed: Cannot select: intrinsic %x"),
        ),
    ],
)
def test_only_a_known_message_counts_as_an_answer(reason, failure, borrowed, expected):
    assert measure.classify(Verdict("rejected", reason, failure=failure), borrowed=borrowed) == expected
