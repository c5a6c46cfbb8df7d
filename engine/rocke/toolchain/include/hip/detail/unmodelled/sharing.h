// Memory and signals that are shared with other processes, and with graphics APIs.
#pragma once

// Other processes

#define HIP_IPC_HANDLE_SIZE 64
#define hipIpcMemLazyEnablePeerAccess 1

typedef struct hipIpcMemHandle_st {
  char reserved[HIP_IPC_HANDLE_SIZE];
} hipIpcMemHandle_t;

typedef struct hipIpcEventHandle_st {
  char reserved[HIP_IPC_HANDLE_SIZE];
} hipIpcEventHandle_t;

typedef struct hipMemPoolPtrExportData {
  unsigned char reserved[64];
} hipMemPoolPtrExportData;

hipError_t hipIpcGetMemHandle(hipIpcMemHandle_t*, void* pointer);
hipError_t hipIpcOpenMemHandle(void** pointer, hipIpcMemHandle_t, unsigned flags);
hipError_t hipIpcCloseMemHandle(void* pointer);
hipError_t hipIpcGetEventHandle(hipIpcEventHandle_t*, hipEvent_t);
hipError_t hipIpcOpenEventHandle(hipEvent_t*, hipIpcEventHandle_t);
hipError_t hipMemExportToShareableHandle(void* shared, hipMemGenericAllocationHandle_t, hipMemAllocationHandleType,
                                         unsigned long long flags);
hipError_t hipMemImportFromShareableHandle(hipMemGenericAllocationHandle_t*, void* shared, hipMemAllocationHandleType);
hipError_t hipMemPoolExportToShareableHandle(void* shared, hipMemPool_t, hipMemAllocationHandleType, unsigned flags);
hipError_t hipMemPoolImportFromShareableHandle(hipMemPool_t*, void* shared, hipMemAllocationHandleType, unsigned flags);
hipError_t hipMemPoolExportPointer(hipMemPoolPtrExportData*, void* pointer);
hipError_t hipMemPoolImportPointer(void** pointer, hipMemPool_t, hipMemPoolPtrExportData*);

// Vulkan's and Direct3D's memory

#define hipExternalMemoryDedicated 1

typedef void* hipExternalMemory_t;

struct __rocke_win32_handle {
  void* handle;
  const void* name;
};

typedef enum hipExternalMemoryHandleType_enum {
  hipExternalMemoryHandleTypeOpaqueFd = 1,
  hipExternalMemoryHandleTypeOpaqueWin32,
  hipExternalMemoryHandleTypeOpaqueWin32Kmt,
  hipExternalMemoryHandleTypeD3D12Heap,
  hipExternalMemoryHandleTypeD3D12Resource,
  hipExternalMemoryHandleTypeD3D11Resource,
  hipExternalMemoryHandleTypeD3D11ResourceKmt,
  hipExternalMemoryHandleTypeNvSciBuf
} hipExternalMemoryHandleType;

typedef struct hipExternalMemoryHandleDesc_st {
  hipExternalMemoryHandleType type;
  union {
    int fd;
    struct __rocke_win32_handle win32;
    const void* nvSciBufObject;
  } handle;
  unsigned long long size;
  unsigned flags, reserved[16];
} hipExternalMemoryHandleDesc;

typedef struct hipExternalMemoryBufferDesc_st {
  unsigned long long offset, size;
  unsigned flags, reserved[16];
} hipExternalMemoryBufferDesc;

typedef struct hipExternalMemoryMipmappedArrayDesc_st {
  unsigned long long offset;
  hipChannelFormatDesc formatDesc;
  hipExtent extent;
  unsigned flags, numLevels;
} hipExternalMemoryMipmappedArrayDesc;

hipError_t hipImportExternalMemory(hipExternalMemory_t*, const hipExternalMemoryHandleDesc*);
hipError_t hipExternalMemoryGetMappedBuffer(void** pointer, hipExternalMemory_t, const hipExternalMemoryBufferDesc*);
hipError_t hipExternalMemoryGetMappedMipmappedArray(hipMipmappedArray_t*, hipExternalMemory_t,
                                                    const hipExternalMemoryMipmappedArrayDesc*);
