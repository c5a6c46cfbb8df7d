// HIP for a machine with no ROCm: the kernel language and the host API.
// Only host code needs a C or C++ library.
#pragma once

#include <hip/hip_runtime_api.h>
#include <hip/library_types.h>
#ifdef __cplusplus
#include <hip/hip_vector_types.h>
#endif

#ifdef __HIP__
#include <hip/detail/atomics.h>
#include <hip/detail/bits.h>
#include <hip/detail/conversions.h>
#include <hip/detail/special_functions.h>
#include <hip/detail/threads.h>
#include <hip/detail/unmodelled/sampling.h>
#include <hip/detail/wave.h>
#endif

// Programs count on getting these from HIP's own header.
#if __has_include(<stdio.h>)
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#else
#define assert(holds) ((holds) ? (void)0 : __assert_fail(#holds, __FILE__, __LINE__, __func__))
#endif

#ifdef __HIP__
#include <hip/detail/runtime.h>
#endif
