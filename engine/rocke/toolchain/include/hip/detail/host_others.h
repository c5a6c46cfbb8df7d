// The names of the rest of the host API: textures, arrays, interop, virtual memory and the like. `rocke run` models
// none of them, and stops a program that calls one. They take any arguments. For their structs, use ROCm's own headers.
#pragma once

#include <hip/detail/host_functions.h>

typedef struct __rocke_texture* hipTextureObject_t;
typedef struct __rocke_surface* hipSurfaceObject_t;
typedef struct {
  char bytes[64];
} hipIpcMemHandle_t, hipIpcEventHandle_t;

#ifdef __cplusplus
#define __ROCKE_ANY ...
extern "C" {
#else
#define __ROCKE_ANY
#endif

// clang-format off
hipError_t hipArray3DCreate(__ROCKE_ANY), hipArray3DGetDescriptor(__ROCKE_ANY), hipArrayCreate(__ROCKE_ANY),
    hipArrayDestroy(__ROCKE_ANY), hipArrayGetDescriptor(__ROCKE_ANY), hipArrayGetInfo(__ROCKE_ANY),
    hipBindTexture(__ROCKE_ANY), hipBindTexture2D(__ROCKE_ANY), hipBindTextureToArray(__ROCKE_ANY),
    hipBindTextureToMipmappedArray(__ROCKE_ANY), hipCreateSurfaceObject(__ROCKE_ANY),
    hipCreateTextureObject(__ROCKE_ANY), hipCtxDisablePeerAccess(__ROCKE_ANY), hipCtxEnablePeerAccess(__ROCKE_ANY),
    hipCtxGetApiVersion(__ROCKE_ANY), hipCtxGetCacheConfig(__ROCKE_ANY), hipCtxGetDevice(__ROCKE_ANY),
    hipCtxGetFlags(__ROCKE_ANY), hipCtxGetSharedMemConfig(__ROCKE_ANY), hipCtxPopCurrent(__ROCKE_ANY),
    hipCtxPushCurrent(__ROCKE_ANY), hipCtxSetCacheConfig(__ROCKE_ANY), hipCtxSetSharedMemConfig(__ROCKE_ANY),
    hipCtxSynchronize(__ROCKE_ANY), hipDestroyExternalMemory(__ROCKE_ANY), hipDestroyExternalSemaphore(__ROCKE_ANY),
    hipDestroySurfaceObject(__ROCKE_ANY), hipDestroyTextureObject(__ROCKE_ANY), hipDeviceGetByPCIBusId(__ROCKE_ANY),
    hipDeviceGetCacheConfig(__ROCKE_ANY), hipDeviceGetGraphMemAttribute(__ROCKE_ANY),
    hipDeviceGetP2PAttribute(__ROCKE_ANY), hipDeviceGetSharedMemConfig(__ROCKE_ANY),
    hipDeviceGetTexture1DLinearMaxWidth(__ROCKE_ANY), hipDeviceGraphMemTrim(__ROCKE_ANY),
    hipDevicePrimaryCtxGetState(__ROCKE_ANY), hipDevicePrimaryCtxReset(__ROCKE_ANY),
    hipDevicePrimaryCtxSetFlags(__ROCKE_ANY), hipDeviceSetGraphMemAttribute(__ROCKE_ANY),
    hipDeviceSetMemPool(__ROCKE_ANY), hipDrvGetErrorName(__ROCKE_ANY), hipDrvGetErrorString(__ROCKE_ANY),
    hipDrvGraphAddMemFreeNode(__ROCKE_ANY), hipDrvGraphAddMemcpyNode(__ROCKE_ANY),
    hipDrvGraphAddMemsetNode(__ROCKE_ANY), hipDrvGraphExecMemcpyNodeSetParams(__ROCKE_ANY),
    hipDrvGraphExecMemsetNodeSetParams(__ROCKE_ANY), hipDrvGraphMemcpyNodeGetParams(__ROCKE_ANY),
    hipDrvGraphMemcpyNodeSetParams(__ROCKE_ANY), hipDrvPointerGetAttributes(__ROCKE_ANY),
    hipEventRecordWithFlags(__ROCKE_ANY), hipExtGetLinkTypeAndHopCount(__ROCKE_ANY),
    hipExtLaunchMultiKernelMultiDevice(__ROCKE_ANY), hipExtStreamCreateWithCUMask(__ROCKE_ANY),
    hipExtStreamGetCUMask(__ROCKE_ANY), hipExternalMemoryGetMappedBuffer(__ROCKE_ANY),
    hipExternalMemoryGetMappedMipmappedArray(__ROCKE_ANY), hipFreeArray(__ROCKE_ANY),
    hipFreeMipmappedArray(__ROCKE_ANY), hipFuncGetAttribute(__ROCKE_ANY), hipFuncSetSharedMemConfig(__ROCKE_ANY),
    hipGetChannelDesc(__ROCKE_ANY), hipGetFuncBySymbol(__ROCKE_ANY), hipGetMipmappedArrayLevel(__ROCKE_ANY),
    hipGetProcAddress(__ROCKE_ANY), hipGetTextureAlignmentOffset(__ROCKE_ANY),
    hipGetTextureObjectResourceDesc(__ROCKE_ANY), hipGetTextureObjectResourceViewDesc(__ROCKE_ANY),
    hipGetTextureObjectTextureDesc(__ROCKE_ANY), hipGetTextureReference(__ROCKE_ANY),
    hipGraphAddBatchMemOpNode(__ROCKE_ANY), hipGraphAddEventRecordNode(__ROCKE_ANY),
    hipGraphAddEventWaitNode(__ROCKE_ANY), hipGraphAddExternalSemaphoresSignalNode(__ROCKE_ANY),
    hipGraphAddExternalSemaphoresWaitNode(__ROCKE_ANY), hipGraphAddMemAllocNode(__ROCKE_ANY),
    hipGraphAddMemFreeNode(__ROCKE_ANY), hipGraphAddMemcpyNodeFromSymbol(__ROCKE_ANY),
    hipGraphAddMemcpyNodeToSymbol(__ROCKE_ANY), hipGraphAddNode(__ROCKE_ANY),
    hipGraphBatchMemOpNodeGetParams(__ROCKE_ANY), hipGraphBatchMemOpNodeSetParams(__ROCKE_ANY),
    hipGraphChildGraphNodeGetGraph(__ROCKE_ANY), hipGraphClone(__ROCKE_ANY), hipGraphDebugDotPrint(__ROCKE_ANY),
    hipGraphDestroyNode(__ROCKE_ANY), hipGraphEventRecordNodeGetEvent(__ROCKE_ANY),
    hipGraphEventRecordNodeSetEvent(__ROCKE_ANY), hipGraphEventWaitNodeGetEvent(__ROCKE_ANY),
    hipGraphEventWaitNodeSetEvent(__ROCKE_ANY), hipGraphExecBatchMemOpNodeSetParams(__ROCKE_ANY),
    hipGraphExecChildGraphNodeSetParams(__ROCKE_ANY), hipGraphExecEventRecordNodeSetEvent(__ROCKE_ANY),
    hipGraphExecEventWaitNodeSetEvent(__ROCKE_ANY), hipGraphExecExternalSemaphoresSignalNodeSetParams(__ROCKE_ANY),
    hipGraphExecExternalSemaphoresWaitNodeSetParams(__ROCKE_ANY), hipGraphExecGetFlags(__ROCKE_ANY),
    hipGraphExecHostNodeSetParams(__ROCKE_ANY), hipGraphExecMemcpyNodeSetParams(__ROCKE_ANY),
    hipGraphExecMemcpyNodeSetParams1D(__ROCKE_ANY), hipGraphExecMemcpyNodeSetParamsFromSymbol(__ROCKE_ANY),
    hipGraphExecMemcpyNodeSetParamsToSymbol(__ROCKE_ANY), hipGraphExecMemsetNodeSetParams(__ROCKE_ANY),
    hipGraphExecNodeSetParams(__ROCKE_ANY), hipGraphExternalSemaphoresSignalNodeGetParams(__ROCKE_ANY),
    hipGraphExternalSemaphoresSignalNodeSetParams(__ROCKE_ANY),
    hipGraphExternalSemaphoresWaitNodeGetParams(__ROCKE_ANY), hipGraphExternalSemaphoresWaitNodeSetParams(__ROCKE_ANY),
    hipGraphGetEdges(__ROCKE_ANY), hipGraphGetRootNodes(__ROCKE_ANY), hipGraphHostNodeGetParams(__ROCKE_ANY),
    hipGraphHostNodeSetParams(__ROCKE_ANY), hipGraphInstantiateWithParams(__ROCKE_ANY),
    hipGraphKernelNodeCopyAttributes(__ROCKE_ANY), hipGraphKernelNodeGetAttribute(__ROCKE_ANY),
    hipGraphKernelNodeGetParams(__ROCKE_ANY), hipGraphKernelNodeSetAttribute(__ROCKE_ANY),
    hipGraphMemAllocNodeGetParams(__ROCKE_ANY), hipGraphMemFreeNodeGetParams(__ROCKE_ANY),
    hipGraphMemcpyNodeGetParams(__ROCKE_ANY), hipGraphMemcpyNodeSetParams(__ROCKE_ANY),
    hipGraphMemcpyNodeSetParams1D(__ROCKE_ANY), hipGraphMemcpyNodeSetParamsFromSymbol(__ROCKE_ANY),
    hipGraphMemcpyNodeSetParamsToSymbol(__ROCKE_ANY), hipGraphMemsetNodeGetParams(__ROCKE_ANY),
    hipGraphMemsetNodeSetParams(__ROCKE_ANY), hipGraphNodeFindInClone(__ROCKE_ANY),
    hipGraphNodeGetDependencies(__ROCKE_ANY), hipGraphNodeGetDependentNodes(__ROCKE_ANY),
    hipGraphNodeGetEnabled(__ROCKE_ANY), hipGraphNodeGetType(__ROCKE_ANY), hipGraphNodeSetEnabled(__ROCKE_ANY),
    hipGraphNodeSetParams(__ROCKE_ANY), hipGraphReleaseUserObject(__ROCKE_ANY), hipGraphRemoveDependencies(__ROCKE_ANY),
    hipGraphRetainUserObject(__ROCKE_ANY), hipGraphicsMapResources(__ROCKE_ANY),
    hipGraphicsResourceGetMappedPointer(__ROCKE_ANY), hipGraphicsSubResourceGetMappedArray(__ROCKE_ANY),
    hipGraphicsUnmapResources(__ROCKE_ANY), hipGraphicsUnregisterResource(__ROCKE_ANY),
    hipImportExternalMemory(__ROCKE_ANY), hipImportExternalSemaphore(__ROCKE_ANY), hipIpcCloseMemHandle(__ROCKE_ANY),
    hipIpcGetEventHandle(__ROCKE_ANY), hipIpcGetMemHandle(__ROCKE_ANY), hipIpcOpenEventHandle(__ROCKE_ANY),
    hipIpcOpenMemHandle(__ROCKE_ANY), hipLaunchByPtr(__ROCKE_ANY), hipLaunchCooperativeKernelMultiDevice(__ROCKE_ANY),
    hipLinkAddData(__ROCKE_ANY), hipLinkAddFile(__ROCKE_ANY), hipLinkComplete(__ROCKE_ANY), hipLinkCreate(__ROCKE_ANY),
    hipLinkDestroy(__ROCKE_ANY), hipMalloc3DArray(__ROCKE_ANY), hipMallocArray(__ROCKE_ANY),
    hipMallocMipmappedArray(__ROCKE_ANY), hipMemAddressFree(__ROCKE_ANY), hipMemAddressReserve(__ROCKE_ANY),
    hipMemCreate(__ROCKE_ANY), hipMemExportToShareableHandle(__ROCKE_ANY), hipMemGetAccess(__ROCKE_ANY),
    hipMemGetAllocationGranularity(__ROCKE_ANY), hipMemGetAllocationPropertiesFromHandle(__ROCKE_ANY),
    hipMemImportFromShareableHandle(__ROCKE_ANY), hipMemMap(__ROCKE_ANY), hipMemMapArrayAsync(__ROCKE_ANY),
    hipMemPoolExportPointer(__ROCKE_ANY), hipMemPoolExportToShareableHandle(__ROCKE_ANY),
    hipMemPoolGetAccess(__ROCKE_ANY), hipMemPoolGetAttribute(__ROCKE_ANY),
    hipMemPoolImportFromShareableHandle(__ROCKE_ANY), hipMemPoolImportPointer(__ROCKE_ANY),
    hipMemPoolSetAccess(__ROCKE_ANY), hipMemRangeGetAttribute(__ROCKE_ANY), hipMemRangeGetAttributes(__ROCKE_ANY),
    hipMemRelease(__ROCKE_ANY), hipMemRetainAllocationHandle(__ROCKE_ANY), hipMemSetAccess(__ROCKE_ANY),
    hipMemUnmap(__ROCKE_ANY), hipMemcpy2DArrayToArray(__ROCKE_ANY), hipMemcpy2DFromArray(__ROCKE_ANY),
    hipMemcpy2DFromArrayAsync(__ROCKE_ANY), hipMemcpy2DToArray(__ROCKE_ANY), hipMemcpy2DToArrayAsync(__ROCKE_ANY),
    hipMemcpyAtoA(__ROCKE_ANY), hipMemcpyAtoD(__ROCKE_ANY), hipMemcpyAtoH(__ROCKE_ANY), hipMemcpyAtoHAsync(__ROCKE_ANY),
    hipMemcpyDtoA(__ROCKE_ANY), hipMemcpyFromArray(__ROCKE_ANY), hipMemcpyHtoA(__ROCKE_ANY),
    hipMemcpyHtoAAsync(__ROCKE_ANY), hipMemcpyToArray(__ROCKE_ANY), hipMipmappedArrayCreate(__ROCKE_ANY),
    hipMipmappedArrayDestroy(__ROCKE_ANY), hipMipmappedArrayGetLevel(__ROCKE_ANY), hipModuleGetTexRef(__ROCKE_ANY),
    hipModuleLaunchCooperativeKernelMultiDevice(__ROCKE_ANY),
    hipModuleOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(__ROCKE_ANY),
    hipModuleOccupancyMaxPotentialBlockSizeWithFlags(__ROCKE_ANY), hipPointerGetAttribute(__ROCKE_ANY),
    hipPointerSetAttribute(__ROCKE_ANY), hipSetValidDevices(__ROCKE_ANY), hipSetupArgument(__ROCKE_ANY),
    hipSignalExternalSemaphoresAsync(__ROCKE_ANY), hipStreamBatchMemOp(__ROCKE_ANY),
    hipStreamBeginCaptureToGraph(__ROCKE_ANY), hipStreamGetCaptureInfo_v2(__ROCKE_ANY),
    hipStreamUpdateCaptureDependencies(__ROCKE_ANY), hipStreamWaitValue32(__ROCKE_ANY),
    hipStreamWaitValue64(__ROCKE_ANY), hipStreamWriteValue32(__ROCKE_ANY), hipStreamWriteValue64(__ROCKE_ANY),
    hipTexObjectCreate(__ROCKE_ANY), hipTexObjectDestroy(__ROCKE_ANY), hipTexObjectGetResourceDesc(__ROCKE_ANY),
    hipTexObjectGetResourceViewDesc(__ROCKE_ANY), hipTexObjectGetTextureDesc(__ROCKE_ANY),
    hipTexRefGetAddress(__ROCKE_ANY), hipTexRefGetAddressMode(__ROCKE_ANY), hipTexRefGetArray(__ROCKE_ANY),
    hipTexRefGetBorderColor(__ROCKE_ANY), hipTexRefGetFilterMode(__ROCKE_ANY), hipTexRefGetFlags(__ROCKE_ANY),
    hipTexRefGetFormat(__ROCKE_ANY), hipTexRefGetMaxAnisotropy(__ROCKE_ANY), hipTexRefGetMipMappedArray(__ROCKE_ANY),
    hipTexRefGetMipmapFilterMode(__ROCKE_ANY), hipTexRefGetMipmapLevelBias(__ROCKE_ANY),
    hipTexRefGetMipmapLevelClamp(__ROCKE_ANY), hipTexRefSetAddress(__ROCKE_ANY), hipTexRefSetAddress2D(__ROCKE_ANY),
    hipTexRefSetAddressMode(__ROCKE_ANY), hipTexRefSetArray(__ROCKE_ANY), hipTexRefSetBorderColor(__ROCKE_ANY),
    hipTexRefSetFilterMode(__ROCKE_ANY), hipTexRefSetFlags(__ROCKE_ANY), hipTexRefSetFormat(__ROCKE_ANY),
    hipTexRefSetMaxAnisotropy(__ROCKE_ANY), hipTexRefSetMipmapFilterMode(__ROCKE_ANY),
    hipTexRefSetMipmapLevelBias(__ROCKE_ANY), hipTexRefSetMipmapLevelClamp(__ROCKE_ANY),
    hipTexRefSetMipmappedArray(__ROCKE_ANY), hipUnbindTexture(__ROCKE_ANY), hipUserObjectCreate(__ROCKE_ANY),
    hipUserObjectRelease(__ROCKE_ANY), hipUserObjectRetain(__ROCKE_ANY), hipWaitExternalSemaphoresAsync(__ROCKE_ANY);
// clang-format on

#ifdef __cplusplus
}
#endif
#undef __ROCKE_ANY
