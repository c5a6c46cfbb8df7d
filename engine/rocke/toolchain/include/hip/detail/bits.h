// Integer intrinsics, and the casts that keep a number's bits.
#pragma once

#include <hip/detail/keywords.h>

__ROCKE_DEVICE unsigned __popc(unsigned x) { return __builtin_popcount(x); }
__ROCKE_DEVICE unsigned __popcll(uint64_t x) { return __builtin_popcountll(x); }
__ROCKE_DEVICE int __clz(unsigned x) { return __builtin_clzg(x, 32); }
__ROCKE_DEVICE int __clzll(uint64_t x) { return __builtin_clzg(x, 64); }
__ROCKE_DEVICE int __ffs(unsigned x) { return __builtin_ffs(x); }
__ROCKE_DEVICE int __ffsll(uint64_t x) { return __builtin_ffsll(x); }
__ROCKE_DEVICE unsigned __brev(unsigned x) { return __builtin_bitreverse32(x); }
__ROCKE_DEVICE unsigned long long __brevll(uint64_t x) { return __builtin_bitreverse64(x); }

__ROCKE_DEVICE int __mulhi(int x, int y) { return int64_t(x) * y >> 32; }
__ROCKE_DEVICE unsigned __umulhi(unsigned x, unsigned y) { return uint64_t(x) * y >> 32; }
__ROCKE_DEVICE int __umul24(unsigned x, unsigned y) { return (x & 0xFFFFFF) * (y & 0xFFFFFF); }
__ROCKE_DEVICE int __mul24(unsigned x, unsigned y) { return unsigned(int(x << 8) >> 8) * (int(y << 8) >> 8); }

__ROCKE_DEVICE int __hadd(int x, int y) { return (int64_t(x) + y) >> 1; }
__ROCKE_DEVICE int __rhadd(int x, int y) { return (int64_t(x) + y + 1) >> 1; }
__ROCKE_DEVICE unsigned __uhadd(unsigned x, unsigned y) { return (uint64_t(x) + y) >> 1; }
__ROCKE_DEVICE unsigned __urhadd(unsigned x, unsigned y) { return (uint64_t(x) + y + 1) >> 1; }
__ROCKE_DEVICE unsigned __sad(int x, int y, unsigned sum) { return (x > y ? unsigned(x) - y : unsigned(y) - x) + sum; }
__ROCKE_DEVICE unsigned __usad(unsigned x, unsigned y, unsigned sum) { return (x > y ? x - y : y - x) + sum; }

__ROCKE_DEVICE unsigned __bitextract_u32(unsigned x, unsigned first, unsigned count) {
  return x >> (first & 31) & ((1u << (count & 31)) - 1);
}

__ROCKE_DEVICE uint64_t __bitextract_u64(uint64_t x, unsigned first, unsigned count) {
  return x >> (first & 63) & ((1ull << (count & 63)) - 1);
}

__ROCKE_DEVICE unsigned __bitinsert_u32(unsigned x, unsigned field, unsigned first, unsigned count) {
  const unsigned mask = ((1u << (count & 31)) - 1) << (first & 31);
  return (x & ~mask) | (field << (first & 31) & mask);
}

__ROCKE_DEVICE uint64_t __bitinsert_u64(uint64_t x, uint64_t field, unsigned first, unsigned count) {
  const uint64_t mask = ((1ull << (count & 63)) - 1) << (first & 63);
  return (x & ~mask) | (field << (first & 63) & mask);
}

__ROCKE_DEVICE unsigned long long __umul64hi(uint64_t x, uint64_t y) {
  const uint64_t x0 = uint32_t(x), x1 = x >> 32, y0 = uint32_t(y), y1 = y >> 32;
  const uint64_t middle = x1 * y0 + (x0 * y0 >> 32);
  return x1 * y1 + (middle >> 32) + ((x0 * y1 + uint32_t(middle)) >> 32);
}

__ROCKE_DEVICE long long __mul64hi(long long x, long long y) {
  return __umul64hi(x, y) - (x < 0 ? y : 0) - (y < 0 ? x : 0);
}

__ROCKE_DEVICE unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
  return ((uint64_t(high) << 32) | low) << (shift < 32 ? shift : 32) >> 32;
}

__ROCKE_DEVICE unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
  return ((uint64_t(high) << 32) | low) >> (shift < 32 ? shift : 32);
}

__ROCKE_DEVICE unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return ((uint64_t(high) << 32) | low) << (shift & 31) >> 32;
}

__ROCKE_DEVICE unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return ((uint64_t(high) << 32) | low) >> (shift & 31);
}

// Each of the four low hexadecimal digits of `picks` names a byte.
__ROCKE_DEVICE unsigned __byte_perm(unsigned low, unsigned high, unsigned picks) {
  const unsigned spread = (picks & 7) | ((picks & 0x70) << 4) | ((picks & 0x700) << 8) | ((picks & 0x7000) << 12);
  return __builtin_amdgcn_perm(high, low, spread);
}

__ROCKE_DEVICE int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
__ROCKE_DEVICE unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
__ROCKE_DEVICE float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
__ROCKE_DEVICE float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
__ROCKE_DEVICE long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
__ROCKE_DEVICE double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }
__ROCKE_DEVICE int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
__ROCKE_DEVICE int __double2loint(double x) { return __double_as_longlong(x); }
__ROCKE_DEVICE double __hiloint2double(int high, unsigned low) {
  return __longlong_as_double((uint64_t(high) << 32) | low);
}
