// __hip_bfloat16 and __hip_bfloat162.
#pragma once

#include <hip/detail/bfloat16_rounding.h>
#include <hip/detail/small_floats.h>

using __hip_bfloat16 = __rocke_small<__bf16>;
using __hip_bfloat162 = __rocke_pair<__bf16>;
using __hip_bfloat16_raw = __rocke_raw<__bf16>;
using __hip_bfloat162_raw = __rocke_raw_pair<__bf16>;

__ROCKE_SMALL_CONVERSIONS(bfloat16, __hip_bfloat16, __hip_bfloat162)
__ROCKE_BOTH __hip_bfloat16 __int2bfloat16_rn(int x) { return x; }
__ROCKE_BOTH __hip_bfloat16 __uint2bfloat16_rn(unsigned x) { return x; }
__ROCKE_BOTH int __hisinf(__hip_bfloat16 x) { return __builtin_isinf(float(x)); }

#ifdef __HIP__
__ROCKE_TO_INTEGER(__bfloat162int, __hip_bfloat16, float, int)
#endif
