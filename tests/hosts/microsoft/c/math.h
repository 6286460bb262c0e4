#pragma once
#include <corecrt.h>

#define INFINITY ((float)(1e300 * 1e300))
#define NAN (-(float)(INFINITY * 0.0F))
#define HUGE_VAL ((double)INFINITY)
#define FP_NAN 2
#define FP_INFINITE 1
#define FP_ZERO 0
#define FP_NORMAL (-1)
#define FP_SUBNORMAL (-2)

// `long double` is `double`, so the oldest functions have inline forms for it. Three have them for `float` too.
#define _REAL(Result, name, parameters) \
  _ACRTIMP Result(double) __cdecl name parameters(double); \
  _ACRTIMP Result(float) __cdecl name##f parameters(float); \
  _ACRTIMP Result(long double) __cdecl name##l parameters(long double);
#define _OLD(name, parameters, arguments) \
  _ACRTIMP double __cdecl name parameters(double); \
  __inline long double __CRTDECL name##l parameters(long double) { return name arguments; }
#define _OLD_EXTERN(name, parameters, arguments) _OLD(name, parameters, arguments) _ACRTIMP float __cdecl name##f parameters(float);
#define _OLD_INLINE(name, parameters, arguments) \
  _OLD(name, parameters, arguments) __inline float __CRTDECL name##f parameters(float) { return (float)name arguments; }
#define _SAME(T) T
#define _INT(T) int
#define _LONG(T) long
#define _LONG_LONG(T) long long
#define _ONE(T) (T x)
#define _TWO(T) (T x, T y)
#define _THREE(T) (T x, T y, T z)
#define _AND_INT(T) (T x, int y)
#define _AND_LONG(T) (T x, long y)
#define _AND_INT_OUT(T) (T x, int* y)
#define _AND_OUT(T) (T x, T* y)
#define _AND_WIDE(T) (T x, long double y)
#define _TWO_AND_OUT(T) (T x, T y, int* z)
#define _TEXT(T) (const char* x)
#define _UNARY(name) _REAL(_SAME, name, _ONE)
#define _BINARY(name) _REAL(_SAME, name, _TWO)
#define _OLD_UNARY(name) _OLD_EXTERN(name, _ONE, ((double)x))
#define _OLD_BINARY(name) _OLD_EXTERN(name, _TWO, ((double)x, (double)y))

_CRT_BEGIN_C_HEADER
_OLD_UNARY(acos) _OLD_UNARY(asin) _OLD_UNARY(atan) _OLD_UNARY(ceil) _OLD_UNARY(cos) _OLD_UNARY(cosh) _OLD_UNARY(exp)
_OLD_UNARY(floor) _OLD_UNARY(log) _OLD_UNARY(log10) _OLD_UNARY(sin) _OLD_UNARY(sinh) _OLD_UNARY(sqrt) _OLD_UNARY(tan)
_OLD_UNARY(tanh) _OLD_BINARY(atan2) _OLD_BINARY(fmod) _OLD_BINARY(pow)
_OLD_INLINE(fabs, _ONE, ((double)x)) _OLD_INLINE(frexp, _AND_INT_OUT, ((double)x, y)) _OLD_INLINE(ldexp, _AND_INT, ((double)x, y))
_UNARY(acosh) _UNARY(asinh) _UNARY(atanh) _UNARY(cbrt) _UNARY(erf) _UNARY(erfc) _UNARY(exp2) _UNARY(expm1) _UNARY(lgamma)
_UNARY(log1p) _UNARY(log2) _UNARY(logb) _UNARY(nearbyint) _UNARY(rint) _UNARY(round) _UNARY(tgamma) _UNARY(trunc)
_BINARY(copysign) _BINARY(fdim) _BINARY(fmax) _BINARY(fmin) _BINARY(nextafter) _BINARY(remainder)
_REAL(_INT, ilogb, _ONE) _REAL(_LONG, lrint, _ONE) _REAL(_LONG, lround, _ONE) _REAL(_LONG_LONG, llrint, _ONE)
_REAL(_LONG_LONG, llround, _ONE) _REAL(_SAME, fma, _THREE) _REAL(_SAME, modf, _AND_OUT) _REAL(_SAME, nan, _TEXT)
_REAL(_SAME, nexttoward, _AND_WIDE) _REAL(_SAME, remquo, _TWO_AND_OUT) _REAL(_SAME, scalbln, _AND_LONG)
_REAL(_SAME, scalbn, _AND_INT)

_ACRTIMP double __cdecl hypot(double, double);
_ACRTIMP double __cdecl _hypot(double, double);
_ACRTIMP float __cdecl _hypotf(float, float);
__inline float __CRTDECL hypotf(float x, float y) { return _hypotf(x, y); }
__inline long double __CRTDECL hypotl(long double x, long double y) { return _hypot((double)x, (double)y); }

_ACRTIMP double __cdecl _j0(double), _j1(double), _jn(int, double), _y0(double), _y1(double), _yn(int, double);

_ACRTIMP short __cdecl _dtest(double*);
_ACRTIMP short __cdecl _fdtest(float*);
_ACRTIMP short __cdecl _ldtest(long double*);
_ACRTIMP int __cdecl _dsign(double);
_ACRTIMP int __cdecl _fdsign(float);
_ACRTIMP int __cdecl _ldsign(long double);
// The result has the bit 1 for less, 2 for equal and 4 for greater.
_ACRTIMP int __cdecl _dpcomp(double, double);
_CRT_END_C_HEADER

extern "C++" {
inline int fpclassify(float x) throw() { return _fdtest(&x); }
inline int fpclassify(double x) throw() { return _dtest(&x); }
inline int fpclassify(long double x) throw() { return _ldtest(&x); }
inline bool signbit(float x) throw() { return _fdsign(x) != 0; }
inline bool signbit(double x) throw() { return _dsign(x) != 0; }
inline bool signbit(long double x) throw() { return _ldsign(x) != 0; }
template <class T> inline bool isfinite(T x) throw() { return fpclassify(x) <= 0; }
template <class T> inline bool isinf(T x) throw() { return fpclassify(x) == FP_INFINITE; }
template <class T> inline bool isnan(T x) throw() { return fpclassify(x) == FP_NAN; }
template <class T> inline bool isnormal(T x) throw() { return fpclassify(x) == FP_NORMAL; }
#define _RELATION(name, test) \
  template <class T, class U> inline bool name(T x, U y) throw() { int order = _dpcomp(x, y); return test; }
_RELATION(isless, order & 1) _RELATION(islessequal, order & 3) _RELATION(isgreater, order & 4)
_RELATION(isgreaterequal, order & 6) _RELATION(islessgreater, order & 5) _RELATION(isunordered, order == 0)
}
