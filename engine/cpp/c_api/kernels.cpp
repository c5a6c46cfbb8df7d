// The calls that take a kernel as a whole.
#include <atomic>

#include "c_api/boundary.hpp"
#include "engine/engine.hpp"
#include "engine/identity.hpp"
#include "engine/reader.hpp"
#include "engine/verify.hpp"
#include "engine/writer.hpp"

using namespace rocke;

namespace {

std::atomic<std::uint32_t> kernels_built;

rocke_status_t give_kernel(rocke_kernel** out, const auto& fill) {
  return guarded([&] {
    *required(out, "the place for the kernel") = nullptr;
    auto handle = std::make_unique<rocke_kernel>();
    fill(*handle);
    *out = handle.release();
  });
}

rocke_status_t give_text(char** out, const auto& make) {
  return guarded([&] {
    *required(out, "the place for the text") = nullptr;
    const std::string text = make();
    *out = new char[text.size() + 1];
    (*out)[text.copy(*out, text.size())] = '\0';
  });
}

Kernel& finished(rocke_kernel* handle) {
  if (intact(handle).builder && handle->builder->has_open_region()) {
    throw Refusal(ROCKE_ERR_VALUE, "a loop or a branch is still open; close each region with rocke_b_end_region");
  }
  return handle->kernel;
}

std::string lowered(rocke_kernel* handle, const char* arch, Text flavor) {
  Kernel& kernel = finished(handle);
  handle->warnings.clear();
  const Text mode = arch_domain_mode();
  std::vector<Absence> absences;
  std::string text = lower(kernel, required(arch, "the target"), flavor, mode == "error", absences);
  if (mode == "warn") handle->warnings = join(absences, "", [](const Absence& found) { return found.message + '\n'; });
  return text;
}

}  // namespace

rocke_status_t rocke_kernel_new(const char* name, rocke_kernel_t** kernel) {
  return give_kernel(kernel, [&](rocke_kernel& handle) {
    handle.builder.emplace(handle.kernel, required(name, "the name"));
    while (!handle.serial) handle.serial = ++kernels_built;
  });
}

rocke_status_t rocke_ir_parse(const char* text, rocke_kernel_t** kernel) {
  return give_kernel(kernel, [&](rocke_kernel& handle) {
    handle.text = required(text, "the text");
    parse(handle.text, handle.kernel);
  });
}

void rocke_kernel_free(rocke_kernel_t* kernel) { delete kernel; }

rocke_status_t rocke_verify(rocke_kernel_t* kernel) {
  return guarded([&] {
    const std::vector<Refusal> errors = verify(finished(kernel), false).errors;
    if (errors.empty()) return;
    const std::string listed = join(errors, "\n  ", [](const Refusal& error) { return Text(error.what()); });
    throw Refusal(ROCKE_ERR_VALUE, cat("kernel ", quote(kernel->kernel.name), " is not sound:\n  ", listed));
  });
}

rocke_status_t rocke_ir_serialize(rocke_kernel_t* kernel, char** text) {
  return give_text(text, [&] { return serialize(finished(kernel)); });
}

rocke_status_t rocke_lower_llvm(rocke_kernel_t* kernel, const char* arch, const char* flavor, char** text) {
  return give_text(
      text, [&] { return lowered(kernel, arch, flavor ? choose("flavor", flavor, kFlavors).name : default_flavor()); });
}

rocke_status_t rocke_lower_hip(rocke_kernel_t* kernel, const char* arch, char** text) {
  return give_text(text, [&] { return lowered(kernel, arch, kHip); });
}

void rocke_text_free(char* text) { delete[] text; }

const char* rocke_lower_warnings(const rocke_kernel_t* kernel) { return kernel ? kernel->warnings.c_str() : ""; }

const char* rocke_engine_version() { return kVersion; }

const char* rocke_build_id() { return kBuildId; }
