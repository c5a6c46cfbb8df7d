"""Global memory, buffers, LDS and atomics. Threads go through memory backwards, so that a lost index shows."""

import numpy as np

from rocke import BF16, F16, F32, I32, I64, TemporalHint, type_bytes

from .sample import LANE, NUMPY, THREADS, Sample, ir_type

BACK = LANE[::-1]
ORDERINGS = ("monotonic", "acquire", "release", "acq_rel", "seq_cst")
SCOPES = ("workgroup", "agent", "system")


def _vector_of(elem, lanes):
    return f"{elem}x{lanes}" if lanes else elem


def back(b, step=1):
    return b.mul(b.sub(b.const_i32(THREADS - 1), b.thread_id_x()), b.const_i32(step))


def runs(lanes):
    """The indices of each thread's run of elements, or with no lanes of its one element."""
    return BACK[:, None] * lanes + np.arange(lanes) if lanes else BACK


def load(name, elem, lanes, read, **options):
    """`read(b, pointer, index)` must give the thread's run."""
    return Sample(
        f"{name}({elem}, {lanes})",
        f"*{elem}",
        lambda b, pointer: read(b, pointer, back(b, lanes or 1)),
        lambda array: array[runs(lanes)],
        **options,
    )


def store(name, elem, lanes, write, **options):
    """`write(b, pointer, index, value)` must fill the thread's run, and nothing else."""

    def expected(array, values):
        array[runs(lanes)] = values

    inputs = f"*{elem} {_vector_of(elem, lanes)}"
    return Sample(
        f"{name}({elem}, {lanes})",
        inputs,
        lambda b, pointer, value: write(b, pointer, back(b, lanes or 1), value),
        expected,
        **options,
    )


def unstated(access):
    """The access with no `align`, as serialized IR may have it. The builder always states one."""

    def build(b, *operands):
        result = access(b, *operands)
        del b.kernel.body.ops[-1].attrs["align"]
        return result

    return build


def place(b, pointer, index, elements):
    """A descriptor of so many elements, and the offsets of element `index`."""
    size = type_bytes(pointer.type.pointee)
    return b.buffer_rsrc(pointer, b.const_i32(elements * size)), b.mul(index, b.const_i32(size)), b.const_i32(0)


def buffer_load(name, elem, lanes, *constants):
    """The descriptor ends before the last 8 runs, which must read as zero."""
    end = (THREADS - 8) * (lanes or 1)
    return Sample(
        f"{name}({elem}, {lanes})",
        f"*{elem}",
        lambda b, pointer: getattr(b, name)(*place(b, pointer, back(b, lanes or 1), end), *constants),
        lambda array: np.where(runs(lanes) < end, array[runs(lanes)], array.dtype.type(0)),
    )


def past_a_large_buffer(b, pointer):
    """A count of 2 GiB or more is negative as an i32. Widened as such, it would clip nothing."""
    buffer = b.buffer_rsrc(pointer, b.const_i32(-(2**31)))
    return b.buffer_load(buffer, b.const_i32(-(2**31) + 4096), b.const_i32(0), I32)


def buffer_store(name, elem, lanes, *constants, **keywords):
    end = (THREADS - 8) * (lanes or 1)

    def expected(array, values):
        array[runs(lanes)[8:]] = values[8:]

    return Sample(
        f"{name}({elem}, {lanes})",
        f"*{elem} {_vector_of(elem, lanes)}",
        lambda b, pointer, value: getattr(b, name)(
            *place(b, pointer, back(b, lanes or 1), end), value, *constants, **keywords
        ),
        expected,
    )


def through_lds(name, elem, lanes, write, read, barrier=lambda b: b.sync(), tile_elem=None):
    """Each thread writes a row of a tile, and reads the mirrored one. The rows are padded, and start at column 4."""

    def build(b, value):
        tile = b.smem_alloc(ir_type(tile_elem or elem), [THREADS, 36 if tile_elem else 20])
        write(b, tile, [b.thread_id_x(), b.const_i32(4)], value)
        barrier(b)
        return read(b, tile, back(b), b.const_i32(4))

    return Sample(f"{name}({elem}, {lanes})", f"{elem}x{lanes}", build, lambda values: values[BACK])


