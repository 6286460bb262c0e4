// What device code needs and no toolkit has.
#ifdef CUDART_VERSION

// The functions of <complex.h>, which libstdc++ calls as builtins. The inverse ones follow Kahan's formulas, and
// zeros, infinities and NaNs follow C's Annex G.
namespace __warpcc {
template <class __R, class __C> struct __complex_math {
  static __device__ __C __make(__R __x, __R __y) { return __builtin_complex(__x, __y); }
  static __device__ __C __times_i(__C __z) { return __make(-__imag__ __z, __real__ __z); }
  static __device__ __C __over_i(__C __z) { return __make(__imag__ __z, -__real__ __z); }
  static __device__ __R __right_angle() { return 1.5707963267948966; }
  // A zero factor wins over an infinite one or a NaN.
  static __device__ __R __scale(__R __large, __R __factor) {
    return __factor == 0 && !__builtin_isfinite(__large) ? __factor * ::copysign(__R(1), __large) : __large * __factor;
  }
  // `exp(x) * factor`, which may be finite when `exp(x)` is not.
  static __device__ __R __exp_times(__R __x, __R __factor) {
    if (!(__x > 80)) return __scale(::exp(__x), __factor);
    __R __root = ::exp(__x / 2);
    return __scale(__root, __scale(__root, __factor));
  }
  static __device__ __R __cosh_times(__R __x, __R __factor) {
    return ::fabs(__x) > 80 ? __exp_times(::fabs(__x), __factor / 2) : __scale(::cosh(__x), __factor);
  }
  static __device__ __R __sinh_times(__R __x, __R __factor) {
    if (::fabs(__x) > 80) return ::copysign(__R(1), __x) * __cosh_times(__x, __factor);
    return __x == 0 ? __scale(__factor, __x) : __scale(::sinh(__x), __factor);
  }
  // With no angle to go by, an infinite length is kept in the real part.
  static __device__ __R __cosine(__C __z) {
    return __builtin_isinf(__real__ __z) && !__builtin_isfinite(__imag__ __z) ? 1 : ::cos(__imag__ __z);
  }
  // Then one is too small to count beside its square.
  static __device__ bool __is_large(__C __z) { return ::fmax(::fabs(__real__ __z), ::fabs(__imag__ __z)) > __R(1e9); }
  static __device__ __R __log_of_twice(__C __z) { return ::log(__cabs(__z / 2)) + __R(1.3862943611198906); }

  static __device__ __R __cabs(__C __z) { return ::hypot(__real__ __z, __imag__ __z); }
  static __device__ __R __carg(__C __z) { return ::atan2(__imag__ __z, __real__ __z); }
  static __device__ __R __creal(__C __z) { return __real__ __z; }
  static __device__ __R __cimag(__C __z) { return __imag__ __z; }
  static __device__ __C __conj(__C __z) { return __make(__real__ __z, -__imag__ __z); }
  static __device__ __C __cproj(__C __z) {
    bool __is_infinite = __builtin_isinf(__real__ __z) || __builtin_isinf(__imag__ __z);
    return __is_infinite ? __make(__builtin_inf(), ::copysign(__R(0), __imag__ __z)) : __z;
  }
  static __device__ __C __cexp(__C __z) {
    __R __x = __real__ __z, __y = __imag__ __z;
    if (__builtin_isinf(__x) && __x < 0 && !__builtin_isfinite(__y)) return __make(0, ::copysign(__R(0), __y));
    return __make(__exp_times(__x, __cosine(__z)), __exp_times(__x, ::sin(__y)));
  }
  static __device__ __C __clog(__C __z) {
    __R __x = ::fabs(__real__ __z), __y = ::fabs(__imag__ __z), __high = ::fmax(__x, __y), __low = ::fmin(__x, __y);
    __R __length = __cabs(__z);
    if (__length > __R(0.71) && __length < __R(1.5))
      return __make(::log1p((__high - 1) * (__high + 1) + __low * __low) / 2, __carg(__z));
    bool __overflows = __builtin_isinf(__length);
    return __make(__overflows ? __log_of_twice(__z / 2) : ::log(__length), __carg(__z));
  }
  static __device__ __C __cpow(__C __base, __C __exponent) {
    return __exponent == __make(0, 0) ? __make(1, 0) : __cexp(__exponent * __clog(__base));
  }
  static __device__ __C __csqrt(__C __z) {
    __R __x = __real__ __z, __y = __imag__ __z;
    if (__builtin_isinf(__y)) return __make(__builtin_inf(), __y);
    if (__x == 0 && __y == 0) return __make(0, __y);
    __R __larger = ::sqrt(::fabs(__x) / 2 + ::hypot(__x / 2, __y / 2)), __smaller = ::fabs(__y) / (2 * __larger);
    return __x < 0 ? __make(__smaller, ::copysign(__larger, __y)) : __make(__larger, ::copysign(__smaller, __y));
  }
  static __device__ __C __csinh(__C __z) {
    return __make(__sinh_times(__real__ __z, __cosine(__z)), __cosh_times(__real__ __z, ::sin(__imag__ __z)));
  }
  static __device__ __C __ccosh(__C __z) {
    return __make(__cosh_times(__real__ __z, __cosine(__z)), __sinh_times(__real__ __z, ::sin(__imag__ __z)));
  }
  static __device__ __C __ctanh(__C __z) {
    __R __x = __real__ __z, __y = __imag__ __z;
    if (__x == 0 || __y == 0) return __make(::tanh(__x), ::tan(__y));
    if (__builtin_isinf(__x) && !__builtin_isfinite(__y)) return __make(::tanh(__x), ::copysign(__R(0), __y));
    if (!__builtin_isfinite(__y)) return __make(__y - __y, __y - __y);
    if (::fabs(__x) > 20) return __make(::tanh(__x), 4 * ::sin(__y) * ::cos(__y) * ::exp(-2 * ::fabs(__x)));
    __R __t = ::tan(__y), __b = 1 + __t * __t, __s = ::sinh(__x), __d = 1 + __b * __s * __s;
    return __make(__b * ::cosh(__x) * __s / __d, __t / __d);
  }
  static __device__ __C __csin(__C __z) { return __over_i(__csinh(__times_i(__z))); }
  static __device__ __C __ccos(__C __z) { return __ccosh(__times_i(__z)); }
  static __device__ __C __ctan(__C __z) { return __over_i(__ctanh(__times_i(__z))); }

  static __device__ __C __root_of_sum(__R __addend, __C __z) {
    return __csqrt(__make(__addend + __real__ __z, __imag__ __z));
  }
  // The parts of the first factor's conjugate times the second.
  static __device__ __R __dot(__C __a, __C __b) { return __real__ __a * __real__ __b + __imag__ __a * __imag__ __b; }
  static __device__ __R __cross(__C __a, __C __b) { return __real__ __a * __imag__ __b - __imag__ __a * __real__ __b; }
  static __device__ __C __casin(__C __z) {
    __R __x = __real__ __z, __y = __imag__ __z;
    if (__x == 0) return __make(__x, ::asinh(__y));
    if (__is_large(__z)) return __make(::atan2(__x, ::fabs(__y)), ::copysign(__log_of_twice(__z), __y));
    __C __a = __root_of_sum(1, -__z), __b = __root_of_sum(1, __z);
    return __make(::atan2(__x, __dot(__conj(__a), __b)), ::asinh(__cross(__a, __b)));
  }
  static __device__ __C __cacos(__C __z) {
    __C __w = __cacosh(__z);
    return __make(::fabs(__imag__ __w), ::copysign(__real__ __w, -__imag__ __z));
  }
  static __device__ __C __cacosh(__C __z) {
    if (__real__ __z == 0) return __make(::asinh(::fabs(__imag__ __z)), ::copysign(__right_angle(), __imag__ __z));
    if (__is_large(__z)) return __make(__log_of_twice(__z), __carg(__z));
    __C __a = __root_of_sum(-1, __z), __b = __root_of_sum(1, __z);
    return __make(::asinh(__dot(__a, __b)), 2 * ::atan2(__imag__ __a, __real__ __b));
  }
  static __device__ __C __casinh(__C __z) { return __over_i(__casin(__times_i(__z))); }
  static __device__ __C __catanh(__C __z) {
    __R __x = ::fabs(__real__ __z), __y = __imag__ __z;
    if (__x == 0) return __make(__real__ __z, ::atan(__y));
    if (__is_large(__z)) {
      __R __half = __cabs(__z / 2), __angle = __y == __y ? ::copysign(__right_angle(), __y) : __y;
      bool __is_known = __x == __x || __builtin_isinf(__y);
      __R __small = __builtin_isinf(__half) ? 0 : __x / __half / __half / 4;
      return __make(::copysign(__small, __real__ __z), __is_known ? __angle : __x);
    }
    __R __real_part = __x == 1 && ::fabs(__y) < 1 ? (::log(::hypot(__R(2), __y)) - ::log(::fabs(__y))) / 2
                                                  : ::log1p(4 * __x / ((1 - __x) * (1 - __x) + __y * __y)) / 4;
    return __make(::copysign(__real_part, __real__ __z), ::atan2(2 * __y, (1 - __x) * (1 + __x) - __y * __y) / 2);
  }
  static __device__ __C __catan(__C __z) { return __over_i(__catanh(__times_i(__z))); }
};
}

