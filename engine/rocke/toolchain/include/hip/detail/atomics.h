// Atomics, which are all relaxed, at the scope of the device, the block or the system.
#pragma once

#include <hip/detail/keywords.h>

#define __ROCKE_ATOMIC(name, builtin, scope)                 \
  template <class T>                                         \
  __ROCKE_DEVICE T name(T* address, __rocke_as<T> value) {   \
    return builtin(address, value, __ATOMIC_RELAXED, scope); \
  }

#define __ROCKE_ATOMICS(suffix, scope)                                                                          \
  __ROCKE_ATOMIC(atomicAdd##suffix, __hip_atomic_fetch_add, scope)                                              \
  __ROCKE_ATOMIC(atomicSub##suffix, __hip_atomic_fetch_sub, scope)                                              \
  __ROCKE_ATOMIC(atomicMin##suffix, __hip_atomic_fetch_min, scope)                                              \
  __ROCKE_ATOMIC(atomicMax##suffix, __hip_atomic_fetch_max, scope)                                              \
  __ROCKE_ATOMIC(atomicAnd##suffix, __hip_atomic_fetch_and, scope)                                              \
  __ROCKE_ATOMIC(atomicOr##suffix, __hip_atomic_fetch_or, scope)                                                \
  __ROCKE_ATOMIC(atomicXor##suffix, __hip_atomic_fetch_xor, scope)                                              \
  __ROCKE_ATOMIC(atomicExch##suffix, __hip_atomic_exchange, scope)                                              \
  template <class T>                                                                                            \
  __ROCKE_DEVICE T atomicCAS##suffix(T* address, __rocke_as<T> expected, __rocke_as<T> value) {                 \
    __hip_atomic_compare_exchange_strong(address, &expected, value, __ATOMIC_RELAXED, __ATOMIC_RELAXED, scope); \
    return expected;                                                                                            \
  }

__ROCKE_ATOMICS(, __HIP_MEMORY_SCOPE_AGENT)
__ROCKE_ATOMICS(_block, __HIP_MEMORY_SCOPE_WORKGROUP)
__ROCKE_ATOMICS(_system, __HIP_MEMORY_SCOPE_SYSTEM)

#define unsafeAtomicAdd atomicAdd
#define safeAtomicAdd atomicAdd
#define unsafeAtomicMin atomicMin
#define unsafeAtomicMax atomicMax
#define safeAtomicMin atomicMin
#define safeAtomicMax atomicMax
#define atomicAddNoRet atomicAdd

__ROCKE_DEVICE unsigned atomicInc(unsigned* address, unsigned last) {
  return __builtin_amdgcn_atomic_inc32(address, last, __ATOMIC_RELAXED, "agent");
}

__ROCKE_DEVICE unsigned atomicDec(unsigned* address, unsigned last) {
  return __builtin_amdgcn_atomic_dec32(address, last, __ATOMIC_RELAXED, "agent");
}
