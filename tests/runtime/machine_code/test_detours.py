"""A racing value may decide a branch whose ways only compute. What they assign is then racing too."""

import numpy as np
import pytest

from rocke.runtime import KernelFault
from tests.runtime.machine_code.support import MACHINE_CODE, device

pytestmark = MACHINE_CODE

# Only the first wave's last lane reads what the second wave writes. Inline assembly keeps each way a real branch.
SOURCE = """#define SET(value) asm volatile("v_mov_b32 %0, " #value : "=v"(result))
__global__ void k(int* out, int* other, int kept) {
  __shared__ int tile[129];
  const int t = threadIdx.x, last = warpSize - 1;
  tile[t] = t;
  asm volatile("" ::: "memory");
  const int next = tile[t < last + 1 ? t + 1 : t];
  const int of_last = __builtin_amdgcn_readlane(next, last);
  int result = 1;
  BODY
  if (t < kept) out[t] = result;
}"""
# With what the lanes before the racing one compute. None if all of them race.
BODIES = {
    "if": ("if (next & 1) SET(2);", [2, 1]),
    "else": ("if (next & 1) SET(2); else { SET(3); SET(4); }", [2, 4]),
    "nested": ("if (next & 1) { SET(2); if (next & 2) SET(3); else { SET(4); SET(5); } }", [5, 1, 3, 1]),
    "within a sound one": ("if (t & 1) { SET(2); if (next & 2) SET(3); }", [1, 3, 1, 2]),
    "unlikely": ("if (__builtin_expect(next & 1, 0)) SET(2);", [2, 1]),
    "uniform": ("if (of_last & 64) SET(2); else { SET(3); SET(4); }", None),
}
ARCHS = {"gfx942": 64, "gfx1201": 32}


def launcher(arch, body):
    run = device(arch).load_hip(SOURCE.replace("BODY", body))

    def launch(kept):
        out, other = np.zeros((2, 128), np.int32)
        run(out, other, kept, grid=1, block=2 * ARCHS[arch])
        return out[:kept]

    return launch


@pytest.mark.parametrize("arch", ARCHS)
@pytest.mark.parametrize("name", BODIES)
def test_it_is_a_fault_only_where_the_result_is_used(arch, name):
    body, pattern = BODIES[name]
    launch, sound = launcher(arch, body), ARCHS[arch] - 1 if pattern else 0
    np.testing.assert_array_equal(launch(sound), np.resize(pattern or [], sound))
    with pytest.raises(KernelFault, match="race"):
        launch(sound + 1)


@pytest.mark.parametrize("arch", ARCHS)
@pytest.mark.parametrize("condition", ["next == 12345", "of_last == 12345"])
def test_a_way_that_stores_is_a_use_even_if_no_lane_takes_it(arch, condition):
    with pytest.raises(KernelFault, match="race"):
        launcher(arch, f"if ({condition}) other[t] = 1;")(0)
