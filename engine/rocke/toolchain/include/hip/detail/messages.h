// printf and the text of a failed assert.
#pragma once

#include <hip/detail/keywords.h>

#ifndef __OPTIMIZE__
// The emulator runs unoptimised code, and provides these.
extern "C" __device__ int printf(const char*, ...);
extern "C" __device__ void __rocke_assert_fail(const char* assertion);
#else
// Optimised code is linked with no device library. It calls the emulator with an instruction that a GPU only counts, so
// there it prints nothing. runtime/emulator/semantics/printing.py has the numbers.
struct __rocke_message {
  unsigned number;

  __ROCKE_DEVICE void begin_output() { asm volatile("s_incperflevel 0x7200" : "={v0}"(number)); }
  __ROCKE_DEVICE void begin_error() { asm volatile("s_incperflevel 0x7201" : "={v0}"(number)); }
  __ROCKE_DEVICE void add_word(uint64_t word) {
    asm volatile("s_incperflevel 0x7202" ::"{v0}"(number), "{v[2:3]}"(word));
  }
  __ROCKE_DEVICE void add_text(const char* text) {
    asm volatile("s_incperflevel 0x7203" ::"{v0}"(number), "{v[2:3]}"(text) : "memory");
  }
};

// Whether the format prints this argument with %s.
__ROCKE_DEVICE bool __rocke_is_text(const char* format, int position) {
  for (bool is_specifier = false; *format; ++format) {
    const char letter = *format;
    const bool is_length =
        letter == 'h' || letter == 'j' || letter == 'l' || letter == 't' || letter == 'z' || letter == 'L';
    const bool is_conversion = is_specifier && letter >= 'A' && !is_length;
    const bool takes_argument = is_conversion || (is_specifier && letter == '*');
    if (takes_argument && position-- == 0) return letter == 's';
    is_specifier = letter == '%' ? !is_specifier : is_specifier && !is_conversion;
  }
  return false;
}

template <class Value>
__ROCKE_DEVICE void __rocke_print(__rocke_message message, const char*, int, Value value) {
  constexpr int kFloat = 8;  // as the builtin classes it
  if (__builtin_classify_type(value) == kFloat) return message.add_word(__builtin_bit_cast(uint64_t, double(value)));
  message.add_word(uint64_t(value));
}

__ROCKE_DEVICE void __rocke_print(__rocke_message message, const char*, int, decltype(nullptr)) { message.add_word(0); }

template <class Pointee>
__ROCKE_DEVICE void __rocke_print(__rocke_message message, const char* format, int position, Pointee* pointer) {
  if (__rocke_is_text(format, position)) return message.add_text((const char*)pointer);
  message.add_word(uint64_t(pointer));
}

template <class... Values>
__ROCKE_DEVICE int printf(const char* format, Values... values) {
  __rocke_message message;
  message.begin_output();
  message.add_text(format);
  int position = 0;
  (__rocke_print(message, format, position++, values), ...);
  return 0;
}

__ROCKE_DEVICE void __rocke_assert_fail(const char* assertion) {
  __rocke_message message;
  message.begin_error();
  message.add_text(assertion);
  __builtin_trap();
}
#endif
