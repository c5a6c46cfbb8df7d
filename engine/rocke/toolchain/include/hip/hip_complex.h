// Complex numbers. They are vectors, so their operators work on each part alone.
#pragma once

#include <hip/hip_runtime.h>

using hipFloatComplex = float2;
using hipDoubleComplex = double2;
using hipComplex = hipFloatComplex;

#define __ROCKE_COMPLEX(Complex, T, f)                                                                             \
  __ROCKE_BOTH Complex make_##Complex(T real, T imaginary) { return {real, imaginary}; }                           \
  __ROCKE_BOTH T hipCreal##f(Complex z) { return z.x; }                                                            \
  __ROCKE_BOTH T hipCimag##f(Complex z) { return z.y; }                                                            \
  __ROCKE_BOTH Complex hipConj##f(Complex z) { return {z.x, -z.y}; }                                               \
  __ROCKE_BOTH T hipCsqabs##f(Complex z) { return z.x * z.x + z.y * z.y; }                                         \
  __ROCKE_BOTH T hipCabs##f(Complex z) { return __builtin_sqrt##f(hipCsqabs##f(z)); }                              \
  __ROCKE_BOTH Complex hipCadd##f(Complex z, Complex w) { return z + w; }                                          \
  __ROCKE_BOTH Complex hipCsub##f(Complex z, Complex w) { return z - w; }                                          \
  __ROCKE_BOTH Complex hipCmul##f(Complex z, Complex w) { return {z.x * w.x - z.y * w.y, z.x * w.y + z.y * w.x}; } \
  __ROCKE_BOTH Complex hipCdiv##f(Complex z, Complex w) { return hipCmul##f(z, hipConj##f(w)) / hipCsqabs##f(w); } \
  __ROCKE_BOTH Complex hipCfma##f(Complex z, Complex w, Complex addend) { return hipCmul##f(z, w) + addend; }

__ROCKE_COMPLEX(hipFloatComplex, float, f)
__ROCKE_COMPLEX(hipDoubleComplex, double, )

__ROCKE_BOTH hipComplex make_hipComplex(float real, float imaginary) { return {real, imaginary}; }
__ROCKE_BOTH hipFloatComplex hipComplexDoubleToFloat(hipDoubleComplex z) { return {z.x, z.y}; }
__ROCKE_BOTH hipDoubleComplex hipComplexFloatToDouble(hipFloatComplex z) { return {z.x, z.y}; }
