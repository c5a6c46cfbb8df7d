// The kernel's side of textures and surfaces. A kernel that calls one of these compiles, and is refused when it is
// loaded.
#pragma once

#include <hip/detail/keywords.h>

// Named as ROCm's device library would, which is never linked.
extern "C" __device__ void __ockl_image_access(void* texel);

#define __ROCKE_SAMPLE(name, ...)                                           \
  template <class Texel>                                                    \
  __ROCKE_DEVICE void name(Texel* texel, hipTextureObject_t, __VA_ARGS__) { \
    __ockl_image_access(texel);                                             \
  }                                                                         \
  template <class Texel>                                                    \
  __ROCKE_DEVICE Texel name(hipTextureObject_t, __VA_ARGS__) {              \
    Texel texel;                                                            \
    __ockl_image_access(&texel);                                            \
    return texel;                                                           \
  }

#define __ROCKE_SURFACE(name, ...)                                                         \
  template <class Texel>                                                                   \
  __ROCKE_DEVICE void name##read(Texel* texel, hipSurfaceObject_t, __VA_ARGS__, int = 0) { \
    __ockl_image_access(texel);                                                            \
  }                                                                                        \
  template <class Texel>                                                                   \
  __ROCKE_DEVICE void name##write(Texel texel, hipSurfaceObject_t, __VA_ARGS__, int = 0) { \
    __ockl_image_access(&texel);                                                           \
  }

// After the coordinates comes a layer, and then a level of detail or a channel.
__ROCKE_SAMPLE(tex1Dfetch, int)
__ROCKE_SAMPLE(tex1D, float)
__ROCKE_SAMPLE(tex2D, float, float)
__ROCKE_SAMPLE(tex3D, float, float, float)
__ROCKE_SAMPLE(texCubemap, float, float, float)
__ROCKE_SAMPLE(tex1DLayered, float, int)
__ROCKE_SAMPLE(tex2DLayered, float, float, int)
__ROCKE_SAMPLE(tex1DLod, float, float)
__ROCKE_SAMPLE(tex2DLod, float, float, float)
__ROCKE_SAMPLE(tex3DLod, float, float, float, float)
__ROCKE_SAMPLE(tex2Dgather, float, float, int = 0)
__ROCKE_SURFACE(surf1D, int)
__ROCKE_SURFACE(surf2D, int, int)
__ROCKE_SURFACE(surf3D, int, int, int)
__ROCKE_SURFACE(surf1DLayered, int, int)
__ROCKE_SURFACE(surf2DLayered, int, int, int)

#undef __ROCKE_SAMPLE
#undef __ROCKE_SURFACE
