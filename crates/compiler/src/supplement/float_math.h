// C++17 has these in `std`, and so has clang's CUDA mode. Behind a using-directive, they yield to a program's own.
#if defined CUDART_VERSION && defined __GLIBCXX__ && _GLIBCXX_RELEASE < 14
namespace __warpcc_float_math {
using ::acosf; using ::acoshf; using ::asinf; using ::asinhf; using ::atanf; using ::atan2f; using ::atanhf;
using ::cbrtf; using ::ceilf; using ::copysignf; using ::cosf; using ::coshf; using ::erff; using ::erfcf; using ::expf;
using ::exp2f; using ::expm1f; using ::fabsf; using ::fdimf; using ::floorf; using ::fmaf; using ::fmaxf; using ::fminf;
using ::fmodf; using ::frexpf; using ::hypotf; using ::ilogbf; using ::ldexpf; using ::lgammaf; using ::llrintf;
using ::llroundf; using ::logf; using ::log10f; using ::log1pf; using ::log2f; using ::logbf; using ::lrintf;
using ::lroundf; using ::modff; using ::nearbyintf; using ::nextafterf; using ::powf; using ::remainderf;
using ::remquof; using ::rintf; using ::roundf; using ::scalblnf; using ::scalbnf; using ::sinf; using ::sinhf;
using ::sqrtf; using ::tanf; using ::tanhf; using ::tgammaf; using ::truncf;
}
namespace std { using namespace __warpcc_float_math; }
#endif
