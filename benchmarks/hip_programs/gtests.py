"""Run the tests of gtest programs one by one under `rocke run`, and count what became of them."""

import json
import os
import re
import resource
import sys
import tempfile
from collections import defaultdict

import rocke.runtime.hip_host.runtime  # noqa: F401  (before the forks)
from pytest_rocke import cli
from rocke.core import extension

ROCKE = [sys.executable, "-m", "pytest_rocke.cli"]
_CPU_LIMIT = "the emulator's process ended with status -24"  # SIGXCPU


def rocke_run(words, seconds):
    """Its exit code, its output and its CPU time. It runs in a fork, which spares each test the start of Python.

    The limit is on CPU time, for the program and for its emulator each.
    """
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        extension.load()
        sys.stdout.flush()
        if not (child := os.fork()):
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds + 5))
            for descriptor in (1, 2):
                os.dup2(output.fileno(), descriptor)
            os._exit(cli.main(["run", *words]))
        _, status, usage = os.wait4(child, 0)
        output.seek(0)
        return os.waitstatus_to_exitcode(status), output.read(), usage.ru_utime + usage.ru_stime


def listed(command):
    status, printed, _ = rocke_run(["--", *command, "--gtest_list_tests"], 60)
    assert status == 0, printed
    suite = ""
    for line in printed.partition("rocke run:")[0].splitlines():
        name = line.partition("#")[0].strip()
        if not line.startswith(" "):
            suite = name
        elif name and "DISABLED_" not in suite + name:
            yield suite + name


def run(command, pattern, arch, seconds, options=()):
    words = [f"--arch={arch}", *options, "--", *command, f"--gtest_filter={pattern}"]
    status, printed, spent = rocke_run(words, seconds)
    problem = next(iter(re.findall(r"^rocke run: (?!note)(.*)", printed, re.MULTILINE)), "")
    if status == 0:
        outcome = "skipped by the suite" if "[  PASSED  ] 0 tests" in printed else "passed"
    elif problem.startswith(_CPU_LIMIT) or "CPU time limit" in problem:
        outcome, problem = "too slow", f"more than {seconds} s"
    elif problem.startswith("not modelled"):
        outcome = "not modelled"
    else:
        outcome = "fault" if problem else "failed"
    return {
        "outcome": outcome,
        "cause": problem,
        "launched": "no kernel was launched" not in printed,
        "seconds": round(spent, 1),
        "report": "" if outcome == "passed" else printed[:6000],
    }


def run_all(tests, arch, seconds, log, options=()):
    """`tests` has a command for each (program, test). What the log already has is not run again."""
    known = [json.loads(line) for line in log.read_text().splitlines()] if log.is_file() else []
    outcomes = {(each["program"], each["test"]): each for each in known}
    for (program, test), command in tests.items():
        if (program, test) not in outcomes:
            outcomes[program, test] = {"program": program, "test": test, **run(command, test, arch, seconds, options)}
            with log.open("a") as file:
                print(json.dumps(outcomes[program, test]), file=file)
    return [outcomes[key] for key in tests]


def show(title, outcomes):
    ran = [each for each in outcomes if each["outcome"] != "skipped by the suite"]
    passed = [each for each in ran if each["outcome"] == "passed"]
    print(
        f"{title}: {len(passed)} of {len(ran)} passed ({len(passed) / len(ran):.1%}), "
        f"{sum(each['launched'] for each in passed)} with launches; the suite skipped {len(outcomes) - len(ran)}"
    )
    others = defaultdict(list)
    for each in ran:
        if each["outcome"] != "passed":
            others[each["outcome"], each["cause"][:100]].append(f"{each['program']} {each['test']}")
    for (outcome, cause), tests in sorted(others.items()):
        print(f"  {len(tests)} x {outcome}: {cause}", *tests, sep="\n      ")
