// The C++ engine, as Python sees it.
#include "engine/engine.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include "binding/binding.hpp"
#include "binding/kernel_def.hpp"
#include "engine/reader.hpp"
#include "engine/verify.hpp"

namespace nb = nanobind;
using namespace nb::literals;

namespace rocke {
namespace {

constexpr int kArchDomainStatus = 6;

Text view(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

std::string lower_text(Text text, Text arch, Text flavor, bool strict, std::vector<Absence>& absences) {
  const nb::gil_scoped_release unlocked;
  Kernel kernel;
  parse(text, kernel);
  return lower(kernel, arch, flavor, strict, absences);
}

// For rocke.core.engines, which raises the same exceptions as for the Python engine.
nb::tuple text_or_refusal(const auto& lowering) {
  std::vector<Absence> absences;
  const auto outcome = [&](int status, Text result, int position, Text advice) {
    nb::list listed;
    for (const Absence& found : absences) listed.append(nb::make_tuple(found.message, found.key, found.op));
    return nb::make_tuple(status, result, listed, position, advice);
  };
  try {
    return outcome(0, lowering(absences), -1, "");
  } catch (const Refusal& error) {
    return outcome(error.status, error.what(), error.position, error.advice);
  }
}

nb::tuple lower_or_refuse(const nb::bytes& text, Text arch, Text flavor, bool strict) {
  return text_or_refusal([&](auto& absences) { return lower_text(view(text), arch, flavor, strict, absences); });
}

nb::object lower_kernel_def(nb::handle kernel_def, nb::handle attrs, std::optional<bool> locations, Text arch,
                            Text flavor, bool strict) {
  Kernel kernel;
  if (!read_kernel_def(kernel_def, attrs, locations, kernel)) return nb::none();
  return text_or_refusal([&](auto& absences) {
    const nb::gil_scoped_release unlocked;
    return lower(kernel, arch, flavor, strict, absences);
  });
}

// rocKE's own entry points, which raise a RuntimeError that gives the status.
std::string lower_serialized_ir(Text text, Text arch, std::optional<Text> flavor) {
  const Text mode = arch_domain_mode();
  std::vector<Absence> absences;
  std::string lowered =
      lower_text(text, arch, flavor && !flavor->empty() ? *flavor : default_flavor(), mode == "error", absences);
  for (const Absence& found : absences) {
    if (mode == "warn" && PyErr_WarnEx(PyExc_UserWarning, found.message.c_str(), 1)) throw nb::python_error();
  }
  return lowered;
}

nb::list verify_serialized_ir(Text text) {
  Kernel kernel;
  parse(text, kernel);
  nb::list messages;
  for (const Refusal& error : verify(kernel, false).errors) messages.append(error.what());
  return messages;
}

// Each is a RuntimeError, as in rocKE, and also what the Python engine would raise.
void add_exceptions(nb::module_& module) {
  const auto add = [&](const char* name, const nb::tuple& bases) {
    module.attr(name) = nb::steal(PyErr_NewException(cat("rocke_engine.", name).c_str(), bases.ptr(), nullptr));
  };
  const nb::handle runtime(PyExc_RuntimeError), missing(PyExc_NotImplementedError);
  add("ValueRefusal", nb::make_tuple(runtime, nb::handle(PyExc_ValueError)));
  add("TypeRefusal", nb::make_tuple(runtime, nb::handle(PyExc_TypeError)));
  add("NotImplementedRefusal", nb::make_tuple(missing));
  add("ArchDomainError", nb::make_tuple(missing));
  nb::register_exception_translator(
      [](const std::exception_ptr& thrown, void* owner) {
        try {
          std::rethrow_exception(thrown);
        } catch (const Refusal& error) {
          constexpr const char* kNames[] = {"", "ValueRefusal",          "TypeRefusal",    "",
                                            "", "NotImplementedRefusal", "ArchDomainError"};
          const std::string prefix =
              error.status == kArchDomainStatus ? "" : cat("rocke_engine refused (status ", error.status, "): ");
          PyErr_SetString(nb::handle(static_cast<PyObject*>(owner)).attr(kNames[error.status]).ptr(),
                          (prefix + error.what()).c_str());
        }
      },
      module.ptr());
}

}  // namespace

void bind_engine(nb::module_& module) {
  add_exceptions(module);
  module.def("lower", lower_or_refuse, "text"_a, "arch"_a, "flavor"_a, "strict"_a,
             "(status, text or message, ops that the target lacks, position of the op at fault, advice).");
  module.def("lower_kernel_def", lower_kernel_def, "kernel"_a, "attrs"_a, "locations"_a.none(), "arch"_a, "flavor"_a,
             "strict"_a, "As `lower`, or None for a kernel that has to be serialized first.");
  module.def("lower_serialized_ir", lower_serialized_ir, "ir_text"_a, "arch"_a, "flavor"_a = nb::none(),
             "Serialized IR to LLVM text.");
  module.def(
      "lower_serialized_ir_hip", [](Text text, Text arch) { return lower_serialized_ir(text, arch, kHip); },
      "ir_text"_a, "arch"_a, "Serialized IR to HIP.");
  module.def("verify_serialized_ir", verify_serialized_ir, "ir_text"_a,
             "The message of each of the verifier's errors.");
}

}  // namespace rocke
