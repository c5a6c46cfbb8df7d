"""A call of every device function of our headers.

A lane has floats `f`, `g` and `h`, doubles `d`, `e` and `c`, ints `i` and `j`, unsigned `u` and `v`, longs `l` and `m`,
halves `x`, `y` and `z` with their pairs `x2`, `y2` and `z2`, and bfloats `a` and `b` with `a2` and `b2`. `s` is a float
that is often special, `p` one between 0 and 1, `n` a small integer, and `t` the thread.
"""


def words(names):
    return names.split() if isinstance(names, str) else names


ROUNDINGS = words("rn rz rd ru")
COMPARISONS = [name + unordered for name in words("eq ne lt le gt ge") for unordered in ("", "u")]
SMALL_MATH = words("rcp sqrt rsqrt exp exp2 exp10 log log2 log10 sin cos floor ceil trunc rint")

OF_ONE = words("""sqrt fabs floor ceil trunc round rint nearbyint exp exp2 exp10 expm1 log log2 log10 log1p
sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh erf erfc rsqrt cbrt lgamma tgamma logb ilogb
erfcx normcdf rcbrt sinpi cospi j0 j1 y0 y1 cyl_bessel_i0 cyl_bessel_i1 __finite
__isinf __isnan __signbit""")
OF_TWO = words("fmin fmax fmod copysign pow atan2 hypot remainder nextafter fdim rhypot")
VECTORS = words("char uchar short ushort int uint long ulong longlong ulonglong float double")
TESTS = "isgreater isgreaterequal isless islessequal islessgreater isunordered"


def calls(names, *arguments):
    return [f"{name}({each})" for name in words(names) for each in arguments]


def of_floats(names, single, wide):
    return calls([f"{name}f" for name in words(names)], single) + calls(names, wide)


def after(statement, result):
    return f"({statement}, {result})"


def rounded(*names):
    return [f"{name}_{rounding}" for name in names for rounding in ROUNDINGS]


def of_small(kind, one, two, pair, other):
    """What half and bfloat16 both have."""
    return [
        *calls("__hadd __hsub __hmul __hdiv __hmax __hmin", f"{one}, {two}"),
        *calls([f"__h{name}" for name in COMPARISONS], f"{one}, {two}"),
        *calls(["__hneg", "__habs", "__hisnan", "__hisinf", *(f"h{name}" for name in SMALL_MATH)], one),
        *calls("__hadd2 __hsub2 __hmul2 __h2div", f"{pair}, {other}"),
        *calls([f"__hb{name}2" for name in COMPARISONS], f"{pair}, {other}"),
        *calls(["__hneg2", "__habs2", "__hisnan2", *(f"h2{name}" for name in SMALL_MATH)], pair),
        *calls(f"__low2float __high2float __lowhigh2highlow __low2{kind} __high2{kind} __{kind}22float2", pair),
        *calls(f"__low2{kind}2 __high2{kind}2", pair),
        *calls(f"__lows2{kind}2 __highs2{kind}2", f"{pair}, {other}"),
        *calls(f"__{kind}2float __{kind}_as_short __{kind}_as_ushort __{kind}2{kind}2", one),
        *calls(f"__short_as_{kind} __ushort_as_{kind}", "n + 0x3F00"),
        *calls(f"__halves2{kind}2", f"{one}, {two}"),
        *(f"__float2{kind}(s)", f"__float22{kind}2_rn(make_float2(f, g))"),
        *(f"__hfma({one}, {two}, {one})", f"__hfma2({pair}, {other}, {pair})", f"-{one}"),
        *(f"{left} {sign} {right}" for left, right in ((one, two), (pair, other)) for sign in "+-*/"),
        *(f"{one} {sign} {two}" for sign in ("<", "==")),
    ]


def of_fp8(kind):
    type, number = f"__hip_fp8_{kind}", f"__HIP_{kind.upper()}"
    bits = "u & 0xFBFB" if kind == "e5m2" else "u"  # ROCm 6.4 reads an infinity as the largest number
    code = f"__builtin_bit_cast({type}, uint8_t({bits}))"
    codes = f"__builtin_bit_cast(__hip_fp8x2_{kind}, uint16_t({bits}))"
    return [
        *(f"{type}({given}).__x" for given in ("s", "d * 99", "i", "x", "a", "f / 999")),
        *(f"__hip_fp8x2_{kind}(make_float2(f, g)).__x", f"__hip_fp8x4_{kind}(make_float4(f, g, h, p)).__x"),
        *(f"{wanted}({code})" for wanted in ("float", "double", "bool")),
        *(f"{wanted}({type}(f * 9))" for wanted in ("int", "short", "int8_t", "uint8_t")),
        f"{codes}.operator float2()",
        *(f"__hip_cvt_float_to_fp8(f * 9999, {each}, {number})" for each in ("__HIP_NOSAT", "__HIP_SATFINITE")),
        *(
            f"__hip_cvt_{name}({given}, __HIP_SATFINITE, {number})"
            for name, given in {
                "double_to_fp8": "d",
                "halfraw_to_fp8": "x",
                "bfloat16raw_to_fp8": "a",
                "float2_to_fp8x2": "make_float2(f, g)",
                "double2_to_fp8x2": "make_double2(d, e)",
                "halfraw2_to_fp8x2": "y2",  # in range, since ROCm 6.4 does not saturate pairs in hardware
                "bfloat16raw2_to_fp8x2": "b2",
            }.items()
        ),
        f"__half(__hip_cvt_fp8_to_halfraw(u, {number}))",
        f"__half2(__hip_cvt_fp8x2_to_halfraw2(u, {number}))",
    ]


