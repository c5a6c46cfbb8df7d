"""Rotary position embedding, in place: each pair of a head's elements turns by an angle set by its token's position.

A pair is two neighbours ("adjacent", as in GPT-J) or has one element in each half of the head ("halves", as in Llama).
A workgroup takes a token. A thread loads two vectors, which in either layout hold whole pairs.
"""

import numpy as np

from rocke import F32, I32, Family, KernelDef, dtype_to_ir_type
from rocke.core.refusal import choose
from rocke.data.targets import DEFAULT_TARGETS
from rocke.instances.common import NO_SPILLS, Run, counters, in_place, linear, random, size, source
from rocke.instances.parts.access import Span, full_vector, load
from rocke.instances.parts.data import assert_rounded, exact
from rocke.instances.parts.teams import kernel

BLOCK = 128


def build(arch: str, dtype: str, pairs: str) -> KernelDef:
    choose("pairs", pairs, ("halves", "adjacent"))
    b = kernel(f"rotary_{pairs}", BLOCK)
    t = dtype_to_ir_type(dtype)
    lanes = full_vector(dtype)
    x = in_place(b, "x", t)
    positions = source(b, "positions", I32)
    cosines, sines = source(b, "cosines", F32), source(b, "sines", F32)
    heads, half = size(b, "heads"), size(b, "half_head", multiple_of=lanes)

    token = b.block_id_x()
    width = b.const_i32(lanes)
    position = load(b, positions, token)
    per_head = b.div(half, width)
    with b.scf_for(b.thread_id_x(), b.mul(heads, per_head), b.const_i32(BLOCK), "item") as item:
        head = linear(b, token, heads, b.div(item, per_head))
        pair = b.mul(b.mod(item, per_head), width)
        within, gap = (pair, half) if pairs == "halves" else (b.add(pair, pair), width)
        first = linear(b, head, b.add(half, half), within)
        lower, upper = Span(b, first, lanes), Span(b, b.add(first, gap), lanes)
        values = lower.load_f32(x) + upper.load_f32(x)
        angles = Span(b, linear(b, position, half, pair), lanes)
        for lane, (cosine, sine) in enumerate(zip(angles.load(cosines), angles.load(sines), strict=True)):
            one, other = (lane, lanes + lane) if pairs == "halves" else (2 * lane, 2 * lane + 1)
            real, imaginary = values[one], values[other]
            values[one] = b.fsub(b.fmul(real, cosine), b.fmul(imaginary, sine))
            values[other] = b.fma(real, sine, b.fmul(imaginary, cosine))
        lower.store_f32(x, values[:lanes])
        upper.store_f32(x, values[lanes:])
    return b.kernel


def check(run: Run, arch: str, dtype: str, pairs: str) -> None:
    heads = 59
    half = 5 * full_vector(dtype)
    positions = np.array([7, 0, 22, 3], np.int32)
    angles = np.outer(np.arange(positions.max() + 1), 100 ** -(np.arange(half) / half))
    x = random(dtype, len(positions), heads, 2 * half)
    real, imaginary = (
        (np.s_[..., :half], np.s_[..., half:]) if pairs == "halves" else (np.s_[..., ::2], np.s_[..., 1::2])
    )
    turned = (exact(x[real]) + 1j * exact(x[imaginary])) * np.exp(1j * angles[positions, None])
    cosines = np.cos(angles).astype(np.float32)
    sines = np.sin(angles).astype(np.float32)
    run(x, positions, cosines, sines, heads, half, grid=len(positions), block=BLOCK)
    assert_rounded(x[real], turned.real)
    assert_rounded(x[imaginary], turned.imag)


ROTARY = Family(
    "rotary",
    build,
    archs=DEFAULT_TARGETS,
    configs=[{"dtype": dtype, "pairs": pairs} for dtype in ("bf16", "f16", "f32") for pairs in ("halves", "adjacent")],
    check=check,
    budget={**NO_SPILLS, "vgprs": 72, "lds_bytes": 0, **counters(conflicts=0, coalescing=0.4, occupancy=7)},
)
