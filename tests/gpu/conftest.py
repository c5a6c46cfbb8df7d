import os
import subprocess
from pathlib import Path

import pytest

# gfx_target_version, as public listings of these GPUs have it
VERSIONS = {
    "cpu": 0,
    "gfx90a": 90010,
    "gfx942": 90402,
    "gfx950": 90500,
    "gfx1036": 100306,
    "gfx1100": 110000,
    "gfx1103": 110003,
    "gfx1151": 110501,
    "gfx1200": 120000,
}


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """Makes the driver's files for a CPU and the given GPUs."""
    for name in list(os.environ):
        if name.endswith("_VISIBLE_DEVICES") or name.startswith(("HSA_", "PYTEST_XDIST_", "ROCKE_DEVICE")):
            monkeypatch.delenv(name)

    def make(*gpus, **environment):
        for number, name in enumerate(("cpu", *gpus)):
            node = tmp_path / "nodes" / str(number)
            node.mkdir(parents=True, exist_ok=True)
            (node / "properties").write_text(
                f"cpu_cores_count 0\ngfx_target_version {VERSIONS[name]}\ncapability {1 << 26}\n"
                f"unique_id {0xABC0_0000_0000_0000 + (number << 48)}\n"
            )
        monkeypatch.setenv("ROCKE_KFD_TOPOLOGY", str(tmp_path / "nodes"))
        for name, value in {"STAND_IN_GPUS": str(len(gpus)), **environment}.items():
            monkeypatch.setenv(name, value)

    return make


@pytest.fixture(scope="session")
def stand_in_rocm(tmp_path_factory):
    root = tmp_path_factory.mktemp("rocm")
    (root / "lib").mkdir()
    source = Path(__file__).with_name("stand_in_hip.c")
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", root / "lib/libamdhip64.so"], check=True)
    return root


@pytest.fixture
def hip_calls(stand_in_rocm, tmp_path, monkeypatch):
    """Child processes get the stand-in runtime; calling this gives what they asked of it."""
    log = tmp_path / "hip.log"
    log.touch()
    monkeypatch.setenv("ROCM_PATH", str(stand_in_rocm))
    monkeypatch.setenv("STAND_IN_LOG", str(log))
    return lambda word="": [line for line in log.read_text().splitlines() if line.startswith(word)]
