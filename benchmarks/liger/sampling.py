"""A pytest plugin for run.py: shuffle the suite, stop once enough tests have run, and write down each outcome."""

import json
import random
from pathlib import Path

import pytest


def pytest_addoption(parser):
    parser.addoption("--sample", type=int, required=True)
    parser.addoption("--sample-seed", type=int, required=True)
    parser.addoption("--outcomes", type=Path, required=True)


def pytest_configure(config):
    config.pluginmanager.register(Sample(config.option))


class Sample:
    def __init__(self, options):
        self.options = options
        self.ran = 0
        options.outcomes.write_text("")

    def pytest_collection_modifyitems(self, items):
        random.Random(self.options.sample_seed).shuffle(items)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item, call):
        report = yield
        if report.when != "call" and report.passed:
            return report
        cause = f"{call.excinfo.typename}: {call.excinfo.value}" if call.excinfo else ""
        launches = sum(count for count, _ in getattr(report, "rocke", {}).get("triton", ()))
        outcome = {"id": item.nodeid, "outcome": report.outcome, "cause": cause, "launches": launches}
        with self.options.outcomes.open("a") as file:
            print(json.dumps(outcome | {"seconds": report.duration}), file=file)
        # A test that is too large, or that the suite itself skips, is not part of the sample.
        self.ran += not report.skipped or "[needs emulator]" in cause
        if self.ran >= self.options.sample:
            item.session.shouldstop = "the sample is complete"
        return report
