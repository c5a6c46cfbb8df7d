"""Copies into LDS, transposing reads, hints, raw assembly, and what gfx1250 adds."""

import numpy as np

from rocke import F32, I8, I16, I32, I64, PtrType, hwreg

from .memory import BACK, back
from .sample import FROM_GFX12, GFX9, LANE, THREADS, Sample, ir_type, method

GFX1250 = {"on": ("gfx1250",), "since": "llvm23"}
RAW = "raw assembly"
CLUSTERS = "clusters"


def harmless(name, *calls, inputs="i32", **options):
    """Ops that must change nothing."""

    def build(b, value, *others):
        for call in calls:
            call(b, *others)
        return value

    return Sample(name, inputs, build, lambda value, *others: value, **options)


def copy_to_lds(name, size, copy, finish=lambda b: b.sync(), slot=None, **options):
    """`copy(b, pointer, offset, tile)` moves `size` bytes for each thread; the mirrored thread reads them back."""
    slot = slot or (4 if size <= 4 else 16)

    def build(b, pointer):
        tile = b.smem_alloc(I8, [THREADS, slot])
        copy(b, pointer, b.mul(b.thread_id_x(), b.const_i32(32)), tile)
        finish(b)
        return b.smem_load_vN(tile, back(b), b.const_i32(0), dtype=I8, n=size)

    return Sample(f"{name}({size})", "*i8", build, lambda array: array[32 * BACK[:, None] + np.arange(size)], **options)


def buffer_copy(name, words, **options):
    def copy(b, pointer, offset, tile):
        place = b.smem_addr_of(tile) if name.endswith("addr") else tile
        getattr(b, name)(b.buffer_rsrc(pointer, b.const_i32(4096)), place, offset, b.const_i32(0), words)

    return copy_to_lds(name, 4 * words, copy, on=GFX9 if words == 1 else ("cdna4",), **options)


def marked(b):
    b.asyncmark()
    b.wait_asyncmark(0)
    b.sync()


def counted(b):
    b.s_wait_asynccnt(0)
    b.sync()


def own_row(b, tile, size):
    return b.smem_ptr_add(b.smem_addr_of(tile), b.mul(b.thread_id_x(), b.const_i32(size)))


def store_from_lds(size):
    def build(b, pointer, values):
        tile = b.smem_alloc(I8, [THREADS, 16])
        b.smem_store_vN(tile, [b.thread_id_x(), b.const_i32(0)], values, 16)
        b.sync()
        b.global_store_async_from_lds(b.global_ptr_add(pointer, back(b, 16)), own_row(b, tile, 16), width_bytes=size)
        b.s_wait_asynccnt(0)

    def expected(array, values):
        array[16 * BACK[:, None] + np.arange(size)] = values[:, :size]

    return Sample(f"global_store_async_from_lds({size})", "*i8 i8x16", build, expected, **GFX1250)


def transposed(name, elem, lanes, source_lane, source_slot, **options):
    """Each thread points at its own row; slot n of lane l comes from slot `source_slot` of `source_lane(n)`."""

    def build(b, values):
        tile = b.smem_alloc(ir_type(elem), [THREADS, lanes])
        at = [b.thread_id_x(), b.const_i32(0)]
        b.smem_store_vN(tile, at, values, lanes)
        b.sync()
        return getattr(b, name)(tile, *at, dtype=ir_type(elem))

    def expected(values):
        return np.column_stack([values[source_lane(slot), source_slot] for slot in range(lanes)])

    return Sample(f"{name}({elem})", f"{elem}x{lanes}", build, expected, **options)


def available(b, pointer, data):
    loaded = b.av_load_b128(place := b.global_ptr_add(pointer, back(b, 16)))
    b.av_store_b128(place, data)
    return loaded


def swapped(array, data):
    rows = array[: 4 * THREADS].reshape(THREADS, 4)
    old = rows[BACK]
    rows[BACK] = data
    return old


def beyond(name, reason, inputs, build, **options):
    return Sample(name, inputs, build, beyond=reason, **options)


def named_barriers(b, value):
    """The two waves swap values."""
    tile = b.smem_alloc(I32, [THREADS])
    thread = b.thread_id_x()
    zero = b.const_i32(0)
    barrier = b.named_barrier(3)
    is_first = b.cmp_lt(thread, b.const_i32(32))
    with b.scf_if(is_first):
        b.s_barrier_init(barrier, b.const_i32(2))
    b.sync()
    b.s_barrier_join(barrier)
    b.sync()
    b.smem_store_vN(tile, [thread], value, 1)
    b.fence(scope="workgroup", ordering="release")
    b.s_barrier_signal_var(barrier, zero)
    b.s_wakeup_barrier(barrier)
    b.s_barrier_wait(1)
    b.fence(scope="workgroup", ordering="acquire")
    b.s_barrier_leave(1)
    return b.vec_extract(b.smem_load_vN(tile, b.sub(b.const_i32(THREADS - 1), thread), dtype=I32, n=1), 0)


