"""Give a run its lane's environment, options and paths, before any conftest.py is imported."""

import argparse
import glob
import os
import re
import sys
from pathlib import Path

import pytest

from pytest_rocke import SUITE
from pytest_rocke.lanes.file import Lane, LanesError, LanesFile, read_lanes
from pytest_rocke.lanes.guard import Guard
from pytest_rocke.lanes.selection import APPLIED, Applied, lanes_path
from pytest_rocke.plugin.compat import insert_options, parsed
from pytest_rocke.plugin.records import is_controller
from pytest_rocke.plugin.requirements import is_demand
from pytest_rocke.plugin.summary import NARROWING
from pytest_rocke.plugin.usage import for_this_run

READ_AT_START = re.compile(r"LANG|LC_\w+|PYTHON\w+|LD_\w+")  # by the interpreter or the loader
# pytest has acted on the first two before it knows the lane; the others tell one run of a lane from another.
NOT_FOR_A_LANE = ("-c", "--config-file", "--rootdir", "--rocke-lane", "--rocke-shard", "--rocke-receipt")


def apply(config: pytest.Config, args: list[str], parser: pytest.Parser) -> None:
    given = config.known_args_namespace
    try:
        file = read_lanes(lanes_path(config))
        lane = file.lane(given.rocke_lane)
    except LanesError as error:
        raise pytest.UsageError(str(error)) from None
    for word in lane.options:
        if word.partition("=")[0] in NOT_FOR_A_LANE:
            raise pytest.UsageError(f"{word.place}: a lane cannot set {word}; give it on the command line")

    usual = parsed(config, parser, config.getini("addopts"))
    narrowed_by = [NARROWING[name] for name in NARROWING if getattr(given, name, None) != getattr(usual, name, None)]
    setup = Setup(config, file, lane, narrowed_by)
    options = list(map(str, lane.options))
    insert_options(config, args, parser, options)
    known = config.known_args_namespace
    known.file_or_dir = [*known.file_or_dir, *_paths(config, lane)]  # whose conftest.py files may define options
    setup.combine_selections(given, parsed(config, parser, options), narrowed_by)
    config.pluginmanager.register(Guard(config, file, lane), "rocke-lane-guard")
    config.pluginmanager.register(setup, "rocke-lane")


def _paths(config: pytest.Config, lane: Lane) -> list[str]:
    """Patterns are expanded as in testpaths. A project with no gates/ of its own means ours."""
    found = []
    for path in lane.paths or config.getini("testpaths") or ["."]:
        base = SUITE if Path(path).parts[:1] == ("gates",) and not (config.rootpath / "gates").exists() else None
        base = base or config.rootpath
        matches = sorted(glob.glob(path, root_dir=base, recursive=True))  # noqa: PTH207
        found += [os.path.normpath(base / match) for match in matches or ([path] if lane.paths else [])]
    return found or [str(config.rootpath)]


def _holds(outer: str, inner: str) -> bool:
    return f"{inner}{os.sep}".startswith((f"{outer}{os.sep}", f"{outer}::", f"{outer}["))


class Setup:
    def __init__(self, config: pytest.Config, file: LanesFile, lane: Lane, narrowed_by: list[str]) -> None:
        self.lane = lane
        self.file = file
        self.narrowed_by = narrowed_by
        self.expressions: dict[str, str] = {}
        # What a lane runs and requires is in its file, and must not change with the shell that starts it.
        self.ignored = sorted(name for name in os.environ if is_demand(name) and name not in lane.env)
        changes = {**dict.fromkeys(self.ignored), **lane.env}
        self.must_restart = any(
            READ_AT_START.fullmatch(name) and os.environ.get(name) != value for name, value in changes.items()
        )
        environment = for_this_run(config)
        for name, value in changes.items():
            if value is None:
                environment.delenv(name, raising=False)
                continue
            try:
                environment.setenv(name, value)
            except UnicodeEncodeError:
                raise pytest.UsageError(f"{file.path}: this locale cannot hold the value of {name!a}") from None
        if "cpp" in lane.without:
            environment.setitem(sys.modules, "rocke_engine", None)

    def combine_selections(self, given: argparse.Namespace, own: argparse.Namespace, narrowed_by: list[str]) -> None:
        """pytest keeps only the last -m and -k, but one on the command line must narrow the lane, not replace it."""
        for option, more in (("markexpr", self.lane.select), ("keyword", "")):
            parts = [part for part in (more, getattr(own, option)) if part]
            if parts and NARROWING[option] in narrowed_by and getattr(given, option):
                parts.append(getattr(given, option))
            if parts:
                self.expressions[option] = " and ".join(f"({part})" for part in parts) if parts[1:] else parts[0]

    @pytest.hookimpl(tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> int | None:
        if self.must_restart and is_controller(config) and not config.option.collectonly:
            from rocke.toolchain import janitor

            safe_path = ["-P"] if sys.flags.safe_path or Path(sys.argv[0]).name != "__main__.py" else []
            command = [sys.executable, *safe_path, "-m", "pytest", *map(str, config.invocation_params.args)]
            return janitor.run(command, cwd=config.invocation_params.dir).returncode
        vars(config.option).update(self.expressions)
        paths = whole = _paths(config, self.lane)
        if config.args_source == pytest.Config.ArgsSource.ARGS:
            named = [os.path.normpath(config.invocation_params.dir / argument) for argument in config.args]
            pairs = [(path, name) for path in whole for name in named if _holds(path, name) or _holds(name, path)]
            paths = list(dict.fromkeys(max(pair, key=len) for pair in pairs))
            if not paths:
                raise pytest.UsageError(f"the lane {self.lane.name} holds nothing of {', '.join(config.args)}")
        config.args = paths
        is_whole = paths == whole and not self.lane.paths
        config.args_source = pytest.Config.ArgsSource.TESTPATHS if is_whole else pytest.Config.ArgsSource.ARGS
        narrowed_by = [*self.narrowed_by] if set(paths) == set(whole) else [*self.narrowed_by, "paths"]
        config.stash[APPLIED] = Applied(self.lane.name, narrowed_by)
        return None

    def pytest_report_header(self) -> list[str]:
        needs = f", which requires {', '.join(self.lane.requires)}" if self.lane.requires else ""
        ignored = [f"rocke lane: ignores {', '.join(self.ignored)}, which its env does not set"] if self.ignored else []
        return [f"rocke lane: {self.lane.name}{needs}", *ignored]
