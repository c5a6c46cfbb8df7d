"""A wheel, an sdist and a git URL each install outside the checkout, where the design's example passes its gates.

Building the extension takes minutes, so only the wheel has it. That wheel is built from the sdist.
"""

import zipfile

import pytest

from pytest_rocke import SUITE
from rocke.toolchain.hip_headers import OWN_FOLDER
from tests.installation import NEEDS_THE_WHEEL, Installation
from tests.plugin import example


def passes_the_example(installation, project, *options, workers=0):
    """Returns what the checking run printed."""
    (project / "my_kernels.py").write_text(example.KERNELS)
    (project / "pytest.ini").write_text(example.CONFIGURATION)
    (project / "test_golden.py").write_text("import rocke\ndef test_it(): assert 'site-packages' in rocke.__file__")
    assert "blessed: 20 new" in installation.pytest("--rocke-gates", "--bless", "-m", "golden", *options, cwd=project)
    output = installation.pytest("--rocke-gates", "-v", f"-n{workers}", *options, cwd=project)
    assert "gates/kernels/test_golden.py::test_hip_matches_its_golden[double-gfx942-block_64-python]" in output
    assert "goldens: 20 matched" in output
    assert "toolchain" in installation.rocke("--help", cwd=project)
    return output


@NEEDS_THE_WHEEL
def test_the_wheel_holds_the_suite_and_the_licence_and_no_source_of_the_extension(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
        (licence,) = (name for name in names if name.endswith(".dist-info/licenses/LICENSE"))
        assert b"the pytest-rocke authors" in archive.read(licence)
    assert "pytest_rocke/goldens/headers/llvm22.golden" in names
    assert not [name for name in names if name.endswith((".pyc", ".cpp"))]


@NEEDS_THE_WHEEL
def test_the_wheel_holds_every_hip_header(wheel):
    headers = {path.relative_to(OWN_FOLDER).as_posix() for path in OWN_FOLDER.rglob("*") if path.is_file()}
    with zipfile.ZipFile(wheel) as archive:
        shipped = {name.removeprefix("rocke/toolchain/include/") for name in archive.namelist()}
    assert "hip/hip_runtime.h" in headers
    assert headers - shipped == set()


@NEEDS_THE_WHEEL
def test_a_wheel_built_from_the_sdist_has_both_engines(installation, pytester):
    output = passes_the_example(installation, pytester.path, "--rocke-backend=both", workers=2)
    assert "compared between engines: 4 HIP, 16 LLVM" in output


@pytest.mark.rocke(needs=["source", "index"])
@pytest.mark.parametrize("route", ["sdist", "git"])
def test_a_build_without_the_extension_works_and_skips_cpp_by_name(request, route, repository, pytester):
    what = request.getfixturevalue("sdist") if route == "sdist" else f"git+{repository.as_uri()}"
    installation = Installation(pytester.path / ".venv").create(what, ROCKE_NO_CPP="1", PIP_NO_CACHE_DIR="1")
    assert not list(installation.packages.glob("rocke_engine*.so"))
    # Rewriting the assertions of a new installation takes seconds, and the wheel's test has shown that it works.
    assert "40 for cpp" in passes_the_example(installation, pytester.path, "--assert=plain")


def test_the_bundled_goldens_are_small():
    assert sum(path.stat().st_size for path in (SUITE / "goldens").rglob("*.golden")) < 5_000_000