def tensor_transfers(b, source, target):
    """Each wave loads a tile of 4 by 16 that overhangs its tensor, with rows padded to 24, and stores a part of it."""
    tile = b.smem_alloc(I16, [2, 4, 24])
    wave = b.lshr(b.thread_id_x(), b.const_i32(5))
    start = b.add(b.smem_addr_of(tile), b.zext(b.mul(wave, b.const_i32(192)), I64))

    def describe(pointer, columns, rows, stride, **shape):
        sizes = {"tensor_dim0": columns, "tensor_dim1": rows, "row_stride": stride}
        sizes = {name: b.const_i32(size) for name, size in sizes.items()}
        own = b.global_ptr_add(pointer, b.mul(wave, b.const_i32(256)))
        return b.tdm_descriptor_2d(own, start, elem_bytes=2, tile_dim1=4, **sizes, **shape)

    b.tensor_load_to_lds(*describe(source, 13, 3, 20, tile_dim0=16, pad_interval=2, pad_amount=3))
    b.s_wait_tensorcnt(0)
    b.tensor_store_from_lds(*describe(target, 15, 4, 32, tile_dim0=24), cachepolicy=1)
    return wave


def transferred(source, target):
    for start in (0, 128):
        rows = source[start : start + 60].reshape(3, 20)[:, :13]
        target[start : start + 128].reshape(4, 32)[:, :15] = np.pad(rows, ((0, 1), (0, 2)))
    return LANE >> 5


def descriptor_words(b, pointer):
    sizes = {"tensor_dim0": 0x12345, "tensor_dim1": 0x6789A, "row_stride": 0xBCDEF}
    shape = {"elem_bytes": 4, "tile_dim0": 48, "tile_dim1": 9, "workgroup_mask": 5, "pad_interval": 3, "pad_amount": 7}
    groups = b.tdm_descriptor_2d(
        pointer, b.const_i64(256), **{key: b.const_i32(size) for key, size in sizes.items()}, **shape
    )
    low = b.trunc(b.global_ptr_to_i64(pointer), I32)
    return [
        groups[1],
        b.vec_extract(groups[0], 0),
        b.vec_extract(groups[0], 1),
        b.cmp_eq(b.vec_extract(groups[0], 2), low),
    ]


def descriptor_fields(array):
    """By first bit: the mask, the element size, padding, the tensor's sizes, the tile's, and the stride."""
    fields = {0: 5, 16: 2, 20: 1, 22: 3, 25: 7, 48: 0x12345, 80: 0x6789A, 112: 48, 128: 9, 160: 0xBCDEF}
    words = np.frombuffer(sum(value << first for first, value in fields.items()).to_bytes(32, "little"), np.int32)
    return [words, np.int32(1), np.int32(256), np.True_]


def cluster_ids(b):
    b.set_cluster_dims(2, 2)
    b.cluster_barrier()
    by_axis = (b.cluster_id, b.cluster_workgroup_id, b.cluster_workgroup_max_id, b.cluster_size)
    return [read(axis) for read in by_axis for axis in "xyz"] + [
        b.cluster_workgroup_flat_id(),
        b.cluster_workgroup_max_flat_id(),
    ]


def cluster_loads(b, pointer):
    mask = b.const_i32(3)
    place = own_row(b, b.smem_alloc(I8, [THREADS, 16]), 16)
    for width in (1, 4, 8, 16):
        b.cluster_load_async_to_lds(pointer, place, mask, width_bytes=width, offset_bytes=16)
    return [b.cluster_load(pointer, mask, width_bytes=width) for width in (4, 8, 16)]


def exec_masks(b, mask):
    saved = b.exec_and_saveexec(b.readfirstlane(mask))
    b.exec_or(b.exec_or_saveexec(b.exec_xor(saved)))


def assembly(b, x, y):
    b.inline_asm('s_nop 0 ; 100% {of} $$it | "so"', "~{memory}")
    both = b.inline_asm_multi("v_mov_b32 $0, $2\nv_mov_b32 ${1}, $3", "=&v, =v,v,v", [x, y], result_types=[I32, F32])
    return [b.inline_asm("v_not_b32 $0, $1", "=v,v", [x], I32, sideeffect=False), *both]


def wide_count(b, pointer):
    return b.buffer_load(b.buffer_rsrc(pointer, b.const_i64(4096)), back(b, 4), b.const_i32(0), I32)


def flat(b):
    return b.param("flat", PtrType(I32, "private"))


