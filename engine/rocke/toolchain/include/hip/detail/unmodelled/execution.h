// Contexts, work on several devices, streams that watch memory, attributes of launches, and linking at run time.
#pragma once

// Contexts

hipError_t hipCtxPushCurrent(hipCtx_t);
hipError_t hipCtxPopCurrent(hipCtx_t*);
hipError_t hipCtxGetApiVersion(hipCtx_t, unsigned* version);
hipError_t hipCtxGetFlags(unsigned* flags);
hipError_t hipCtxGetCacheConfig(hipFuncCache_t*);
hipError_t hipCtxSetCacheConfig(hipFuncCache_t);
hipError_t hipCtxGetSharedMemConfig(hipSharedMemConfig*);
hipError_t hipCtxSetSharedMemConfig(hipSharedMemConfig);
hipError_t hipDevicePrimaryCtxGetState(hipDevice_t, unsigned* flags, int* is_active);
hipError_t hipDevicePrimaryCtxSetFlags(hipDevice_t, unsigned flags);
hipError_t hipDevicePrimaryCtxReset(hipDevice_t);

// Several devices

#define hipCooperativeLaunchMultiDeviceNoPreSync 1
#define hipCooperativeLaunchMultiDeviceNoPostSync 2

typedef enum hipDeviceP2PAttr {
  hipDevP2PAttrPerformanceRank,
  hipDevP2PAttrAccessSupported,
  hipDevP2PAttrNativeAtomicSupported,
  hipDevP2PAttrHipArrayAccessSupported
} hipDeviceP2PAttr;

typedef struct hipLaunchParams_t {
  void* func;
  dim3 gridDim, blockDim;
  void** args;
  size_t sharedMem;
  hipStream_t stream;
} hipLaunchParams;

typedef struct hipFunctionLaunchParams_t {
  hipFunction_t function;
  unsigned gridDimX, gridDimY, gridDimZ, blockDimX, blockDimY, blockDimZ, sharedMemBytes;
  hipStream_t hStream;
  void** kernelParams;
} hipFunctionLaunchParams;

hipError_t hipSetValidDevices(int* devices, int count);
hipError_t hipDeviceGetByPCIBusId(int* device, const char* name);
hipError_t hipDeviceGetP2PAttribute(int* value, hipDeviceP2PAttr, int from, int to);
hipError_t hipExtGetLinkTypeAndHopCount(int from, int to, uint32_t* type, uint32_t* hops);
hipError_t hipCtxEnablePeerAccess(hipCtx_t peer, unsigned flags);
hipError_t hipCtxDisablePeerAccess(hipCtx_t peer);
hipError_t hipExtLaunchMultiKernelMultiDevice(hipLaunchParams*, int count, unsigned flags);
hipError_t hipLaunchCooperativeKernelMultiDevice(hipLaunchParams*, int count, unsigned flags);
hipError_t hipModuleLaunchCooperativeKernelMultiDevice(hipFunctionLaunchParams*, unsigned count, unsigned flags);

// Streams

#define hipStreamWaitValueGte 0
#define hipStreamWaitValueEq 1
#define hipStreamWaitValueAnd 2
#define hipStreamWaitValueNor 3

typedef enum hipStreamBatchMemOpType {
  hipStreamMemOpWaitValue32 = 1,
  hipStreamMemOpWriteValue32,
  hipStreamMemOpFlushRemoteWrites,
  hipStreamMemOpWaitValue64,
  hipStreamMemOpWriteValue64,
  hipStreamMemOpBarrier
} hipStreamBatchMemOpType;

typedef union hipStreamBatchMemOpParams_union {
  hipStreamBatchMemOpType operation;
  struct {
    hipStreamBatchMemOpType operation;
    hipDeviceptr_t address;
    union {
      uint32_t value;
      uint64_t value64;
    };
    unsigned flags;
    hipDeviceptr_t alias;
  } waitValue, writeValue;
  struct {
    hipStreamBatchMemOpType operation;
    unsigned flags;
  } flushRemoteWrites, memoryBarrier;
  uint64_t pad[6];
} hipStreamBatchMemOpParams;

hipError_t hipStreamWaitValue32(hipStream_t, void* place, uint32_t value, unsigned test,
                                uint32_t mask __ROCKE_DEFAULT(~0u));
hipError_t hipStreamWaitValue64(hipStream_t, void* place, uint64_t value, unsigned test,
                                uint64_t mask __ROCKE_DEFAULT(UINT64_MAX));
