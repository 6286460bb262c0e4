//! The toolkit's mathematical functions and intrinsics, and the places in which the kernels call them.

use super::forms::Forms;

pub const PRELUDE: &str = include_str!("library.h");

/// Functions, and the rest of a call. In a name, `~` is `f` or nothing, as `$X` is a `float` or a `double`; `^` is a
/// rounding mode; and `#` is a number of lanes. `$F`, `$G`, `$U` and `$W` are operands of the other types.
#[rustfmt::skip]
pub const FUNCTIONS: &[(&str, &str)] = &[
    ("acos~ acosh~ asin~ asinh~ atan~ atanh~ cbrt~ ceil~ cos~ cosh~ cospi~ cyl_bessel_i0~ cyl_bessel_i1~ erf~ erfc~ erfcinv~ erfcx~ \
      erfinv~ exp~ exp10~ exp2~ expm1~ fabs~ floor~ ilogb~ j0~ j1~ lgamma~ log~ log10~ log1p~ log2~ logb~ nearbyint~ normcdf~ \
      normcdfinv~ rcbrt~ rint~ round~ rsqrt~ sin~ sinh~ sinpi~ sqrt~ tan~ tanh~ tgamma~ trunc~ y0~ y1~ __finite~ __isinf~ __isnan~ \
      isfinite isinf isnan", "($X)"),
    ("llrint~ llround~ lrint~ lround~", "(small($X))"),
    ("__signbit~ signbit", "(number($X))"),
    ("atan2~ fdim~ fdivide~ fmod~ hypot~ nextafter~ pow~ remainder~ rhypot~", "($X, $X)"),
    ("fmax~ fmin~", "($X + 0, $X + 0)"),
    ("copysign~", "($X, number($X))"),
    ("fma~ norm3d~ rnorm3d~ __fma~_^", "($X, $X, $X)"),
    ("norm4d~ rnorm4d~", "($X, $X, $X, $X)"),
    ("ldexp~ scalbn~ scalbln~ pow", "($X, int($U) % 300)"),
    ("jn~ yn~", "($U % 6, $X)"),
    ("with_exponent with_whole_part both_ratios both_ratios_in_half_turns", "($X)"),
    ("with_quotient norms", "($X, $X)"),
    ("__cosf __exp10f __expf __log10f __log2f __logf __saturatef __sinf __tanf __tanhf both_fast_ratios __frcp_^ __frsqrt_rn __fsqrt_^ \
      __float2int_^ __float2uint_^ __float2ll_^ __float2ull_^", "($F)"),
    ("__float_as_int __float_as_uint", "(number($F))"),
    ("__fadd_^ __fsub_^ __fmul_^ __fdiv_^ __fdividef __powf", "($F, $F)"),
    ("__fmaf_ieee_^", "($F, $F, $F)"),
    ("__double2float_^ __double2int_^ __double2uint_^ __double2ll_^ __double2ull_^ __drcp_^ __dsqrt_^", "($G)"),
    ("__double2hiint __double2loint __double_as_longlong", "(number($G))"),
    ("__dadd_^ __dsub_^ __dmul_^ __ddiv_^", "($G, $G)"),
    ("__brev __clz __ffs __popc __int2double_rn __uint2double_rn __int2float_^ __uint2float_^ __int_as_float __uint_as_float \
      __nv_bswap16 __nv_bswap32 __vabs# __vabsss# __vneg# __vnegss#", "($U)"),
    ("abs", "(int($U | 1))"),
    ("labs llabs", "(i64($W | 1))"),
    ("__hadd __rhadd __mul24 __mulhi __hiloint2double __vimax_s32_relu __vimin_s32_relu max min", "(int($U), int($U))"),
    ("__uhadd __urhadd __umul24 __umulhi umax umin __vabsdiffs# __vabsdiffu# __vadd# __vaddss# __vaddus# __vavgs# __vavgu# __vcmpeq# \
      __vcmpges# __vcmpgeu# __vcmpgts# __vcmpgtu# __vcmples# __vcmpleu# __vcmplts# __vcmpltu# __vcmpne# __vhaddu# __vmaxs# __vmaxu# \
      __vmins# __vminu# __vsads# __vsadu# __vseteq# __vsetges# __vsetgeu# __vsetgts# __vsetgtu# __vsetles# __vsetleu# __vsetlts# \
      __vsetltu# __vsetne# __vsub# __vsubss# __vsubus# __vimax_s16x2_relu __vimin_s16x2_relu extremes_with_flags", "($U, $U)"),
    ("__byte_perm __funnelshift_l __funnelshift_lc __funnelshift_r __funnelshift_rc __usad __dp2a_hi __dp2a_lo __dp4a __viaddmax_s16x2 \
      __viaddmax_s16x2_relu __viaddmax_u16x2 __viaddmax_u32 __viaddmin_s16x2 __viaddmin_s16x2_relu __viaddmin_u16x2 __viaddmin_u32 \
      __vimax3_s16x2 __vimax3_s16x2_relu __vimax3_u16x2 __vimax3_u32 __vimin3_s16x2 __vimin3_s16x2_relu __vimin3_u16x2 __vimin3_u32",
        "($U, $U, $U)"),
    ("__sad __dp2a_hi __dp2a_lo __dp4a __viaddmax_s32 __viaddmax_s32_relu __viaddmin_s32 __viaddmin_s32_relu __vimax3_s32 \
      __vimax3_s32_relu __vimin3_s32 __vimin3_s32_relu", "(int($U) / 2, int($U) / 2, int($U))"),
    ("__fns", "($U, $U % 32, int($U % 9) - 4)"),
    ("__brevll __clzll __ffsll __popcll __nv_bswap64 __ll2double_^ __ll2float_^ __ull2double_^ __ull2float_^ __longlong_as_double", "($W)"),
    ("__mul64hi __umul64hi llmax llmin ullmax ullmin", "($W, $W)"),
];

