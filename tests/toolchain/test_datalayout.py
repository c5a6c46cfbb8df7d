import pytest

from rocke.data.flavors import FLAVORS
from rocke.toolchain.datalayout import compare

BLOCK = "".join(f"p{space}:32:32-" for space in range(10, 16))
LLVM22, LLVM23 = FLAVORS["llvm22"].datalayout, FLAVORS["llvm23"].datalayout
RELEASE = LLVM23.replace(BLOCK, "")  # what clang 22.1 and 23.1 print


def test_equal_layouts_and_the_known_differences_pass():
    assert compare("llvm22", LLVM22, 22) == (None, [])
    assert compare("llvm20", LLVM22, 21) == ("LLVM 21 gives p8 an index of 48 bits", [])
    assert compare("llvm22", RELEASE, 22) == ("an LLVM 22 release adds m:e", [])
    assert compare("llvm23", RELEASE, 23) == ("this LLVM 23 lacks the p10 to p15 block", [])


@pytest.mark.parametrize(
    ("flavor", "layout", "major", "line"),
    [
        ("llvm20", LLVM22, 20, "p8: llvm20 has p8:128:128, the compiler has p8:128:128:128:48"),
        ("llvm23", LLVM23.replace("m:e-", ""), 23, "m: llvm23 has m:e, the compiler has none"),
        ("llvm23", LLVM22, 23, "m: llvm23 has m:e, the compiler has none"),
        ("llvm22", RELEASE.replace("A5", "A4"), 22, "A: llvm22 has A5, the compiler has A4"),
        ("llvm22", RELEASE.replace("m:e", "m:o"), 22, "m: llvm22 has none, the compiler has m:o"),
        ("llvm22", RELEASE.replace("n32:64", "n64"), 22, "n: llvm22 has n32:64, the compiler has n64"),
        ("llvm23", LLVM23.replace("p12:32:32-", ""), 23, "p12: llvm23 has p12:32:32, the compiler has none"),
        ("llvm23", LLVM23.replace("p15:32", "p15:64"), 23, "p15: llvm23 has p15:32:32, the compiler has p15:64:32"),
        ("llvm23", RELEASE, 24, "p10: llvm23 has p10:32:32, the compiler has none"),
        ("llvm24", RELEASE, 24, "p10: llvm24 has p10:32:32, the compiler has none"),
    ],
    ids=range(10),
)
def test_everything_else_is_drift_and_names_the_field(flavor, layout, major, line):
    drift = compare(flavor, layout, major)
    assert drift.known is None
    assert line in drift.unexpected
