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

// The device's heap is not modelled. A kernel that allocates is refused when it is loaded, so there is nothing to free.
extern "C" __device__ void* __ockl_dm_alloc(size_t size);
__ROCKE_DEVICE void* malloc(size_t size) { return __ockl_dm_alloc(size); }
__ROCKE_DEVICE void free(void* pointer) {
  if (pointer) __builtin_trap();
}

#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Winline-new-delete"
__ROCKE_DEVICE void* operator new(size_t size) { return malloc(size); }
__ROCKE_DEVICE void* operator new[](size_t size) { return malloc(size); }
__ROCKE_DEVICE void operator delete(void* pointer) noexcept { free(pointer); }
__ROCKE_DEVICE void operator delete[](void* pointer) noexcept { free(pointer); }
__ROCKE_DEVICE void operator delete(void* pointer, size_t) noexcept { free(pointer); }
__ROCKE_DEVICE void operator delete[](void* pointer, size_t) noexcept { free(pointer); }
#pragma clang diagnostic pop

template <class T>
__ROCKE_DEVICE T __ldg(const T* address) {
  return *address;
}

#define hipLaunchKernelGGL(kernel, grid, block, lds, stream, ...) (kernel)<<<grid, block, lds, stream>>>(__VA_ARGS__)
#define HIP_KERNEL_NAME(...) __VA_ARGS__
