// The host API, for C and C++. A program that calls it links with `rocke hipcc`, and runs under `rocke run`.
#pragma once

#ifdef HIP_API_PER_THREAD_DEFAULT_STREAM
#include <hip/detail/per_thread.h>
#endif

#include <hip/detail/host_functions.h>
#include <hip/detail/unmodelled/all.h>
#include <hip/hip_version.h>

// ROCm 6 changed the layout of the properties, and the plain symbols still have the old one.
#define hipDeviceProp_t hipDeviceProp_tR0600
#define hipChooseDevice hipChooseDeviceR0600
#define hipGetDeviceProperties hipGetDevicePropertiesR0600

#define HIP_SYMBOL(symbol) symbol
#define HIP_LAUNCH_PARAM_BUFFER_POINTER ((void*)1)
#define HIP_LAUNCH_PARAM_BUFFER_SIZE ((void*)2)
#define HIP_LAUNCH_PARAM_END ((void*)3)

enum { HIP_SUCCESS, HIP_ERROR_INVALID_VALUE, HIP_ERROR_NOT_INITIALIZED, HIP_ERROR_LAUNCH_OUT_OF_RESOURCES };
enum hipFlushGPUDirectRDMAWritesOptions {
  hipFlushGPUDirectRDMAWritesOptionHost = 1,
  hipFlushGPUDirectRDMAWritesOptionMemOps = 2
};
enum hipGPUDirectRDMAWritesOrdering {
  hipGPUDirectRDMAWritesOrderingNone = 0,
  hipGPUDirectRDMAWritesOrderingOwner = 100,
  hipGPUDirectRDMAWritesOrderingAllDevices = 200
};

static inline hipExtent make_hipExtent(size_t width, size_t height, size_t depth) {
  const hipExtent extent = {width, height, depth};
  return extent;
}

static inline hipPos make_hipPos(size_t x, size_t y, size_t z) {
  const hipPos position = {x, y, z};
  return position;
}

static inline hipPitchedPtr make_hipPitchedPtr(void* pointer, size_t pitch, size_t width, size_t height) {
  const hipPitchedPtr pitched = {pointer, pitch, width, height};
  return pitched;
}

#ifdef __cplusplus
#include <hip/detail/unmodelled/channels.h>
#include <hip/hip_vector_types.h>

// C++ may give a pointer of any type for the result, a kernel for its address, and a variable for its symbol.
#define __ROCKE_OVERLOAD \
  template <class Type>  \
  inline hipError_t
__ROCKE_OVERLOAD hipMalloc(Type** pointer, size_t size) { return hipMalloc((void**)pointer, size); }
__ROCKE_OVERLOAD hipMallocHost(Type** pointer, size_t size) { return hipMallocHost((void**)pointer, size); }
__ROCKE_OVERLOAD hipMallocAsync(Type** pointer, size_t size, hipStream_t stream) {
  return hipMallocAsync((void**)pointer, size, stream);
}
__ROCKE_OVERLOAD hipMallocAsync(Type** pointer, size_t size, hipMemPool_t pool, hipStream_t stream) {
  return hipMallocFromPoolAsync((void**)pointer, size, pool, stream);
}
__ROCKE_OVERLOAD hipMallocFromPoolAsync(Type** pointer, size_t size, hipMemPool_t pool, hipStream_t stream) {
  return hipMallocFromPoolAsync((void**)pointer, size, pool, stream);
}
__ROCKE_OVERLOAD hipMallocPitch(Type** pointer, size_t* pitch, size_t width, size_t height) {
  return hipMallocPitch((void**)pointer, pitch, width, height);
}
__ROCKE_OVERLOAD hipMallocManaged(Type** pointer, size_t size, unsigned flags = hipMemAttachGlobal) {
  return hipMallocManaged((void**)pointer, size, flags);
}
__ROCKE_OVERLOAD hipHostMalloc(Type** pointer, size_t size, unsigned flags = hipHostMallocDefault) {
  return hipHostMalloc((void**)pointer, size, flags);
}
__ROCKE_OVERLOAD hipHostAlloc(Type** pointer, size_t size, unsigned flags = hipHostAllocDefault) {
  return hipHostAlloc((void**)pointer, size, flags);
}
__ROCKE_OVERLOAD hipHostGetDevicePointer(Type** on_device, void* on_host, unsigned flags) {
  return hipHostGetDevicePointer((void**)on_device, on_host, flags);
}

