"""What lies around the ops is alike in C and Python too: names, regions, limits, and the refusals of later stages."""

import contextlib
import math
import random
import re
import struct
from ctypes import c_char_p
from importlib import metadata

import pytest

from rocke import F32, I1, I32, IRBuilder, PtrType, SmemType, Type
from rocke.core.backend import get_engine
from rocke.core.ir_serialize import parse
from rocke.core.refusal import ArchDomainWarning
from rocke.data import fingerprint
from rocke.data.limits import LIMITS
from rocke.data.refusals import REFUSALS

from . import library
from .calls import Call, Twins
from .library import outcome
from .replay import assert_alike, replay

pytestmark = pytest.mark.rocke(needs=["cpp"])

DESTINATIONS = [("gfx942", "llvm20"), ("gfx942", None), ("gfx942", "hip")]


def refused_alike(in_c, in_python):
    status, message = outcome(in_c)
    assert status
    assert (status, message) == outcome(in_python)
    return message


@pytest.mark.rocke(builds="kernel")
def test_a_case_builds_alike(case):
    assert_alike(replay(case.kernel), case.kernel, [(case.arch, "llvm22"), (case.arch, "hip")])


def test_names_and_locations_are_alike():
    b = IRBuilder("names", capture_loc=True)
    n = b.param("n", I32)
    b.param("c1", I32, le=n)
    for _ in range(2):
        with b.scf_for_iter(n, n, b.const_i32(1), [("n", n), ("süm all", n)], "%i") as (_, carried):
            b.scf_yield(*reversed(carried))
    assert_alike(replay(b.kernel), b.kernel, DESTINATIONS)


def test_a_late_parameter_takes_its_name_from_a_result():
    twins = Twins()
    lane = twins.python.lane_id()
    (c_lane,) = twins.c.op("tile.lane_id", [], {})
    twins.c.lower("gfx942", "llvm22")
    param, c_param = twins.param(lane.name[1:], I32)
    for hint in ("", "%é.x", "a" * 300):
        twins.python.smem_alloc(F32, [4], hint or "smem")
        twins.c.op("tile.smem_alloc", [], {}, [SmemType(F32, [4])], hint)
    twins.python.sub(lane, param)
    twins.c.op("arith.sub", [c_lane, c_param], {})
    assert_alike(twins.c, twins.python.kernel, DESTINATIONS)
    refused_alike(lambda: twins.c.param("lane1", I32), lambda: twins.python.param("lane1", I32))


def test_floats_are_written_alike():
    bits = random.Random(6)
    b = IRBuilder("floats")
    edges = [0.0, -0.0, math.inf, math.nan, -math.nan, 5e-324, *(10.0**power for power in range(-8, 24))]
    b.kernel.attrs["edges"] = [*edges, *(math.nextafter(edge, 0) for edge in edges)]
    b.kernel.attrs["any"] = [struct.unpack("d", bits.randbytes(8))[0] for _ in range(2000)]
    b.kernel.attrs["usual"] = [bits.random() * 10 ** bits.randrange(-6, 18) for _ in range(2000)]
    assert_alike(replay(b.kernel), b.kernel)


def test_nesting_has_the_same_limits():
    twins = Twins()
    flag, c_flag = twins.value(I1)
    with contextlib.ExitStack() as stack:
        for _ in range(LIMITS["region_depth"]):
            stack.enter_context(twins.python.scf_if(flag))
            twins.c.op("scf.if", [c_flag], {})
            stack.callback(twins.c.end_region)
        refused_alike(lambda: twins.c.op("scf.if", [c_flag], {}), lambda: twins.python.push_region(None))
    assert [status for status, _ in assert_alike(twins.c, twins.python.kernel, DESTINATIONS)] == [0] * 5

    nested = 1
    statuses = []
    for _ in range(LIMITS["attribute_depth"] + 1):
        call = Call("tile.smem_store_distributed", (), {"layout": nested}, ())
        statuses.append("nesting" in twins.call(call)[1])
        nested = [nested]
    assert statuses == [False] * LIMITS["attribute_depth"] + [True]


def test_control_flow_is_refused_alike():
    twins = Twins()
    b, c = twins.python, twins.c
    (n, c_n), (flag, c_flag), (x, c_x) = map(twins.value, (I32, I1, PtrType(F32, "global")))
    rsrc = b.buffer_rsrc(x, n)
    (c_rsrc,) = c.op("tile.buffer_rsrc", [c_x, c_n], {})
    tile = SmemType(F32, [4])
    refused_alike(lambda: c.op("scf.yield", [c_rsrc], {}), lambda: b.scf_yield(rsrc))
    refused_alike(lambda: c.op("scf.if_else", [c_flag], {}, [tile]), lambda: b.scf_if_else(flag, [tile]))
    refused_alike(
        lambda: c.op("scf.for", [c_n, c_n, c_n, c_rsrc], {"iv": "i"}), lambda: b.scf_for_iter(n, n, n, [("r", rsrc)])
    )
    c.op("scf.for", [c_n] * 3, {"iv": "i"})
    with b.scf_for(n, n, n, "i"):
        refused_alike(lambda: c.op("scf.for", [c_n] * 3, {"iv": "i"}), lambda: b.scf_for(n, n, n, "i"))
    c.op("scf.if_else", [c_flag], {}, [I32])
    refused_alike(c.end_region, lambda: b.scf_if_else(flag, [I32]).__exit__(None, None, None))