MATH = [
    *of_floats(OF_ONE, "s", "d"),
    *of_floats(OF_TWO, "s, g", "d, e"),
    *of_floats("erfinv erfcinv normcdfinv", "p", "double(p)"),
    *of_floats("lrint lround llrint llround", "f", "d"),
    *of_floats("jn yn", "t % 5, f", "t % 5, d"),
    *of_floats("fma norm3d rnorm3d", "f, g, h", "d, e, c"),
    *of_floats("norm4d rnorm4d", "f, g, h, p", "d, e, c, 1."),
    *of_floats("norm rnorm", "2, floats", "2, doubles"),
    *of_floats("ldexp scalbn scalbln powi", "f, n", "d, n"),
    *of_floats("nan", '""', '""'),
    *calls("isnan isinf isfinite signbit isnormal fpclassify", "s", "d"),
    *calls(TESTS, "s, g", "d, e"),
    *calls("sqrt exp floor lgamma logb", "f", "t"),
    *calls("fmax fmod pow", "f, g", "f, 2", "d, f"),
    *calls("min max", "i, j", "u, v", "f, g", "d, e", "l, m", "u, n", "f, d", "short(i), short(j)"),
    *calls("abs", "i", "l", "f", "d"),
    *("labs(l)", "llabs(l)", "fma(f, g, 1)", "ldexp(f, n)", "fdividef(f, g)"),
    *of_floats("frexp", "f, &spare", "d, &spare"),
    *of_floats("modf", "f, floats", "d, doubles"),
    *of_floats("remquo", "f, g, &spare", "d, e, &spare"),
    *(after("frexpf(f, &spare)", "+spare"), after("remquof(f, g, &spare)", "spare % 8")),
    *(
        after(f"{name}f(f, floats, floats + 1)", "floats[0] + 2 * floats[1]")
        for name in ("sincos", "sincospi", "__sincos")
    ),
    *(after(f"{name}(d, doubles, doubles + 1)", "doubles[0] + 2 * doubles[1]") for name in ("sincos", "sincospi")),
    *calls("__expf __exp10f __logf __log2f __log10f __sinf __cosf __tanf __frcp_rn __fsqrt_rn __frsqrt_rn", "p"),
    *calls("__powf __fdividef __fadd_rn __fsub_rn __fmul_rn __fdiv_rn", "p, g"),
    *calls("__dadd_rn __dsub_rn __dmul_rn __ddiv_rn", "d, e"),
    *("__drcp_rn(d)", "__dsqrt_rn(d)", "__fmaf_rn(f, g, h)", "__fma_rn(d, e, c)", "__saturatef(s)"),
]
INTEGERS = [
    *calls("__popc __clz __ffs __brev __uint_as_float __uint2double_rn", "u", "0u"),
    *calls("__popcll __clzll __ffsll __brevll", "(unsigned long long)l"),
    *calls("__mulhi __mul24 __hadd __rhadd", "i, j"),
    *calls("__umulhi __umul24 __uhadd __urhadd", "u, v"),
    *calls("__umul64hi __mul64hi", "l, m"),
    *calls("__funnelshift_l __funnelshift_r __funnelshift_lc __funnelshift_rc __usad", "u, v, t"),
    *("__sad(i / 2, j / 2, t)", "__byte_perm(u, v, i & 0x7777)", "__bitextract_u32(u, t % 16, t / 4)"),
    *(
        "__bitextract_u64(l, t % 32, t / 2)",
        "__bitinsert_u32(u, v, t % 16, t / 4)",
        "__bitinsert_u64(l, m, t % 32, t / 2)",
    ),
    *calls("__float_as_int __float_as_uint", "f"),
    *calls("__double_as_longlong __double2hiint __double2loint", "d"),
    *("__int_as_float(i)", "__longlong_as_double(l)", "__hiloint2double(i, j)", "__int2double_rn(i)"),
    *calls(rounded("__float2int", "__float2ll"), "f"),
    *calls(rounded("__float2uint", "__float2ull"), "p * 99"),
    *calls(rounded("__double2int", "__double2ll", "__double2float"), "d"),
    *calls(rounded("__double2uint", "__double2ull"), "p * 99."),
    *calls(rounded("__int2float", "__uint2float", "__ll2float", "__ull2float", "__ll2double", "__ull2double"), "l"),
    *(f"make_{name}{count}({', '.join('tttt'[:count])})" for name in VECTORS for count in (1, 2, 3, 4)),
    *(f"make_int2(n, t) {sign} make_int2(3, 1 + t % 4)" for sign in ("+", "-", "*", "/", "%", "&", "|", "^")),
    *(
        "make_uint3(u, v, t) >> 3",
        "make_uint2(u, v) << 3",
        "~make_int2(i, j)",
        "-make_float2(f, g)",
        "2 * make_float2(f, g)",
    ),
]
ATOMICS = [
    *(
        after(f"{name}{scope}(mine, {'u, v' if name == 'atomicCAS' else 'v'})", "+*mine")
        for name in words("atomicAdd atomicSub atomicMin atomicMax atomicAnd atomicOr atomicXor atomicExch atomicCAS")
        for scope in ("", "_system")
    ),
    *calls("atomicInc atomicDec", "mine, v"),
    "__ldg(mine)",
    *calls("__syncthreads_count __syncthreads_and __syncthreads_or", "i & 1"),
]
ALL = "__activemask()"
LANES = [
    *calls("__shfl __shfl_up __shfl_down __shfl_xor", "i, 3", "f, n, 16", "d, 1, 8", "x, 1"),
    *calls("__shfl_sync __shfl_up_sync __shfl_down_sync __shfl_xor_sync", f"{ALL}, u, 2"),
    *calls("__ballot __ballot64 __any __all __match_any", "i & 1"),
    *calls("__ballot_sync __any_sync __all_sync __match_any_sync", f"{ALL}, i & 1"),
    *calls("__lane_id __activemask __lanemask_eq __lanemask_lt __lanemask_gt", ""),
    *("t % 3 ? __lanemask_lt() : 0", "t % 3 ? __lanemask_gt() : 0", "+warpSize"),
    *("__match_all(t / 64, &spare)", f"__match_all_sync({ALL}, n, &spare)"),
    *(f"+{name}.{axis}" for name in ("threadIdx", "blockIdx", "blockDim", "gridDim") for axis in "xy"),
    *(
        f"cg::{group}.{member}()"
        for group in ("this_grid()", "this_thread_block()")
        for member in ("size", "thread_rank")
    ),
    *calls("cg::group_size cg::thread_rank", "cg::tiled_partition(cg::this_thread_block(), 4)"),
    *(
        expression.format(member)
        for expression in (
            "cg::tiled_partition<8>(cg::this_thread_block()).{}",
            "t % 3 ? cg::coalesced_threads().{} : 0",
        )
        for member in words("""size() thread_rank() meta_group_rank() meta_group_size() shfl(i,1) shfl_up(i,2)
        shfl_down(i,2) ballot(i&1) any(i&1) all(i&3) match_any(i&3) match_all(t/16,spare)""")
    ),
    "cg::binary_partition(cg::coalesced_threads(), i & 1).thread_rank()",
    "cg::tiled_partition(cg::coalesced_threads(), 4).thread_rank()",
]
HALF_INTEGERS = words("short ushort int uint ll ull")
SMALL = [
    *of_small("half", "x", "y", "x2", "y2"),
    *of_small("bfloat16", "a", "b", "a2", "b2"),
    *calls([f"__h{name}2" for name in COMPARISONS], "x2, y2"),
    *calls("__heq2 __hne2 __hlt2 __hle2 __hgt2 __hge2 __hmax2 __hmin2", "a2, b2"),
    *calls(rounded(*(f"__half2{name}" for name in HALF_INTEGERS)), "__half(p * 99)"),
    *calls(rounded(*(f"__{name}2half" for name in HALF_INTEGERS)), "u % 9999"),
    *calls([*rounded("__float2half"), "__float2half2_rn"], "f"),
    *calls("__hadd_sat __hsub_sat __hmul_sat __hmax_nan __hmin_nan make_half2", "x, y"),
    *calls("__hadd2_sat __hsub2_sat __hmul2_sat", "x2, y2"),
    *(
        "__hfma_sat(x, y, z)",
        "__hfma2_sat(x2, y2, z2)",
        "__hisinf2(x2)",
        "__floats2half2_rn(f, g)",
        "__double2bfloat16(d)",
    ),
    *("hip_bfloat16(s).data", "float(hip_bfloat16(f) * hip_bfloat16(g))"),
]
COMPLEX = [
    *of_floats("hipCreal hipCimag hipConj hipCsqabs hipCabs", "w", "q"),
    *of_floats("hipCadd hipCsub hipCmul hipCdiv", "w, make_hipComplex(h, p)", "q, make_hipDoubleComplex(c, p)"),
    *of_floats("hipCfma", "w, w, make_hipFloatComplex(h, p)", "q, q, q"),
    *("hipComplexDoubleToFloat(q)", "hipComplexFloatToDouble(w)"),
]
OCP = [*of_fp8("e4m3"), *of_fp8("e5m2")]
FNUZ = [*of_fp8("e4m3_fnuz"), *of_fp8("e5m2_fnuz")]
