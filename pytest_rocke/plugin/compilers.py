"""The `toolchain` fixture: a real compiler's word on emitted text."""

from __future__ import annotations

import functools
import re
from typing import TYPE_CHECKING, Any

import pytest

from pytest_rocke.plugin.axes import value_of
from pytest_rocke.plugin.compat import users_of, uses_ours
from pytest_rocke.plugin.failure_groups import fail
from pytest_rocke.plugin.findings import note
from pytest_rocke.plugin.records import record
from pytest_rocke.plugin.requirements import Probe
from pytest_rocke.plugin.summary import count

if TYPE_CHECKING:
    from rocke.toolchain import CodeObject, Toolchain, Verdict

_COMPILERS = pytest.StashKey["dict[str, Toolchain]"]()


def found(config: pytest.Config) -> dict[str, Toolchain]:
    """The compilers that this process has looked for so far."""
    return config.stash.setdefault(_COMPILERS, {})


def compiler(config: pytest.Config, flavor: str) -> Toolchain:
    """This run's compiler of a flavor; its `.missing` says why there is none."""
    if flavor not in found(config):
        found(config)[flavor] = config.hook.pytest_rocke_compiler(config=config, flavor=flavor)
    return found(config)[flavor]


@pytest.hookimpl(trylast=True)
def pytest_rocke_compiler(flavor: str) -> Toolchain:
    from rocke.toolchain import find_compiler

    return find_compiler(flavor)


def pytest_rocke_requirements(config: pytest.Config) -> dict[str, Probe]:
    from rocke.data.flavors import FLAVORS

    def probe(flavor: str) -> str | None:
        return compiler(config, flavor).missing

    return {flavor: functools.partial(probe, flavor) for flavor in FLAVORS}


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    """A wrong path to a compiler is one message, not an error in every test."""
    if flavors := {str(value_of(item, "flavor")) for item in users_of(items, "toolchain")}:
        from rocke.data.flavors import FLAVORS
        from rocke.toolchain import ToolchainError

        try:
            for flavor in sorted(flavors & FLAVORS.keys()):
                compiler(config, flavor)
        except ToolchainError as error:
            raise pytest.UsageError(str(error)) from None


def pytest_rocke_leave_out(item: pytest.Item) -> str | None:
    if not uses_ours(item, "toolchain"):
        return None
    from rocke.data.flavors import FLAVORS
    from rocke.data.targets import TARGETS, compiler_knows

    flavor, arch = str(value_of(item, "flavor")), str(value_of(item, "arch"))
    if flavor in FLAVORS and arch in TARGETS and not compiler_knows(flavor, arch):
        return f"as {flavor} has no {arch}"
    return None


class Judge:
    """A compiler as one test sees it: what it compiles is counted, and it can fail or skip the test."""

    def __init__(self, item: pytest.Item, flavor: str) -> None:
        self._item = item
        self._flavor = flavor
        self._compiler = compiler(item.config, flavor)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._compiler, name)

    def verdict(self, text: str, arch: str, lang: str = "llvm") -> Verdict:
        verdict = self._ask(text, arch, lang)
        if not verdict.lasting:  # a test that expects `rejected` must not pass on a time-out or a full disk
            no_verdict = pytest.fail.Exception(f"the compiler never judged the text: {verdict.reason}", pytrace=False)
            note(self._item.config, no_verdict, expected_by=("failure", "lasting", "reason"))
        if verdict.status == "accepted":
            count(self._item, "compiled and linked", lang.upper())
        return verdict

    def compile_or_skip(self, text: str, arch: str, lang: str = "llvm") -> CodeObject:
        return self._code(self.verdict(text, arch, lang))

    def code_or_skip(self, text: str, arch: str, lang: str = "llvm") -> CodeObject:
        """For text that another test counts as compiled. The verdict cache spares the second compile."""
        return self._code(self._ask(text, arch, lang))

    def _ask(self, text: str, arch: str, lang: str) -> Verdict:
        verdict = self._compiler.verdict(text, arch, lang=lang)
        facts = {"flavor": self._flavor, "target": arch, "lang": lang, "status": verdict.status}
        # Reading a code object costs more than a remembered verdict does, and only these files keep its numbers.
        config = self._item.config
        code = verdict.code if config.option.rocke_receipt or config.getoption("xmlpath", None) else None
        resources = code.resources._asdict() if code and getattr(code, "kernels", None) else {}
        record(self._item, "verdict", {**facts, "reason": verdict.reason, "resources": resources})
        return verdict

    def _code(self, verdict: Verdict) -> CodeObject:
        from rocke.requirements import MissingRequirement

        if verdict.status == "cannot_judge":
            missing = MissingRequirement(self._flavor, verdict.reason)
            note(self._item.config, missing)
            raise missing
        if verdict.status != "accepted" or verdict.code is None:
            unknown = f"the verdict {verdict.status!r} came with no code object, so it proves nothing. {verdict.reason}"
            message = verdict.reason if verdict.status == "rejected" else unknown
            fail(self._item, message, cause=_complaint(message))
        return verdict.code


def _complaint(message: str) -> str:
    """The compiler's first error, without the compiler, the target and the line, in which one cause varies."""
    first_error = re.search(r"error: (.*)", message, re.IGNORECASE)
    return first_error[1] if first_error else message


@pytest.fixture
def toolchain(request: pytest.FixtureRequest, flavor: str) -> Judge:
    """The compiler of `flavor`: `.verdict(text, arch, lang="llvm")` and `.compile_or_skip(text, arch, lang="llvm")`."""
    return Judge(request.node, flavor)
