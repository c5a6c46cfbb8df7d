import pytest

from rocke import IRBuilder


def test_a_text(golden):
    golden.check("first line\nµ second line\n")


@pytest.mark.golden(text=False)
def test_a_digest(golden):
    golden.check("kept as a digest\n")


@pytest.mark.xfail(raises=ValueError, strict=True)
def test_a_refusal():
    IRBuilder("")
