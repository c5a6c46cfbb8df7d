"""Write the C++ files that follow from `rocke/data`. The build runs: generate.py KIND OUTPUT."""

import sys
import tomllib
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType

ENGINE = Path(__file__).resolve().parents[1]
sys.path[0] = str(ENGINE)
# An empty stand-in for the package lets the build import the tables without the package's dependencies.
sys.modules["rocke"] = ModuleType("rocke")
sys.modules["rocke"].__path__ = [str(ENGINE / "rocke")]

from cpp.c_api import wrappers  # noqa: E402
from cpp.emulator import contract  # noqa: E402
from rocke.data import dtypes, fingerprint, flavors, hip, limits, ops, refusals, targets  # noqa: E402
from rocke.data.ops import atomics, gfx1250, kernel, schema  # noqa: E402


class Code(str):
    """C++ that is to be written as it stands."""


def spell(value: object) -> str:
    """A Python value as a C++ initializer. A tuple is a struct."""
    match value:
        case Code():
            return value
        case bool() | int():
            return schema.as_text(value)
        case str() | None:
            return f'R"~({value or ""})~"sv'
        case tuple():
            return f"{{{', '.join(map(spell, value))}}}"
    raise TypeError(f"no C++ spelling for {value!r}")


class Tables:
    """Constant arrays, each written once however many entries have it, in the order of engine/tables.hpp."""

    def __init__(self) -> None:
        self.arrays: dict[tuple[str, str], str] = {}

    def span(self, element: str, values: Iterable[object]) -> Code:
        body = ",\n".join(map(spell, values))
        return Code(self.arrays.setdefault((element, body), f"kArray{len(self.arrays)}") if body else "{}")

    def test(self, test: schema.Test) -> tuple[object, ...]:
        if isinstance(test.values, range):
            return test.fact, (), True, test.values.start, test.values.stop, test.negated
        return test.fact, self.span("Text", test.values), False, 0, 0, test.negated

    def form(self, form: schema.Form) -> tuple[object, ...]:
        guard = self.span("Test", map(self.test, form.guard))
        if isinstance(form.outcome, str):
            return guard, False, form.outcome, ()
        return guard, True, form.outcome.name, self.span("Pair", form.outcome.arguments)

    def row(self, row: schema.Row) -> tuple[object, ...]:
        attributes = (
            (name, spec.kind, spec.default is None, spec.default, spec.derived, spec.error)
            for name, spec in row.attributes.items()
        )
        variants = row.variants and (
            (key, self.span("Row", [self.row(row.variants.row(key))])) for key in row.variants.values
        )
        return (
            *(row.opcode, row.name, row.method, row.hint),
            *(self.span("Text", row.operands), row.variadic, self.span("Text", row.results)),
            self.span("AttributeRow", attributes),
            *(
                self.span("Form", map(self.form, forms))
                for forms in (row.checks, row.variadic_checks, row.exists, row.llvm, row.hip)
            ),
            *(self.span("Text", row.regions), self.span("Text", row.traits), Code(f"Handler::{row.handler or 'none'}")),
            *(row.variants and row.variants.attribute, self.span("Variant", variants or ())),
        )

    def dtype(self, dtype: dtypes.DType) -> tuple[object, ...]:
        mantissa = dtypes.MANTISSA_BITS.get(dtype.name, 0)
        return dtype.name, dtype.kind, dtype.bits, dtype.llvm, dtype.hip, dtype.packed_only, mantissa

    def target(self, target: targets.Target) -> tuple[object, ...]:
        plain = {name: value for name, value in target._asdict().items() if isinstance(value, str | int | None)}
        facts = self.span("Pair", ((name, str(value)) for name, value in plain.items()))
        waits = target.wait_word, self.span("SplitCounter", target.split_counters)
        return target.name, facts, *waits, target.vmcnt_bits, target.lgkmcnt_bits, target.lds_bytes


def tables_source() -> str:
    tables = Tables()
    spans: dict[str, tuple[str, Iterable[object]]] = {
        "kDTypes": ("DType", map(tables.dtype, dtypes.DTYPES.values())),
        "kSpaces": ("Space", ((name, *space, space.llvm) for name, space in dtypes.SPACES.items())),
        "kFlavors": ("Flavor", ((row.name, row.datalayout) for row in flavors.FLAVORS.values())),
        "kTargets": ("Target", map(tables.target, targets.TARGETS.values())),
        "kRefusals": (
            "RefusalRow",
            ((name, refusals.STATUSES[row.error], row.text) for name, row in refusals.REFUSALS.items()),
        ),
        "kOps": ("Row", map(tables.row, ops.OPS.values())),
        "kKernelAttributes": ("Row", map(tables.row, ops.KERNEL_ATTRIBUTES.values())),
        "kBounds": ("Text", kernel.BOUNDS),
        "kQualifiers": ("Text", kernel.QUALIFIERS),
        "kReservedNames": ("Text", hip.RESERVED_NAMES),
        "kSerializedHeader": ("Text", limits.SERIALIZED_HEADER.split()),
    }
    constants = {
        **{f"std::span<const {element}> {name}": tables.span(element, rows) for name, (element, rows) in spans.items()},
        "Row kParameter": tables.row(ops.PARAMETER),
        "Limits kLimits": tuple(Code(f".{name} = {limit}") for name, limit in limits.LIMITS.items()),
        "Text kTriple": flavors.TRIPLE,
        "Text kDefaultFlavor": flavors.DEFAULT_FLAVOR,
        "Text kPrologue": hip.PROLOGUE,
        "Text kCheckWord": atomics.CHECK_WORD,
        "Text kNamedBarriersInLlvm": gfx1250.NAMED_BARRIERS.llvm,
        "Text kNamedBarriersInHip": gfx1250.NAMED_BARRIERS.hip,
        "int kExpcntBits": targets.EXPCNT_BITS,
        "int kTileAlignment": limits.TILE_ALIGNMENT,
        "int kDefaultWorkgroupSize": limits.DEFAULT_WORKGROUP_SIZE,
    }
    return "\n".join(
        [
            '#include "engine/tables.hpp"\nusing namespace rocke;\nusing std::string_view_literals::operator""sv;',
            # Inside a namespace, GCC would walk through all the arrays again for each template that it instantiates.
            *(f"constexpr {element} {name}[] = {{{body}}};" for (element, body), name in tables.arrays.items()),
            "namespace rocke {",
            *(f"constinit const {name} = {spell(value)};" for name, value in constants.items()),
            "}\n",
        ]
    )


def identity_source() -> str:
    tables = fingerprint.of_tables()
    sources = str(fingerprint.of_sources())
    project = tomllib.loads((ENGINE.parent / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    return f"""\
#include "engine/identity.hpp"

const char* const rocke::kTablesFingerprint = "{tables}";
const char* const rocke::kSourcesFingerprint = "{sources}";
const char* const rocke::kBuildId = "{tables[:16]}-{sources[:16]}";
const char* const rocke::kVersion = "{project["version"]}";
"""


KINDS = {
    "tables": tables_source,
    "identity": identity_source,
    "opcodes": wrappers.header,
    "wrappers": wrappers.source,
    "contract": contract.header,
}

if __name__ == "__main__":
    kind, output = sys.argv[1:]
    text = KINDS[kind]()
    path = Path(output)
    # A file that stays untouched is not compiled again.
    if not path.is_file() or path.read_text(encoding="utf-8") != text:
        path.write_text(text, encoding="utf-8")
