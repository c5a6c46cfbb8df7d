// The host's side of textures and surfaces. The driver's forms of the types are in capitals.
#pragma once

#define hipTextureType1D 0x01
#define hipTextureType2D 0x02
#define hipTextureType3D 0x03
#define hipTextureTypeCubemap 0x0C
#define hipTextureType1DLayered 0xF1
#define hipTextureType2DLayered 0xF2
#define hipTextureTypeCubemapLayered 0xFC
#define HIP_IMAGE_OBJECT_SIZE_DWORD 12
#define HIP_SAMPLER_OBJECT_SIZE_DWORD 8
#define HIP_SAMPLER_OBJECT_OFFSET_DWORD HIP_IMAGE_OBJECT_SIZE_DWORD
#define HIP_TEXTURE_OBJECT_SIZE_DWORD 20
#define HIP_TRSA_OVERRIDE_FORMAT 1
#define HIP_TRSF_READ_AS_INTEGER 1
#define HIP_TRSF_NORMALIZED_COORDINATES 2
#define HIP_TRSF_SRGB 16

typedef struct __hip_texture* hipTextureObject_t;
typedef struct __hip_surface* hipSurfaceObject_t;

// How a texture is sampled

typedef enum hipTextureAddressMode {
  hipAddressModeWrap,
  hipAddressModeClamp,
  hipAddressModeMirror,
  hipAddressModeBorder
} hipTextureAddressMode;

typedef enum HIPaddress_mode_enum {
  HIP_TR_ADDRESS_MODE_WRAP,
  HIP_TR_ADDRESS_MODE_CLAMP,
  HIP_TR_ADDRESS_MODE_MIRROR,
  HIP_TR_ADDRESS_MODE_BORDER
} HIPaddress_mode;

typedef enum hipTextureFilterMode { hipFilterModePoint, hipFilterModeLinear } hipTextureFilterMode;
typedef enum HIPfilter_mode_enum { HIP_TR_FILTER_MODE_POINT, HIP_TR_FILTER_MODE_LINEAR } HIPfilter_mode;
typedef enum hipTextureReadMode { hipReadModeElementType, hipReadModeNormalizedFloat } hipTextureReadMode;
enum hipSurfaceBoundaryMode { hipBoundaryModeZero, hipBoundaryModeTrap, hipBoundaryModeClamp };

typedef struct hipTextureDesc {
  hipTextureAddressMode addressMode[3];
  hipTextureFilterMode filterMode;
  hipTextureReadMode readMode;
  int sRGB;
  float borderColor[4];
  int normalizedCoords;
  unsigned maxAnisotropy;
  hipTextureFilterMode mipmapFilterMode;
  float mipmapLevelBias, minMipmapLevelClamp, maxMipmapLevelClamp;
} hipTextureDesc;

typedef struct HIP_TEXTURE_DESC_st {
  HIPaddress_mode addressMode[3];
  HIPfilter_mode filterMode;
  unsigned flags, maxAnisotropy;
  HIPfilter_mode mipmapFilterMode;
  float mipmapLevelBias, minMipmapLevelClamp, maxMipmapLevelClamp, borderColor[4];
  int reserved[12];
} HIP_TEXTURE_DESC;

// The memory behind it

typedef enum hipResourceType {
  hipResourceTypeArray,
  hipResourceTypeMipmappedArray,
  hipResourceTypeLinear,
  hipResourceTypePitch2D
} hipResourceType;

typedef enum HIPresourcetype_enum {
  HIP_RESOURCE_TYPE_ARRAY,
  HIP_RESOURCE_TYPE_MIPMAPPED_ARRAY,
  HIP_RESOURCE_TYPE_LINEAR,
  HIP_RESOURCE_TYPE_PITCH2D
} HIPresourcetype,
    hipResourcetype;

typedef struct hipResourceDesc {
  hipResourceType resType;
  union {
    struct {
      hipArray_t array;
    } array;
    struct {
      hipMipmappedArray_t mipmap;
    } mipmap;
    struct {
      void* devPtr;
      hipChannelFormatDesc desc;
      size_t sizeInBytes;
    } linear;
    struct {
      void* devPtr;
      hipChannelFormatDesc desc;
      size_t width, height, pitchInBytes;
    } pitch2D;
  } res;
} hipResourceDesc;

typedef struct HIP_RESOURCE_DESC_st {
  HIPresourcetype resType;
  union {
    struct {
      hipArray_t hArray;
    } array;
    struct {
      hipMipmappedArray_t hMipmappedArray;
    } mipmap;
    struct {
      void* devPtr;
      hipArray_Format format;
      unsigned numChannels;
      size_t sizeInBytes;
    } linear;
    struct {
      void* devPtr;
      hipArray_Format format;
      unsigned numChannels;
      size_t width, height, pitchInBytes;
    } pitch2D;
    struct {
      int reserved[32];
    } reserved;
  } res;
  unsigned flags;
} HIP_RESOURCE_DESC;

