#include "emulator/emulator.hpp"

#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "binding/binding.hpp"
#include "binding/records.hpp"

namespace nb = nanobind;
using namespace rocke::emulator;

namespace {

class PythonHost final : public Host {
 public:
  explicit PythonHost(nb::handle host) : host_(host) {}

  Extent find(u64 address) override {
    const nb::gil_scoped_acquire held;
    return rocke::from_python<Extent>(host_.attr("find")(address));
  }

  void refresh(u32 extent) override {
    const nb::gil_scoped_acquire held;
    host_.attr("refresh")(extent);
  }

  bool goes_on(const Finding& finding) override {
    const nb::gil_scoped_acquire held;
    return nb::cast<bool>(host_.attr("goes_on")(rocke::to_python(finding)));
  }

  void poll() override {
    const nb::gil_scoped_acquire held;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  }

 private:
  nb::handle host_;
};

void construct(Program* self, u32 wave_size, u32 rows, u32 arguments, std::vector<std::vector<u32>> constants,
               std::vector<Statement> statements, u32 vector_bits, nb::handle probes) {
  new (self) Program(wave_size, rows, arguments, std::move(constants), std::move(statements), vector_bits,
                     rocke::from_python<std::vector<Probe>>(probes));
}

nb::object run(const Program& program, nb::handle given, nb::handle host) {
  const Request request = rocke::from_python<Request>(given);
  PythonHost asked(host);
  Outcome outcome;
  {
    const nb::gil_scoped_release released;
    outcome = launch(program, request, asked);
  }
  return rocke::to_python(outcome);
}

}  // namespace

void rocke::bind_emulator(nb::module_& module) {
  nb::set_leak_warnings(false);  // torch and Triton keep what they were given until the process ends
  nb::class_<Program>(module, "Program", "A program for the emulator's executor; rocke.runtime is its interface.")
      .def("__init__", construct, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
           nb::arg("probes") = nb::tuple())
      .def("launch", run);
}
