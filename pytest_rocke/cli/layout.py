"""Show which lane and slot holds each element of a matrix instruction's operands, as a table or as a picture."""

import argparse
import importlib.util
from pathlib import Path

from pytest_rocke.checks.catalog import pictures
from pytest_rocke.plugin.usage import names
from rocke.core.arch import validate_arch
from rocke.data.matrix.schema import Operand
from rocke.helpers.tiling.traits import load_mma_traits

from . import HOLDS, UsageError

EXAMPLE = "rocke layout mfma_f32_16x16x16f16 --arch gfx942 --operand a,d -o layout.svg"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("op_id", metavar="OP_ID", help="a matrix instruction, by its name here or in rocKE's builder")
    parser.add_argument("--arch", metavar="A", help="default: the first target that has the instruction")
    parser.add_argument(
        "--operand", default="", metavar="X[,...]", help="a, b, c, d, index, a_scale or b_scale; default: all but c"
    )
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="draw into a .svg or a .png")


def run(arguments: argparse.Namespace) -> int:
    try:
        row = load_mma_traits().get(arguments.op_id)
        arch = validate_arch(arguments.arch or row.supported_targets[0])
    except ValueError as error:
        raise UsageError(str(error)) from None
    if not row.supports(arch):
        raise UsageError(f"{arch} has no {row.op_id}; it is on {', '.join(row.supported_targets)}")
    known: tuple[Operand, ...] = ("a", "b", *row.extras, "c", "d")
    wanted = names(arguments.operand.lower()) or [name for name in known if name != "c"]
    if unknown := [name for name in wanted if name not in known]:
        raise UsageError(f"{row.op_id} has no operand {unknown[0]!r}; it has {', '.join(known)}")
    operands = [name for name in known if name in wanted]

    if not arguments.output:
        print(pictures.heading(row, arch), *(pictures.table(row, name) for name in operands), sep="\n\n")
        return HOLDS
    if arguments.output.suffix.lower() not in (".svg", ".png"):
        raise UsageError(f"the name {arguments.output} must end in .svg or .png")
    if not importlib.util.find_spec("matplotlib"):
        raise UsageError("drawing needs matplotlib: pip install 'pytest-rocke[plot]'")
    try:
        pictures.draw(row, arch, operands, arguments.output)
    except OSError as error:
        raise UsageError(f"cannot write {arguments.output}: {error.strerror}") from None
    return HOLDS