// Views of that memory. Each plain format has 1, 2 or 4 channels.

// clang-format off
#define __ROCKE_FORMATS(kind) hipResViewFormat##kind##1, hipResViewFormat##kind##2, hipResViewFormat##kind##4
#define __ROCKE_BLOCKS(kind, number) hipResViewFormat##kind##BlockCompressed##number
typedef enum hipResourceViewFormat {
  hipResViewFormatNone, __ROCKE_FORMATS(UnsignedChar), __ROCKE_FORMATS(SignedChar), __ROCKE_FORMATS(UnsignedShort),
  __ROCKE_FORMATS(SignedShort), __ROCKE_FORMATS(UnsignedInt), __ROCKE_FORMATS(SignedInt), __ROCKE_FORMATS(Half),
  __ROCKE_FORMATS(Float), __ROCKE_BLOCKS(Unsigned, 1), __ROCKE_BLOCKS(Unsigned, 2), __ROCKE_BLOCKS(Unsigned, 3),
  __ROCKE_BLOCKS(Unsigned, 4), __ROCKE_BLOCKS(Signed, 4), __ROCKE_BLOCKS(Unsigned, 5), __ROCKE_BLOCKS(Signed, 5),
  __ROCKE_BLOCKS(Unsigned, 6H), __ROCKE_BLOCKS(Signed, 6H), __ROCKE_BLOCKS(Unsigned, 7)
} hipResourceViewFormat;
#undef __ROCKE_FORMATS
#undef __ROCKE_BLOCKS

#define __ROCKE_FORMATS(kind, bits) \
  HIP_RES_VIEW_FORMAT_##kind##_1X##bits, HIP_RES_VIEW_FORMAT_##kind##_2X##bits, HIP_RES_VIEW_FORMAT_##kind##_4X##bits
#define __ROCKE_BLOCKS(kind, number) HIP_RES_VIEW_FORMAT_##kind##_BC##number
typedef enum HIPresourceViewFormat_enum {
  HIP_RES_VIEW_FORMAT_NONE, __ROCKE_FORMATS(UINT, 8), __ROCKE_FORMATS(SINT, 8), __ROCKE_FORMATS(UINT, 16),
  __ROCKE_FORMATS(SINT, 16), __ROCKE_FORMATS(UINT, 32), __ROCKE_FORMATS(SINT, 32), __ROCKE_FORMATS(FLOAT, 16),
  __ROCKE_FORMATS(FLOAT, 32), __ROCKE_BLOCKS(UNSIGNED, 1), __ROCKE_BLOCKS(UNSIGNED, 2), __ROCKE_BLOCKS(UNSIGNED, 3),
  __ROCKE_BLOCKS(UNSIGNED, 4), __ROCKE_BLOCKS(SIGNED, 4), __ROCKE_BLOCKS(UNSIGNED, 5), __ROCKE_BLOCKS(SIGNED, 5),
  __ROCKE_BLOCKS(UNSIGNED, 6H), __ROCKE_BLOCKS(SIGNED, 6H), __ROCKE_BLOCKS(UNSIGNED, 7)
} HIPresourceViewFormat;
#undef __ROCKE_FORMATS
#undef __ROCKE_BLOCKS
// clang-format on

typedef struct hipResourceViewDesc {
  hipResourceViewFormat format;
  size_t width, height, depth;
  unsigned firstMipmapLevel, lastMipmapLevel, firstLayer, lastLayer;
} hipResourceViewDesc;

typedef struct HIP_RESOURCE_VIEW_DESC_st {
  HIPresourceViewFormat format;
  size_t width, height, depth;
  unsigned firstMipmapLevel, lastMipmapLevel, firstLayer, lastLayer, reserved[16];
} HIP_RESOURCE_VIEW_DESC;

// Objects

hipError_t hipCreateTextureObject(hipTextureObject_t*, const hipResourceDesc*, const hipTextureDesc*,
                                  const hipResourceViewDesc*);
hipError_t hipGetTextureObjectResourceDesc(hipResourceDesc*, hipTextureObject_t);
hipError_t hipGetTextureObjectResourceViewDesc(hipResourceViewDesc*, hipTextureObject_t);
hipError_t hipGetTextureObjectTextureDesc(hipTextureDesc*, hipTextureObject_t);
hipError_t hipDestroyTextureObject(hipTextureObject_t);
hipError_t hipTexObjectCreate(hipTextureObject_t*, const HIP_RESOURCE_DESC*, const HIP_TEXTURE_DESC*,
                              const HIP_RESOURCE_VIEW_DESC*);
