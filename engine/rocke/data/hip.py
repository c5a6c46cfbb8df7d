"""What HIP text takes for granted."""

# It compiles on its own, and after <hip/hip_runtime.h>.
PROLOGUE = """\
#ifndef ROCKE_PROLOGUE
#define ROCKE_PROLOGUE
#ifndef __global__
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#endif
#ifndef __launch_bounds__
#define __launch_bounds__(threads) __attribute__((amdgpu_flat_work_group_size(1, threads)))
#endif
namespace rocke {
template <typename T, int Lanes> using vec = T __attribute__((ext_vector_type(Lanes)));
template <typename T, int Align> struct __attribute__((packed, aligned(Align), may_alias)) at { T value; };
template <typename T> using global = __attribute__((address_space(1))) T*;
template <typename T> using lds = __attribute__((address_space(3))) T*;
}
#endif
"""

_KEYWORDS = """
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class
    co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue decltype default
    delete do double dynamic_cast else enum explicit export extern false float for friend goto if inline int long
    mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public register
    reinterpret_cast requires return short signed sizeof static static_assert static_cast struct switch template this
    thread_local throw true try typedef typeid typename typeof union unsigned using virtual void volatile wchar_t while
    xor xor_eq
"""
_TAKEN_BY_HEADERS = """
    abort abs acos asin assert atan blockDim blockIdx cbrt ceil clock cos cosh dim3 div erf errno exit exp exp2 fabs
    floor fma fmax fmin fmod free gamma gridDim half index ldexp linux log log2 log10 main malloc max memcpy memmove
    memset min nan norm pow printf rand random rcp read remove rint rocke round rsqrt select sin sinh sqrt std sync tan
    tanh threadIdx time trunc uint unix warpSize write NULL ROCKE_PROLOGUE
"""

# A kernel with one of these names, or a leading underscore, gets another C++ name and keeps its symbol.
RESERVED_NAMES = tuple(sorted((_KEYWORDS + _TAKEN_BY_HEADERS).split()))
