"""The README's ways in, each from an empty folder. tests/triton has the one that needs Triton."""

import pytest

from tests.examples.pages import blocks, follow


@pytest.mark.rocke(needs=["source", "emulator", "machine_code", "llvm23"])
@pytest.mark.parametrize("way", ["Your HIP program", "Your rocKE kernel"])
def test_a_way_in(way, tmp_path):
    steps = list(blocks("README", section=way))
    assert [step.language for step in steps][1:] == ["sh", "text"]
    follow(steps, tmp_path)
