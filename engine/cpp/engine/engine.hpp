// Twin of rocke/core/engines.py: the way into the C++ engine.
#pragma once

#include "engine/nodes.hpp"
#include "engine/templates.hpp"

namespace rocke {

inline constexpr Text kHip = "hip";  // stands in for a flavor

// The kernel as LLVM text of a flavor, or as HIP. An op that the target lacks is added to `absences`, and with
// `strict` then refused. Throws Refusal.
std::string lower(Kernel& kernel, Text arch, Text flavor, bool strict, std::vector<Absence>& absences);

// ROCKE_LLVM_FLAVOR, else llvm22.
Text default_flavor();
// ROCKE_ARCH_DOMAIN: "error", "warn" or "off".
Text arch_domain_mode();

}  // namespace rocke