def tile_access(elem, lanes, barrier=lambda b: b.sync(), name="smem_store_vN, smem_load_vN"):
    def write(b, tile, indices, value):
        if lanes in (3, 6, 12):  # these widths are only loaded
            for lane in range(lanes):
                b.smem_store_vN(tile, [indices[0], b.const_i32(4 + lane)], b.vec_extract(value, lane), 1)
        else:
            b.smem_store_vN(tile, indices, value, lanes)

    return through_lds(
        name, elem, lanes, write, lambda b, *at: b.smem_load_vN(*at, dtype=ir_type(elem), n=lanes), barrier
    )


def barrier(name, **keywords):
    return tile_access("i32", 1, lambda b: getattr(b, name)(**keywords), f"{name}({keywords})")


def waited_barrier(name, meet):
    def wait_and_meet(b):
        b.s_waitcnt(vmcnt=0, lgkmcnt=0)
        meet(b)

    return tile_access("i32", 1, wait_and_meet, name)


def atomic(name, elem, lanes, add):
    """`add(b, pointer, index, value)` works on the thread's own run, and may return what that held."""
    pool = "small" if elem == "i32" else "whole"

    def expected(array, values):
        old = array[runs(lanes)]
        array[runs(lanes)] += values
        return None if name.endswith("_f32") else old

    return Sample(
        f"{name}({elem})",
        f"*{elem}:{pool} {_vector_of(elem, lanes)}:{pool}",
        lambda b, pointer, value: add(b, pointer, back(b, lanes or 1), value),
        expected,
        tolerance=0,
    )


def histogram(elem, ordering):
    """All threads add to four counters in LDS."""

    def build(b, zero, value, tid):
        tile = b.smem_alloc(ir_type(elem), [2, THREADS])
        slot = b.mod(tid, b.const_i32(4))
        b.smem_store_vN(tile, [b.const_i32(1), tid], zero, 1)
        b.sync()
        b.lds_atomic_add(tile, [b.const_i32(1), slot], value, ordering=ordering)
        b.sync()
        return b.vec_extract(b.smem_load_vN(tile, b.const_i32(1), slot, dtype=ir_type(elem), n=1), 0)

    pool = "small" if elem == "i32" else "whole"
    return Sample(
        f"lds_atomic_add({elem}, {ordering})",
        f"{elem}:{pool} {elem}:{pool} tid",
        build,
        lambda first, values, tid: (first[:4] + values.reshape(-1, 4).sum(axis=0, dtype=values.dtype))[tid % 4],
        tolerance=0,
    )


def flag(scope, ordering):
    def build(b, pointer, value):
        b.global_flag_store(pointer, back(b), value, scope=scope, ordering=ordering)
        b.global_flag_wait_eq(pointer, back(b), value, scope=scope)

    def expected(array, values):
        array[BACK] = values

    return Sample(f"flags({scope}, {ordering})", "*i32 i32", build, expected)


def fences(b, value):
    for scope in SCOPES:
        for ordering in ORDERINGS[1:]:
            b.fence(scope=scope, ordering=ordering)
    return value


def scatter(b, pointer, values):
    b.cooperative_global_store(pointer, b.vec_pack([back(b), b.add(back(b), b.const_i32(THREADS))], I32), values)


def scattered(array, values):
    array[BACK], array[BACK + THREADS] = values.T


def distributed(b, values):
    tile = b.smem_alloc_f32([THREADS, 2])
    b.smem_store_distributed(tile, {"layout": "rows"}, values)
    b.sync()
    return b.smem_load_vN_f32(tile, back(b), b.const_i32(0), n=2)


def tile_addresses(b, tid):
    base = b.smem_addr_of(b.smem_alloc(I32, [THREADS]))
    return [b.sub(b.smem_ptr_add(base, offset), base) for offset in (b.sub(b.const_i32(9), tid), b.zext(tid, I64))]


def addresses(b, pointer, tid):
    base = b.global_ptr_to_i64(pointer)
    moved = (b.global_ptr_add(pointer, b.zext(tid, I64)), b.global_ptr_offset(pointer, b.const_i64(-(2**33))))
    return [b.sub(address, base) for address in (*map(b.global_ptr_to_i64, moved), b.global_addr_of(pointer, tid))]


def far_address(b, pointer):
    return b.sub(b.global_ptr_to_i64(b.global_ptr_add(pointer, b.const_i32(-(2**31)))), b.global_ptr_to_i64(pointer))


