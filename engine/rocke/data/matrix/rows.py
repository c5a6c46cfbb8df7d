"""The matrix instructions. Each function holds what one generation of them shares."""

import itertools
from collections.abc import Iterator
from typing import Literal

from ..dtypes import SPELLINGS
from ..targets import targets_of
from .loader import load
from .registers import passed
from .schema import FORMATS, SCALE_FORMATS, Dims, LayoutParams, MatrixRow, Operand, Scale

_CDNA = ("cdna1", "cdna2", "cdna3", "cdna4")
_HALVES = ("f16", "bf16")
_HALF_PAIRS = (("f32", "f16"), ("f32", "bf16"), ("f16", "f16"), ("bf16", "bf16"))  # result, input
_FP8_PAIRS = ("fp8.fp8", "fp8.bf8", "bf8.fp8", "bf8.bf8")
_FORMAT_PAIRS = tuple(itertools.product(FORMATS, FORMATS))
_SHORT = dict(zip(FORMATS, ("fp8", "bf8", "fp6", "bf6", "fp4"), strict=True))
_SPELLED = {"iu8": "i8", "iu4": "i4", "f4": "fp4", "bf16f32": "f32"}  # as intrinsics name them
_BF16_AS_I16 = (("bf16", "i16"),)
_REUSE = "reuse_a reuse_b"


def _arguments(names: str, first_major: int = 0) -> tuple[tuple[int, tuple[str, ...]], ...]:
    return ((first_major, tuple(names.split())),)