/// Each list has operands that vary, that no loop changes, and that are constant. Large ones take the slow paths.
#[rustfmt::skip]
pub const FLOAT_OPERANDS: Forms = &[
    "$f", "(float($l % 2000) / 100 - 10)", "(float(@) / 4)", "(t.tid * 0.0$sf)", "__uint_as_float($l)",
    "(t.n * 0.1$sf)", "float(t.keys[0])", "(-float(t.keys[1]) * 1e2$mf)", "__uint_as_float(in[$s])", "float(t.offset)",
    "0.$sf", "$s.f", "(-$m.5f)", "0.f", "(-0.f)", "1.f", "2.f", "$se9f", "1e-4$mf", "HUGE_VALF", "nanf(\"\")",
];

#[rustfmt::skip]
pub const DOUBLE_OPERANDS: Forms = &[
    "$g", "double($F)", "double($F)", "double($F)", "(t.n * 0.1$s)", "(double(t.keys[0]) * t.keys[1])", "(t.length * 1e3$m)",
    "__hiloint2double(in[$s], t.keys[0])", "0.$s", "2.0", "$se100", "1e-31$m", "(-HUGE_VAL)", "nan(\"\")",
];

pub const WORD_OPERANDS: Forms = &["$e", "$l", "u32(@)", "t.keys[$m]", "in[$s]", "$k", "$k", "0u"];
pub const WIDE_OPERANDS: Forms = &["$w", "(u64($U) << 32 | $U)", "u64(int($U))", "u64($k)"];

/// Places for a call, `$C`. `$D` is the same call again.
#[rustfmt::skip]
pub const STATEMENTS: Forms = &[
    "$l += word($C);", "$l ^= $c ? word($C) : $e;", "if ($c) $l += word($C); else $l -= word($D);", "s.f[1] = $C;", "s.d = $C;",
    "{ u32 first = word($C); $l ^= 1; $l += first * 3 + word($D); }",
    "for (int k = 0; k < t.length % 8; k++) out[k] += k * word($C);",
    "for (int k = t.tid % 8; k < t.n; k++) if (in[k] & 1) out[k] ^= word($C);",
    "for (int k = 0; k < t.offset; k++) { if ($c) break; s.v[2] = s.v[2] * 5 + word($C); }",
    "if (t.n > $m) for (int k = 0; k < 3; k++) s.v[3] += word($C) >> k;",
];

/// All lanes of a warp take part in these.
#[rustfmt::skip]
pub const WARP_OPERATIONS: Forms = &[
    "$l += __reduce_add_sync(~0u, $U) ^ __reduce_xor_sync(~0u, $U);", "$l += __reduce_and_sync(~0u, $U) - __reduce_or_sync(~0u, $U);",
    "$l += __reduce_max_sync(~0u, int($U)) ^ __reduce_min_sync(~0u, $U);", "$l ^= __match_any_sync(~0u, $U % 4);",
    "{ int all; u32 lanes = __match_all_sync(~0u, $W, &all); $l += lanes + all; }",
    "$l += __all_sync(~0u, $U) + 2 * __uni_sync(~0u, $U % 2) + 4 * __any_sync(~0u, $U);", "$l += word(__shfl_sync(~0u, $G, $U % 8, 8));",
];
