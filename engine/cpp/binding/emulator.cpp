#include "emulator/emulator.hpp"

#include <nanobind/nanobind.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "binding/binding.hpp"

namespace nb = nanobind;
using namespace rocke::emulator;

namespace {

// Space, host address, begin, size, writable, watched. The caller keeps the memory alive.
using ObjectTuple = std::tuple<Space, std::uintptr_t, i64, i64, bool, bool>;

Outcome run(const Program& program, std::vector<u32> arguments, const std::vector<ObjectTuple>& objects,
            std::array<u32, 3> grid, std::array<u32, 3> block, u64 step_limit, bool checks) {
  const auto poll = [] {
    const nb::gil_scoped_acquire held;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  };
  Request request{std::move(arguments), {}, grid, block, step_limit, checks, poll};
  for (const auto& [space, address, begin, size, writable, watched] : objects) {
    request.objects.push_back({space, reinterpret_cast<u8*>(address), begin, size, writable, watched});
  }
  const nb::gil_scoped_release released;
  return launch(program, request);
}

}  // namespace

void rocke::bind_emulator(nb::module_& parent) {
  nb::module_ module = parent.def_submodule("emulator", "The emulator's executor; rocke.runtime is its interface.");
  nb::enum_<Space>(module, "Space")
      .value("GLOBAL", Space::kGlobal)
      .value("LDS", Space::kLds)
      .value("PRIVATE", Space::kPrivate);
  nb::class_<Place>(module, "Place")
      .def_ro("instruction", &Place::instruction)
      .def_ro("group", &Place::group)
      .def_ro("wave", &Place::wave)
      .def_ro("lane", &Place::lane);
  nb::class_<Finding>(module, "Finding")
      .def_ro("reason", &Finding::reason)
      .def_ro("place", &Finding::place)
      .def_ro("other", &Finding::other)
      .def_ro("object", &Finding::object)
      .def_ro("offset", &Finding::offset)
      .def_ro("values", &Finding::values);
  nb::class_<Outcome>(module, "Outcome")
      .def_ro("fault", &Outcome::fault)
      .def_ro("clipped", &Outcome::clipped)
      .def_ro("steps", &Outcome::steps);
  nb::class_<Program>(module, "Program")
      .def(nb::init<u32, u32, std::vector<std::vector<u32>>, std::vector<Statement>, bool>())
      .def("launch", run);
}
