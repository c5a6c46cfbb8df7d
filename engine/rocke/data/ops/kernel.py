"""A kernel's parameters and attributes. They are no ops, but entries check and spell them all the same."""

from typing import Any

from ..targets import MAX_THREADS_PER_BLOCK
from .common import alignment, gfx1250_only
from .schema import VALUE, Attribute, Form, Not, Row, choice, misfit, need, op, types, unless, when

MAX_CLUSTER_DIM, MAX_CLUSTER_WORKGROUPS = 15, 16
SCHEDULER_STRATEGIES = ("max-ilp", "max-memory-clause", "iterative-ilp", "iterative-minreg", "iterative-maxocc")

BOUNDS = ("ge", "gt", "le", "lt", "eq")  # each a number, or an earlier parameter's name
BOUNDED_TYPES = ("i8", "u8", "i16", "i32", "i64")
QUALIFIERS = ("noalias", "nocapture", "nonnull", "readonly", "writeonly")

_INTEGER = {**dict.fromkeys(BOUNDS, Attribute("any", default="")), "multiple_of": choice(range(1, 1 << 62), 1)}
_POINTER = {
    **{name: Attribute("bool", default="true" if name == "nocapture" else "") for name in QUALIFIERS},
    "align": alignment("1"),
    "dereferenceable": choice(range(1 << 62), 0),
    "addr_space": choice(("global", "constant"), "global"),
}


def _given(*names: str) -> dict[str, bool]:
    return {f"{name}__given": True for name in names}


def _clash(first: str, second: str, **tests: bool) -> Form:
    return when(misfit(VALUE, second, f"given with {first}", "left out"), **(tests or _given(first, second)))


PARAMETER = op(
    0,
    "param",
    "param(t: T)",
    T=types("a scalar, a vector or a pointer", shape=("scalar", "vector", "pointer")),
    attrs=_INTEGER | _POINTER,
    checks=[
        *(
            when(
                misfit(VALUE, f"the type that takes {key}", "{t.name}", "a pointer"),
                t__shape=Not("pointer"),
                **_given(key),
            )
            for key in _POINTER
        ),
        *(need(f"the type that takes {key}", "t.name", BOUNDED_TYPES, **_given(key)) for key in _INTEGER),
        _clash("ge", "gt"),
        _clash("le", "lt"),
        *(_clash("eq", other) for other in _INTEGER if other != "eq"),
        _clash("readonly", "writeonly", readonly=True, writeonly=True),
    ],
)


def _setting(name: str, attrs: dict[str, Attribute], **row: Any) -> Row:
    return op(0, name, f"{name}()", attrs=attrs, **row)


_THREADS = {"threads": choice(range(1, MAX_THREADS_PER_BLOCK + 1))}
_WAVES, _REGISTERS = range(1, 65), range(257)
_SIDES = range(1, MAX_CLUSTER_DIM + 1)
_FLAT_SIZE = '"amdgpu-flat-work-group-size"="%s,{threads}"'
_ORDERED = unless("high_against_low", misfit(VALUE, "high", "less than low", "at least low"), high__given=True)

# A value in `kernel.attrs` is a word, a number, or numbers as a sequence or as "a,b". They fill the entry in order.
KERNEL_ATTRIBUTES = {
    row.name: row
    for row in (
        _setting(
            "max_workgroup_size",
            _THREADS,
            llvm=[
                when(_FLAT_SIZE % "{threads}", threads=range(33)),
                when(_FLAT_SIZE % "{threads}", threads=range(65), target__wave_size=64),
                _FLAT_SIZE % "{target.wave_size}",
            ],
            hip="__launch_bounds__({threads})",
        ),
        _setting("workgroup_size", _THREADS, llvm=_FLAT_SIZE % "{threads}", hip="__launch_bounds__({threads})"),
        _setting(
            "waves_per_eu",
            {"low": choice(_WAVES), "high": choice(_WAVES, 64)},
            checks=[_ORDERED],
            llvm=[when('"amdgpu-waves-per-eu"="{low},{high}"', high__given=True), '"amdgpu-waves-per-eu"="{low}"'],
            hip=[
                when("__attribute__((amdgpu_waves_per_eu({low}, {high})))", high__given=True),
                "__attribute__((amdgpu_waves_per_eu({low})))",
            ],
        ),
        _setting(
            "agpr_alloc",
            {"low": choice(_REGISTERS), "high": choice(_REGISTERS)},
            checks=[_ORDERED],
            llvm='"amdgpu-agpr-alloc"="{low},{high}"',
            hip="/* HIP has no spelling for agpr_alloc {low},{high} */",
        ),
        _setting(
            "cluster_dims",
            dict.fromkeys("xyz", choice(_SIDES)),
            checks=[need("x * y * z", "@cluster_size", range(1, MAX_CLUSTER_WORKGROUPS + 1))],
            refuses=gfx1250_only(),
            llvm='"amdgpu-cluster-dims"="{x},{y},{z}"',
            hip="__attribute__((cluster_dims({x}, {y}, {z})))",
        ),
        _setting(
            "scheduler_strategy",
            {"strategy": choice(SCHEDULER_STRATEGIES)._replace(error=VALUE)},
            llvm='"amdgpu-sched-strategy"="{strategy}"',
            hip="/* HIP has no spelling for this: compile with -mllvm -amdgpu-sched-strategy={strategy} */",
        ),
    )
}
