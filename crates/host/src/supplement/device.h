// What device code needs and no toolkit has.
#ifdef CUDART_VERSION

#if __CUDA_ARCH__ >= 700
#define __WARPCC_SHUFFLE(name, Lane)                                                                                   \
  template <class __T> static __device__ __forceinline__ __T name(__T __value, Lane __lane, int __width = 32) {        \
    return (__T)name##_sync(__builtin_legacy_warp_mask(), __value, __lane, __width);                                   \
  }
__WARPCC_SHUFFLE(__shfl, int)
__WARPCC_SHUFFLE(__shfl_up, unsigned)
__WARPCC_SHUFFLE(__shfl_down, unsigned)
__WARPCC_SHUFFLE(__shfl_xor, int)
#undef __WARPCC_SHUFFLE
#endif

// The functions of <complex.h>, which libstdc++ calls as builtins. The inverse ones follow Kahan's formulas.
namespace __warpcc {
template <class __R, class __C> struct __complex_math {
  static __device__ __C __make(__R __x, __R __y) { return __builtin_complex(__x, __y); }
  static __device__ __C __times_i(__C __z) { return __make(-__imag__ __z, __real__ __z); }
  static __device__ __C __over_i(__C __z) { return __make(__imag__ __z, -__real__ __z); }
  // A zero factor wins over an infinite one.
  static __device__ __R __scale(__R __large, __R __factor) { return __factor == 0 ? __factor : __large * __factor; }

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
    __R __length = ::exp(__real__ __z), __angle = __length == 0 && !__builtin_isfinite(__imag__ __z) ? 0 : __imag__ __z;
    return __make(__length * ::cos(__angle), __scale(__length, ::sin(__angle)));
  }
  static __device__ __C __clog(__C __z) {
    __R __x = ::fabs(__real__ __z), __y = ::fabs(__imag__ __z), __high = ::fmax(__x, __y), __low = ::fmin(__x, __y);
    __R __length = __cabs(__z);
    if (__length > __R(0.71) && __length < __R(1.5))
      return __make(::log1p((__high - 1) * (__high + 1) + __low * __low) / 2, __carg(__z));
    return __make(::log(__length), __carg(__z));
  }
  static __device__ __C __cpow(__C __base, __C __exponent) {
    if (__base == __make(0, 0)) return __make(__exponent == __make(0, 0) ? 1 : 0, 0);
    return __cexp(__exponent * __clog(__base));
  }
  static __device__ __C __csqrt(__C __z) {
    __R __x = __real__ __z, __y = __imag__ __z;
    if (__builtin_isinf(__y)) return __make(__builtin_inf(), __y);
    if (__x == 0 && __y == 0) return __make(0, __y);
    __R __larger = ::sqrt(::fabs(__x) / 2 + ::hypot(__x / 2, __y / 2)), __smaller = ::fabs(__y) / (2 * __larger);
    return __x < 0 ? __make(__smaller, ::copysign(__larger, __y)) : __make(__larger, ::copysign(__smaller, __y));
  }
  static __device__ __C __csinh(__C __z) {
    __R __x = __real__ __z, __y = __imag__ __z;
    return __make(::sinh(__x) * ::cos(__y), __scale(::cosh(__x), ::sin(__y)));
  }
  static __device__ __C __ccosh(__C __z) {
    __R __x = __real__ __z, __y = __imag__ __z;
    return __make(::cosh(__x) * ::cos(__y), __y == 0 ? __y * ::copysign(__R(1), __x) : ::sinh(__x) * ::sin(__y));
  }
  static __device__ __C __ctanh(__C __z) {
    __R __x = __real__ __z, __y = __imag__ __z;
    if (::fabs(__x) > 20) return __make(::copysign(__R(1), __x), 2 * ::sin(2 * __y) * ::exp(-2 * ::fabs(__x)));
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
    __C __a = __root_of_sum(1, -__z), __b = __root_of_sum(1, __z);
    return __make(::atan2(__real__ __z, __dot(__conj(__a), __b)), ::asinh(__cross(__a, __b)));
  }
  static __device__ __C __cacos(__C __z) {
    __C __a = __root_of_sum(1, -__z), __b = __root_of_sum(1, __z);
    return __make(2 * ::atan2(__real__ __a, __real__ __b), ::asinh(__cross(__b, __a)));
  }
  static __device__ __C __cacosh(__C __z) {
    __C __a = __root_of_sum(-1, __z), __b = __root_of_sum(1, __z);
    return __make(::asinh(__dot(__a, __b)), 2 * ::atan2(__imag__ __a, __real__ __b));
  }
  static __device__ __C __casinh(__C __z) { return __over_i(__casin(__times_i(__z))); }
  static __device__ __C __catanh(__C __z) {
    __R __x = ::fabs(__real__ __z), __y = __imag__ __z;
    __R __real_part = ::log1p(4 * __x / ((1 - __x) * (1 - __x) + __y * __y)) / 4;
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
