import json
from pathlib import Path

import numpy as np
import pytest

from rocke.runtime import Source
from rocke.toolchain import ToolchainError, find_compiler

pytestmark = pytest.mark.rocke(needs=["emulator", "llvm22"], archs=["gfx942"])

SOURCE = '#include "offset.h"\n__global__ void k(int* x) { *x = N + kOffset + (__cplusplus > 202000); }'


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("my headers").mkdir()
    Path("my headers/offset.h").write_text("constexpr int kOffset = 100;")
    Path("k.hip").write_text(SOURCE)
    return tmp_path


def result(run):
    x = np.zeros(1, np.int32)
    run(x, grid=1, block=1)
    return x[0]


def test_flags_reach_the_compiler_and_its_cache(device, project):
    assert result(device.load_hip(SOURCE, flags=["-DN=20", "-Imy headers"])) == 120
    assert result(device.load_hip(SOURCE, flags=["-D", "N=30", "-I", "my headers", "-std=c++20", "-O3"])) == 131


def test_flags_come_from_a_compilation_database(device, project):
    command = "ccache hipcc -DN=40 '-I../my headers' --offload-arch=gfx90a -O2 -fPIC -o k.o -x hip -c ../k.hip"
    Path("build").mkdir()
    database = Path("build/compile_commands.json")
    database.write_text(json.dumps([{"directory": str(project / "build"), "file": "../k.hip", "command": command}]))
    assert result(device.load_hip(Path("k.hip"), flags=database)) == 140
    with pytest.raises(ValueError, match="has no command for"):
        device.load_hip(Path("my headers/offset.h"), flags=database)


def test_a_verdict_heeds_the_flags_of_a_source(project, arch):
    text = Source("hip", SOURCE, flags=["-DN=1", "-Imy headers"]).with_flags_attached().text
    assert find_compiler("llvm22").verdict(text, arch, "hip").status == "accepted"


@pytest.mark.parametrize(
    ("flags", "message"), [("-DN=1 -DM=2", "one string"), (["-I"], "needs a value"), (["-fplugin=x.so"], "but not")]
)
def test_wrong_flags_are_named(device, flags, message):
    with pytest.raises((TypeError, ValueError), match=message):
        device.load_hip(SOURCE, flags=flags)


def test_a_wrong_folder_of_headers_is_named(device, tmp_path, monkeypatch):
    monkeypatch.setenv("ROCKE_HIP_HEADERS", str(tmp_path))
    with pytest.raises(ToolchainError, match="ROCKE_HIP_HEADERS names"):
        device.load_hip(SOURCE)
