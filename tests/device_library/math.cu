// Prints every mathematical function and intrinsic on edge values and ordinary ones, one line for each. An argument
// gives the number of inputs.
#include <cmath>

#include "results.h"

#define EXPRESSIONS(X) \
  X(acos(d)) X(acosf(f)) X(acosh(d)) X(acoshf(f)) X(asin(d)) X(asinf(f)) X(asinh(d)) X(asinhf(f)) X(atan(d)) \
  X(atan2(d, e)) X(atan2f(f, g)) X(atanf(f)) X(atanh(d)) X(atanhf(f)) X(__brev(u)) X(__brevll(x)) \
  X(__byte_perm(u, v, w)) X(cbrt(d)) X(cbrtf(f)) X(ceilf(f)) X(__clz(i)) X(__clzll(l)) X(copysignf(f, g)) X(cos(d)) \
  X(__cosf(f)) X(cosf(f)) X(cosh(d)) X(coshf(f)) X(cospif(f)) X(cyl_bessel_i0f(f)) X(cyl_bessel_i1f(f)) \
  X(__dadd_rd(d, e)) X(__dadd_rn(d, e)) X(__dadd_ru(d, e)) X(__dadd_rz(d, e)) X(__ddiv_rd(d, e)) X(__ddiv_rn(d, e)) \
  X(__ddiv_ru(d, e)) X(__ddiv_rz(d, e)) X(__dmul_rd(d, e)) X(__dmul_rn(d, e)) X(__dmul_ru(d, e)) X(__dmul_rz(d, e)) \
  X(__double2float_rd(d)) X(__double2float_rn(d)) X(__double2float_ru(d)) X(__double2float_rz(d)) \
  X(__double2hiint(d)) X(__double2int_rd(d)) X(__double2int_rn(d)) X(__double2int_ru(d)) X(__double2int_rz(d)) \
  X(__double2ll_rd(d)) X(__double2ll_rn(d)) X(__double2ll_ru(d)) X(__double2ll_rz(d)) X(__double2loint(d)) \
  X(__double2uint_rd(d)) X(__double2uint_rn(d)) X(__double2uint_ru(d)) X(__double2uint_rz(d)) X(__double2ull_rd(d)) \
  X(__double2ull_rn(d)) X(__double2ull_ru(d)) X(__double2ull_rz(d)) X(__double_as_longlong(d)) X(__drcp_rd(d)) \
  X(__drcp_rn(d)) X(__drcp_ru(d)) X(__drcp_rz(d)) X(__dsqrt_rd(d)) X(__dsqrt_rn(d)) X(__dsqrt_ru(d)) \
  X(__dsqrt_rz(d)) X(__dsub_rd(d, e)) X(__dsub_rn(d, e)) X(__dsub_ru(d, e)) X(__dsub_rz(d, e)) X(erf(d)) X(erfc(d)) \
  X(erfcf(f)) X(erfcinvf(f)) X(erfcxf(f)) X(erff(f)) X(erfinvf(f)) X(exp(d)) X(exp10f(f)) X(__exp10f(f)) X(exp2(d)) \
  X(exp2f(f)) X(__expf(f)) X(expf(f)) X(expm1(d)) X(expm1f(f)) X(fabs(d)) X(fabsf(f)) X(__fadd_rd(f, g)) \
  X(__fadd_rn(f, g)) X(__fadd_ru(f, g)) X(__fadd_rz(f, g)) X(fdim(d, e)) X(fdimf(f, g)) X(__fdiv_rd(f, g)) \
  X(__fdiv_rn(f, g)) X(__fdiv_ru(f, g)) X(__fdiv_rz(f, g)) X(__fdividef(f, g)) X(fdividef(f, g)) X(__ffs(i)) \
  X(__ffsll(l)) X(__finite(d)) X(__finitef(f)) X(__float2int_rd(f)) X(__float2int_rn(f)) X(__float2int_ru(f)) \
  X(__float2int_rz(f)) X(__float2ll_rd(f)) X(__float2ll_rn(f)) X(__float2ll_ru(f)) X(__float2ll_rz(f)) \
  X(__float2uint_rd(f)) X(__float2uint_rn(f)) X(__float2uint_ru(f)) X(__float2uint_rz(f)) X(__float2ull_rd(f)) \
  X(__float2ull_rn(f)) X(__float2ull_ru(f)) X(__float2ull_rz(f)) X(__float_as_int(f)) X(__float_as_uint(f)) \
  X(floorf(f)) X(__fma_rd(d, e, q)) X(__fma_rn(d, e, q)) X(__fma_ru(d, e, q)) X(__fma_rz(d, e, q)) X(fmaf(f, g, h)) \
  X(__fmaf_ieee_rd(f, g, h)) X(__fmaf_ieee_rn(f, g, h)) X(__fmaf_ieee_ru(f, g, h)) X(__fmaf_ieee_rz(f, g, h)) \
  X(__fmaf_rd(f, g, h)) X(__fmaf_rn(f, g, h)) X(__fmaf_ru(f, g, h)) X(__fmaf_rz(f, g, h)) X(fmax(d, e)) \
  X(fmaxf(f, g)) X(fmin(d, e)) X(fminf(f, g)) X(fmod(d, e)) X(fmodf(f, g)) X(__fmul_rd(f, g)) X(__fmul_rn(f, g)) \
  X(__fmul_ru(f, g)) X(__fmul_rz(f, g)) X(__frcp_rd(f)) X(__frcp_rn(f)) X(__frcp_ru(f)) X(__frcp_rz(f)) \
  X(__frsqrt_rn(f)) X(__fsqrt_rd(f)) X(__fsqrt_rn(f)) X(__fsqrt_ru(f)) X(__fsqrt_rz(f)) X(__fsub_rd(f, g)) \
  X(__fsub_rn(f, g)) X(__fsub_ru(f, g)) X(__fsub_rz(f, g)) X(__hiloint2double(i, j)) X(hypot(d, e)) X(hypotf(f, g)) \
  X(ilogb(d)) X(ilogbf(f)) X(__int2double_rn(i)) X(__int2float_rd(i)) X(__int2float_rn(i)) X(__int2float_ru(i)) \
  X(__int2float_rz(i)) X(__int_as_float(i)) X(__isinf(d)) X(__isinff(f)) X(__isnan(d)) X(__isnanf(f)) X(j0f(f)) \
  X(j1f(f)) X(jnf(i & 7, f)) X(ldexp(d, i % 200)) X(ldexpf(f, i % 200)) X(lgamma(d)) X(lgammaf(f)) \
  X(__ll2double_rd(l)) X(__ll2double_rn(l)) X(__ll2double_ru(l)) X(__ll2double_rz(l)) X(__ll2float_rd(l)) \
  X(__ll2float_rn(l)) X(__ll2float_ru(l)) X(__ll2float_rz(l)) X(llmax(l, t)) X(llmin(l, t)) X(llrint(d)) \
  X(llrintf(f)) X(llround(d)) X(llroundf(f)) X(log(d)) X(log10(d)) X(log10f(f)) X(__log10f(f)) X(log1p(d)) \
  X(log1pf(f)) X(__log2f(f)) X(log2f(f)) X(logb(d)) X(logbf(f)) X(logf(f)) X(__logf(f)) X(__longlong_as_double(l)) \
  X(lrint(d)) X(lrintf(f)) X(lround(d)) X(lroundf(f)) X(__mul24(i, j)) X(__mul64hi(l, t)) X(__mulhi(i, j)) \
  X(nearbyint(d)) X(nearbyintf(f)) X(nextafter(d, e)) X(nextafterf(f, g)) X(norm3d(d, e, q)) X(norm3df(f, g, h)) \
  X(norm4d(d, e, q, r)) X(norm4df(f, g, h, k)) X(normcdff(f)) X(normcdfinvf(f)) X(__popc(u)) X(__popcll(x)) \
  X(pow(d, e)) X(__powf(f, g)) X(powf(f, g)) X(rcbrtf(f)) X(remainder(d, e)) X(remainderf(f, g)) X(__rhadd(i, j)) \
  X(rhypot(d, e)) X(rhypotf(f, g)) X(rint(d)) X(rintf(f)) X(rnorm3d(d, e, q)) X(rnorm3df(f, g, h)) \
  X(rnorm4d(d, e, q, r)) X(rnorm4df(f, g, h, k)) X(roundf(f)) X(rsqrtf(f)) X(__sad(i, j, u)) X(__saturatef(f)) \
  X(scalbln(d, i % 200)) X(scalblnf(f, i % 200)) X(scalbn(d, i % 200)) X(scalbnf(f, i % 200)) X(__signbit(d)) \
  X(__signbitf(f)) X(sin(d)) X(__sinf(f)) X(sinf(f)) X(sinh(d)) X(sinhf(f)) X(sinpif(f)) X(sqrt(d)) X(sqrtf(f)) \
  X(tan(d)) X(__tanf(f)) X(tanf(f)) X(tanh(d)) X(tanhf(f)) X(__tanhf(f)) X(tgamma(d)) X(tgammaf(f)) X(trunc(d)) \
  X(truncf(f)) X(__uhadd(u, v)) X(__uint2double_rn(u)) X(__uint2float_rd(u)) X(__uint2float_rn(u)) \
  X(__uint2float_ru(u)) X(__uint2float_rz(u)) X(__uint_as_float(u)) X(__ull2double_rd(x)) X(__ull2double_rn(x)) \
  X(__ull2double_ru(x)) X(__ull2double_rz(x)) X(__ull2float_rd(x)) X(__ull2float_rn(x)) X(__ull2float_ru(x)) \
  X(__ull2float_rz(x)) X(ullmax(x, y)) X(ullmin(x, y)) X(umax(u, v)) X(umin(u, v)) X(__umul24(u, v)) \
  X(__umul64hi(x, y)) X(__umulhi(u, v)) X(__urhadd(u, v)) X(__usad(u, v, w)) X(__vabs2(u)) X(__vabs4(u)) \
  X(__vabsdiffs2(u, v)) X(__vabsdiffs4(u, v)) X(__vabsdiffu2(u, v)) X(__vabsdiffu4(u, v)) X(__vabsss2(u)) \
  X(__vabsss4(u)) X(__vadd2(u, v)) X(__vadd4(u, v)) X(__vaddss2(u, v)) X(__vaddss4(u, v)) X(__vaddus2(u, v)) \
  X(__vaddus4(u, v)) X(__vavgs2(u, v)) X(__vavgs4(u, v)) X(__vavgu2(u, v)) X(__vavgu4(u, v)) X(__vcmpeq2(u, v)) \
  X(__vcmpeq4(u, v)) X(__vcmpges2(u, v)) X(__vcmpges4(u, v)) X(__vcmpgeu2(u, v)) X(__vcmpgeu4(u, v)) \
  X(__vcmpgts2(u, v)) X(__vcmpgts4(u, v)) X(__vcmpgtu2(u, v)) X(__vcmpgtu4(u, v)) X(__vcmples2(u, v)) \
  X(__vcmples4(u, v)) X(__vcmpleu2(u, v)) X(__vcmpleu4(u, v)) X(__vcmplts2(u, v)) X(__vcmplts4(u, v)) \
  X(__vcmpltu2(u, v)) X(__vcmpltu4(u, v)) X(__vcmpne2(u, v)) X(__vcmpne4(u, v)) X(__vhaddu2(u, v)) \
  X(__vhaddu4(u, v)) X(__vmaxs2(u, v)) X(__vmaxs4(u, v)) X(__vmaxu2(u, v)) X(__vmaxu4(u, v)) X(__vmins2(u, v)) \
  X(__vmins4(u, v)) X(__vminu2(u, v)) X(__vminu4(u, v)) X(__vneg2(u)) X(__vneg4(u)) X(__vnegss2(u)) X(__vnegss4(u)) \
  X(__vsads2(u, v)) X(__vsads4(u, v)) X(__vsadu2(u, v)) X(__vsadu4(u, v)) X(__vseteq2(u, v)) X(__vseteq4(u, v)) \
  X(__vsetges2(u, v)) X(__vsetges4(u, v)) X(__vsetgeu2(u, v)) X(__vsetgeu4(u, v)) X(__vsetgts2(u, v)) \
  X(__vsetgts4(u, v)) X(__vsetgtu2(u, v)) X(__vsetgtu4(u, v)) X(__vsetles2(u, v)) X(__vsetles4(u, v)) \
  X(__vsetleu2(u, v)) X(__vsetleu4(u, v)) X(__vsetlts2(u, v)) X(__vsetlts4(u, v)) X(__vsetltu2(u, v)) \
  X(__vsetltu4(u, v)) X(__vsetne2(u, v)) X(__vsetne4(u, v)) X(__vsub2(u, v)) X(__vsub4(u, v)) X(__vsubss2(u, v)) \
  X(__vsubss4(u, v)) X(__vsubus2(u, v)) X(__vsubus4(u, v)) X(y0f(f)) X(y1f(f)) X(ynf(i & 7, f)) X(frexpf(f, &m)) \
  X((frexpf(f, &m), m)) X(frexp(d, &m)) X((frexp(d, &m), m)) X(modff(f, &k)) X((modff(f, &k), k)) X(modf(d, &r)) \
  X((modf(d, &r), r)) X(remquof(f, g, &m)) X((remquof(f, g, &m), m)) X(remquo(d, e, &m)) X((remquo(d, e, &m), m)) \
  X((sincosf(f, &h, &k), h)) X((sincosf(f, &h, &k), k)) X((sincos(d, &q, &r), q)) X((sincos(d, &q, &r), r)) \
  X((sincospif(f, &h, &k), h)) X((sincospif(f, &h, &k), k)) X((sincospi(d, &q, &r), q)) X((sincospi(d, &q, &r), r)) \
  X((__sincosf(f, &h, &k), h)) X((__sincosf(f, &h, &k), k)) X(normf(3, floats+n%5)) X(rnormf(3, floats+n%5)) \
  X(norm(3, doubles+n%5)) X(rnorm(3, doubles+n%5)) X(nanf("")) X(nan("")) X(f/g) X(d/e) X(f+g) X(d*e) X((int)f) \
  X((unsigned)d) X((float)x) X((float)d) X(std::pow(f, i%9)) X(std::pow(d, f)) X(std::abs(f)) X(std::abs(l)) \
  X(std::isnan(f)) X(std::isinf(d)) X(std::isfinite(f)) X(std::signbit(d)) X(std::sqrt(f)) X(std::fmax(f, g)) \
  X(std::round(f)) X(std::ldexp(f, i%9)) X(min(f, g)) X(max(u, v)) X(__funnelshift_l(u, v, w)) \
  X(__funnelshift_rc(u, v, w)) X(__dp4a(u, v, w)) X(__dp2a_lo(i, j, m)) X(__fns(u, v%32, i%9)) \
  X(__vimax3_s32(i, j, m)) X(__viaddmin_u16x2(u, v, w))

