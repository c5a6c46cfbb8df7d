// __hip_bfloat16 and __hip_bfloat162.
#pragma once

#include <hip/detail/small_floats.h>

using __hip_bfloat16 = __rocke_small<__bf16>;
using __hip_bfloat162 = __rocke_pair<__bf16>;
using __hip_bfloat16_raw = __rocke_raw<__bf16>;

__ROCKE_SMALL_CONVERSIONS(bfloat16, __hip_bfloat16, __hip_bfloat162)
