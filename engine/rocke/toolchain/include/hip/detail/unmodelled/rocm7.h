// The calls that came with ROCm 7.
#pragma once

// Launches that are described by a struct

typedef struct hipLaunchAttribute_st {
  hipLaunchAttributeID id;
  char pad[8 - sizeof(hipLaunchAttributeID)];
  union {
    hipLaunchAttributeValue val, value;
  };
} hipLaunchAttribute;

typedef struct hipLaunchConfig_st {
  dim3 gridDim, blockDim;
  size_t dynamicSmemBytes;
  hipStream_t stream;
  hipLaunchAttribute* attrs;
  unsigned numAttrs;
} hipLaunchConfig_t;

typedef struct HIP_LAUNCH_CONFIG_st {
  unsigned gridDimX, gridDimY, gridDimZ, blockDimX, blockDimY, blockDimZ, sharedMemBytes;
  hipStream_t hStream;
  hipLaunchAttribute* attrs;
  unsigned numAttrs;
} HIP_LAUNCH_CONFIG;

#define hipDrvLaunchAttribute hipLaunchAttribute
#define hipDrvLaunchAttributeID hipLaunchAttributeID
#define hipDrvLaunchAttributeValue hipLaunchAttributeValue
#define hipDrvLaunchAttributeCooperative hipLaunchAttributeCooperative

hipError_t hipLaunchKernelExC(const hipLaunchConfig_t*, const void* kernel, void** arguments);
hipError_t hipDrvLaunchKernelEx(const HIP_LAUNCH_CONFIG*, hipFunction_t, void** arguments, void** extra);

// Attributes of a stream

#define hipStreamAttrID hipLaunchAttributeID
#define hipStreamAttrValue hipLaunchAttributeValue
#define hipStreamAttributeAccessPolicyWindow hipLaunchAttributeAccessPolicyWindow
#define hipStreamAttributeMemSyncDomain hipLaunchAttributeMemSyncDomain
#define hipStreamAttributeMemSyncDomainMap hipLaunchAttributeMemSyncDomainMap
#define hipStreamAttributePriority hipLaunchAttributePriority
#define hipStreamAttributeSynchronizationPolicy hipLaunchAttributeSynchronizationPolicy

hipError_t hipStreamGetAttribute(hipStream_t, hipLaunchAttributeID, hipLaunchAttributeValue*);
hipError_t hipStreamSetAttribute(hipStream_t, hipLaunchAttributeID, const hipLaunchAttributeValue*);
hipError_t hipStreamGetId(hipStream_t, unsigned long long* id);

// Libraries and modules

#define hipEnableDefault 0
#define hipEnableLegacyStream 1
#define hipEnablePerThreadDefaultStream 2

typedef struct ihipLibrary_t* hipLibrary_t;
typedef struct ihipKernel_t* hipKernel_t;

typedef enum hipLibraryOption_e {
  hipLibraryHostUniversalFunctionAndDataTable,
  hipLibraryBinaryIsPreserved
} hipLibraryOption;

typedef enum hipDriverEntryPointQueryResult {
  hipDriverEntryPointSuccess,
  hipDriverEntryPointSymbolNotFound,
  hipDriverEntryPointVersionNotSufficent
} hipDriverEntryPointQueryResult;

hipError_t hipLibraryLoadData(hipLibrary_t*, const void* image, hipJitOption**, void** jit_values, unsigned jit_count,
                              hipLibraryOption**, void** values, unsigned count);
hipError_t hipLibraryLoadFromFile(hipLibrary_t*, const char* path, hipJitOption**, void** jit_values,
                                  unsigned jit_count, hipLibraryOption**, void** values, unsigned count);
hipError_t hipLibraryGetKernel(hipKernel_t*, hipLibrary_t, const char* name);
hipError_t hipLibraryGetKernelCount(unsigned* count, hipLibrary_t);
hipError_t hipLibraryUnload(hipLibrary_t);
hipError_t hipModuleLoadFatBinary(hipModule_t*, const void* bundle);
hipError_t hipModuleGetFunctionCount(unsigned* count, hipModule_t);
hipError_t hipGetDriverEntryPoint(const char* name, void** function, unsigned long long flags,
                                  hipDriverEntryPointQueryResult* __ROCKE_DEFAULT(0));

// Memory

typedef enum hipMemRangeHandleType {
  hipMemRangeHandleTypeDmaBufFd = 1,
  hipMemRangeHandleTypeMax = INT32_MAX
} hipMemRangeHandleType;

