// What the test programs share. They see the engine through the C API alone.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <memory>
#include <source_location>
#include <string>

#include "rocke/ir.h"

struct Free {
  void operator()(rocke_kernel_t* kernel) const { rocke_kernel_free(kernel); }
};
using Kernel = std::unique_ptr<rocke_kernel_t, Free>;

inline std::string last_error() {
  std::string message(rocke_last_error(nullptr, 0), ' ');
  rocke_last_error(message.data(), message.size() + 1);
  return message;
}

inline void expect(bool holds, std::source_location where = std::source_location::current()) {
  if (holds) return;
  std::fprintf(stderr, "%s:%u: failed; the last error: %s\n", where.file_name(), where.line(), last_error().c_str());
  std::abort();
}

inline Kernel new_kernel() {
  rocke_kernel_t* kernel;
  expect(rocke_kernel_new("k", &kernel) == ROCKE_OK);
  return Kernel(kernel);
}

// Take over a text that the API gave. Empty for NULL.
inline std::string taken(char* text) {
  const std::string copy = text ? text : "";
  rocke_text_free(text);
  return copy;
}

inline std::string serialized(const Kernel& kernel) {
  char* text;
  expect(rocke_ir_serialize(kernel.get(), &text) == ROCKE_OK);
  return taken(text);
}
