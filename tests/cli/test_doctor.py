import pytest

from pytest_rocke.cli import main
from tests.gpu.conftest import machine  # noqa: F401
from tests.toolchain.conftest import bare_machine  # noqa: F401
from tests.toolchain.support import stand_in

pytestmark = pytest.mark.usefixtures("bare_machine")


def test_it_names_what_it_found_and_what_supplies_the_rest(request, tmp_path, capsys):
    stand_in(tmp_path / "path", "23.1.0")
    settings = {"HIP_VISIBLE_DEVICES": "1", "HSA_OVERRIDE_GFX_VERSION": "11.0.0", "ROCKE_REMOTE_KEY": "private"}
    request.getfixturevalue("machine")("gfx1100", "gfx1103", **settings)
    assert main(["doctor"]) == 0
    output = capsys.readouterr().out
    pytest.LineMatcher(output.splitlines()).fnmatch_lines(
        [
            "engines *python*",
            "llvm20 *run `rocke toolchain install llvm20`",
            "llvm23 *clang 23.1.0 at */path/clang (PATH)",
            "*no shared libLLVM*",
            "COMGR *none*",
            "GPUs *GPU 0 (gfx1100): hidden",
            "*GPU 1 (gfx1100, only claimed by HSA_OVERRIDE_GFX_VERSION; it is a gfx1103): chosen for gfx1100",
            "settings *HIP_VISIBLE_DEVICES=1",
        ]
    )
    assert "private" not in output


@pytest.mark.parametrize("variable", ["ROCKE_LLVM_BIN", "ROCKE_LLVM_FLAVOR", "ROCKE_CACHE_MB", "ROCKE_BACKEND"])
def test_a_bad_setting_is_a_finding_and_the_rest_is_still_shown(monkeypatch, capsys, variable):
    monkeypatch.setenv(variable, "nonsense")
    assert main(["doctor"]) == 1
    pytest.LineMatcher(capsys.readouterr().out.splitlines()).fnmatch_lines(["*ERROR: *nonsense*", "GPUs *"])