__constant__ float floats[] = {0.0f, -0.0f, 1.0f, -2.5f, 0.3f, 1e-40f, 3e38f, INFINITY, -INFINITY, NAN, 100.75f};
__constant__ double doubles[] = {0.0, -0.0, 1.0, -2.5, 0.3, 1e-310, 1e308, INFINITY, -INFINITY, NAN, 100.75};
__constant__ long long integers[] = {0,          -1,         1,          0x7fffffff, -0x80000000ll, 0x80ff7f00,
                                     0x7f80ff01, 0x80007fff, 0x12345678, 1ll << 62,  -0x123456789all};
const int edges = 11;

__device__ unsigned long long scramble(unsigned long long bits) {
  for (int round = 0; round < 2; ++round) bits = (bits ^ bits >> 29) * 0x9e3779b97f4a7c15ull + 1;
  return bits ^ bits >> 32;
}

// The first inputs are edge values, and so are some of the later ones.
template <class T> __device__ T input(const T* edge, int n, int operand) {
  unsigned long long bits = scramble(n * 16 + operand);
  if (n < edges) return edge[(n + 3 * operand) % edges];
  if (n > 16 && bits % 4 == 0) return edge[bits / 4 % edges];
  if (T(0.5) == 0) return T(bits);
  return ldexp(double(int(bits >> 32)), int(bits / 4 % (n > 16 ? 24 : 4)) - (n > 16 ? 40 : 32));
}

