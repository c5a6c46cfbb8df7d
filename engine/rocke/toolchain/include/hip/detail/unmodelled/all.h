// The rest of the host API, so that any program compiles. `rocke run` stops one that calls these, and names the call.
#pragma once

#include <hip/detail/host_functions.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

// Each needs the types of those before it.
// clang-format off
#include <hip/detail/unmodelled/arrays.h>
#include <hip/detail/unmodelled/textures.h>
#include <hip/detail/unmodelled/memory.h>
#include <hip/detail/unmodelled/sharing.h>
#include <hip/detail/unmodelled/execution.h>
#include <hip/detail/unmodelled/graphs.h>
#include <hip/detail/unmodelled/rocm7.h>
// clang-format on

#ifdef __cplusplus
}
#endif