hipError_t hipStreamWriteValue32(hipStream_t, void* place, uint32_t value, unsigned flags);
hipError_t hipStreamWriteValue64(hipStream_t, void* place, uint64_t value, unsigned flags);
hipError_t hipStreamBatchMemOp(hipStream_t, unsigned count, hipStreamBatchMemOpParams*, unsigned flags);
hipError_t hipExtStreamCreateWithCUMask(hipStream_t*, uint32_t words, const uint32_t* mask);
hipError_t hipExtStreamGetCUMask(hipStream_t, uint32_t words, uint32_t* mask);

// Attributes of a launch, of a stream or of a kernel's node in a graph

typedef enum hipLaunchAttributeID {
  hipLaunchAttributeAccessPolicyWindow = 1,
  hipLaunchAttributeCooperative,
  hipLaunchAttributeSynchronizationPolicy,
  hipLaunchAttributePriority = 8,
  hipLaunchAttributeMemSyncDomainMap,
  hipLaunchAttributeMemSyncDomain,
  hipLaunchAttributeMax
} hipLaunchAttributeID;

typedef enum hipAccessProperty {
  hipAccessPropertyNormal,
  hipAccessPropertyStreaming,
  hipAccessPropertyPersisting
} hipAccessProperty;

typedef enum hipSynchronizationPolicy {
  hipSyncPolicyAuto = 1,
  hipSyncPolicySpin,
  hipSyncPolicyYield,
  hipSyncPolicyBlockingSync
} hipSynchronizationPolicy;

typedef enum hipLaunchMemSyncDomain {
  hipLaunchMemSyncDomainDefault,
  hipLaunchMemSyncDomainRemote
} hipLaunchMemSyncDomain;

typedef struct hipLaunchMemSyncDomainMap {
  unsigned char default_, remote;
} hipLaunchMemSyncDomainMap;

typedef struct hipAccessPolicyWindow {
  void* base_ptr;
  hipAccessProperty hitProp;
  float hitRatio;
  hipAccessProperty missProp;
  size_t num_bytes;
} hipAccessPolicyWindow;

typedef union hipLaunchAttributeValue {
  char pad[64];
  hipAccessPolicyWindow accessPolicyWindow;
  int cooperative, priority;
  hipSynchronizationPolicy syncPolicy;
  hipLaunchMemSyncDomainMap memSyncDomainMap;
  hipLaunchMemSyncDomain memSyncDomain;
} hipLaunchAttributeValue;

// The launch that `<<<>>>` once became

hipError_t hipSetupArgument(const void* value, size_t size, size_t offset);
hipError_t hipLaunchByPtr(const void* kernel);

// Linking

typedef struct ihipLinkState_t* hipLinkState_t;

typedef enum hipJitInputType {
  hipJitInputCubin,
  hipJitInputPtx,
  hipJitInputFatBinary,
  hipJitInputObject,
  hipJitInputLibrary,
  hipJitInputNvvm,
  hipJitNumLegacyInputTypes,
  hipJitInputLLVMBitcode = 100,
  hipJitInputLLVMBundledBitcode,
  hipJitInputLLVMArchivesOfBundledBitcode,
  hipJitInputSpirv,
  hipJitNumInputTypes = 10
} hipJitInputType;

typedef enum hipJitCacheMode { hipJitCacheOptionNone, hipJitCacheOptionCG, hipJitCacheOptionCA } hipJitCacheMode;
typedef enum hipJitFallback { hipJitPreferPTX, hipJitPreferBinary } hipJitFallback;
typedef enum hipDriverProcAddressQueryResult {
  HIP_GET_PROC_ADDRESS_SUCCESS,
  HIP_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND,
  HIP_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT
} hipDriverProcAddressQueryResult;

hipError_t hipLinkCreate(unsigned count, hipJitOption*, void** values, hipLinkState_t*);
hipError_t hipLinkAddData(hipLinkState_t, hipJitInputType, void* data, size_t size, const char* name, unsigned count,
                          hipJitOption*, void** values);
hipError_t hipLinkAddFile(hipLinkState_t, hipJitInputType, const char* path, unsigned count, hipJitOption*,
                          void** values);
hipError_t hipLinkComplete(hipLinkState_t, void** image, size_t* size);
hipError_t hipLinkDestroy(hipLinkState_t);
hipError_t hipGetProcAddress(const char* name, void** function, int version, uint64_t flags,
                             hipDriverProcAddressQueryResult* __ROCKE_DEFAULT(0));

// Names, for profilers

const char* hipApiName(uint32_t number);
const char* hipKernelNameRef(const hipFunction_t);
const char* hipKernelNameRefByPtr(const void* kernel, hipStream_t);
