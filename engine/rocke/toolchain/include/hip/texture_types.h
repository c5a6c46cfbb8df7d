// ROCm has a part of the runtime's header under this name.
#pragma once

#include <hip/hip_runtime.h>
