"""One self-contained HTML page for a set of receipts. docs/lanes.md describes it."""

import base64
import hashlib
from collections.abc import Sequence
from pathlib import Path

import jinja2

from pytest_rocke.receipts.runs import Problem, Run, mixed_revisions
from pytest_rocke.report import kernels, sections
from pytest_rocke.report.tests import merged
from rocke.runtime.measures import Measures

HERE = Path(__file__).parent


def render(runs: Sequence[Run], unfinished: Sequence[Problem], title: str, measures: Measures | None = None) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(HERE),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["number"] = "{:,}".format
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    receipts = [receipt for run in runs for receipt in run.receipts]
    tests = merged(receipts)
    failures = sections.failures(tests)
    findings = [problem for run in runs for problem in (*run.problems(), *run.doubts())]
    script = "\n".join((HERE / name).read_text(encoding="utf-8") for name in ("page.js", "grid.js", "kernels.js"))
    return environment.get_template("page.html").render(
        title=title,
        receipts=sorted(receipts, key=lambda receipt: (receipt.lane, receipt.shard, receipt.part)),
        problems=[*unfinished, *findings, *mixed_revisions(runs)],
        tally=sections.tally(tests),
        checked=sections.checked(tests),
        matrix=sections.matrix(tests),
        modules=sections.modules(tests),
        failures=failures,
        skips=sections.skips(tests),
        left_out=sections.left_out(receipts),
        executions=sections.executions(tests),
        changes=sections.changes(receipts),
        resources=sections.resources(tests),
        kernels=kernels.pages(measures or Measures()),
        listing=sections.listing(tests, failures),
        style="\n".join((HERE / name).read_text(encoding="utf-8") for name in ("page.css", "kernels.css")),
        script=script,
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
