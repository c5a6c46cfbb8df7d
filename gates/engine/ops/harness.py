"""Put many samples into one kernel, and hold what it computes to what each sample expects."""

import functools
import itertools
import zlib

import numpy as np

from rocke import I1, I8, IRBuilder, PtrType, Value, VectorType, element_type
from rocke.data.targets import TARGETS

from . import arithmetic, control, conversions, cross_lane, memory, special, vectors
from .sample import FLOATS, LANE, NUMPY, THREADS, draw, ir_type

SAMPLES = [
    sample
    for group in (arithmetic, conversions, vectors, memory, cross_lane, control, special)
    for sample in group.SAMPLES
]
# The targets of one ISA have the same instructions.
ARCHS = tuple({target.isa: name for name, target in reversed(TARGETS.items())}.values())[::-1]

PER_KERNEL = 60
PER_THREAD = 64  # bytes, which hold the widest value
REGION = THREADS * PER_THREAD


def _listed(results):
    return [] if results is None else list(results) if isinstance(results, list | tuple) else [results]


class Batch:
    """A kernel with one argument: an array of regions, one for each input, pointer and result of its samples."""

    def __init__(self, samples, arch, builder=IRBuilder):
        self.samples = samples
        self.arch = arch
        self.b = b = builder("samples")
        self.kernel = b.kernel
        b.kernel.attrs["max_workgroup_size"] = THREADS
        self.pointers = {}
        self.regions = itertools.count()
        self.results = {}
        self.tid = b.thread_id_x()
        self.offset = b.mul(self.tid, b.const_i32(PER_THREAD))
        self.inputs = {sample: [(spec, next(self.regions)) for spec in sample.inputs.split()] for sample in samples}
        for sample in samples:
            start = len(b.kernel.body.ops)
            built = sample.build(b, *(self._input(spec, region) for spec, region in self.inputs[sample]))
            self.results[sample] = [self._store(value) for value in _listed(built) if isinstance(value, Value)]
            if any(op.name == "tile.smem_alloc" for op in b.kernel.body.ops[start:]):
                b.sync()  # lets the next sample's tiles have the same space
        self.size = next(self.regions) * REGION

    def _region(self, elem, region):
        """All the pointer parameters are the same array, seen as different types."""
        if elem not in self.pointers:
            self.pointers[elem] = self.b.param(f"as_{elem}", PtrType(ir_type(elem), "global"), noalias=False)
        return self.b.global_ptr_add(self.pointers[elem], self.b.const_i32(region * REGION))

    def _own_place(self, region):
        return self.b.global_ptr_add(self._region("i8", region), self.offset), self.b.const_i32(0)

    def _input(self, spec, region):
        if spec in ("tid", "wave", "arch"):
            return {"tid": self.tid, "wave": TARGETS[self.arch].wave_size, "arch": self.arch}[spec]
        name = spec.partition(":")[0]
        if name[0] == "*":
            return self._region(name[1:], region)
        loaded = self.b.global_load(
            *self._own_place(region), ir_type(name.replace("i1x", "i8x") if name != "i1" else "i8"), align=16
        )
        return self.b.trunc(loaded, ir_type(name)) if element_type(ir_type(name)) is I1 else loaded

    def _store(self, value):
        t = value.type
        region = next(self.regions)
        if element_type(t) is I1:
            value = self.b.zext(value, I8 if t is I1 else VectorType(I8, t.count))
        self.b.global_store(*self._own_place(region), value, align=16)
        return t, region

    def _values(self, memory, t, region):
        """The view of a region in which each thread has one value."""
        rows = memory[region * REGION :][:REGION].view(NUMPY[element_type(t).name]).reshape(THREADS, -1)
        return rows[:, : t.count] if isinstance(t, VectorType) else rows[:, 0]

    def _draw(self, memory, random, spec, region):
        if spec in ("tid", "wave", "arch"):
            return {"tid": LANE, "wave": TARGETS[self.arch].wave_size, "arch": self.arch}[spec]
        name, _, pool = spec.lstrip("*").partition(":")
        t = ir_type(name)
        view = (
            memory[region * REGION :][:REGION].view(NUMPY[name]) if spec[0] == "*" else self._values(memory, t, region)
        )
        view[...] = draw(random, element_type(t).name, pool, view.shape)
        return view if spec[0] == "*" else view.copy()

    def mistakes(self, run):
        """Launch the kernel; returns a line for each result or array that is not as its sample expects."""
        wanted = np.zeros(self.size, np.uint8)
        arrays = {}
        for sample in self.samples:
            random = np.random.default_rng(zlib.crc32(sample.name.encode()))
            arrays[sample] = [self._draw(wanted, random, spec, region) for spec, region in self.inputs[sample]]
        memory = wanted.copy()
        run(*(memory.view(NUMPY[param.type.pointee.name]) for param in self.kernel.params), grid=1, block=THREADS)

        found = []
        for sample in self.samples:
            with np.errstate(all="ignore"):
                expected = _listed(sample.expected(*arrays[sample]))
            pairs = [
                (t, self._values(memory, t, region), np.asarray(values))
                for (t, region), values in zip(self.results[sample], expected, strict=True)
            ]
            for (spec, region), array in zip(self.inputs[sample], arrays[sample], strict=True):
                if spec[0] == "*":
                    pairs.append(
                        (
                            ir_type(spec[1:].partition(":")[0]),
                            memory[region * REGION :][:REGION].view(array.dtype),
                            array,
                        )
                    )
            found += filter(None, (_mistake(sample, *pair) for pair in pairs))
        return found


def _mistake(sample, t, actual, expected):
    assert expected.dtype == actual.dtype, f"{sample.name} gives {t}, but expects {expected.dtype}"
    expected = np.broadcast_to(expected, actual.shape).copy()
    right = actual.copy().view(f"u{actual.itemsize}") == expected.view(f"u{actual.itemsize}")
    if element_type(t).name in FLOATS:
        with np.errstate(all="ignore"):
            wide = actual.astype(np.float64)
            wanted = expected.astype(np.float64)
            right |= np.isnan(wide) & np.isnan(wanted)
            if sample.tolerance is not None:
                right |= np.isclose(wide, wanted, rtol=sample.tolerance, atol=sample.tolerance / 1000)
    if right.all():
        return None
    place = tuple(map(int, np.argwhere(~right)[0]))
    return f"{sample.name}: {np.sum(~right)} wrong, the first at {place}: {actual[place]}, expected {expected[place]}"


@functools.cache
def batch_of(samples, arch):
    return Batch(samples, arch)


def batches(arch, flavor, lang="llvm"):
    """Every sample that the target has at this flavor. Those of one `since` stay together, so flavors share text."""
    groups = {}
    for sample in SAMPLES:
        if sample.exists(arch, flavor) and (sample.hip or lang == "llvm"):
            groups.setdefault((sample.since, bool(sample.beyond), sample.alone and sample.name), []).append(sample)
    return [
        batch_of(tuple(group[start : start + PER_KERNEL]), arch)
        for group in groups.values()
        for start in range(0, len(group), PER_KERNEL)
    ]


def kernels(arch, flavor, lang="llvm"):
    return [batch.kernel for batch in batches(arch, flavor, lang)]
