"""The tables of docs/ops.md, from the op table and the op samples."""

import inspect
import re
from collections.abc import Iterator

from docs.site.tables import table
from gates.engine.ops.harness import SAMPLES
from rocke.data.ops import GROUPS
from rocke.data.ops.schema import Refuse, Row


def limits(entry: Row) -> str:
    """Where lowering refuses the op, whatever its operands."""
    found = []
    for form in (*entry.exists, *entry.llvm):
        if isinstance(form.outcome, Refuse) and form.outcome.name == "not_on_target":
            arguments = dict(form.outcome.arguments)
            targets = re.sub(r"gfx1100.*gfx11-generic", "gfx11", arguments["targets"])
            found.append(f"{arguments['key']}: {targets.replace('gfx1200, gfx1201, gfx12-generic', 'gfx120x')}")
        elif isinstance(form.outcome, Refuse) and [test.fact for test in form.guard] in (["target"], ["flavor"]):
            arguments = dict(form.outcome.arguments)
            found.append(arguments["fix"].removeprefix("use ").removeprefix("target ") or arguments["needed"])
    return "; ".join(found)


def cells(entry: Row) -> tuple[str, ...]:
    attributes = ", ".join(name for name, spec in entry.attributes.items() if not spec.derived)
    is_pure = "yes" if "pure" in entry.traits else ""
    return str(entry.opcode), f"`{entry.name}`", f"`{entry.signature}`", attributes, is_pure, limits(entry)


def ops() -> Iterator[str]:
    heads = ("Opcode", "Op", "Signature", "Attributes", "Pure", "Needs")
    for group in GROUPS:
        yield inspect.getdoc(group).split("\n\n")[0]
        yield table(heads, map(cells, group.ROWS))


def beyond_the_emulator() -> Iterator[str]:
    yield "\n".join(f"- {sample.beyond}: {sample.name}" for sample in SAMPLES if sample.beyond)
