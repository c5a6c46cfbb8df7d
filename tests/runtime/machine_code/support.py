"""Short ways to write assembly and run it."""

import numpy as np
import pytest

from rocke.data.targets import TARGETS
from rocke.runtime import open_device

MACHINE_CODE = pytest.mark.rocke(needs=["machine_code", "llvm22"])
X = np.arange(100, 228, dtype=np.int32)
FIRST_LINE = 6  # of the body

_KERNEL = """.globl k
k:
s_load_dwordx4 s[4:7], s[0:1], 0
v_lshlrev_b32 v1, 2, v0
{wait}
{body}
s_endpgm
.rodata
.p2align 6
.amdhsa_kernel k
{settings}
.end_amdhsa_kernel
.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
- {{.name: k, .symbol: k.kd, .kernarg_segment_size: 16, .kernarg_segment_align: 8, .group_segment_fixed_size: 512,
   .private_segment_fixed_size: 0, .wavefront_size: {wave}, .sgpr_count: 40, .vgpr_count: 48,
   .max_flat_workgroup_size: 128, .args: [
     {{.name: x, .offset: 0, .size: 8, .value_kind: global_buffer}},
     {{.name: out, .offset: 8, .size: 8, .value_kind: global_buffer}}]}}
.end_amdgpu_metadata
"""


def device(arch="gfx942"):
    return open_device(arch, kind="emulator", level="machine")


def assembly(body, arch="gfx942", **settings):
    """A kernel with x in s[4:5], out in s[6:7], the thread's id in v0 and four times that in v1.

    In the body, " | " stands for a line break.
    """
    target = TARGETS[arch]
    own = {"accum_offset": 48} if target.wave_size == 64 else {} if arch == "gfx1250" else {"wavefront_size32": 1}
    own |= {"user_sgpr_kernarg_segment_ptr": 1, "kernarg_size": 16, "group_segment_fixed_size": 512}
    own |= {"next_free_vgpr": 48, "next_free_sgpr": 40, "float_denorm_mode_32": 3}
    return _KERNEL.format(
        wait="s_wait_kmcnt 0" if arch.startswith("gfx12") else "s_waitcnt lgkmcnt(0)",
        body=body.strip().replace(" | ", "\n"),
        settings="\n".join(f".amdhsa_{key} {value}" for key, value in (own | settings).items()),
        wave=target.wave_size,
    )


def run(body, arch="gfx942", block=64, on=None, **settings):
    out = np.zeros(block, np.int32)
    (on or device(arch)).load_assembly(assembly(body, arch, **settings))(X.copy(), out, grid=1, block=block)
    return out
