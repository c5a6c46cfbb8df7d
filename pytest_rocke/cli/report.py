"""Write one self-contained HTML page from receipts.

Failed tests are no error here. Exits 1 if a receipt is unfinished or cut off, which the page says too.
"""

import argparse
import sys
from pathlib import Path

from pytest_rocke.measuring.travel import of_receipts
from pytest_rocke.receipts.runs import read_runs
from pytest_rocke.report import render

from . import FINDING, HOLDS, UsageError
from .problems import RECEIPTS, bad_input_as_usage_error, write_coverage

EXAMPLE = "rocke report receipts/*.json -o report.html"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("receipts", nargs="+", type=Path, metavar="RECEIPT", help=RECEIPTS)
    parser.add_argument("-o", "--output", required=True, type=Path, metavar="FILE")
    parser.add_argument("--cov", type=Path, metavar="FILE", help="also write the coverage of all receipts, for lcov")
    parser.add_argument("--title", default="rocke report", metavar="TEXT")


def run(arguments: argparse.Namespace) -> int:
    output: Path = arguments.output
    if output.suffix == ".json" or output.resolve() in map(Path.resolve, arguments.receipts):
        raise UsageError(f"the page would be written over a receipt, {output}; name an HTML file after -o")
    with bad_input_as_usage_error():
        runs, unfinished = read_runs(arguments.receipts)
        measures = of_receipts(receipt for each in runs for receipt in each.receipts)
    if arguments.cov and not measures.coverage:
        raise UsageError("--cov: no receipt has coverage; run pytest with --rocke-cov as well as --rocke-receipt")
    write_coverage(arguments.cov, measures)
    page = render(runs, unfinished, arguments.title, measures)
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        output.write_text(page, encoding="utf-8", errors="backslashreplace", newline="\n")
    except OSError as error:
        raise UsageError(f"cannot write {output}: {error.strerror}") from None
    for problem in unfinished:
        print(f"rocke report: {problem.title}", file=sys.stderr)
    print(f"wrote {output}")
    return FINDING if unfinished else HOLDS
