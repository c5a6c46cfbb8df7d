"""clang's own occupancy is the oracle for ours."""

import random
import re
import subprocess

import pytest

from rocke.data.targets import TARGETS
from rocke.runtime import open_device
from rocke.toolchain import find_compiler

pytestmark = pytest.mark.rocke(needs=["machine_code", "llvm23"])

KERNEL = """
@lds{number} = addrspace(3) global [{lds} x i8] poison
define amdgpu_kernel void @kernel{number}() "amdgpu-flat-work-group-size"="{threads},{threads}" "target-features"="{features}" {{
  store volatile i8 0, ptr addrspace(3) @lds{number}
  call void asm sideeffect "", "~{{v{vgpr}}},~{{s{sgpr}}}"()
  ret void
}}
"""  # noqa: E501


def kernels(arch, features, count):
    """Each is its threads and its text."""
    target, chance = TARGETS[arch], random.Random(arch + features)
    wave_size = 64 if "64" in features else target.wave_size
    for number in range(count):
        threads = wave_size * chance.choice([1, 1, 2, 3, 4, 4, 5, 8])
        lds = chance.choice([4, chance.randrange(4, 8192), chance.randrange(4, target.lds_bytes)])
        registers = {
            "vgpr": chance.choice([3, chance.randrange(120)]),
            "sgpr": chance.choice([3, chance.randrange(100)]),
        }
        yield threads, KERNEL.format(number=number, lds=lds, threads=threads, features=features, **registers)


@pytest.mark.parametrize(
    ("target", "features"),
    [*((arch, "") for arch in TARGETS), ("gfx1100", "+cumode"), ("gfx1201", "+wavefrontsize64")],
)
def test_occupancy_is_what_clang_says(target, features):
    made = list(kernels(target, features, 16))
    command = [find_compiler("llvm23").clang, "-x", "ir", "--target=amdgcn-amd-amdhsa", f"-mcpu={target}", "-nogpulib"]
    command += ["-mwavefrontsize64"] if "64" in features else []
    text = 'target triple = "amdgcn-amd-amdhsa"\n' + "".join(text for _, text in made)
    printed = subprocess.run([*command, "-O1", "-S", "-", "-o", "-"], input=text, capture_output=True, text=True)
    assert printed.returncode == 0, printed.stderr
    expected = list(map(int, re.findall(r"; Occupancy: (\d+)", printed.stdout)))

    device = open_device(target, "emulator")
    module = device.load_assembly(printed.stdout, "kernel0").module
    found = [module.kernel(f"kernel{n}").profile(grid=1, block=threads) for n, (threads, _) in enumerate(made)]
    assert [profile.occupancy for profile in found] == expected
    assert len(set(expected)) > 2


def test_the_limit_that_binds_is_named_and_dynamic_lds_counts():
    def profile(vgpr=3, sgpr=3, threads=256, **launch):
        text = KERNEL.format(number=0, lds=4, threads=threads, features="", vgpr=vgpr, sgpr=sgpr)
        device = open_device("gfx942", "emulator")
        found = device.load_llvm(text, level="machine").profile(grid=1, block=threads, **launch)
        return found.occupancy, found.limit, found.residency.workgroups

    assert profile() == (8, "hardware", 8)
    assert profile(vgpr=150) == (3, "vgprs", 3)
    assert profile(sgpr=95) == (6, "sgprs", 6)
    assert profile(dynamic_lds=30_000) == (2, "lds_bytes", 2)
    assert profile(threads=768) == (6, "workgroup size", 2)
