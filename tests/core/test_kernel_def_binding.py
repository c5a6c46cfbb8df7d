"""The C++ engine takes a KernelDef with no text between, and gives what it gives for the serialized kernel."""

import enum
import math
import struct

import numpy as np
import pytest

from rocke import F32, I32, IRBuilder, PtrType, serialize
from rocke.core import engines
from rocke.core.backend import get_engine
from rocke.core.types import Type

pytestmark = pytest.mark.rocke(needs=["cpp"])
ODD_NAN = struct.unpack("d", struct.pack("Q", 0x7FF8000020000000))[0]


def summing():
    b = IRBuilder("summing")
    out, count = b.param("out", PtrType(F32, "global")), b.param("count", I32)
    constants = [b.const_f32(each) for each in (0.0, -0.0, math.nan, ODD_NAN, -math.inf)]
    loop = b.scf_for_iter(b.const_i32(-1), count, b.const_i32(1), [("total", constants[0])])
    with loop as (_, (total,)):
        for constant in constants:
            total = b.fadd(total, constant)
        b.scf_yield(total)
    b.store(loop.results[0], out)
    return b.kernel


def op_of(kernel, name):
    return next(op for op in kernel.body.walk() if op.name == name)


def outcome(engine, kernel, **options):
    try:
        return get_engine(engine).lower_llvm(kernel, arch="gfx942", flavor="llvm22", **options)
    except (TypeError, ValueError) as error:
        return type(error), str(error)


@pytest.mark.parametrize("locations", [None, True, False])
def test_no_text_is_written(monkeypatch, locations):
    kernel = summing()
    from_text = get_engine("cpp").lower_serialized(
        serialize(kernel, locations=locations), arch="gfx942", flavor="llvm22"
    )
    monkeypatch.delattr(engines, "serialize")
    assert outcome("cpp", kernel, locations=locations) == outcome("python", kernel, locations=locations) == from_text


class Size(enum.IntEnum):
    SMALL = 64


CHANGES = {
    "a NumPy integer": lambda kernel: kernel.attrs.update(max_workgroup_size=np.int32(64)),
    "an enum": lambda kernel: kernel.attrs.update(max_workgroup_size=Size.SMALL),
    "too large an integer": lambda kernel: kernel.attrs.update(max_workgroup_size=1 << 64),
    "an object": lambda kernel: op_of(kernel, "arith.fadd").attrs.update(note=object()),
    "a key that is no word": lambda kernel: op_of(kernel, "arith.fadd").attrs.update({"a b": 1}),
    "a lone surrogate": lambda kernel: setattr(op_of(kernel, "arith.fadd"), "loc", "\udc80.py:1"),
    "a tuple of operands": lambda kernel: setattr(op := op_of(kernel, "arith.fadd"), "operands", tuple(op.operands)),
    "an unknown op": lambda kernel: setattr(op_of(kernel, "arith.fadd"), "name", "arith.fad"),
    "a scalar named as a vector": lambda kernel: setattr(kernel.params[1], "type", Type("vec<i32x2>")),
    "a use before the definition": lambda kernel: kernel.body.ops.reverse(),
    "a loop that carries None": lambda kernel: op_of(kernel, "scf.for").attrs.update(iter_args=None),
    "one yield twice": lambda kernel: (ops := op_of(kernel, "scf.for").regions[0].ops).append(ops[-1]),
    "a bad name": lambda kernel: setattr(op_of(kernel, "arith.fadd").result, "name", "%a b"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_an_odd_kernel_gives_what_the_python_engine_does(change):
    kernel = summing()
    CHANGES[change](kernel)
    assert outcome("cpp", kernel) == outcome("python", kernel)
