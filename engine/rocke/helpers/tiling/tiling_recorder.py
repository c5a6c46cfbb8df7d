"""Record the tiling calls that a build makes, without changing its IR, and hold the record to the kernel."""

import collections
import contextlib
import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from rocke.core.arch import ArchTarget
from rocke.core.ir import IRBuilder, KernelDef, SmemType
from rocke.helpers.tiling import events
from rocke.helpers.tiling.analysis.roundtrip import verify_roundtrip
from rocke.helpers.tiling.arguments import refuse
from rocke.helpers.tiling.pipeline import PipelineOp, PipelineTransaction, RecordedPipeline
from rocke.helpers.tiling.styles import CanonicalStyle

__all__ = [
    "CoverageError",
    "PipelineOp",
    "PipelineTransaction",
    "RecordedPipeline",
    "WitnessReport",
    "op_histogram",
    "record_build",
    "record_pipeline",
    "verify_roundtrip",
    "witness",
]

Built = TypeVar("Built")
_MEMORY_OPS = tuple(
    f"{space}_{kind}" for space in ("memref.global", "tile.smem", "tile.buffer") for kind in ("load", "store")
)


def _transaction(seq: int, moved: events.Moved) -> PipelineTransaction:
    window = moved.access.window
    held = id(moved.fragment.value)
    is_load = moved.kind == "load"
    return PipelineTransaction(
        kind=moved.kind,
        seq=seq,
        space="lds" if isinstance(moved.memory.type, SmemType) else "global",
        space_id=id(moved.memory),
        space_name=moved.memory.name.removeprefix("%"),
        tile_desc=moved.access.tile,
        dtype_name=window.tensor.dtype.name,
        vw=moved.access.width,
        tensor=window.tensor,
        origin=window.origin,
        swizzle=moved.access.swizzle,
        produces=held if is_load else None,
        consumes=() if is_load else (held,),
        moved=moved,
    )


def _product(seq: int, multiplied: events.Multiplied) -> PipelineOp:
    plan, operands, result = multiplied
    fields: dict[str, Any] = {"a_dtype": plan.a_dtype, "b_dtype": plan.b_dtype, "atom_shape": plan.atom_shape}
    for role, fragment, canon in zip("abc", operands, plan.descs(CanonicalStyle()), strict=True):
        fields |= {f"{role}_enc": fragment.tile_desc.layout, f"{role}_canon": canon.layout}
    consumed = tuple(id(fragment.value) for fragment in operands)
    return PipelineOp("mma", seq, id(result.value), consumed, plan.op_id, atom_count=plan.mfma_count, **fields)


def _note(pipeline: RecordedPipeline, b: IRBuilder, event: events.Event) -> None:
    pipeline.kernel, seq = b.kernel, len(pipeline.nodes)
    node: PipelineTransaction | PipelineOp
    match event:
        case events.Moved():
            node = _transaction(seq, event)
        case events.Filled(fragment):
            held = id(fragment.value)
            node = PipelineTransaction(
                "fill", seq, "reg", held, "registers", fragment.tile_desc, fragment.dtype.name, produces=held
            )
        case events.Reordered(source, result, reason):
            layouts = source.tile_desc.layout, result.tile_desc.layout
            node = PipelineOp("reorder", seq, id(result.value), (id(source.value),), reason, *layouts)
        case events.Multiplied(plan):
            if pipeline.arch not in (None, plan.target):
                raise refuse(f"a TileMma is for {plan.target}, but the pipeline is for {pipeline.arch}")
            pipeline.arch = plan.target
            pipeline.wave_size = plan.wave_size
            node = _product(seq, event)
    pipeline.nodes.append(node)


@contextlib.contextmanager
def record_pipeline(build_fn: object = None) -> Iterator[RecordedPipeline]:
    """Record the calls made in this block. rocKE needs `build_fn` to find them; here they report themselves."""
    pipeline = RecordedPipeline()
    with events.listening(functools.partial(_note, pipeline)):
        yield pipeline


def record_build(
    build_fn: Callable[..., Built],
    *args: Any,
    declared_arch: str | None = None,
    declared_wave_size: int | None = None,
    **kwargs: Any,
) -> tuple[Built, RecordedPipeline]:
    """Call `build_fn`, and return its result with the record. Unless they are declared, a TileMma gives the target."""
    if (declared_arch is None) != (declared_wave_size is None):
        raise refuse("declared_arch and declared_wave_size go together; give both, or neither")
    if declared_arch is not None and declared_wave_size != (actual := ArchTarget.from_gfx(declared_arch).wave_size):
        raise refuse(f"declared_wave_size is {declared_wave_size}, but {declared_arch} has waves of {actual}")
    with record_pipeline(build_fn) as pipeline:
        pipeline.arch = declared_arch
        pipeline.wave_size = declared_wave_size
        return build_fn(*args, **kwargs), pipeline


def op_histogram(kernel: KernelDef) -> collections.Counter[str]:
    return collections.Counter(op.name for op in kernel.body.walk())


class CoverageError(RuntimeError):
    """The kernel has loads, stores or matrix instructions that the record lacks, or the other way round."""


@dataclass(frozen=True)
class WitnessReport:
    mem_expected: int
    mem_counted: int
    mma_expected: int
    mma_counted: int
    histogram: dict[str, int]

    @property
    def mem_ok(self) -> bool:
        return self.mem_expected == self.mem_counted

    @property
    def mma_ok(self) -> bool:
        return self.mma_expected == self.mma_counted

    @property
    def ok(self) -> bool:
        return self.mem_ok and self.mma_ok


def _memory_ops(transaction: PipelineTransaction) -> int:
    """A store of 6-bit data is three ops, one for each word, where no vector store takes them."""
    words = transaction.moved.access.stored_width if transaction.moved and transaction.kind == "store" else 1
    return transaction.op_fanout * (words if words % 3 == 0 else 1)


def witness(pipeline: RecordedPipeline, kernel: KernelDef, *, raise_on_gap: bool = True) -> WitnessReport:
    """Whether the record accounts for all the kernel's loads, stores and matrix instructions."""
    histogram = op_histogram(kernel)
    counted = sum(count for name, count in histogram.items() if name.startswith(_MEMORY_OPS))
    expected = sum(map(_memory_ops, pipeline.transactions))
    products = sum(op.atom_count for op in pipeline.ops)
    report = WitnessReport(expected, counted, products, histogram["tile.mma"], histogram)
    if raise_on_gap and not report.ok:
        raise CoverageError(
            f"kernel {kernel.name} has {counted} loads and stores and {report.mma_counted} matrix instructions, "
            f"but the recorded calls make {expected} and {products}"
        )
    return report
