"""Write docs/ops.md from the op table, the builder and the op samples: `python -m docs.write_ops`."""

import inspect
import re
from pathlib import Path

from gates.engine.ops.harness import SAMPLES
from rocke import IRBuilder
from rocke.data.ops import GROUPS
from rocke.data.ops.schema import Refuse

PAGE = Path(__file__).with_name("ops.md")

INTRODUCTION = """\
# Op reference

Written from the op table by `python -m docs.write_ops`; a test keeps it current. [The engine](engine.md) explains
a row, and [the matrix catalog](matrix.md) lists what `mma` can issue.
"""


def cell(text):
    return " ".join(text.replace("|", "\\|").split())


def table(heads, rows):
    return "".join(f"| {' | '.join(map(cell, row))} |\n" for row in [heads, ["---"] * len(heads), *rows])


def summary(thing):
    return inspect.getdoc(thing).split("\n\n")[0]


def methods(group):
    for name, method in vars(group).items():
        if inspect.isfunction(method) and name[0] != "_":
            parameters = list(inspect.signature(method).parameters.values())[1:]
            bare = inspect.Signature([each.replace(annotation=each.empty) for each in parameters])
            yield f"`{name}{re.sub(r'<([A-Za-z.]+): .*?>', lambda match: match[1], str(bare))}`", summary(method)


def limits(row):
    """Where lowering refuses the op, whatever its operands."""
    found = []
    for form in (*row.exists, *row.llvm):
        if isinstance(form.outcome, Refuse) and form.outcome.name == "not_on_target":
            arguments = dict(form.outcome.arguments)
            targets = re.sub(r"gfx1100.*gfx11-generic", "gfx11", arguments["targets"])
            found.append(f"{arguments['key']}: {targets.replace('gfx1200, gfx1201, gfx12-generic', 'gfx120x')}")
        elif isinstance(form.outcome, Refuse) and [test.fact for test in form.guard] in (["target"], ["flavor"]):
            arguments = dict(form.outcome.arguments)
            found.append(arguments["fix"].removeprefix("use ").removeprefix("target ") or arguments["needed"])
    return "; ".join(found)


def ops(group):
    for row in group.ROWS:
        attributes = ", ".join(name for name, spec in row.attributes.items() if not spec.derived)
        yield (
            str(row.opcode),
            f"`{row.name}`",
            f"`{row.signature}`",
            attributes,
            "yes" * ("pure" in row.traits),
            limits(row),
        )


def page():
    parts = [INTRODUCTION, "## Builder methods\n"]
    for group in sorted(IRBuilder.__mro__[1:-1], key=lambda group: group.__module__):
        parts.append(f"### {re.sub('(?<=[a-z])(?=[A-Z])', ' ', group.__name__)}\n")
        parts.append(inspect.getdoc(inspect.getmodule(group)) + "\n")
        parts.append(table(("Method", "Meaning"), methods(group)))
    parts.append("## Ops\n")
    parts.append("A capital letter in a signature is a type variable. Attributes that repeat a type are left out.\n")
    for group in GROUPS:
        parts += f"{summary(group)}\n", table(("Opcode", "Op", "Signature", "Attributes", "Pure", "Needs"), ops(group))
    parts.append("## Beyond the emulator\n")
    parts.append("These are compiled by real compilers, but running them raises `Unsupported`. Every other op runs.\n")
    parts.append("".join(f"- {sample.beyond}: {sample.name}\n" for sample in SAMPLES if sample.beyond))
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
