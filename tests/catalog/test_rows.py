"""The catalog loads strictly, selects by key, and says what it has."""

import json
import math
import re
import subprocess
import sys
from collections import Counter

import pytest

from rocke.core.arch import ArchTarget
from rocke.core.types import BF16, F16, F32, FP4E2M1, FP8E4M3, I8, I32, TF32, U4, U8
from rocke.data.matrix import CATALOG, ROWS_BY_ID
from rocke.data.matrix.loader import load
from rocke.helpers.tiling.traits import committed_backend_coverage, load_mma_traits

TRAITS = load_mma_traits()
F16_ROW = ROWS_BY_ID["mfma_f32_16x16x16f16"]


def test_the_counts_are_those_of_rockes_catalog():
    assert len(TRAITS.by_op_id) == 318
    assert len({row.llvm_builtin for row in CATALOG}) == 148
    assert Counter(row.family for row in CATALOG) == {"dense": 163, "scaled": 102, "sparse": 53}


def test_importing_rocke_does_not_load_it():
    code = "import rocke, sys; from rocke.core.arch import ArchTarget; ArchTarget.from_gfx('gfx942');"
    code += "assert 'rocke.data.matrix.rows' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


def position(axis, lane, slot):
    """Follow the digits of one axis of a text layout; give what is left of the lane and the slot too."""
    digits, rest = re.findall(r"([LS])(\d+)", axis), {"L": lane, "S": slot}
    value, weight = 0, 1
    for kind, size in reversed(digits):
        rest[kind], digit = divmod(rest[kind], int(size))
        value, weight = value + digit * weight, weight * int(size)
    return value, rest["L"], rest["S"]


def test_the_text_layouts_say_what_the_parameters_say():
    distinct = {(row.dims, row.layout_params, row.wave_size, row.result_stride): row for row in CATALOG}
    for row in (row for row in distinct.values() if row.dims.B == 1):
        for operand, text in (("a", row.a_layout), ("b", row.b_layout), ("d", row.c_d_layout)):
            across, along = text.split("} ")
            width = math.prod(map(int, re.findall(r"L(\d+)", across)))
            for lane in (0, 5, 17, row.wave_size - 1):
                for slot, element in enumerate(filter(None, row.lane_map(operand)[lane])):
                    depth, _, further = position(along, lane // width, slot)
                    line = position(across, lane, further)[0]
                    depth = depth // 2 * 4 if row.family == "sparse" and operand == "a" else depth
                    assert element == ((0, line, depth) if operand == "a" else (0, depth, line)), row.op_id


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"a_dtype": "f16"}, "f16 is not a canonical"),
        ({"b_dtype": "iu8"}, "iu8 is not a canonical"),
        ({"supported_targets": ("cdna3",)}, "cdna3 is not a wave64 target"),
        ({"llvm_intrinsic": "mfma"}, "not an AMDGPU intrinsic"),
        ({"family": "sparse"}, "index layout"),
        ({"family": "scaled"}, "a scale belongs"),
        ({"operand_signedness": "signed"}, "integer rows"),
        ({"layout_source": "disputed"}, "by name only"),
        ({"layout_params": F16_ROW.layout_params._replace(ABK=8)}, "do not cover"),
        ({"layout_params": F16_ROW.layout_params._replace(AKN=0)}, "positive integers"),
        ({}, "selection key of mfma_f32_16x16x16f16"),
    ],
)
def test_a_bad_row_fails_the_load_by_name(change, problem):
    with pytest.raises(ValueError, match=f"row planted: .*{problem}"):
        load([F16_ROW, F16_ROW._replace(op_id="planted", aliases=(), **change)])


def test_a_catalog_in_json_loads_as_strictly(tmp_path):
    path, document = tmp_path / "traits.json", json.loads(TRAITS.to_json())
    path.write_text(TRAITS.to_json(), encoding="utf-8-sig")
    assert tuple(load_mma_traits(path)) == CATALOG
    for change, problem in (({"colour": 1}, "colour"), ({"dims": {"M": 16}}, "'N'"), ({"c_dtype": "float"}, "float")):
        path.write_text(json.dumps({**document, "operations": [document["operations"][1] | change]}))
        with pytest.raises(ValueError, match=f"row mfma_f32_16x16x16f16: .*{problem}"):
            load_mma_traits(path)
    path.write_text(json.dumps({**document, "schema_version": 1}))
    with pytest.raises(ValueError, match='"schema_version": 2'):
        load_mma_traits(path)


def select(target, a, b, c, k, **more):
    return TRAITS.select(target=target, a=a, b=b, c=c, m=16, n=16, k=k, **more).op_id


def test_selection():
    assert select("gfx942", TF32, TF32, F32, 8) == "mfma_f32_16x16x8_xf32"
    assert select("gfx1201", U8, I8, I32, 16) == "wmma_i32_16x16x16_iu8_w32_gfx12"
    assert select("gfx1151", U4, U4, I32, 16) == "wmma_i32_16x16x16_iu4_w32"
    assert select("gfx1250", BF16, BF16, F32, 32, d=BF16) == "wmma_bf16f32_16x16x32_bf16"
    assert select("gfx1250", FP8E4M3, FP8E4M3, F32, 128) == "wmma_f32_16x16x128_fp8_fp8"
    found = select("gfx1250", FP8E4M3, FP4E2M1, F32, 128, family="scaled", scale_block_k=16)
    assert found == "wmma_scale16_f32_16x16x128_f8f6f4_fp8e4m3_fp4e2m1"


@pytest.mark.parametrize(
    ("key", "more", "message"),
    [
        (("gfx942", F16, F16, F32, 32), {}, "it has fp16 x fp16 . fp32 -> fp32: 32x32x8, 16x16x16$"),
        (("gfx950", TF32, TF32, F32, 8), {}, "it has fp16 .*; fp64 x fp64"),
        (("gfx942", U8, U8, I32, 32), {}, "no dense 16x16x32 instruction for u8"),
        (("gfx950", F16, F16, F32, 64), {"family": "sparse"}, "smfmac_f32_16x16x64_f16 by name.*disputed"),
        (("gfx1250", FP4E2M1, FP4E2M1, F32, 128), {"family": "scaled"}, "choose with scale_block_k"),
        (("gfx9", F16, F16, F32, 16), {}, "unknown target"),
    ],
)
def test_a_miss_says_what_there_is(key, more, message):
    with pytest.raises(ValueError, match=message):
        select(*key, **more)


def test_a_dtype_is_an_ir_type():
    with pytest.raises(TypeError, match="IR type"):
        select("gfx942", "f16", F16, F32, 16)


def test_a_target_has_what_the_catalog_gives_it():
    has_tf32 = [ArchTarget.from_gfx(arch).supports_dtype_combo(TF32, TF32, F32) for arch in ("gfx942", "gfx950")]
    assert has_tf32 == [True, False]
    op = ArchTarget.from_gfx("gfx1151").mma.select_largest_k(family="wmma", a_dtype=U4, b_dtype="i4", c_dtype=I32)
    assert (op.op_id, dict(op.attrs)) == ("wmma_i32_16x16x16_iu4", {"a_signed": False})


def test_the_coverage_record_has_every_row_on_every_target():
    coverage = committed_backend_coverage()
    assert coverage.keys() == {(row.op_id, target) for row in CATALOG for target in row.supported_targets}
    assert coverage["mfma_f32_4x4x4f16", "gfx942"].status == "multi_block"
