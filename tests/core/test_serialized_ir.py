import copy
import math
import pickle
import re
from pathlib import Path

import pytest

from rocke import F32, I32, IRBuilder, Op, PtrType, Value, canonical_equal, canonicalize, parse, serialize, verify
from rocke.core import extension
from rocke.core.literals import double_bits, from_double_bits
from rocke.core.refusal import is_refusal
from rocke.data.limits import LIMITS
from rocke.instances import ROW_REDUCE

GFX942 = {"arch": "gfx942", "flavor": "llvm22"}

# As rocKE writes it.
MARK = """\
ckdsl.ir v1
kernel @mark {
  params {
    %out : ptr<i32,global> { noalias = b:true }
  }
  region @entry {
    %tid1 : i32 = gpu.thread_id (  ) { axis = s:"x" }
    memref.global_store_typed ( %out, %tid1, %tid1 ) { align = i:4, elem_type = s:"i32" }
  }
}
"""


def with_body(body):
    return f"ckdsl.ir v1\nkernel @k {{\nparams {{\n%p : ptr<f32,global>\n%n : i32\n}}\nregion @entry {{\n{body}}}\n}}\n"


def cases(name):
    text = (Path(__file__).parent / "refused" / name).read_text("utf-8").partition("\n")[2]
    return [pytest.param(*case, id=str(index)) for index, case in enumerate(re.findall(r"(?s)(.*?)=> (.*?)\n", text))]


def test_the_builder_writes_what_rocke_writes():
    b = IRBuilder("mark")
    out, tid = b.param("out", PtrType(I32, "global"), noalias=True), b.thread_id_x()
    b.global_store(out, tid, tid, align=4)
    assert serialize(b.kernel) == MARK == serialize(parse(MARK))


@pytest.mark.parametrize(
    "saved",
    [
        MARK.replace("\n", "\r\n"),
        "\ufeff" + MARK,
        MARK.rstrip(),
        MARK.replace("  ", "\t"),
        MARK.replace("\n", "  \n\n  # a note, with é\n"),
        MARK.replace(" ( ", "(").replace(" : ", ":").replace(",", " , "),
    ],
    ids=["crlf", "bom", "no final newline", "tabs", "comments", "spacing"],
)
def test_text_as_people_save_it_means_the_same(engine, saved):
    assert engine.lower_serialized(saved, **GFX942) == engine.lower_serialized(MARK, **GFX942)


@pytest.mark.parametrize(("body", "message"), cases("malformed.txt"))
def test_malformed_text_is_refused_with_line_and_column(engine, body, message):
    with pytest.raises(ValueError) as caught:
        engine.lower_serialized(with_body(body), **GFX942)
    assert (type(caught.value), str(caught.value)) == (ValueError, message)


@pytest.mark.parametrize(("body", "refusal"), cases("unsound.txt"))
def test_parsed_ir_gets_the_builders_checks(engine, body, refusal):
    for flavor in ("llvm22", "hip"):
        with pytest.raises((ValueError, TypeError)) as caught:
            engine.lower_serialized(with_body(body), arch="gfx942", flavor=flavor)
        assert f"{type(caught.value).__name__}: {caught.value}" == refusal
    assert verify(parse(with_body(body)))[0].message == str(caught.value)


def test_every_truncation_is_refused(engine):
    for length in range(len(MARK) - 1):
        with pytest.raises(ValueError, match=r"^line \d+, column \d+: "):
            engine.lower_serialized(MARK[:length], **GFX942)


def test_another_version_is_refused(engine):
    with pytest.raises(ValueError, match="line 1, column 10: expected 'v1', found 'v2'"):
        engine.lower_serialized(MARK.replace("v1", "v2"), **GFX942)


def nested(depth):
    opening = '%c : i1 = arith.cmp ( %n, %n ) { pred = s:"eq" }\n' + "scf.if ( %c )\nregion @then {\n" * depth
    return with_body(opening + "tile.trap (  )\n" + "}\n" * depth)


@pytest.mark.parametrize(
    ("text", "what"),
    [
        (nested(100_000), "the nesting of regions is over the limit of 128"),
        (with_body("tile.trap (  ) { a = " + "l:[ " * 100_000 + "\n"), "an attribute is over the limit of 16"),
        (with_body("%" + "x" * 100_000 + " : i32 = tile.lane_id (  )\n"), "found '%x{59}...'"),
        (with_body("".join(f"%t{n} : smem<i8, [1]> = tile.smem_alloc (  )\n" for n in range(2000))), "tiles is over"),
    ],
    ids=["regions", "attributes", "name", "tiles"],
)
def test_limits_are_refused(engine, text, what):
    with pytest.raises(ValueError, match=what):
        engine.lower_serialized(text, **GFX942)


