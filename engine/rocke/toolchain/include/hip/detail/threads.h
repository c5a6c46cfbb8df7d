// Where a thread is, and how it meets the others of its block.
#pragma once

#include <hip/detail/keywords.h>
#include <hip/hip_vector_types.h>

#define __ROCKE_COORDINATES(name, X, Y, Z)                      \
  struct __rocke_##name {                                       \
    __declspec(property(get = get_x)) unsigned x;               \
    __declspec(property(get = get_y)) unsigned y;               \
    __declspec(property(get = get_z)) unsigned z;               \
    static __ROCKE_DEVICE unsigned get_x() { return X; }        \
    static __ROCKE_DEVICE unsigned get_y() { return Y; }        \
    static __ROCKE_DEVICE unsigned get_z() { return Z; }        \
    __ROCKE_DEVICE operator dim3() const { return {X, Y, Z}; }  \
    __ROCKE_DEVICE operator uint3() const { return {X, Y, Z}; } \
  };                                                            \
  static constexpr __device__ __rocke_##name name {}

#define __ROCKE_XYZ(name, builtin) __ROCKE_COORDINATES(name, builtin##_x(), builtin##_y(), builtin##_z())
// The hidden kernel arguments start with the number of workgroups along each axis.
#define __ROCKE_GROUPS(axis) \
  ((const __attribute__((address_space(4))) unsigned*)__builtin_amdgcn_implicitarg_ptr())[axis]

__ROCKE_XYZ(threadIdx, __builtin_amdgcn_workitem_id);
__ROCKE_XYZ(blockIdx, __builtin_amdgcn_workgroup_id);
__ROCKE_XYZ(blockDim, __builtin_amdgcn_workgroup_size);
__ROCKE_COORDINATES(gridDim, __ROCKE_GROUPS(0), __ROCKE_GROUPS(1), __ROCKE_GROUPS(2));

#define hipThreadIdx_x (threadIdx.x)
#define hipThreadIdx_y (threadIdx.y)
#define hipThreadIdx_z (threadIdx.z)
#define hipBlockIdx_x (blockIdx.x)
#define hipBlockIdx_y (blockIdx.y)
#define hipBlockIdx_z (blockIdx.z)
#define hipBlockDim_x (blockDim.x)
#define hipBlockDim_y (blockDim.y)
#define hipBlockDim_z (blockDim.z)
#define hipGridDim_x (gridDim.x)
#define hipGridDim_y (gridDim.y)
#define hipGridDim_z (gridDim.z)

__ROCKE_DEVICE void __threadfence_block() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup"); }
__ROCKE_DEVICE void __threadfence() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent"); }
__ROCKE_DEVICE void __threadfence_system() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, ""); }

__ROCKE_DEVICE void __syncthreads() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

__ROCKE_DEVICE int __syncthreads_count(int vote) {
  __shared__ int votes;
  votes = 0;
  __syncthreads();
  __hip_atomic_fetch_add(&votes, vote != 0, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP);
  __syncthreads();
  const int count = votes;
  __syncthreads();
  return count;
}

__ROCKE_DEVICE int __syncthreads_or(int vote) { return __syncthreads_count(vote) != 0; }
__ROCKE_DEVICE int __syncthreads_and(int vote) { return __syncthreads_count(!vote) == 0; }
