// Prints what a runtime answers without a GPU.
#include <hip/hip_runtime_api.h>
#include <stdio.h>

#define SHOW(call) printf("%s gives %d\n", #call, call)

int main(void) {
  for (int error = 0; error < 1100; ++error) {
    if (error != hipErrorInvalidChannelDescriptor && error != hipErrorInvalidTexture) {  // later than ROCm 6.3
      printf("%d is %s\n", error, hipGetErrorName(error));
    }
  }
  const char* text;
  SHOW(hipDrvGetErrorName(998, &text));
  SHOW(hipDrvGetErrorString(hipErrorNotReady, NULL));
  SHOW(hipDrvGetErrorString(hipErrorNotReady, &text));
  puts(text);
  SHOW(hipRuntimeGetVersion(NULL));
  SHOW(hipDriverGetVersion(NULL));
  SHOW(hipGetDeviceCount(NULL));
}
