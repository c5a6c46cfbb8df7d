import numpy as np

from rocke import I32, I64

from .sample import FROM_GFX11, LANE, THREADS, Sample, method, unsigned


def waves(values, wave):
    return values.reshape(-1, wave)


def per_wave(values, wave):
    return np.repeat(values, wave)


def by_wave(name, inputs, expected, *constants, **options):
    """As `method`, where `expected` also gets the wave's size."""
    label = f"{name}({', '.join([*inputs.split(), *map(str, constants)])})"
    return Sample(
        label, f"{inputs} wave", lambda b, *values: getattr(b, name)(*values[:-1], *constants), expected, **options
    )


def from_lane(source):
    return lambda values: values[source]


def ballot(flags, wave):
    return per_wave(np.packbits(waves(flags != 0, wave), axis=1, bitorder="little").view(f"u{wave // 8}"), wave).astype(
        np.int64
    )


def votes(t):
    """On a random predicate, on one that always holds, and on one that never does."""

    def build(b, flags, wave):
        always = b.lor(flags, b.lnot(flags))
        return [
            vote(each) for each in (flags, always, b.lnot(always)) for vote in (b.wave_all, b.wave_any, b.wave_ballot)
        ]

    def expected(flags, wave):
        found = []
        for each in (flags != 0, np.ones(THREADS, bool), np.zeros(THREADS, bool)):
            found += [per_wave(test(waves(each, wave), axis=1), wave).astype(np.int32) for test in (np.all, np.any)]
            found.append(ballot(each, wave))
        return found

    return Sample(f"votes({t})", f"{t}{':shift' if t == 'i32' else ''} wave", build, expected)


