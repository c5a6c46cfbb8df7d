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

__ROCKE_DEVICE int __mulhi(int x, int y) { return (int64_t(x) * y) >> 32; }
__ROCKE_DEVICE unsigned __umulhi(unsigned x, unsigned y) { return (uint64_t(x) * y) >> 32; }
__ROCKE_DEVICE int __umul24(unsigned x, unsigned y) { return (x & 0xFFFFFF) * (y & 0xFFFFFF); }

__ROCKE_DEVICE int __mul24(unsigned x, unsigned y) {
  const int left = int(x << 8) >> 8;
  const int right = int(y << 8) >> 8;
  return unsigned(left) * right;  // the product may wrap
}

__ROCKE_DEVICE int __hadd(int x, int y) { return (int64_t(x) + y) >> 1; }
__ROCKE_DEVICE int __rhadd(int x, int y) { return (int64_t(x) + y + 1) >> 1; }
__ROCKE_DEVICE unsigned __uhadd(unsigned x, unsigned y) { return (uint64_t(x) + y) >> 1; }
__ROCKE_DEVICE unsigned __urhadd(unsigned x, unsigned y) { return (uint64_t(x) + y + 1) >> 1; }

__ROCKE_DEVICE unsigned __sad(int x, int y, unsigned sum) {
  const unsigned distance = x > y ? unsigned(x) - y : unsigned(y) - x;
  return distance + sum;
}

__ROCKE_DEVICE unsigned __usad(unsigned x, unsigned y, unsigned sum) {
  const unsigned distance = x > y ? x - y : y - x;
  return distance + sum;
}

// A field's position and length count modulo the width of the word, as the hardware's do.
#define __ROCKE_BIT_FIELDS(suffix, Word, width)                                                  \
  __ROCKE_DEVICE Word __bitextract_##suffix(Word x, unsigned first, unsigned count) {            \
    const Word ones = (Word(1) << (count & (width - 1))) - 1;                                    \
    return (x >> (first & (width - 1))) & ones;                                                  \
  }                                                                                              \
  __ROCKE_DEVICE Word __bitinsert_##suffix(Word x, Word field, unsigned first, unsigned count) { \
    const Word ones = (Word(1) << (count & (width - 1))) - 1;                                    \
    const Word mask = ones << (first & (width - 1));                                             \
    return (x & ~mask) | ((field << (first & (width - 1))) & mask);                              \
  }

__ROCKE_BIT_FIELDS(u32, unsigned, 32)
__ROCKE_BIT_FIELDS(u64, uint64_t, 64)

// Long multiplication, with digits of 32 bits.
__ROCKE_DEVICE unsigned long long __umul64hi(uint64_t x, uint64_t y) {
  const uint64_t x_low = uint32_t(x);
  const uint64_t x_high = x >> 32;
  const uint64_t y_low = uint32_t(y);
  const uint64_t y_high = y >> 32;
  const uint64_t middle = x_high * y_low + ((x_low * y_low) >> 32);
  const uint64_t carry = (x_low * y_high + uint32_t(middle)) >> 32;
  return x_high * y_high + (middle >> 32) + carry;
}

// Taken as unsigned, a negative factor is 2**64 too large, which adds the other factor to the high half.
__ROCKE_DEVICE long long __mul64hi(long long x, long long y) {
  return __umul64hi(x, y) - (x < 0 ? y : 0) - (y < 0 ? x : 0);
}

__ROCKE_DEVICE uint64_t __rocke_joined(unsigned low, unsigned high) { return (uint64_t(high) << 32) | low; }

// The forms that end in `c` clamp the shift to 32, and the others take it modulo 32.
__ROCKE_DEVICE unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
  return (__rocke_joined(low, high) << (shift < 32 ? shift : 32)) >> 32;
}

__ROCKE_DEVICE unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
  return __rocke_joined(low, high) >> (shift < 32 ? shift : 32);
}

__ROCKE_DEVICE unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return (__rocke_joined(low, high) << (shift & 31)) >> 32;
}

__ROCKE_DEVICE unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return __rocke_joined(low, high) >> (shift & 31);
}

// Each of the four low hexadecimal digits of `picks` names a byte. The instruction wants a whole byte for each digit.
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
  return __longlong_as_double(__rocke_joined(low, high));
}
