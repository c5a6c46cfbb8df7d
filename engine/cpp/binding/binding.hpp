// What the parts of the `rocke_engine` module share.
#pragma once

#include <nanobind/nanobind.h>

namespace rocke {

// Digests of what this build was made from; Python refuses an extension whose digests are not those of its own tree.
extern const char* const kTablesFingerprint;
extern const char* const kSourcesFingerprint;

void bind_engine(nanobind::module_& module);
void bind_emulator(nanobind::module_& parent);

}  // namespace rocke
