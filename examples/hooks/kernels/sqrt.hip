#include <hip/hip_runtime.h>

__global__ void root(float* x) { x[threadIdx.x] = sqrtf(x[threadIdx.x]); }