def slide(direction, distance, bound_ctrl):
    source = LANE % 16 + (distance if direction == "row_shl" else -distance)
    return Sample(
        f"mov_dpp({direction}={distance}, {bound_ctrl})",
        "i32",
        lambda b, data: b.mov_dpp(data, bound_ctrl=bound_ctrl, **{direction: distance}),
        lambda data: np.where(
            (source >= 0) & (source < 16), data[(LANE // 16 * 16 + source) % THREADS], 0 * data if bound_ctrl else data
        ),
    )


def bytes_of(high, low):
    return np.column_stack([low, high]).view(np.uint8)


def pick_bytes(high, low, selectors):
    picks = np.broadcast_to(np.asarray(selectors, np.int32), THREADS).copy().view(np.uint8).reshape(THREADS, 4)
    return np.take_along_axis(bytes_of(high, low), picks, axis=1).copy().view(np.int32)[:, 0]


def whole_quads(mask, wave):
    first = unsigned(mask)[::wave].astype(object)
    filled = [sum(15 << shift for shift in range(0, 8 * mask.itemsize, 4) if (each >> shift) & 15) for each in first]
    return per_wave(np.array(filled, unsigned(mask).dtype), wave).view(mask.dtype)


def first_lane(values, wave):
    return per_wave(values[::wave], wave)


REDUCTIONS = {"add": ("i32:small", np.sum), "max": ("i32", np.max), "min": ("i32", np.min)}
REDUCTIONS |= {"fadd": ("f32:whole", np.sum), "fmax": ("f32:small", np.max)}
ROW_SELECTORS = np.array([7, 0, 15, 3, 3, 9, 1, 12, 8, 2, 14, 5, 6, 4, 11, 10])
ROW_WORDS = [
    int(sum(int(lane) << (4 * place) for place, lane in enumerate(half))) for half in ROW_SELECTORS.reshape(2, 8)
]
EIGHT = np.array([5, 0, 7, 7, 2, 1, 4, 3])

SAMPLES = [
    *(by_wave("readfirstlane", t, first_lane) for t in ("i32", "i64", "f32")),
    by_wave("to_sgpr_u32", "i32", first_lane),
    by_wave("pin_sgpr", "i64", first_lane),
    Sample(
        "to_sgpr_u32 of a uniform float",
        "f32:small wave",
        lambda b, v, wave: b.to_sgpr_u32(b.fadd(b.readfirstlane(v), b.const_f32(1))),
        lambda v, wave: first_lane(v, wave) + np.float32(1),
    ),
    *(
        Sample(
            f"readlane({t})",
            f"{t} wave",
            lambda b, v, wave: b.readlane(v, b.const_i32(19)),
            lambda v, wave: per_wave(v[19::wave], wave),
        )
        for t in ("i32", "f32")
    ),
    *(
        Sample(
            f"writelane({t})",
            f"{t} {t} wave",
            lambda b, v, old, wave: b.writelane(b.readfirstlane(v), b.const_i32(21), old),
            lambda v, old, wave: np.where(LANE % wave == 21, first_lane(v, wave), old),
        )
        for t in ("i32", "f32")
    ),
    votes("i1"),
    votes("i32"),
    *(
        by_wave(
            "wave_reduce",
            spec,
            lambda v, wave, function=function: per_wave(function(waves(v, wave), axis=1), wave).astype(v.dtype),
            name,
            since="llvm22",
            tolerance=0,
        )
        for name, (spec, function) in REDUCTIONS.items()
    ),
    *(method("warp_shuffle_xor", t, from_lane(LANE ^ 5), 5) for t in ("i32", "f32", "f64")),
    *(by_wave("warp_shuffle_xor", t, lambda v, wave: v[LANE ^ (33 % wave)], 33) for t in ("f32", "f64")),
    method("warp_shuffle_xor_dpp", "f32", from_lane(LANE ^ 8), 8),
    *(method("warp_shuffle_xor_quad", "f32", from_lane(LANE ^ mask), mask) for mask in (1, 2)),
    method("vop2_f32_dpp_xor", "f32:small", lambda v: np.maximum(v, v[LANE ^ 1]), 1, "v_max_f32"),
    method("vop2_f32_dpp_xor", "f32:small", lambda v: v + v[LANE ^ 7], 7, "v_add_f32"),
    *(
        method("dpp_xor", "i32", from_lane(LANE ^ mask), mask, on=None if mask in (1, 2, 3, 7, 8, 15) else FROM_GFX11)
        for mask in range(1, 16)
    ),
    method("quad_perm", "i32", from_lane(LANE // 4 * 4 + np.array([2, 2, 0, 3])[LANE % 4]), [2, 2, 0, 3]),
    *(
        slide(direction, distance, distance % 4 == 0)
        for direction in ("row_shl", "row_shr")
        for distance in (1, 2, 4, 8, 15)
    ),
    *(
        method("mov_dpp8", t, from_lane(LANE // 8 * 8 + EIGHT[LANE % 8]), int(EIGHT @ 8 ** np.arange(8)), on=FROM_GFX11)
        for t in ("i32", "f32")
    ),
    *(
        Sample(
            name,
            f"i32:shift {t}",
            lambda b, lane, data, name=name: getattr(b, name)(
                b.add(b.mul(lane, b.const_i32(4)), b.mul(b.div(b.lane_id(), b.const_i32(32)), b.const_i32(128))), data
            ),
            lambda lane, data: data[LANE // 32 * 32 + lane],
        )
        for name, t in (("ds_bpermute", I32), ("ds_bpermute_b64", I64))
    ),
    method("ds_swizzle", "i32", from_lane(LANE // 4 * 4 + 3 - LANE % 4), 0x801B),
    *(method("ds_swizzle_xor", "i32", from_lane(LANE ^ mask), mask) for mask in range(1, 32)),
    Sample(
        "permlane16",
        "i32 i32",
        lambda b, old, data: b.permlane16(old, data, *map(b.const_i32, ROW_WORDS)),
        lambda old, data: data[LANE // 16 * 16 + ROW_SELECTORS[LANE % 16]],
        on=FROM_GFX11,
    ),
    method("permlanex16", "i32", from_lane(LANE ^ 16), on=FROM_GFX11),
    method("permlane64", "i32", from_lane(LANE), on=FROM_GFX11),
    method(
        "permlane32_swap", "i32 i32", lambda lo, hi: [np.r_[lo[:32], hi[:32]], np.r_[lo[32:], hi[32:]]], on=("cdna4",)
    ),
    Sample(
        "perm_b32",
        "i32 i32 i32",
        lambda b, high, low, picks: b.perm_b32(high, low, b.land(picks, b.const_i32(0x07070707))),
        lambda high, low, picks: pick_bytes(high, low, picks & 0x07070707),
    ),
    method("byte_perm", "i32 i32", lambda high, low: pick_bytes(high, low, 0x05000703), 0x05000703),
    method(
        "alignbyte",
        "i32 i32 i32:shift",
        lambda high, low, count: pick_bytes(high, low, 0x03020100 + count % 4 * 0x01010101),
    ),
    *(
        Sample(f"s_wqm({t})", f"{t}:small wave", lambda b, mask, wave: b.s_wqm(b.readfirstlane(mask)), whole_quads)
        for t in ("i32", "i64")
    ),
]
