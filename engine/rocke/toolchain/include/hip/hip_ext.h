// Launches that record events of their own.
#pragma once

#include <hip/hip_runtime.h>

#ifdef __cplusplus
template <class... Parameters>
inline void hipExtLaunchKernelGGL(void (*kernel)(Parameters...), dim3 grid, dim3 block, uint32_t lds,
                                  hipStream_t stream, hipEvent_t start, hipEvent_t stop, uint32_t flags,
                                  __rocke_as<Parameters>... arguments) {
  void* addresses[] = {&arguments..., nullptr};
  (void)hipExtLaunchKernel((const void*)kernel, grid, block, addresses, lds, stream, start, stop, flags);
}
#endif
