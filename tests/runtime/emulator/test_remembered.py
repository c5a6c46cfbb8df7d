"""A translation is kept on disk, and a later load of the same text gives what the first did."""

import random

import numpy as np
import pytest

from rocke.data.flavors import FLAVORS
from rocke.runtime import KernelFault, open_device
from rocke.runtime.emulator.llvm import syntax
from rocke.runtime.emulator.program.remembering import recall

pytestmark = pytest.mark.rocke(needs=["emulator"])

TEXT = """\
target datalayout = "{layout}"
define void @put(ptr addrspace(1) %out, i32 %at) {{
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %at
  store i32 {value}, ptr addrspace(1) %place
  ret void
}}
define amdgpu_kernel void @fill(ptr addrspace(1) %out) {{
  %thread = call i32 @llvm.amdgcn.workitem.id.x()
  call void @put(ptr addrspace(1) %out, i32 %thread)
  ret void
}}
"""


@pytest.fixture
def parsed(monkeypatch, tmp_path):
    """The texts that were parsed, with an empty cache to start from."""
    monkeypatch.setenv("ROCKE_CACHE_DIR", str(tmp_path))
    texts, parse = [], syntax.parse
    monkeypatch.setattr(syntax, "parse", lambda text, *rest: texts.append(text) or parse(text, *rest))
    return texts


def filled(value=7, flavor="llvm22", arch="gfx942", threads=4):
    out = np.zeros(4, np.int32)
    text = TEXT.format(layout=FLAVORS[flavor].datalayout, value=value)
    open_device(arch, kind="emulator", level="ir").load_llvm(text)(out, grid=1, block=threads)
    return out.tolist()


def test_a_text_is_translated_once_for_the_flavors_that_mean_the_same(parsed):
    assert filled() == filled() == filled(flavor="llvm23") == [7] * 4
    assert len(parsed) == 1


@pytest.mark.parametrize("other", [{"value": 8}, {"flavor": "llvm20"}, {"arch": "gfx1100"}], ids=str)
def test_another_text_or_target_is_translated_anew(parsed, other):
    filled()
    assert filled(**other) == [other.get("value", 7)] * 4
    assert len(parsed) == 2


def test_a_remembered_kernel_names_the_line_and_its_caller(parsed):
    for _ in range(2):
        with pytest.raises(KernelFault, match=r"(?s)<llvm>:4: .*store i32 7.*called from <llvm>:9"):
            filled(threads=5)
    assert len(parsed) == 1


@pytest.mark.filterwarnings("error")
def test_a_load_needs_no_cache_that_can_be_written(monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("ROCKE_CACHE_DIR", str(tmp_path / "file"))
    assert filled() == [7] * 4


def test_an_answer_larger_than_an_entry_is_kept_and_a_lost_piece_is_a_miss(monkeypatch, tmp_path):
    monkeypatch.setenv("ROCKE_CACHE_DIR", str(tmp_path))
    large = random.Random(0).randbytes(3 << 20)
    assert recall(("large",), lambda: large) == large
    assert recall(("large",), lambda: b"anew") == large
    max(tmp_path.glob("verdicts/*/*"), key=lambda path: path.stat().st_size).unlink()
    assert recall(("large",), lambda: b"anew") == b"anew"
