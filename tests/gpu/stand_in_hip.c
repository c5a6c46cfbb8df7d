// A stand-in for libamdhip64.so. It writes each call to $STAND_IN_LOG, and has $STAND_IN_GPUS devices.
// Whatever the kernel, a launch computes `for (i < n) out[i] = in[i] * factor + addend`, with the arguments below.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SUCCESS = 0, INVALID_VALUE = 1, NO_DEVICE = 100, INVALID_IMAGE = 200, LAUNCH_FAILURE = 719 };
enum { HOST_TO_DEVICE = 1, DEVICE_TO_HOST = 2 };

struct Arguments {
  int8_t n;
  float *in;
  float factor;
  float *out;
};

// Device addresses are not valid on the host, so a pointer that was never translated cannot work by chance.
#define DEVICE_BIT ((uintptr_t)1 << 62)
#define FLIP(pointer) ((void *)((uintptr_t)(pointer) ^ DEVICE_BIT))

#define LOG(format, ...)                               \
  do {                                                 \
    FILE *log = fopen(getenv("STAND_IN_LOG"), "a");    \
    fprintf(log, format "\n", ##__VA_ARGS__);          \
    fclose(log);                                       \
  } while (0)

static int device;
static float addend = 1;

int hipGetDeviceCount(int *count) {
  *count = atoi(getenv("STAND_IN_GPUS"));
  return *count ? SUCCESS : NO_DEVICE;
}

int hipSetDevice(int ordinal) {
  device = ordinal;
  return SUCCESS;
}

int hipMemGetInfo(size_t *available, size_t *total) {
  *available = *total = (size_t)3 << 30;
  return SUCCESS;
}

int hipModuleLoadData(void **module, const unsigned char *image) {
  LOG("load machine 0x%x", image[48]);  // the low byte of e_flags names the processor
  *module = &device;
  return memcmp(image, "\177ELF", 4) ? INVALID_IMAGE : SUCCESS;
}

int hipModuleUnload(void *module) { return SUCCESS; }

int hipModuleGetFunction(void **function, void *module, const char *name) {
  LOG("function %s", name);
  *function = module;
  return SUCCESS;
}

int hipModuleGetGlobal(void **pointer, size_t *size, void *module, const char *name) {
  *pointer = FLIP(&addend);
  *size = sizeof addend;
  return strcmp(name, "addend") && strcmp(name, "_ZN2ns6addendE") ? INVALID_VALUE : SUCCESS;
}

int hipMalloc(void **pointer, size_t size) {
  LOG("malloc %zu", size);
  *pointer = FLIP(malloc(size));
  return SUCCESS;
}

int hipFree(void *pointer) {
  LOG("free");
  free(FLIP(pointer));
  return SUCCESS;
}

int hipMemcpy(void *to, void *from, size_t size, int kind) {
  memcpy(kind == HOST_TO_DEVICE ? FLIP(to) : to, kind == DEVICE_TO_HOST ? FLIP(from) : from, size);
  return SUCCESS;
}

int hipModuleLaunchKernel(void *function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz,
                          unsigned lds, void *stream, void **parameters, void **extra) {
  if (parameters || extra[0] != (void *)1 || extra[2] != (void *)2 || extra[4] != (void *)3) return INVALID_VALUE;
  LOG("launch on %d: %u %u %u, %u %u %u, %u", device, gx, gy, gz, bx, by, bz, lds);
  if (*(size_t *)extra[3] != sizeof(struct Arguments)) return SUCCESS;
  struct Arguments arguments;
  memcpy(&arguments, extra[1], sizeof arguments);
  const float *in = FLIP(arguments.in);
  float *out = FLIP(arguments.out);
  for (int i = 0; i < arguments.n; ++i) out[i] = (arguments.in ? in[i] : 0) * arguments.factor + addend;
  return SUCCESS;
}

int hipDeviceSynchronize(void) { return getenv("STAND_IN_FAULT") ? LAUNCH_FAILURE : SUCCESS; }