hipError_t hipDestroyExternalMemory(hipExternalMemory_t);

// Their semaphores

typedef void* hipExternalSemaphore_t;

typedef enum hipExternalSemaphoreHandleType_enum {
  hipExternalSemaphoreHandleTypeOpaqueFd = 1,
  hipExternalSemaphoreHandleTypeOpaqueWin32,
  hipExternalSemaphoreHandleTypeOpaqueWin32Kmt,
  hipExternalSemaphoreHandleTypeD3D12Fence,
  hipExternalSemaphoreHandleTypeD3D11Fence,
  hipExternalSemaphoreHandleTypeNvSciSync,
  hipExternalSemaphoreHandleTypeKeyedMutex,
  hipExternalSemaphoreHandleTypeKeyedMutexKmt,
  hipExternalSemaphoreHandleTypeTimelineSemaphoreFd,
  hipExternalSemaphoreHandleTypeTimelineSemaphoreWin32
} hipExternalSemaphoreHandleType;

typedef struct hipExternalSemaphoreHandleDesc_st {
  hipExternalSemaphoreHandleType type;
  union {
    int fd;
    struct __rocke_win32_handle win32;
    const void* NvSciSyncObj;
  } handle;
  unsigned flags, reserved[16];
} hipExternalSemaphoreHandleDesc;

struct __rocke_fence {
  unsigned long long value;
};

union __rocke_nvsci_sync {
  void* fence;
  unsigned long long reserved;
};

typedef struct hipExternalSemaphoreSignalParams_st {
  struct {
    struct __rocke_fence fence;
    union __rocke_nvsci_sync nvSciSync;
    struct {
      unsigned long long key;
    } keyedMutex;
    unsigned reserved[12];
  } params;
  unsigned flags, reserved[16];
} hipExternalSemaphoreSignalParams;

typedef struct hipExternalSemaphoreWaitParams_st {
  struct {
    struct __rocke_fence fence;
    union __rocke_nvsci_sync nvSciSync;
    struct {
      unsigned long long key;
      unsigned timeoutMs;
    } keyedMutex;
    unsigned reserved[10];
  } params;
  unsigned flags, reserved[16];
} hipExternalSemaphoreWaitParams;

hipError_t hipImportExternalSemaphore(hipExternalSemaphore_t*, const hipExternalSemaphoreHandleDesc*);
hipError_t hipSignalExternalSemaphoresAsync(const hipExternalSemaphore_t*, const hipExternalSemaphoreSignalParams*,
                                            unsigned count, hipStream_t);
hipError_t hipWaitExternalSemaphoresAsync(const hipExternalSemaphore_t*, const hipExternalSemaphoreWaitParams*,
                                          unsigned count, hipStream_t);
hipError_t hipDestroyExternalSemaphore(hipExternalSemaphore_t);

// OpenGL's resources

typedef struct _hipGraphicsResource hipGraphicsResource, *hipGraphicsResource_t;

typedef enum hipGraphicsRegisterFlags {
  hipGraphicsRegisterFlagsNone = 0,
  hipGraphicsRegisterFlagsReadOnly = 1,
  hipGraphicsRegisterFlagsWriteDiscard = 2,
  hipGraphicsRegisterFlagsSurfaceLoadStore = 4,
  hipGraphicsRegisterFlagsTextureGather = 8
} hipGraphicsRegisterFlags;

hipError_t hipGraphicsMapResources(int count, hipGraphicsResource_t*, hipStream_t __ROCKE_DEFAULT(0));
hipError_t hipGraphicsResourceGetMappedPointer(void** pointer, size_t* size, hipGraphicsResource_t);
hipError_t hipGraphicsSubResourceGetMappedArray(hipArray_t*, hipGraphicsResource_t, unsigned index, unsigned level);
hipError_t hipGraphicsUnmapResources(int count, hipGraphicsResource_t*, hipStream_t __ROCKE_DEFAULT(0));
hipError_t hipGraphicsUnregisterResource(hipGraphicsResource_t);
