// Records the type, the size and the value of each expression of CALLS, in every lane. calls.py explains the variables.
#define HIP_ENABLE_WARP_SYNC_BUILTINS
#include <hip/hip_runtime.h>
#include <hip/hip_bfloat16.h>
#include <hip/hip_complex.h>
#include <hip/hip_cooperative_groups.h>
#include <hip/hip_fp8.h>

#include <type_traits>

namespace cg = cooperative_groups;

struct Record {
  char type[16];
  long size, integer;
  double parts[4];
};

#define PLAIN(Type, member) \
  __device__ void describe(Record& record, Type value) { memcpy(record.type, #Type, sizeof #Type), record.member = value; }
using llong = long long;
using ullong = unsigned long long;
PLAIN(bool, integer) PLAIN(char, integer) PLAIN(int8_t, integer) PLAIN(uint8_t, integer) PLAIN(short, integer)
PLAIN(uint16_t, integer) PLAIN(int, integer) PLAIN(unsigned, integer) PLAIN(long, integer) PLAIN(uint64_t, integer)
PLAIN(llong, integer) PLAIN(ullong, integer) PLAIN(float, parts[0]) PLAIN(double, parts[0])

#define SMALL(Scalar, Pair)                                                              \
  __device__ void describe(Record& record, Scalar value) {                               \
    memcpy(record.type, #Scalar, sizeof #Scalar), record.parts[0] = float(value);        \
  }                                                                                      \
  __device__ void describe(Record& record, Pair pair) {                                  \
    describe(record, Scalar(pair.x)), record.parts[1] = float(Scalar(pair.y));           \
  }
SMALL(__half, __half2) SMALL(__hip_bfloat16, __hip_bfloat162)

template <class T, unsigned kCount>
__device__ void describe(Record& record, HIP_vector_type<T, kCount> vector) {
  describe(record, T());
  for (unsigned index = 0; index < kCount; ++index) record.parts[index] = reinterpret_cast<T*>(&vector)[index];
}

template <class T>
__device__ void record(Record*& next, T value) {
  describe(*next, value);
  next++->size = sizeof value;
}

__global__ void compare(const double* numbers, const long* integers, Record* next, int count, unsigned* mine) {
  const int t = threadIdx.x, n = t % 7 - 3;
  const double d = numbers[t], e = numbers[64 + t], c = numbers[128 + t];
  const float f = d, g = e, h = c, s = numbers[192 + t], p = numbers[256 + t];
  const long l = integers[t], m = integers[64 + t];
  const int i = l, j = m;
  const unsigned u = l >> 32, v = m >> 32;
  const __half x = s, y = g, z = h;
  const __hip_bfloat16 a = s, b = g;
  const __half2 x2(x, z), y2(y, __half(f)), z2(z, y);
  const __hip_bfloat162 a2(a, __hip_bfloat16(h)), b2(b, __hip_bfloat16(f));
  const hipFloatComplex w = make_hipFloatComplex(f, g);
  const hipDoubleComplex q = make_hipDoubleComplex(d, e);
  float floats[] = {f, g};
  double doubles[] = {d, e};
  int spare;
  next += t * count;
  *(mine += t) = u;
  CALLS
}