SAMPLES = [
    *(
        copy_to_lds(
            "global_load_lds",
            size,
            lambda b, pointer, offset, tile, size=size: b.global_load_lds(pointer, offset, b.smem_addr_of(tile), size),
            on=GFX9 if size <= 4 else ("cdna4",),
        )
        for size in (1, 2, 4, 12, 16)
    ),
    *(
        buffer_copy(name, words)
        for name in ("async_buffer_load_lds", "async_buffer_load_lds_addr")
        for words in (1, 3, 4)
    ),
    *(buffer_copy("buffer_load_lds_async", words, finish=marked, since="llvm23") for words in (1, 3, 4)),
    *(
        copy_to_lds(
            "global_load_async_to_lds",
            size,
            lambda b, pointer, offset, tile, size=size: b.global_load_async_to_lds(
                pointer, offset, tile, [b.thread_id_x(), b.const_i32(0)], width_bytes=size
            ),
            counted,
            slot=16,
            on=("gfx1250",),
        )
        for size in (1, 4, 8, 16)
    ),
    *map(store_from_lds, (1, 4, 8, 16)),
    *(
        transposed(
            "ds_read_tr16_b64", elem, 4, lambda n: LANE // 16 * 16 + 4 * n + LANE % 16 // 4, LANE % 4, on=("cdna4",)
        )
        for elem in ("f16", "bf16")
    ),
    transposed(
        "ds_read_tr_b8", "fp8e4m3", 8, lambda n: LANE // 16 * 16 + 2 * n + LANE % 16 // 8, LANE % 8, on=("cdna4",)
    ),
    *(
        transposed("ds_read_tr16_b128", elem, 8, lambda n: LANE // 8 * 8 + n, LANE % 8, on=("gfx1250",))
        for elem in ("f16", "bf16")
    ),
    *(
        Sample(
            f"global_load_tr16_b128({elem})",
            f"*{elem} tid",
            lambda b, p, tid: b.global_load_tr16_b128(
                b.global_ptr_add(p, b.mul(tid, b.const_i32(16))), dtype=p.type.pointee
            ),
            lambda array, tid: array[8 * (tid[:, None] // 8 * 8 + np.arange(8)) + tid[:, None] % 8],
            on=FROM_GFX12,
        )
        for elem in ("f16", "bf16", "i16")
    ),
    Sample("av_load_b128, av_store_b128", "*i32 i32x4", available, swapped, since="llvm23"),
    harmless(
        "scheduling hints",
        lambda b: b.iglp_opt(),
        lambda b: b.sched_barrier(8),
        lambda b: b.sched_group_barrier(0x20, 1),
        lambda b: b.s_setprio(3),
        alone=True,
    ),
    harmless(
        "s_waitcnt",
        lambda b: b.s_waitcnt(),
        lambda b: b.s_waitcnt(vmcnt=17, expcnt=1),
        lambda b: b.s_waitcnt(vmcnt=999, lgkmcnt=999, expcnt=999),
        lambda b: b.s_wait_asynccnt(1),
    ),
    harmless("s_wait_event", lambda b: b.s_wait_event(2), on=("rdna3", "rdna4"), since="llvm23"),
    method("s_alloc_vgpr", "", lambda: np.int32(1), 32, on=FROM_GFX12, since="llvm23"),
    harmless(
        "s_prefetch_inst",
        lambda b, p: b.s_prefetch_inst(p, b.const_i32(1)),
        inputs="i32 *i8",
        on=FROM_GFX12,
        since="llvm23",
    ),
    *(
        method("optimization_barrier", t, lambda value: value)
        for t in ("i1", "i8", "i16", "i32", "i64", "f16", "bf16", "f32", "fp8e4m3")
    ),
    harmless(
        "prefetches",
        lambda b, p: b.enable_scalar_prefetch(),
        lambda b, p: b.s_setreg(hwreg(1, 24, 1), b.lshr(b.lane_id(), b.const_i32(6))),
        lambda b, p: b.global_prefetch(p, cachepolicy=8),
        lambda b, p: b.s_prefetch_data(p, b.const_i32(1)),
        lambda b, p: b.s_buffer_prefetch_data(b.buffer_rsrc(p, b.const_i32(256)), b.const_i32(1), offset=128),
        inputs="i32 *i8",
        **GFX1250,
    ),
    harmless("flat_prefetch", lambda b: b.flat_prefetch(flat(b)), alone=True, **GFX1250),
    harmless(
        "scalar control",
        *(
            lambda b, name=name: getattr(b, name)(0)
            for name in ("s_delay_alu", "s_wait_alu", "s_clause", "s_wait_xcnt")
        ),
        **GFX1250,
    ),
    harmless(
        "split barrier", lambda b: b.s_barrier_signal(0xFFFFFFFF), lambda b: b.s_barrier_wait(0xFFFF), on=FROM_GFX12
    ),
    Sample("tdm_descriptor_2d", "*f32", descriptor_words, descriptor_fields),
    beyond("cluster ids and barrier", CLUSTERS, "", cluster_ids, alone=True, **GFX1250),
    beyond("cluster loads", CLUSTERS, "*i32", cluster_loads, **GFX1250),
    Sample("named barriers", "i32", named_barriers, lambda value: value[::-1], alone=True, **GFX1250),
    Sample("tensor transfers", "*i16 *i16", tensor_transfers, transferred, alone=True, **GFX1250),
    beyond("exec masks", RAW, "i64", exec_masks, on=GFX9),
    beyond("inline_asm", RAW, "i32 f32", assembly),
    Sample(
        "buffer_rsrc of an i64", "*i32", wide_count, lambda array: array[BACK], since="llvm22", alone=True, hip=False
    ),
]
