import io

import pytest

from pytest_rocke.cli import main
from rocke import lower_kernel_to_hip, lower_kernel_to_llvm, parse
from tests.core.test_serialized_ir import MARK

pytestmark = pytest.mark.rocke(needs=["cpp"])


@pytest.fixture
def lower(tmp_path, capsys):
    def lower(data, *words):
        (tmp_path / "k.ir").write_bytes(data)
        return main(["lower", str(tmp_path / "k.ir"), "--arch=gfx942", *words]), *capsys.readouterr()

    return lower


@pytest.mark.parametrize("backend", ["python", "cpp", "both"])
@pytest.mark.parametrize(
    "data", [MARK.encode(), MARK.replace("\n", "\r\n").encode("utf-8-sig")], ids=["clean", "windows"]
)
def test_the_text_is_that_of_the_functions(lower, backend, data):
    llvm = lower_kernel_to_llvm(parse(MARK), arch="gfx942", llvm_flavor="llvm20")
    assert lower(data, "--flavor=llvm20", f"--backend={backend}") == (0, llvm, "")
    assert lower(data, "--hip", f"--backend={backend}") == (0, lower_kernel_to_hip(parse(MARK), arch="gfx942"), "")


def test_standard_input(monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(MARK.encode())))
    assert main(["lower", "-", "--arch=gfx1151"]) == 0
    assert "define amdgpu_kernel void @mark" in capsys.readouterr().out


def test_a_refusal_is_one_line_and_exits_1(lower):
    status, out, err = lower(MARK.replace("%tid1 )", "%tid2 )").encode())
    assert (status, out) == (1, "")
    assert err.endswith("k.ir: ValueError: line 8, column 46: '%tid2' is not defined\n")


def test_wrong_use_exits_2(lower, capsys):
    status, _, err = lower(MARK.encode("utf-16"))
    assert status == 2 and "is not UTF-8" in err
    status, _, err = lower(MARK.encode(), "--arch=gfx9")
    assert status == 2 and "unknown target 'gfx9'" in err
    assert main(["lower", "no such file", "--arch=gfx942"]) == 2
    assert "no such file" in capsys.readouterr().err