def _row(
    intrinsic: str, isas: tuple[str, ...], inputs: str, result: str, dims: Dims, arguments: str, runs: int = 1
) -> MatrixRow:
    """`inputs` is as intrinsics spell it: `f16`, `iu8` or `fp8.bf8`. The op id follows from the intrinsic's name."""
    spelled = inputs.split(".")
    a, b, d = (SPELLINGS[_SPELLED.get(name, name)].canonical for name in (spelled[0], spelled[-1], result))
    wave_size = 64 if isas[0] in _CDNA else 32
    held = dims.N * dims.K * dims.B * dims.R // wave_size
    c_rows = min(dims.M, dims.M * dims.N * (dims.B if dims.M == 4 else 1) // wave_size)
    c_run = 4 if wave_size == 64 else 8
    if d == "fp64" or isas == ("rdna3",):
        c_run = 1
    is_newest = isas[0] in ("cdna4", "gfx1250")
    signedness: Literal["selectable", "signed"] = "selectable" if inputs.startswith("iu") else "signed"
    op_id = intrinsic.replace(".", "_")
    return MatrixRow(
        op_id=op_id,
        llvm_builtin=f"__builtin_amdgcn_{op_id}",
        llvm_intrinsic=f"llvm.amdgcn.{intrinsic}",
        wave_size=wave_size,
        supported_targets=targets_of(*isas),
        a_dtype=a,
        b_dtype=b,
        c_dtype=d,
        d_dtype=d,
        dims=dims,
        layout_params=LayoutParams(held, runs, runs, dims.R, dims.R, c_rows, c_rows // c_run, dims.M // dims.N),
        layout_source="agreed" if is_newest else "calculator",
        arguments=_arguments(arguments),
        carriers=() if is_newest else _BF16_AS_I16,
        family="sparse" if dims.S > 1 else "dense",
        operand_signedness=signedness if d == "i32" else None,
        index_runs=runs if dims.S > 1 else 0,
        auto_select=dims.B == 1 and dims.M == dims.N,
    )


def _shape(dims: Dims) -> str:
    return f"{dims.M}x{dims.N}x{dims.K}"


def _result(inputs: str) -> str:
    return {"i8": "i32", "f64": "f64"}.get(inputs, "f32")


def _overloaded(row: MatrixRow, *operands: Operand, builtin_suffix: str = "") -> MatrixRow:
    """The intrinsic's name ends in the types of some operands."""
    types = (passed(row, operand) for operand in operands)
    return row._replace(
        op_id=row.op_id + builtin_suffix,
        llvm_builtin=row.llvm_builtin + builtin_suffix,
        llvm_intrinsic=".".join([row.llvm_intrinsic, *(register.mangled for register in types)]),
    )


def _format_pair(row: MatrixRow, words: int) -> MatrixRow:
    """An f8f6f4 instruction for one pair of formats. K always comes in runs of at most 128 bits or of 32 values."""
    params = row.layout_params
    a_runs, b_runs = (params.ABK // (16 if SPELLINGS[dtype].bits == 8 else 32) for dtype in (row.a_dtype, row.b_dtype))
    return row._replace(
        op_id=f"{row.op_id}_{row.a_dtype}_{row.b_dtype}",
        layout_params=params._replace(AKN=a_runs, BKN=b_runs),
        input_words=words,
    )


def _disputed(row: MatrixRow) -> MatrixRow:
    return row._replace(layout_source="disputed", auto_select=False)


def _mfma(inputs: str, spelling: str, held: int, isas: tuple[str, ...], blocks: bool = False) -> Iterator[MatrixRow]:
    """The shapes of one block in which a lane holds `held` inputs, or with `blocks` those of several."""
    single = [(32, 32, 2 * held), (16, 16, 4 * held)]
    several = [(32, 32, held, 2), (16, 16, held, 4), (4, 4, held, 16)]
    for shape in several if blocks else single:
        yield _mfma_row(inputs, spelling, Dims(*shape), isas)


def _mfma_row(inputs: str, spelling: str, dims: Dims, isas: tuple[str, ...]) -> MatrixRow:
    name = f"mfma.{_result(inputs)}.{_shape(dims)}"
    row = _row(name + spelling, isas, inputs, _result(inputs), dims, "a b c cbsz abid blgp")
    if row.bits("a") == 64 and row.slots("a") == 8:  # eight bytes go as one integer
        row = row._replace(carriers=((row.a_dtype, "i64"), (row.b_dtype, "i64")))
    # rocKE's builder has op ids for these.
    dtype = {"fp8.fp8": "fp8", "bf8.bf8": "bf8"}.get(inputs, inputs)
    named = dtype in (*_HALVES, "f32", "f64", "fp8", "bf8") and spelling != "bf16" and (dims.B == 1 or dims.M == 4)
    return row._replace(aliases=(f"{name.replace('.', '_')}_{dtype}",) if named else ())


def _smfmac(inputs: str, held: int, isas: tuple[str, ...]) -> Iterator[MatrixRow]:
    for dims in (Dims(32, 32, 2 * held, S=2), Dims(16, 16, 4 * held, S=2)):
        name = f"smfmac.{_result(inputs)}.{_shape(dims)}.{inputs}"
        row = _row(name, isas, inputs, _result(inputs), dims, "a b c index cbsz abid")
        if isas == ("cdna4",):
            row = _disputed(row._replace(layout_params=row.layout_params._replace(BKN=2)))
        yield row


def _mfma_f8f6f4(dims: Dims, a: str, b: str, scaled: bool) -> MatrixRow:
    """With both scales the constant 0, LLVM turns the scaled intrinsic into the instruction without scales."""
    arguments = "a b c a_format b_format a_scale_set a_scale b_scale_set b_scale"
    row = _row(f"mfma.scale.f32.{_shape(dims)}.f8f6f4", ("cdna4",), f"{a}.{b}", "f32", dims, arguments)
    if scaled:
        row = row._replace(family="scaled", scale=Scale(32, ("e8m0",), ("e8m0",)))
        alias = row.op_id
    else:
        row = row._replace(op_id=row.op_id.replace("_scale", ""))
        alias = f"mfma_f32_{_shape(dims)}_fp4fp6fp8"
    row = row._replace(aliases=(alias,) if a == b == FORMATS[0] else ())
    return _overloaded(_format_pair(row, words=8), "a", "b")


def _wmma_arguments(inputs: str, rest: str) -> str:
    return f"a_signed a b_signed b {rest} clamp" if inputs.startswith("iu") else f"a b {rest}"


def _wmma_rdna(isa: str, result: str, inputs: str, k: int = 16, tied: str = "") -> MatrixRow:
    """RDNA3 repeats the inputs in both halves of the wave, and gives each 16-bit result a whole register."""
    old = isa == "rdna3"
    narrow = result in _HALVES
    dims = Dims(16, 16, k, R=2 if old else 1)
    arguments = _wmma_arguments(inputs, "c opsel" if narrow else "c")
    runs = 2 if inputs in _HALVES and not old else 1
    row = _row(f"wmma.{result}.{_shape(dims)}.{inputs}{tied}", (isa,), inputs, result, dims, arguments, runs)
    named = (result == "f32" and inputs in _HALVES) or (result == "i32" and old)
    row = row._replace(
        result_stride=2 if old and narrow else 1,
        aliases=(row.op_id if old else row.op_id.replace("wmma", "wmma_gfx12"),) if named else (),
        auto_select=not tied,
    )
    return _overloaded(row, "d", "a", builtin_suffix="_w32" if old else "_w32_gfx12")


def _swmmac_rdna4(result: str, inputs: str, k: int = 32) -> MatrixRow:
    dims = Dims(16, 16, k, S=2)
    arguments = _wmma_arguments(inputs, "c index")
    runs = 2 if inputs in _HALVES else 1
    row = _row(f"swmmac.{result}.{_shape(dims)}.{inputs}", ("rdna4",), inputs, result, dims, arguments, runs)
    reason = "clang 23 takes it and 22 does not, and no hardware has confirmed it"
    row = row._replace(left_out=tuple((target, reason) for target in targets_of("gfx1250")))
    return _overloaded(row, "d", "a", "b", "index", builtin_suffix="_w32")


def _late_clamp(row: MatrixRow) -> MatrixRow:
    """AMD's build of LLVM 22 has no clamp on gfx1250, and every later one takes the list without it too."""
    names = row.arguments[0][1]
    return row._replace(arguments=((0, names[:-1]), (23, names))) if names[-1] == "clamp" else row


def _wmma_gfx1250(result: str, inputs: str, k: int) -> MatrixRow:
    floats = inputs in (*_HALVES, "f32")
    arguments = _wmma_arguments(inputs, f"c {_REUSE}" if inputs == "iu8" else f"cmod c {_REUSE}")
    name = f"wmma.{result}.16x16x{k}.{inputs}"
    runs = {"f32": 1, "f16": 2, "bf16": 2}.get(inputs, k // 32)
    row = _row(name, ("gfx1250",), inputs, result, Dims(16, 16, k), arguments, runs)
    row = row._replace(
        d_dtype="bf16" if result == "bf16f32" else row.d_dtype,
        layout_source="agreed" if inputs == "f32" else "k_order_open",
        aliases=(row.op_id.replace("wmma", "wmma_gfx1250"),) if result == "f32" else (),
    )
    if floats:  # LLVM 23 dropped the two signs
        row = row._replace(arguments=_arguments(f"neg_a a neg_b b cmod c {_REUSE}") + _arguments(arguments, 23))
    return _overloaded(row, "d", "a", "c") if result == "bf16f32" else _overloaded(_late_clamp(row), "d", "a")


def _swmmac_gfx1250(result: str, inputs: str, k: int) -> MatrixRow:
    """LLVM gives `bf16f32` a result of f32, whatever its name suggests."""
    rest = f"c index {_REUSE}"
    arguments = f"neg_a a neg_b b {rest}" if inputs in _HALVES else _wmma_arguments(inputs, rest)
    name = f"swmmac.{result}.16x16x{k}.{inputs}"
    dims = Dims(16, 16, k, S=2)
    row = _row(name, ("gfx1250",), inputs, result, dims, arguments, runs=2)
    return _overloaded(_disputed(_late_clamp(row)._replace(index_runs=1)), "d", "a", "b", "index")


def _wmma_block_scaled(name: str, inputs: str, m: int, arguments: str, block_k: int) -> MatrixRow:
    """`block_k` is 0 for the form without scales."""
    if block_k:
        arguments += f" a_scale_set a_scale_format a_scale b_scale_set b_scale_format b_scale {_REUSE}"
    scaling = {0: "", 32: ".scale", 16: ".scale16"}[block_k]
    name = f"wmma{scaling}.f32.{m}x16x128.{name}"
    row = _row(name, ("gfx1250",), inputs, "f32", Dims(m, 16, 128), arguments, runs=2)
    formats = (SCALE_FORMATS if dtype == "fp4e2m1" else SCALE_FORMATS[:1] for dtype in (row.a_dtype, row.b_dtype))
    return row._replace(family="scaled", scale=Scale(block_k, *formats)) if block_k else row


def _wmma_f8f6f4(a: str, b: str, block_k: int) -> MatrixRow:
    row = _wmma_block_scaled("f8f6f4", f"{a}.{b}", 16, "a_format a b_format b cmod c", block_k)
    alias = f"wmma_gfx1250_f32_16x16x128_{_SHORT[a]}_{_SHORT[b]}_scale_e8m0_e8m0_k{block_k}"
    has_own_instruction = not block_k and {a, b} <= {*FORMATS[:2]}
    row = row._replace(aliases=(alias,) if block_k else (), auto_select=not has_own_instruction)
    return _overloaded(_format_pair(row, words=16), "d", "a", "b")


def _cdna_instructions() -> Iterator[MatrixRow]:
    for blocks in (False, True):
        yield from _mfma("f16", "f16", 4, _CDNA, blocks)
        yield from _mfma("bf16", "bf16.1k", 4, _CDNA[1:], blocks)
        yield from _mfma("bf16", "bf16", 2, _CDNA[:2], blocks)
        yield from _mfma("f32", "f32", 1, _CDNA, blocks)
        yield from _mfma("i8", "i8", 4, _CDNA if blocks else _CDNA[:2], blocks)
    yield from (_mfma_row("f64", "f64", dims, _CDNA[1:]) for dims in (Dims(16, 16, 4), Dims(4, 4, 4, B=4)))
    yield from _mfma("xf32", ".xf32", 2, ("cdna3",))
    for inputs in ("i8", *_FP8_PAIRS):
        yield from _mfma(inputs, f".{inputs}", 8, _CDNA[2:])
    for inputs, held in (("f16", 8), ("bf16", 8), ("i8", 16)):
        yield from _mfma(inputs, f".{inputs}", held, ("cdna4",))
    for inputs in (*_HALVES, "i8", *_FP8_PAIRS):
        held = 8 if inputs in _HALVES else 16
        yield from _smfmac(inputs, held, _CDNA[2:])
        yield from _smfmac(inputs, 2 * held, ("cdna4",))
    for scaled, dims in itertools.product((False, True), (Dims(16, 16, 128), Dims(32, 32, 64))):
        yield from (_mfma_f8f6f4(dims, a, b, scaled) for a, b in _FORMAT_PAIRS)


def _rdna_instructions() -> Iterator[MatrixRow]:
    on_rdna3 = (*_HALF_PAIRS, ("i32", "iu8"), ("i32", "iu4"))
    on_rdna4 = (*on_rdna3, *(("f32", inputs) for inputs in _FP8_PAIRS))
    yield from (_wmma_rdna("rdna3", *pair) for pair in on_rdna3)
    yield from (_wmma_rdna("rdna3", dtype, dtype, tied=".tied") for dtype in _HALVES)
    yield from (_wmma_rdna("rdna4", *pair) for pair in on_rdna4)
    yield _wmma_rdna("rdna4", "i32", "iu4", k=32)
    yield from (_swmmac_rdna4(*pair) for pair in on_rdna4)
    yield _swmmac_rdna4("i32", "iu4", k=64)


def _gfx1250_instructions() -> Iterator[MatrixRow]:
    halves = (*_HALF_PAIRS, ("bf16f32", "bf16"))
    fp8 = tuple(itertools.product(("f32", "f16"), _FP8_PAIRS))
    yield _wmma_gfx1250("f32", "f32", 4)
    yield from (_wmma_gfx1250(*pair, 32) for pair in halves)
    yield from (_wmma_gfx1250(*pair, 64) for pair in (*fp8, ("i32", "iu8")))
    yield from (_wmma_gfx1250(*pair, 128) for pair in fp8)
    yield from (_swmmac_gfx1250(*pair, 64) for pair in halves)
    yield from (_swmmac_gfx1250(*pair, 128) for pair in (*fp8, ("i32", "iu8")))
    for block_k in (0, 32, 16):
        yield from (_wmma_f8f6f4(a, b, block_k) for a, b in _FORMAT_PAIRS)
        yield _overloaded(_wmma_block_scaled("f4", "f4", 32, "a b cmod c", block_k), "d", "a", "b")


CATALOG = (*_cdna_instructions(), *_rdna_instructions(), *_gfx1250_instructions())
ROWS_BY_ID = load(CATALOG)
