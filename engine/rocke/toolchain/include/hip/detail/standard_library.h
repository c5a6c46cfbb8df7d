// The C++ headers that ROCm's own bring in. They take several times as long to read as ours, so they are included only
// for a source that does not compile without them.
#pragma once

#if __has_include(<type_traits>)
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <type_traits>
#endif