#define __WARPCC_COMPLEX_OF(R, Result, name, suffix)                                                                   \
  static __device__ inline Result R __builtin_##name##suffix(_Complex R __z) {                                         \
    return __warpcc::__complex_math<R, _Complex R>::__##name(__z);                                                     \
  }
#define __WARPCC_COMPLEX(Result, name) __WARPCC_COMPLEX_OF(float, Result, name, f) __WARPCC_COMPLEX_OF(double, Result, name, )
__WARPCC_COMPLEX(, cabs)
__WARPCC_COMPLEX(, carg)
__WARPCC_COMPLEX(, creal)
__WARPCC_COMPLEX(, cimag)
__WARPCC_COMPLEX(_Complex, conj)
__WARPCC_COMPLEX(_Complex, cproj)
__WARPCC_COMPLEX(_Complex, cexp)
__WARPCC_COMPLEX(_Complex, clog)
__WARPCC_COMPLEX(_Complex, csqrt)
__WARPCC_COMPLEX(_Complex, csin)
__WARPCC_COMPLEX(_Complex, ccos)
__WARPCC_COMPLEX(_Complex, ctan)
__WARPCC_COMPLEX(_Complex, csinh)
__WARPCC_COMPLEX(_Complex, ccosh)
__WARPCC_COMPLEX(_Complex, ctanh)
__WARPCC_COMPLEX(_Complex, casin)
__WARPCC_COMPLEX(_Complex, cacos)
__WARPCC_COMPLEX(_Complex, catan)
__WARPCC_COMPLEX(_Complex, casinh)
__WARPCC_COMPLEX(_Complex, cacosh)
__WARPCC_COMPLEX(_Complex, catanh)
#undef __WARPCC_COMPLEX
#undef __WARPCC_COMPLEX_OF
static __device__ inline _Complex float __builtin_cpowf(_Complex float __x, _Complex float __y) {
  return __warpcc::__complex_math<float, _Complex float>::__cpow(__x, __y);
}
static __device__ inline _Complex double __builtin_cpow(_Complex double __x, _Complex double __y) {
  return __warpcc::__complex_math<double, _Complex double>::__cpow(__x, __y);
}

#endif