def test_bad_names_are_refused_alike():
    twins = Twins()
    for name in ("", "a b", "é", "a" * (LIMITS["name_length"] + 1)):
        refused_alike(lambda name=name: library.Kernel(name), lambda name=name: IRBuilder(name))
        refused_alike(lambda name=name: twins.c.param(name, I32), lambda name=name: twins.python.param(name, I32))


def kernel_text(body="", attrs=""):
    params = "%n : i32\n%f : i1\n%x : ptr<f32,global>\n%k : ptr<f32,constant>\n%l : ptr<f32,lds>"
    return f"ckdsl.ir v1\nkernel @k {{\n{attrs}\nparams {{\n{params}\n}}\nregion @entry {{\n{body}\n}}\n}}\n"


_LOOP = 'scf.for ( %n, %n, %n, {0} ) {{ iv = s:"i", iter_args = l:[ {{ name = s:"c" }} ] }}\nregion @body {{\n{1}\n}}'
_DESCRIPTOR = "%d : vec<i32x4> = tile.buffer_rsrc ( {0}, %n )\n"

# For each refusal that the engines have, the body of a kernel that meets it, and perhaps the kernel's attributes.
TEXTS = {
    "wrong_type": ["%a : i32 = arith.fneg ( %n )"],
    "packed_only": ["%a : i4 = arith.trunc ( %n )"],
    "pointer_space": ["%a : f32 = memref.global_load_typed ( %l, %n )"],
    "wrong_value": ["", "attrs { waves_per_eu = l:[ i:4, i:2 ] }"],
    "unknown_choice": ["%a : ptr<f32,nowhere> = tile.lane_id ( )"],
    "syntax": ["tile.sync ("],
    "malformed": ["scf.if ( %missing )"],
    "over_limit": ["%a : smem<i8, [65536x65536]> = tile.smem_alloc ( )"],
    "bad_name": ['scf.for ( %n, %n, %n ) { iv = s:"a b" }\nregion @body {\n}'],
    "unknown_op": ["tile.nothing ( )"],
    "unknown_variant": ['tile.mma ( ) { op_id = s:"nothing" }'],
    "wrong_count": ["tile.sync ( %n )"],
    "unknown_attribute": ["tile.sync ( ) { a = i:1 }"],
    "missing_attribute": ["%a : i32 = gpu.thread_id ( )"],
    "undefined_value": ['scf.for ( %n, %n, %f ) { iv = s:"i" }\nregion @body {\n}\nscf.if ( %i )'],
    "out_of_scope": ["scf.if ( %f )\nregion @then {\n%a : i1 = arith.not ( %f )\n}\nscf.if ( %a )"],
    "redefined_value": ["%n : i32 = tile.lane_id ( )"],
    "stray_yield": ["scf.yield ( )"],
    "wrong_yield": ["%r : i32 = " + _LOOP.format("%n", "")],
    "carried_descriptor": [_DESCRIPTOR.format("%x") + "%r : i32 = " + _LOOP.format("%n", "scf.yield ( %d )")],
    "two_workgroup_sizes": ["", "attrs { workgroup_size = i:64, max_workgroup_size = i:64 }"],
    "lds_overflow": ["%a : smem<f32, [65536]> = tile.smem_alloc ( )\n%b : i64 = tile.smem_addr_of ( %a )"],
    "unsupported_here": ["", "attrs { cluster_dims = l:[ i:2, i:1, i:1 ] }"],
    "no_register_type": ["%a : e8m0 = arith.constant ( ) { value = i:1 }"],
    "not_lowered": ["%r : ptr<f32,global> = " + _LOOP.format("%x", "scf.yield ( %c )")],
    "not_on_target": ["%a : i32, %b : i32 = tile.permlane32_swap ( %n, %n )"],
}


def _messages(name):
    if name == "bad_type":  # the parser has other words for it
        twins = Twins()
        t = Type("f33")
        return [refused_alike(lambda: twins.c.param("x", t), lambda: twins.python.param("x", t))]
    text = kernel_text(*TEXTS[name])
    if outcome(parse, text)[0]:
        return [refused_alike(lambda: library.parse(text), lambda: parse(text))]
    return [message for status, message in assert_alike(library.parse(text), parse(text), DESTINATIONS) if status]


@pytest.mark.parametrize("name", REFUSALS)
def test_every_kind_of_refusal_is_alike(name):
    pattern = ".*".join(map(re.escape, re.split(r"\{\w+\}", REFUSALS[name].text)))
    assert any(re.search(pattern, message) for message in _messages(name))


def test_a_missing_op_can_be_a_warning(monkeypatch):
    monkeypatch.setenv("ROCKE_ARCH_DOMAIN", "warn")
    text = kernel_text(*TEXTS["not_on_target"])
    with pytest.warns(ArchDomainWarning) as caught:
        expected = get_engine("python").lower_serialized(text, arch="gfx942", flavor="llvm22")
    made = library.parse(text)
    assert made.lower("gfx942", "llvm22") == expected
    assert made.call("rocke_lower_warnings", returns=c_char_p).decode() == f"{caught[0].message}\n"


def test_the_library_says_what_it_is():
    assert library.function("rocke_engine_version", c_char_p)().decode() == metadata.version("pytest-rocke")
    assert library.function("rocke_build_id", c_char_p)().decode().startswith(fingerprint.of_tables()[:16])
