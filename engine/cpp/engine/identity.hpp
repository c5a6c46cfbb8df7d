// What this build was made from. The build generates the contents.
#pragma once

namespace rocke {

// Python refuses an extension whose digests are not those of its own tree.
extern const char* const kTablesFingerprint;
extern const char* const kSourcesFingerprint;
extern const char* const kBuildId;  // the start of both
extern const char* const kVersion;

}  // namespace rocke
