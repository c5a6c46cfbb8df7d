// half and half2.
#pragma once

#include <hip/detail/small_floats.h>

using __half = __rocke_small<_Float16>;
using __half2 = __rocke_pair<_Float16>;
using __half_raw = __rocke_raw<_Float16>;
using half = __half;
using half2 = __half2;

__ROCKE_SMALL_CONVERSIONS(half, __half, __half2)
