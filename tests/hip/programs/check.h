#pragma once

#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>

#define EXPECT(holds)                                           \
  do {                                                          \
    if (!(holds)) {                                             \
      std::printf("%s:%d: not %s\n", __FILE__, __LINE__, #holds); \
      std::exit(3);                                             \
    }                                                           \
  } while (0)
#define OK(call) EXPECT((call) == hipSuccess)

template <class T = int>
T* on_device(size_t count) {
  T* pointer;
  OK(hipMalloc(&pointer, count * sizeof(T)));
  return pointer;
}

template <class T>
T fetch(const T* pointer) {
  T value;
  OK(hipMemcpy(&value, pointer, sizeof value, hipMemcpyDeviceToHost));
  return value;
}
