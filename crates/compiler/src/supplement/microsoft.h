// What Microsoft's C and C++ libraries keep in their DLLs, and their inline functions call.
#if defined _MSC_VER && defined CUDART_VERSION

// The toolkit has defined these for nvcc's own builtins.
#undef va_start
#undef va_arg
#undef va_end
#undef va_copy
#define va_start(list, last) __builtin_va_start(list, last)
#define va_arg(list, type) __builtin_va_arg(list, type)
#define va_end(list) __builtin_va_end(list)
#define va_copy(to, from) __builtin_va_copy(to, from)

namespace __warpcc {
// `factor * exp(x) * 2^power`, which may be finite when `exp(x)` is not.
__device__ inline double __scaled_exp(double __x, double __factor, int __power) {
  if (__factor == 0) return __factor;
  double __root = ::exp(__x / 2);
  return ::ldexp(__root * __factor, __power) * __root;
}
}

#define __WARPCC_REAL(T, lower, upper)                                                                                 \
  __device__ inline short _##lower##class(T __x) { return __builtin_fpclassify(2, 1, -1, -2, 0, __x); }                \
  __device__ inline short _##lower##test(T* __x) { return _##lower##class(*__x); }                                     \
  __device__ inline int _##lower##sign(T __x) { return __builtin_signbit(__x) ? 0x8000 : 0; }                          \
  __device__ inline int _##lower##pcomp(T __x, T __y) { return (__x < __y) + 2 * (__x == __y) + 4 * (__x > __y); }     \
  __device__ inline short _##upper##Exp(T* __x, T __factor, short __power) noexcept {                                  \
    return _##lower##class(*__x = __warpcc::__scaled_exp(*__x, __factor, __power));                                    \
  }                                                                                                                    \
  __device__ inline T _##upper##Cosh(T __x, T __factor) noexcept {                                                     \
    double __size = ::fabs(double(__x));                                                                               \
    return __size > 80 ? __warpcc::__scaled_exp(__size, __factor, -1) : ::cosh(__size) * __factor;                     \
  }                                                                                                                    \
  __device__ inline T _##upper##Sinh(T __x, T __factor) noexcept {                                                     \
    return ::fabs(double(__x)) > 80 ? _##upper##Cosh(__x, __x < 0 ? -__factor : __factor) : ::sinh(double(__x)) * __factor; \
  }
extern "C" {
__WARPCC_REAL(float, fd, F)
__WARPCC_REAL(double, d, )
__WARPCC_REAL(long double, ld, L)
__device__ inline short _LDtest(long double* __x) noexcept { return _ldtest(__x); }
__device__ inline double _hypot(double __x, double __y) { return __builtin_hypot(__x, __y); }
__device__ inline float _hypotf(float __x, float __y) { return __builtin_hypotf(__x, __y); }
__device__ inline double _copysign(double __x, double __y) { return __builtin_copysign(__x, __y); }
__device__ inline float _copysignf(float __x, float __y) { return __builtin_copysignf(__x, __y); }
__device__ inline double __std_smf_hypot3(double __x, double __y, double __z) noexcept { return ::norm3d(__x, __y, __z); }
__device__ inline float __std_smf_hypot3f(float __x, float __y, float __z) noexcept { return ::norm3df(__x, __y, __z); }

// The checks of a debug build end in these.
__device__ inline void __debugbreak() { __builtin_trap(); }
__device__ inline int _CrtDbgReport(int, const char*, int, const char*, const char*, ...) { __builtin_trap(); }
__device__ inline void _invalid_parameter(const wchar_t*, const wchar_t*, const wchar_t*, unsigned, __UINTPTR_TYPE__) {
  __builtin_trap();
}
}
#undef __WARPCC_REAL

#endif