STREAMING = {"temporal_hint": TemporalHint.STREAMING}
WIDTHS = [("f16", 2), ("bf16", 8), ("i16", 4), ("f32", 4), ("i32", 8), ("f64", 2), ("i8", 16), ("fp8e4m3", 4)]
ODD_WIDTHS = [("f32", 3), ("f16", 6), ("i8", 12)]
BUFFER_WIDTHS = [("i8", 1), ("u8", 2), ("f16", 2), ("i32", 2), ("f64", 1), ("i32", 4), ("bf16", 8)]

SAMPLES = [
    *(
        load("global_load", elem, 0, lambda b, p, i, elem=elem: getattr(b, f"global_load_{elem}")(p, i))
        for elem in NUMPY
        if elem not in ("i1", "u8", "tf32")
    ),
    load("global_load at an i64", "u8", 0, lambda b, p, i: b.global_load(p, b.sext(i, I64), p.type.pointee)),
    Sample(
        "masked_global_load",
        "*f32 i1 f32",
        lambda b, pointer, mask, other: b.masked_global_load(
            pointer, b.select(mask, back(b), b.const_i32(2**30)), mask, other, F32
        ),
        lambda array, mask, other: np.where(mask, array[BACK], other),
    ),
    *(
        load("global_load_vN", elem, n, lambda b, p, i, n=n: b.global_load_vN(p, i, p.type.pointee, n))
        for elem, n in WIDTHS + ODD_WIDTHS
    ),
    load("global_load_vN_f16", "f16", 16, lambda b, p, i: b.global_load_vN_f16(p, i, 16, align=2)),
    *(
        load(
            "streaming load",
            elem,
            n,
            lambda b, p, i, n=n: b.global_load_vN(p, i, p.type.pointee, n, **STREAMING),
            on=("cdna3", "cdna4"),
        )
        for elem, n in (("f32", 4), ("f32", 3), ("bf16", 2))
    ),
    *(store("global_store", elem, 0, lambda b, p, i, v: b.global_store(p, i, v)) for elem in ("u8", "bf16", "f64")),
    store("store at an i64", "i32", 0, lambda b, p, i, v: b.store(v, p, b.sext(i, I64))),
    store("store_f16", "f16", 0, lambda b, p, i, v: b.store_f16(p, i, v)),
    *(
        store("global_store_vN", elem, n, lambda b, p, i, v, n=n: b.global_store_vN(p, i, v, n))
        for elem, n in [*WIDTHS, ("f32", 1)]
    ),
    store("global_store_vN_f16", "f16", 4, lambda b, p, i, v: b.global_store_vN_f16(p, i, v, 4)),
    store(
        "streaming store",
        "f16",
        8,
        lambda b, p, i, v: b.global_store_vN(p, i, v, 8, **STREAMING),
        on=("cdna3", "cdna4"),
    ),
    *(
        make(f"{name} with no align", "f16", lanes, unstated(access))
        for make, name, lanes, access in (
            (load, "global_load", 0, lambda b, p, i: b.global_load(p, i, F16)),
            (load, "global_load_f16", 0, lambda b, p, i: b.global_load_f16(p, i)),
            (load, "global_load_vN", 2, lambda b, p, i: b.global_load_vN(p, i, F16, 2)),
            (store, "global_store", 0, lambda b, p, i, v: b.global_store(p, i, v)),
            (store, "store_f16", 0, lambda b, p, i, v: b.store_f16(p, i, v)),
            (store, "global_store_vN", 2, lambda b, p, i, v: b.global_store_vN(p, i, v, 2)),
        )
    ),
    through_lds(
        "LDS with no align",
        "f16",
        2,
        unstated(lambda b, *at: b.smem_store_vN(*at, 2)),
        unstated(lambda b, *at: b.smem_load_vN(*at, dtype=F16, n=2)),
    ),
    Sample("cooperative_global_store", "*f16 f16x2", scatter, scattered),
    Sample(
        "addresses",
        "*f32 tid",
        addresses,
        lambda array, tid: [tid.astype(np.int64), np.int64(-(2**33)), 4 * tid.astype(np.int64)],
    ),
    Sample("an i32 byte offset is unsigned", "*f32", far_address, lambda array: np.int64(2**31)),
    *(buffer_load("buffer_load_vN", elem, n, ir_type(elem), n) for elem, n in BUFFER_WIDTHS),
    *(buffer_load("buffer_load", t.name, 0, t) for t in (F16, BF16, F32, I32)),
    *(buffer_load(name, "f16", 0) for name in ("buffer_load_f16", "buffer_load_f16_d16")),
    buffer_load("buffer_load_bf16", "bf16", 0),
    *(buffer_load(f"buffer_load_vN_{elem}", elem, 2 * words, words) for elem in ("f16", "bf16") for words in (1, 2, 4)),
    load(
        "soffset",
        "f32",
        0,
        lambda b, p, i: b.buffer_load(
            *place(b, b.global_ptr_offset(p, b.const_i64(-16)), i, 99)[:2], b.const_i32(16), F32
        ),
    ),
    *(buffer_store("buffer_store_vN", elem, n) for elem, n in BUFFER_WIDTHS),
    *(buffer_store(f"buffer_store_{elem}", elem, 0, cachepolicy=1) for elem in ("f16", "bf16")),
    buffer_store("buffer_store_f32", "f32", 0),
    *(
        buffer_store(f"buffer_store_vN_{elem}", elem, 2 * words, words)
        for elem in ("f16", "bf16")
        for words in (1, 2, 4)
    ),
    *(buffer_store("buffer_store_vN_f32", "f32", n, n) for n in (1, 2, 4)),
    *(tile_access(elem, n) for elem, n in [*WIDTHS, *ODD_WIDTHS, ("f64", 1)]),
    through_lds(
        "smem_store_f16, smem_load_v4_f16",
        "f16",
        4,
        lambda b, *at: b.smem_store_f16(*at),
        lambda b, *at: b.smem_load_v4_f16(*at),
    ),
    through_lds(
        "smem_store_f16", "f16", 6, lambda b, *at: b.smem_store_f16(*at), lambda b, *at: b.smem_load_vN_f16(*at, n=6)
    ),
    through_lds(
        "smem_vN_f16", "f16", 8, lambda b, *at: b.smem_store_vN_f16(*at, 8), lambda b, *at: b.smem_load_vN_f16(*at, n=8)
    ),
    through_lds(
        "f32 in a tile of bytes",
        "f32",
        4,
        lambda b, *at: b.smem_store_vN_f32(*at, 4),
        lambda b, *at: b.smem_load_vN_f32(*at, n=4),
        tile_elem="i8",
    ),
    Sample("smem_store_distributed", "f32x2", distributed, lambda values: values[BACK]),
    Sample(
        "smem_addr_of, smem_ptr_add",
        "tid",
        tile_addresses,
        lambda tid: [9 - tid.astype(np.int64), tid.astype(np.int64)],
    ),
    *(barrier(name, fence=fence) for name in ("sync", "sync_lds_only") for fence in (None, "compiler", "none")),
    barrier("s_barrier_bare", fence="workgroup"),
    *(
        waited_barrier(f"s_barrier_bare({fence})", lambda b, fence=fence: b.s_barrier_bare(fence=fence))
        for fence in (None, "compiler")
    ),
    waited_barrier("sync_half_block", lambda b: (b.sync_half_block(b.const_i32(0)), b.sync_half_block(b.const_i32(7)))),
    waited_barrier("sync_half_block(7)", lambda b: b.sync_half_block(b.const_i32(7))),
    *(
        atomic(
            f"global_atomic_add {order}", elem, 0, lambda b, *at, order=order: b.global_atomic_add(*at, ordering=order)
        )
        for elem in ("i32", "f32")
        for order in ORDERINGS
    ),
    atomic("global_atomic_add_f32", "f32", 0, lambda b, *at: b.global_atomic_add_f32(*at)),
    *(
        atomic(
            f"global_atomic_add_pk {order}",
            elem,
            2,
            lambda b, *at, elem=elem, order=order: getattr(b, f"global_atomic_add_pk_{elem}")(*at, ordering=order),
        )
        for elem in ("f16", "bf16")
        for order in ORDERINGS
    ),
    atomic(
        "buffer_atomic_fadd_f32", "f32", 0, lambda b, p, i, v: b.buffer_atomic_fadd_f32(*place(b, p, i, THREADS), v)
    ),
    *(histogram(elem, ordering) for elem in ("i32", "f32") for ordering in ORDERINGS),
    Sample("buffer_load past 2 GiB", "*i32", past_a_large_buffer, lambda _: np.zeros(THREADS, np.int32)),
    Sample("fence", "i32", fences, lambda value: value),
    *(flag(scope, ordering) for scope in SCOPES for ordering in ("monotonic", "release", "seq_cst")),
]
