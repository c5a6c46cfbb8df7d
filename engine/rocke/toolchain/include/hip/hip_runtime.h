// HIP for a machine with no ROCm: the kernel language in full, and the host API as declarations, so that a whole
// program compiles for the device. Only host code needs a C or C++ library.
#pragma once

#include <hip/detail/atomics.h>
#include <hip/detail/bits.h>
#include <hip/detail/math.h>
#include <hip/detail/threads.h>
#include <hip/detail/wave.h>
#include <hip/hip_runtime_api.h>
#include <hip/hip_vector_types.h>

// Programs count on getting these from HIP's own header.
#if __has_include(<stdio.h>)
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#else
#define assert(holds) ((holds) ? (void)0 : __builtin_trap())
#endif

// There is no host to print for a kernel, so its arguments are evaluated and no more.
template <class... Values>
__ROCKE_DEVICE int printf(const char*, Values...) {
  return 0;
}

__ROCKE_DEVICE long long clock64() { return __builtin_readcyclecounter(); }
__ROCKE_DEVICE long long clock() { return clock64(); }

__ROCKE_DEVICE void abort() { __builtin_trap(); }
__ROCKE_DEVICE void __trap() { __builtin_trap(); }
__ROCKE_DEVICE void __assert_fail(const char*, const char*, unsigned, const char*) { __builtin_trap(); }

// The C library has these for the host only.
__ROCKE_DEVICE void* memcpy(void* to, const void* from, size_t size) { return __builtin_memcpy(to, from, size); }
__ROCKE_DEVICE void* memset(void* to, int byte, size_t size) { return __builtin_memset(to, byte, size); }
__ROCKE_DEVICE void* operator new(size_t, void* place) noexcept { return place; }

template <class T>
__ROCKE_DEVICE T __ldg(const T* address) {
  return *address;
}