typedef enum hipMemRangeFlags {
  hipMemRangeFlagDmaBufMappingTypePcie = 1,
  hipMemRangeFlagsMax = INT32_MAX
} hipMemRangeFlags;

typedef enum hipMemcpyFlags { hipMemcpyFlagDefault, hipMemcpyFlagPreferOverlapWithCompute } hipMemcpyFlags;
typedef enum hipMemcpySrcAccessOrder {
  hipMemcpySrcAccessOrderInvalid,
  hipMemcpySrcAccessOrderStream,
  hipMemcpySrcAccessOrderDuringApiCall,
  hipMemcpySrcAccessOrderAny,
  hipMemcpySrcAccessOrderMax = INT32_MAX
} hipMemcpySrcAccessOrder;

typedef enum hipMemcpy3DOperandType {
  hipMemcpyOperandTypePointer = 1,
  hipMemcpyOperandTypeArray,
  hipMemcpyOperandTypeMax = INT32_MAX
} hipMemcpy3DOperandType;

typedef struct hipOffset3D {
  size_t x, y, z;
} hipOffset3D;

typedef struct hipMemcpy3DOperand {
  hipMemcpy3DOperandType type;
  union {
    struct {
      void* ptr;
      size_t rowLength, layerHeight;
      hipMemLocation locHint;
    } ptr;
    struct {
      hipArray_t array;
      hipOffset3D offset;
    } array;
  } op;
} hipMemcpy3DOperand;

typedef struct hipMemcpyAttributes {
  hipMemcpySrcAccessOrder srcAccessOrder;
  hipMemLocation srcLocHint, dstLocHint;
  unsigned flags;
} hipMemcpyAttributes;

typedef struct hipMemcpy3DBatchOp {
  hipMemcpy3DOperand src, dst;
  hipExtent extent;
  hipMemcpySrcAccessOrder srcAccessOrder;
  unsigned flags;
} hipMemcpy3DBatchOp;

typedef struct hipMemcpy3DPeerParms {
  hipArray_t srcArray;
  hipPos srcPos;
  hipPitchedPtr srcPtr;
  int srcDevice;
  hipArray_t dstArray;
  hipPos dstPos;
  hipPitchedPtr dstPtr;
  int dstDevice;
  hipExtent extent;
} hipMemcpy3DPeerParms;

hipError_t hipMemAdvise_v2(const void* start, size_t size, hipMemoryAdvise, hipMemLocation);
hipError_t hipMemPrefetchAsync_v2(const void* start, size_t size, hipMemLocation, unsigned flags,
                                  hipStream_t __ROCKE_DEFAULT(0));
hipError_t hipMemGetHandleForAddressRange(void* handle, hipDeviceptr_t start, size_t size, hipMemRangeHandleType,
                                          unsigned long long flags);
hipError_t hipMemcpyBatchAsync(void** to, void** from, size_t* sizes, size_t count, hipMemcpyAttributes*,
                               size_t* first_copies, size_t kinds, size_t* failed, hipStream_t __ROCKE_DEFAULT(0));
hipError_t hipMemcpy3DBatchAsync(size_t count, hipMemcpy3DBatchOp*, size_t* failed, unsigned long long flags,
                                 hipStream_t __ROCKE_DEFAULT(0));
hipError_t hipMemcpy3DPeer(hipMemcpy3DPeerParms*);
hipError_t hipMemcpy3DPeerAsync(hipMemcpy3DPeerParms*, hipStream_t __ROCKE_DEFAULT(0));

hipError_t hipMemsetD2D8(hipDeviceptr_t to, size_t pitch, unsigned char value, size_t width, size_t height);
hipError_t hipMemsetD2D8Async(hipDeviceptr_t to, size_t pitch, unsigned char value, size_t width, size_t height,
                              hipStream_t __ROCKE_DEFAULT(0));
hipError_t hipMemsetD2D16(hipDeviceptr_t to, size_t pitch, unsigned short value, size_t width, size_t height);
hipError_t hipMemsetD2D16Async(hipDeviceptr_t to, size_t pitch, unsigned short value, size_t width, size_t height,
                               hipStream_t __ROCKE_DEFAULT(0));
hipError_t hipMemsetD2D32(hipDeviceptr_t to, size_t pitch, unsigned value, size_t width, size_t height);
hipError_t hipMemsetD2D32Async(hipDeviceptr_t to, size_t pitch, unsigned value, size_t width, size_t height,
                               hipStream_t __ROCKE_DEFAULT(0));
