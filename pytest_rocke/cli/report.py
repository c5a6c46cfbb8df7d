"""Write one self-contained HTML page from receipts.

Failed tests are no error here. Exits 1 if a receipt is unfinished or cut off, which the page says too.
"""

import argparse
import sys
from pathlib import Path

from pytest_rocke.receipts import ReceiptError, Unfinished, files, read_receipt
from pytest_rocke.report import render

from . import FINDING, HOLDS, UsageError

EXAMPLE = "rocke report receipts/*.json -o report.html"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("receipts", nargs="+", type=Path, metavar="RECEIPT", help="a receipt, or a folder of them")
    parser.add_argument("-o", "--output", required=True, type=Path, metavar="FILE")
    parser.add_argument("--title", default="rocke report", metavar="TEXT")


def run(arguments: argparse.Namespace) -> int:
    output: Path = arguments.output
    receipts, unfinished = [], []
    try:
        paths = {path.resolve(): path for path in files(arguments.receipts)}
        if output.resolve() in paths or output.suffix == ".json":
            raise UsageError(f"the page would be written over the receipt {output}; name an HTML file after -o")
        for path in paths.values():
            try:
                receipts.append(read_receipt(path))
            except Unfinished as error:
                unfinished.append(str(error))
        page = render(receipts, unfinished, arguments.title)
        output.parent.mkdir(parents=True, exist_ok=True)
        output.write_text(page, encoding="utf-8", errors="backslashreplace", newline="\n")
    except ReceiptError as error:
        raise UsageError(str(error)) from None
    except OSError as error:
        raise UsageError(f"cannot write {output}: {error.strerror}") from None
    for message in unfinished:
        print(f"rocke report: {message}", file=sys.stderr)
    print(f"wrote {output}")
    return FINDING if unfinished else HOLDS
