"""Choose compilers from the command line. The options set variables, which the engine and child processes read."""

from pathlib import Path

import pytest

from pytest_rocke.plugin.compilers import compiler
from pytest_rocke.plugin.requirements import Probe
from pytest_rocke.plugin.usage import check_known, for_this_run


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("rocke")
    group.addoption(
        "--rocke-compiler",
        action="append",
        default=[],
        metavar="FLAVOR=DIR",
        help="judge that flavor with the clang and ld.lld in DIR, whatever their version; repeatable",
    )
    group.addoption("--rocke-compiler-timeout", metavar="SECONDS", help="for one run of a compiler; default: 120")


def pytest_configure(config: pytest.Config) -> None:
    if not config.option.rocke_compiler and config.option.rocke_compiler_timeout is None:
        return
    from rocke.data.flavors import FLAVORS
    from rocke.toolchain import ToolchainError, find_compiler, settings

    environment = for_this_run(config)
    try:
        option = "--rocke-compiler-timeout"
        if config.option.rocke_compiler_timeout is not None:
            environment.setenv(settings.TIMEOUT_VARIABLE, config.option.rocke_compiler_timeout)
            settings.timeout()
        for choice in config.option.rocke_compiler:
            option = f"--rocke-compiler={choice}"
            flavor, _, folder = choice.partition("=")
            if not folder:
                raise pytest.UsageError(f"{option}: give FLAVOR=DIR, such as llvm23=/opt/llvm/bin")
            check_known([flavor], FLAVORS, "flavor", option)
            # A shell leaves the ~ of FLAVOR=~/llvm alone, and tests may change the working folder.
            environment.setenv(
                settings.compiler_variable(flavor), str(config.invocation_params.dir / Path(folder).expanduser())
            )
            find_compiler(flavor)
    except ToolchainError as error:
        raise pytest.UsageError(f"{option}: {error}") from None


def pytest_rocke_requirements(config: pytest.Config) -> dict[str, Probe]:
    def comgr() -> str | None:
        from rocke.toolchain import rocm

        return None if rocm.find_comgr() else "ROCm's COMGR library is not installed; set ROCM_PATH"

    def amd_llvm() -> str | None:
        from rocke.toolchain.vendor import find_amd_llvm

        return find_amd_llvm().missing

    def libllvm() -> str | None:
        from rocke.data.flavors import FLAVORS

        shared = any(getattr(compiler(config, flavor), "library", None) for flavor in FLAVORS)
        return None if shared else "no compiler here has a shared libLLVM"

    return {"comgr": comgr, "amd_llvm": amd_llvm, "libllvm": libllvm}
