// HIP's keywords, and what the other headers share.
#pragma once

#include <float.h>
#include <hip/hip_version.h>
#include <limits.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __HIP__
#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#ifdef __ROCKE_PROGRAM__
#define __managed__ __attribute__((managed))
#else
#define __managed__ __attribute__((device))  // no host shares it here
#endif
#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];
#define __launch_bounds__(threads, ...) \
  __attribute__((amdgpu_flat_work_group_size(1, threads) __VA_OPT__(, amdgpu_waves_per_eu(__VA_ARGS__))))

// With no debug info of its own, a function's faults are reported at the line that called it.
#define __ROCKE_DEVICE __attribute__((device, always_inline, nodebug)) inline
#define __ROCKE_BOTH __attribute__((host)) __ROCKE_DEVICE
#else
// A plain C++ compiler, for a file that only calls the host API.
#define __host__
#define __device__
#define __global__
#define __ROCKE_BOTH inline
#endif

#define __forceinline__ inline __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;

// A parameter of this type is converted, as by an overload, and does not decide T.
template <class T>
struct __rocke_identity {
  using type = T;
};
template <class T>
using __rocke_as = typename __rocke_identity<T>::type;

// As a template's default argument, this removes the template unless the condition holds.
template <bool kHolds>
using __rocke_if = char[kHolds];
