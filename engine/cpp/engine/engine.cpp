#include "engine/engine.hpp"

#include <cstdlib>

#include "engine/walker.hpp"

namespace rocke {
namespace {

// An environment variable that names an entry of a table, in any case and with any blanks.
template <typename Entry>
Text setting(const char* variable, std::span<const Entry> table, Text fallback) {
  const char* raw = std::getenv(variable);
  std::string value;
  for (const char letter : Text(raw ? raw : "")) {
    if (letter != ' ' && letter != '\t')
      value += letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter | 32) : letter;
  }
  return value.empty() ? fallback : choose(variable, value, table).name;
}

}  // namespace

std::string lower(Kernel& kernel, Text arch, Text flavor, bool strict, std::vector<Absence>& absences) {
  if (flavor != kHip) choose("flavor", flavor, kFlavors);
  const Target& target = choose("target", arch, kTargets);
  if (flavor == kHip) return lower_hip(kernel, {Language::hip, &target, flavor}, strict, absences);
  return lower_llvm(kernel, {Language::llvm, &target, flavor}, strict, absences);
}

Text default_flavor() { return setting("ROCKE_LLVM_FLAVOR", kFlavors, kDefaultFlavor); }

Text arch_domain_mode() {
  static constexpr Pair kModes[] = {{"error", ""}, {"warn", ""}, {"off", ""}};
  return setting<Pair>("ROCKE_ARCH_DOMAIN", kModes, "warn");
}

}  // namespace rocke
