// The host API, declared so that a program's host code parses. That code is never compiled, so most functions here
// take any arguments.
#pragma once

#include <hip/hip_vector_types.h>

enum hipError_t {
  hipSuccess,
  hipErrorInvalidValue,
  hipErrorOutOfMemory,
  hipErrorMemoryAllocation = hipErrorOutOfMemory,
  hipErrorInvalidConfiguration = 9,
  hipErrorNoDevice = 100,
  hipErrorInvalidDevice,
  hipErrorNotReady = 600,
  hipErrorLaunchFailure = 719,
  hipErrorNotSupported = 801,
  hipErrorUnknown = 999
};
enum hipMemcpyKind {
  hipMemcpyHostToHost,
  hipMemcpyHostToDevice,
  hipMemcpyDeviceToHost,
  hipMemcpyDeviceToDevice,
  hipMemcpyDefault
};
enum hipDeviceAttribute_t {
  hipDeviceAttributeMaxThreadsPerBlock,
  hipDeviceAttributeMaxSharedMemoryPerBlock,
  hipDeviceAttributeMultiprocessorCount,
  hipDeviceAttributeWarpSize,
  hipDeviceAttributeClockRate
};
enum hipFuncAttribute { hipFuncAttributeMaxDynamicSharedMemorySize, hipFuncAttributePreferredSharedMemoryCarveout };
enum hipStreamCaptureMode { hipStreamCaptureModeGlobal, hipStreamCaptureModeThreadLocal, hipStreamCaptureModeRelaxed };
enum : unsigned {
  hipStreamDefault,
  hipStreamNonBlocking,
  hipEventDefault,
  hipEventBlockingSync,
  hipEventDisableTiming,
  hipHostMallocDefault,
  hipHostMallocMapped,
  hipHostRegisterDefault,
  hipMemAttachGlobal
};

using hipStream_t = struct ihipStream_t*;
using hipEvent_t = struct ihipEvent_t*;
using hipGraph_t = struct ihipGraph*;
using hipGraphExec_t = struct hipGraphExec*;
using hipDeviceptr_t = void*;

struct hipDeviceProp_t {
  char name[256], gcnArchName[256];
  size_t totalGlobalMem, totalConstMem, sharedMemPerBlock, maxSharedMemoryPerMultiProcessor;
  int major, minor, warpSize, regsPerBlock, multiProcessorCount, l2CacheSize, clockRate, memoryClockRate,
      memoryBusWidth;
  int maxThreadsPerBlock, maxThreadsPerMultiProcessor, maxThreadsDim[3], maxGridSize[3], pciBusID, pciDeviceID;
};

// `<<<>>>` calls one of these, depending on the version of HIP that clang assumes.
extern "C" hipError_t hipConfigureCall(dim3 grid, dim3 block, size_t lds = 0, hipStream_t stream = nullptr);
extern "C" hipError_t __hipPushCallConfiguration(dim3 grid, dim3 block, size_t lds = 0, hipStream_t stream = nullptr);
#define hipLaunchKernelGGL(kernel, grid, block, lds, stream, ...) (kernel)<<<grid, block, lds, stream>>>(__VA_ARGS__)
#define HIP_KERNEL_NAME(...) __VA_ARGS__
#define HIP_SYMBOL(symbol) symbol

const char *hipGetErrorString(hipError_t), *hipGetErrorName(hipError_t);

hipError_t hipInit(...), hipGetLastError(), hipPeekAtLastError(), hipRuntimeGetVersion(...), hipDriverGetVersion(...);
hipError_t hipGetDevice(...), hipSetDevice(...), hipGetDeviceCount(...), hipGetDeviceProperties(...),
    hipDeviceGetAttribute(...), hipDeviceSynchronize(), hipDeviceReset();
hipError_t hipMalloc(...), hipMallocAsync(...), hipMallocManaged(...), hipMallocPitch(...), hipFree(...),
    hipFreeAsync(...), hipHostMalloc(...), hipHostAlloc(...), hipHostFree(...), hipHostRegister(...),
    hipHostUnregister(...), hipHostGetDevicePointer(...), hipMemGetInfo(...), hipMemPrefetchAsync(...);
hipError_t hipMemcpy(...), hipMemcpyAsync(...), hipMemcpy2D(...), hipMemcpyHtoD(...), hipMemcpyDtoH(...),
    hipMemcpyDtoD(...), hipMemcpyToSymbol(...), hipMemcpyToSymbolAsync(...), hipMemcpyFromSymbol(...),
    hipGetSymbolAddress(...), hipMemset(...), hipMemsetAsync(...);
hipError_t hipStreamCreate(...), hipStreamCreateWithFlags(...), hipStreamDestroy(...), hipStreamSynchronize(...),
    hipStreamQuery(...), hipStreamWaitEvent(...), hipStreamBeginCapture(...), hipStreamEndCapture(...);
hipError_t hipEventCreate(...), hipEventCreateWithFlags(...), hipEventDestroy(...), hipEventRecord(...),
    hipEventSynchronize(...), hipEventQuery(...), hipEventElapsedTime(...);
hipError_t hipGraphInstantiate(...), hipGraphLaunch(...), hipGraphDestroy(...), hipGraphExecDestroy(...);
hipError_t hipLaunchKernel(...), hipLaunchCooperativeKernel(...), hipFuncSetAttribute(...),
    hipOccupancyMaxActiveBlocksPerMultiprocessor(...), hipOccupancyMaxPotentialBlockSize(...);