struct Inputs {
  int n;
  float f, g, h, k;
  double d, e, q, r;
  long long l, t;
  unsigned long long x, y;
  int i, j, m;
  unsigned u, v, w;

  __device__ Inputs(int n) : n(n) {
    f = input(floats, n, 0), g = input(floats, n, 1), h = input(floats, n, 2), k = input(floats, n, 3);
    d = input(doubles, n, 0), e = input(doubles, n, 1), q = input(doubles, n, 2), r = input(doubles, n, 3);
    i = u = x = l = input(integers, n, 0), j = v = y = t = input(integers, n, 1), m = w = input(integers, n, 2);
  }

  __device__ void evaluate(int which, Result* out) {
    int index = 0;
#define EVALUATE(...) if (index++ == which) *out = result(__VA_ARGS__);
    EXPRESSIONS(EVALUATE)
  }
};

__global__ void evaluate(Result* out, int count, int functions) {
  Inputs inputs(blockIdx.x * blockDim.x + threadIdx.x);
  for (int which = 0; which < functions; ++which) Inputs(inputs).evaluate(which, out + which * count + inputs.n);
}

int main(int argc, char** argv) {
#define NAME(...) #__VA_ARGS__,
  const char* names[] = {EXPRESSIONS(NAME)};
  const int functions = sizeof names / sizeof *names, count = argc > 1 ? atoi(argv[1]) / 16 * 16 : 16;
  Result* out;
  check(cudaMallocManaged(&out, sizeof(Result) * functions * count));
  evaluate<<<count / 16, 16>>>(out, count, functions);
  check(cudaDeviceSynchronize());
  for (int which = 0; which < functions; ++which) print(names[which], out + which * count, count);
}
