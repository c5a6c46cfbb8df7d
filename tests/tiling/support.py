import numpy as np

from rocke import IRBuilder, PtrType
from rocke.helpers import tiling as t
from rocke.runtime import open_device


def kernel(*dtypes):
    """A builder, its thread id, and a global pointer for each dtype."""
    b = IRBuilder("tiles")
    pointers = [b.param(f"p{index}", PtrType(dtype, "global")) for index, dtype in enumerate(dtypes)]
    return b, b.thread_id_x(), *pointers


def launch(b, *arguments, arch="gfx942", grid=1, block=64):
    open_device(arch, kind="emulator").load(b.kernel)(*arguments, grid=grid, block=block)


def dense(dtype, *lengths):
    return t.make_tensor_desc(lengths, [int(np.prod(lengths[axis + 1 :])) for axis in range(len(lengths))], dtype)


def whole(tensor):
    return t.make_window(tensor, (0,) * tensor.rank)


def rows(run, **options):
    """16 rows of four runs, over one wave."""
    return t.make_tile_desc(shape=[16, 4 * run], thread_dist=[16, 4], thread_tile=[1, run], wave_size=64, **options)


def dump(b, pointer, fragment, thread):
    """Write each thread's storage in order, with none of the code that is under test."""
    count = fragment.storage_type.count
    for index in range(count):
        at = b.add(b.mul(thread, b.const_i32(count)), b.const_i32(index))
        b.store(b.vec_extract(fragment.value, index), pointer, at)


def accesses(b, name):
    """The (lanes, alignment) of the ops whose name has this part."""
    return {(op.attrs.get("vec", 1), op.attrs["align"]) for op in b.kernel.body.walk() if name in op.name}


def pack(codes, bits):
    stream = np.asarray(codes)[..., None] >> np.arange(bits) & 1
    return np.packbits(stream.ravel(), bitorder="little").view(np.int32)
