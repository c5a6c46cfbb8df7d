#include <nanobind/nanobind.h>

#include "binding/binding.hpp"
#include "engine/identity.hpp"

NB_MODULE(rocke_engine, module) {
  module.doc() = "The C++ side of pytest-rocke.";
  module.attr("TABLES_FINGERPRINT") = rocke::kTablesFingerprint;
  module.attr("SOURCES_FINGERPRINT") = rocke::kSourcesFingerprint;
  rocke::bind_engine(module);
  rocke::bind_emulator(module);
}
