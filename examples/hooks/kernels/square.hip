#include <hip/hip_runtime.h>

__global__ void square(float* x) { x[threadIdx.x] *= x[threadIdx.x]; }
