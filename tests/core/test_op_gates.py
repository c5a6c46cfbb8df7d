"""The gates of gates/engine/test_ops.py go red on a bug in a row that both engines share."""

import pytest

from gates.engine import test_ops as gates
from gates.engine.ops.harness import SAMPLES, Batch
from rocke import IRBuilder
from rocke.core.backend import get_engine
from rocke.core.signature import resolve
from rocke.data.ops import OPS
from rocke.data.ops.schema import op, when
from rocke.runtime import open_device

pytestmark = pytest.mark.rocke(needs=["source"])


@pytest.fixture
def plant(monkeypatch):
    def plant(name, lang, old, new):
        forms = getattr(OPS[name], lang)
        wrong = [
            form._replace(outcome=form.outcome.replace(old, new)) if isinstance(form.outcome, str) else form
            for form in forms
        ]
        monkeypatch.setitem(OPS, name, OPS[name]._replace(**{lang: tuple(wrong)}))
        resolve.cache_clear()

    yield plant
    resolve.cache_clear()


def batch_of(prefix):
    return Batch(tuple(sample for sample in SAMPLES if sample.name.startswith(prefix)), "gfx942")


@pytest.mark.rocke(needs=["emulator", "llvm22"])
@pytest.mark.parametrize(
    ("prefix", "name", "lang", "old", "new"),
    [
        ("div", "arith.div", "llvm", "udiv", "sdiv"),
        ("cmp_le", "arith.cmp", "hip", "<=", "<"),
        ("lshr", "arith.lshr", "hip", "({a.unsigned.type})", ""),
        ("ds_swizzle_xor", "tile.ds_swizzle_xor", "llvm", str(5 << 10 | 31), str(4 << 10 | 31)),
    ],
)
def test_numpy_catches_a_wrong_row(plant, prefix, name, lang, old, new):
    plant(name, lang, old, new)
    batch = batch_of(prefix)
    mistakes = batch.mistakes(open_device("gfx942", kind="emulator").load(batch.kernel, lang))
    assert mistakes
    assert all(line.startswith(prefix) for line in mistakes)


@pytest.mark.rocke(flavors=["llvm22"], needs=["llvm22"])
def test_the_compiler_catches_a_misspelt_intrinsic(plant, toolchain):
    plant("tile.alignbyte", "llvm", "alignbyte", "alignbite")
    verdict = toolchain.verdict(get_engine("python").lower_llvm(batch_of("alignbyte").kernel, arch="gfx942"), "gfx942")
    assert verdict.status == "rejected"
    assert "alignbite" in verdict.reason


def test_an_op_or_a_method_with_no_sample_is_caught(monkeypatch):
    monkeypatch.setattr(gates, "ARCHS", ["gfx942"])
    monkeypatch.setitem(OPS, "tile.new", op(9999, "tile.new", "new()", llvm=[when("unreachable", target="gfx942")]))
    monkeypatch.setattr(IRBuilder, "brand_new", lambda self: None, raising=False)
    with pytest.raises(AssertionError, match=r"tile\.new: None"):
        gates.test_samples_reach_every_form_of_every_row("hip")
    with pytest.raises(AssertionError, match="brand_new"):
        gates.test_samples_reach_every_builder_method()