def test_text_over_the_size_limit_is_refused_unread(engine):
    with pytest.raises(ValueError, match="the size of the text in bytes is over the limit of 268435456"):
        engine.lower_serialized("?" * (LIMITS["text_bytes"] + 1), **GFX942)


@pytest.mark.rocke(flavors=["llvm22"])
@pytest.mark.parametrize("lang", ["llvm", "hip"])
def test_the_deepest_nesting_allowed_compiles(engine, toolchain, lang):
    text = engine.lower_serialized(nested(128), arch="gfx942", flavor="hip" if lang == "hip" else "llvm22")
    toolchain.compile_or_skip(text, "gfx942", lang)
    assert serialize(parse(nested(128))).count("scf.if") == 128


def test_attributes_come_back_as_they_went(b):
    odd_nan = from_double_bits(0xFFF8000000000123)
    b.kernel.attrs |= {
        "text": 'a "b" \\ \n\t\r é',
        "numbers": (-(2**63), 2**64 - 1, -0.0, 1e-310, -math.inf),
        "nan": odd_nan,
    }
    b.kernel.attrs["map"] = {"empty": {}, "flags": [True, [], {"x": False}], "absent": None}
    attrs = parse(serialize(b.kernel)).attrs
    assert double_bits(attrs.pop("nan")) == 0xFFF8000000000123
    assert repr(attrs) == repr(
        {
            "map": {"empty": {}, "flags": [True, [], {"x": False}]},
            "numbers": [-(2**63), 2**64 - 1, -0.0, 1e-310, -math.inf],
            "text": 'a "b" \\ \n\t\r é',
        }
    )


def loop_kernel(name, **options):
    b = IRBuilder("k", **options)
    size = b.param(f"{name}_size", I32)
    b.param(f"{name}_count", I32, le=size)
    with b.scf_for_iter(size, size, size, [(f"{name}_sum", size)], name) as (i, (total,)):
        b.scf_yield(b.add(total, i))
    return b.kernel


def test_canonical_text_has_no_names_or_locations(lower):
    one, other = loop_kernel("a"), loop_kernel("b", capture_loc=True)
    assert serialize(one) != serialize(other)
    assert canonical_equal(one, other)
    assert set(re.findall(r"%\w+", canonicalize(one))) == {f"%{number}" for number in range(6)}
    assert lower(parse(canonicalize(one))) == lower(parse(canonicalize(other)))
    assert not canonical_equal(one, parse(serialize(one).replace("arith.add", "arith.sub")))


@pytest.mark.parametrize(
    "damage",
    [
        lambda kernel: setattr(kernel, "name", "a() {\n"),
        lambda kernel: kernel.attrs.update(when=object()),
        lambda kernel: kernel.body.ops.append(Op("no.such")),
        lambda kernel: kernel.body.ops.append(Op("arith.fneg", [Value("%ghost", F32)], [Value("%y", F32)])),
        lambda kernel: kernel.body.ops.append(Op("tile.lane_id", [], [Value('%a : i32 = x"', I32)])),
    ],
    ids=["kernel name", "attribute", "op", "operand", "value name"],
)
def test_what_cannot_be_written_is_refused_as_the_verifier_refuses_it(b, lower, damage):
    damage(b.kernel)
    for action in (serialize, lower):
        with pytest.raises((ValueError, TypeError)) as caught:
            action(b.kernel)
        assert is_refusal(caught.value)
        assert str(caught.value) == verify(b.kernel)[0].message


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda kernel: pickle.loads(pickle.dumps(kernel))])
def test_kernels_can_be_copied(duplicate):
    kernel = ROW_REDUCE.cases[0].kernel
    assert serialize(duplicate(kernel)) == serialize(kernel)


@pytest.mark.rocke(needs=["cpp"])
def test_both_verifiers_list_every_error():
    text = with_body("".join(case.values[0].replace("%y", f"%y{case.id}") for case in cases("unsound.txt")))
    messages = [diagnostic.message for diagnostic in verify(parse(text))]
    assert len(messages) >= len(cases("unsound.txt"))
    assert extension.load().verify_serialized_ir(text) == messages


@pytest.mark.rocke(needs=["cpp"])
def test_the_extension_speaks_rockes_contract():
    native = extension.load()
    assert "define amdgpu_kernel void @mark(" in native.lower_serialized_ir(MARK, arch="gfx942", flavor="llvm20")
    assert "__global__" in native.lower_serialized_ir_hip(MARK, "gfx942")
    with pytest.raises(RuntimeError, match=r"\(status 1\): line 1, column 1: expected 'ckdsl.ir'") as caught:
        native.lower_serialized_ir("", arch="gfx942")
    assert isinstance(caught.value, ValueError)
    with pytest.raises(RuntimeError, match=r"\(status 2\): add: operand 'b'"):
        native.lower_serialized_ir(with_body("%y : i32 = arith.add ( %n, %p )\n"), arch="gfx942")
