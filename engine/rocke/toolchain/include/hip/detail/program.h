// What `rocke hipcc` includes before each file, as hipcc includes clang's wrapper: the keywords and the math functions.
#pragma once

#include <hip/detail/keywords.h>
#include <hip/detail/special_functions.h>
#include <hip/detail/standard_library.h>
#include <math.h>
#include <stdlib.h>