hipError_t hipTexObjectGetResourceDesc(HIP_RESOURCE_DESC*, hipTextureObject_t);
hipError_t hipTexObjectGetResourceViewDesc(HIP_RESOURCE_VIEW_DESC*, hipTextureObject_t);
hipError_t hipTexObjectGetTextureDesc(HIP_TEXTURE_DESC*, hipTextureObject_t);
hipError_t hipTexObjectDestroy(hipTextureObject_t);
hipError_t hipCreateSurfaceObject(hipSurfaceObject_t*, const hipResourceDesc*);
hipError_t hipDestroySurfaceObject(hipSurfaceObject_t);
hipError_t hipDeviceGetTexture1DLinearMaxWidth(size_t* width, const hipChannelFormatDesc*, int device);

// References, which came before objects

typedef struct textureReference {
  int normalized;
  hipTextureReadMode readMode;
  hipTextureFilterMode filterMode;
  hipTextureAddressMode addressMode[3];
  hipChannelFormatDesc channelDesc;
  int sRGB;
  unsigned maxAnisotropy;
  hipTextureFilterMode mipmapFilterMode;
  float mipmapLevelBias, minMipmapLevelClamp, maxMipmapLevelClamp;
  hipTextureObject_t textureObject;
  int numChannels;
  hipArray_Format format;
} textureReference, *hipTexRef;

struct surfaceReference {
  hipSurfaceObject_t surfaceObject;
};

hipError_t hipGetTextureReference(const textureReference**, const void* symbol);
hipError_t hipModuleGetTexRef(hipTexRef*, hipModule_t, const char* name);
hipError_t hipGetTextureAlignmentOffset(size_t* offset, const textureReference*);
hipError_t hipBindTexture(size_t* offset, const textureReference*, const void* memory, const hipChannelFormatDesc*,
                          size_t size __ROCKE_DEFAULT(UINT32_MAX));
hipError_t hipBindTexture2D(size_t* offset, const textureReference*, const void* memory, const hipChannelFormatDesc*,
                            size_t width, size_t height, size_t pitch);
hipError_t hipBindTextureToArray(const textureReference*, hipArray_const_t, const hipChannelFormatDesc*);
hipError_t hipBindTextureToMipmappedArray(const textureReference*, hipMipmappedArray_const_t,
                                          const hipChannelFormatDesc*);
hipError_t hipUnbindTexture(const textureReference*);

hipError_t hipTexRefGetAddress(hipDeviceptr_t*, const textureReference*);
hipError_t hipTexRefSetAddress(size_t* offset, hipTexRef, hipDeviceptr_t, size_t size);
hipError_t hipTexRefSetAddress2D(hipTexRef, const HIP_ARRAY_DESCRIPTOR*, hipDeviceptr_t, size_t pitch);
hipError_t hipTexRefGetAddressMode(hipTextureAddressMode*, const textureReference*, int axis);
hipError_t hipTexRefSetAddressMode(hipTexRef, int axis, hipTextureAddressMode);
hipError_t hipTexRefGetArray(hipArray_t*, const textureReference*);
hipError_t hipTexRefSetArray(hipTexRef, hipArray_const_t, unsigned flags);
hipError_t hipTexRefGetBorderColor(float* color, const textureReference*);
hipError_t hipTexRefSetBorderColor(hipTexRef, float* color);
hipError_t hipTexRefGetFilterMode(hipTextureFilterMode*, const textureReference*);
hipError_t hipTexRefSetFilterMode(hipTexRef, hipTextureFilterMode);
hipError_t hipTexRefGetFlags(unsigned* flags, const textureReference*);
hipError_t hipTexRefSetFlags(hipTexRef, unsigned flags);
hipError_t hipTexRefGetFormat(hipArray_Format*, int* channels, const textureReference*);
hipError_t hipTexRefSetFormat(hipTexRef, hipArray_Format, int channels);
hipError_t hipTexRefGetMaxAnisotropy(int* most, const textureReference*);
hipError_t hipTexRefSetMaxAnisotropy(hipTexRef, unsigned most);
hipError_t hipTexRefGetMipMappedArray(hipMipmappedArray_t*, const textureReference*);
hipError_t hipTexRefSetMipmappedArray(hipTexRef, hipMipmappedArray_t, unsigned flags);
hipError_t hipTexRefGetMipmapFilterMode(hipTextureFilterMode*, const textureReference*);
hipError_t hipTexRefSetMipmapFilterMode(hipTexRef, hipTextureFilterMode);
hipError_t hipTexRefGetMipmapLevelBias(float* bias, const textureReference*);
hipError_t hipTexRefSetMipmapLevelBias(hipTexRef, float bias);
hipError_t hipTexRefGetMipmapLevelClamp(float* least, float* greatest, const textureReference*);
hipError_t hipTexRefSetMipmapLevelClamp(hipTexRef, float least, float greatest);
