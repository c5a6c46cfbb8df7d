"""A few of Liger-Kernel's tests, unchanged. benchmarks/liger runs hundreds."""

import pytest

from benchmarks.liger.run import fetch

pytestmark = pytest.mark.rocke(needs=["source", "index", "triton", "torch", "transformers", "emulator"])

PASSING = [
    "test_layer_norm.py::test_liger_layer_norm_functional[dtype0-1e-05-1e-05-4-16-128]",
    "test_cross_entropy.py::test_liger_cross_entropy_structured_output[True-False-True]",
    "test_fused_linear_jsd.py::test_scaled_gradient_respects_column_stride[weight]",
]
RACING = "test_fused_moe.py::test_routing_metadata_invariants[64-8-2]"


def test_its_tests_pass_but_for_a_true_race(pytester, monkeypatch):
    monkeypatch.chdir(fetch(pytester.path))
    tests = [f"test/transformers/{name}" for name in (*PASSING, RACING)]
    result = pytester.runpytest_subprocess("--rocke-triton", "-o", "log_cli=false", *tests)
    result.assert_outcomes(passed=len(PASSING), failed=1)
    result.stdout.fnmatch_lines(["*race in kernel '_moe_router_histogram_kernel'*'partial_sum_ptr'*"])
    result.stdout.fnmatch_lines([f"executed: {len(tests)} on the emulator"])
