// What kernels have of the C library, and the launch macro.
#pragma once

#include <hip/detail/keywords.h>
#include <hip/detail/messages.h>

__ROCKE_DEVICE long long clock64() { return __builtin_readcyclecounter(); }
__ROCKE_DEVICE long long clock() { return clock64(); }
__ROCKE_DEVICE long long wall_clock64() { return __builtin_readsteadycounter(); }

__ROCKE_DEVICE void abort() { __builtin_trap(); }
__ROCKE_DEVICE void __trap() { __builtin_trap(); }
__ROCKE_DEVICE void __assert_fail(const char* assertion, const char*, unsigned, const char*) {
  __rocke_assert_fail(assertion);
}

// The C library has these for the host only.
__ROCKE_DEVICE void* memcpy(void* to, const void* from, size_t size) { return __builtin_memcpy(to, from, size); }
__ROCKE_DEVICE void* memset(void* to, int byte, size_t size) { return __builtin_memset(to, byte, size); }
__ROCKE_DEVICE void* operator new(size_t, void* place) noexcept { return place; }

template <class T>
__ROCKE_DEVICE T __ldg(const T* address) {
  return *address;
}

#define hipLaunchKernelGGL(kernel, grid, block, lds, stream, ...) (kernel)<<<grid, block, lds, stream>>>(__VA_ARGS__)
#define HIP_KERNEL_NAME(...) __VA_ARGS__
