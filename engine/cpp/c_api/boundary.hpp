// Where C meets the engine: handles are checked on the way in, and exceptions become statuses on the way out.
#pragma once

#include "engine/builder.hpp"
#include "rocke/ir.h"

struct rocke_kernel {
  std::string text;  // a parsed kernel's names point into this
  rocke::Kernel kernel;
  std::optional<rocke::Builder> builder;
  std::uint32_t serial = 0;  // tells its values from those of other kernels
  std::optional<rocke::Refusal> failure;
  std::string warnings;
};

namespace rocke {

// Make the exception in flight this thread's last error.
const Refusal& record_failure() noexcept;

rocke_status_t guarded(const auto& action) noexcept {
  try {
    action();
    return ROCKE_OK;
  } catch (...) {
    return static_cast<rocke_status_t>(record_failure().status);
  }
}

template <typename Pointee>
Pointee* required(Pointee* pointer, Text what) {
  if (!pointer) throw Refusal(ROCKE_ERR_VALUE, cat(what, " is NULL"));
  return pointer;
}

template <typename Item>
std::span<const Item> array(const Item* items, std::size_t count, Text what) {
  return {count ? required(items, what) : items, count};
}

// The handle, unless a building call on it has failed.
inline rocke_kernel& intact(rocke_kernel* handle) {
  if (required(handle, "the kernel")->failure) throw *handle->failure;
  return *handle;
}

}  // namespace rocke