__ROCKE_OVERLOAD hipGetSymbolAddress(void** pointer, const Type& symbol) {
  return hipGetSymbolAddress(pointer, (const void*)&symbol);
}
__ROCKE_OVERLOAD hipGetSymbolSize(size_t* size, const Type& symbol) {
  return hipGetSymbolSize(size, (const void*)&symbol);
}
__ROCKE_OVERLOAD hipMemcpyToSymbol(const Type& symbol, const void* from, size_t size, size_t offset = 0,
                                   hipMemcpyKind kind = hipMemcpyHostToDevice) {
  return hipMemcpyToSymbol((const void*)&symbol, from, size, offset, kind);
}
__ROCKE_OVERLOAD hipMemcpyToSymbolAsync(const Type& symbol, const void* from, size_t size, size_t offset,
                                        hipMemcpyKind kind, hipStream_t stream = nullptr) {
  return hipMemcpyToSymbolAsync((const void*)&symbol, from, size, offset, kind, stream);
}
__ROCKE_OVERLOAD hipMemcpyFromSymbol(void* to, const Type& symbol, size_t size, size_t offset = 0,
                                     hipMemcpyKind kind = hipMemcpyDeviceToHost) {
  return hipMemcpyFromSymbol(to, (const void*)&symbol, size, offset, kind);
}
__ROCKE_OVERLOAD hipMemcpyFromSymbolAsync(void* to, const Type& symbol, size_t size, size_t offset, hipMemcpyKind kind,
                                          hipStream_t stream = nullptr) {
  return hipMemcpyFromSymbolAsync(to, (const void*)&symbol, size, offset, kind, stream);
}

__ROCKE_OVERLOAD hipLaunchKernel(Type* kernel, dim3 grid, dim3 block, void** arguments, size_t lds = 0,
                                 hipStream_t stream = nullptr) {
  return hipLaunchKernel((const void*)kernel, grid, block, arguments, lds, stream);
}
__ROCKE_OVERLOAD hipLaunchCooperativeKernel(Type* kernel, dim3 grid, dim3 block, void** arguments, unsigned lds = 0,
                                            hipStream_t stream = nullptr) {
  return hipLaunchCooperativeKernel((const void*)kernel, grid, block, arguments, lds, stream);
}
__ROCKE_OVERLOAD hipFuncGetAttributes(hipFuncAttributes* attributes, Type* kernel) {
  return hipFuncGetAttributes(attributes, (const void*)kernel);
}
__ROCKE_OVERLOAD hipFuncSetAttribute(Type* kernel, hipFuncAttribute attribute, int value) {
  return hipFuncSetAttribute((const void*)kernel, attribute, value);
}
__ROCKE_OVERLOAD hipOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, Type* kernel, int threads, size_t lds) {
  return hipOccupancyMaxActiveBlocksPerMultiprocessor(blocks, (const void*)kernel, threads, lds);
}
__ROCKE_OVERLOAD hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, Type* kernel, int threads,
                                                                       size_t lds, unsigned flags) {
  return hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, (const void*)kernel, threads, lds, flags);
}
__ROCKE_OVERLOAD hipOccupancyMaxPotentialBlockSizeWithFlags(int* blocks, int* threads, Type* kernel, size_t lds = 0,
                                                            int most_threads = 0, unsigned /* flags */ = 0) {
  return hipOccupancyMaxPotentialBlockSize(blocks, threads, (const void*)kernel, lds, most_threads);
}
__ROCKE_OVERLOAD hipOccupancyMaxPotentialBlockSize(int* blocks, int* threads, Type* kernel, size_t lds = 0,
                                                   int most_threads = 0) {
  return hipOccupancyMaxPotentialBlockSize(blocks, threads, (const void*)kernel, lds, most_threads);
}

#undef __ROCKE_OVERLOAD

inline hipError_t hipEventCreate(hipEvent_t* event, unsigned flags) { return hipEventCreateWithFlags(event, flags); }

// The largest block that keeps the most threads resident. `lds_for` gives the dynamic LDS of a block from its size.
template <class Function, class Kernel>
inline hipError_t hipOccupancyMaxPotentialBlockSizeVariableSMemWithFlags(int* blocks, int* threads, Kernel kernel,
                                                                         Function lds_for, int most_threads = 0,
                                                                         unsigned flags = hipOccupancyDefault) {
  if (!blocks || !threads) return hipErrorInvalidValue;
  hipDeviceProp_t device;
  hipFuncAttributes attributes;
  if (const hipError_t error = hipGetDeviceProperties(&device, 0)) return error;
  if (const hipError_t error = hipFuncGetAttributes(&attributes, (const void*)kernel)) return error;
  if (most_threads <= 0 || most_threads > attributes.maxThreadsPerBlock) most_threads = attributes.maxThreadsPerBlock;

  *blocks = 0;
  *threads = 0;
  int most_resident = 0;
  for (int waves = (most_threads + device.warpSize - 1) / device.warpSize; waves > 0; --waves) {
    const int whole_waves = waves * device.warpSize;
    const int size = whole_waves < most_threads ? whole_waves : most_threads;
    int fitting = 0;
    const hipError_t error = hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&fitting, (const void*)kernel, size,
                                                                                   lds_for(size), flags);
    if (error) return error;
    if (fitting * size <= most_resident) continue;
    most_resident = fitting * size;
    *blocks = fitting * device.multiProcessorCount;
    *threads = size;
  }
  return hipSuccess;
}

template <class Function, class Kernel>
inline hipError_t hipOccupancyMaxPotentialBlockSizeVariableSMem(int* blocks, int* threads, Kernel kernel,
                                                                Function lds_for, int most_threads = 0) {
  return hipOccupancyMaxPotentialBlockSizeVariableSMemWithFlags(blocks, threads, kernel, lds_for, most_threads);
}
#endif
