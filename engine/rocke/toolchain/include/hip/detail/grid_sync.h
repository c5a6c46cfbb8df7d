// A barrier for all workgroups of a launch, which must all be resident.
#pragma once

#include <hip/detail/threads.h>

__ROCKE_DEVICE void __rocke_grid_sync() {
  static __device__ unsigned arrived, generation;
  __syncthreads();
  if (threadIdx.x + threadIdx.y + threadIdx.z == 0) {
    constexpr int kScope = __HIP_MEMORY_SCOPE_AGENT;
    const unsigned current = __hip_atomic_load(&generation, __ATOMIC_RELAXED, kScope);
    const unsigned earlier = __hip_atomic_fetch_add(&arrived, 1, __ATOMIC_ACQ_REL, kScope);
    if (earlier + 1 == gridDim.x * gridDim.y * gridDim.z) {
      __hip_atomic_store(&arrived, 0, __ATOMIC_RELAXED, kScope);
      __hip_atomic_fetch_add(&generation, 1, __ATOMIC_RELEASE, kScope);
    }
    while (__hip_atomic_load(&generation, __ATOMIC_ACQUIRE, kScope) == current) __builtin_amdgcn_s_sleep(1);
  }
  __syncthreads();
}
