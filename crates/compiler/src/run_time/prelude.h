// What a program in NVRTC's dialect has without including anything.
#define __CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__
#define __noinline__ __attribute__((noinline))
#define NULL 0
typedef __typeof__(sizeof 0) size_t;
typedef __typeof__((char*)0 - (char*)0) ptrdiff_t;
typedef long clock_t;
typedef __builtin_va_list va_list;

#include <cuda_runtime.h>
#include <driver_types.h>

// The toolkit leaves these definitions out of this dialect, since NVRTC has them built in.
#include <vector_functions.hpp>
#include <crt/device_functions.hpp>
#include <crt/device_double_functions.hpp>
#include <crt/math_functions.hpp>
#include <device_atomic_functions.hpp>
#include <sm_20_atomic_functions.hpp>
#include <sm_32_atomic_functions.hpp>
#include <sm_60_atomic_functions.hpp>
#include <sm_20_intrinsics.hpp>
#include <sm_30_intrinsics.hpp>
#include <sm_32_intrinsics.hpp>
#include <sm_61_intrinsics.hpp>
#include <crt/sm_70_rt.hpp>
#if __CUDA_ARCH__ >= 800
#include <crt/sm_80_rt.hpp>
#endif
#if __CUDA_ARCH__ >= 900
#include <crt/sm_90_rt.hpp>
#endif
#if __CUDA_ARCH__ >= 1000
#include <crt/sm_100_rt.hpp>
#endif
#define __FORCE_INCLUDE_CUDA_FP16_HPP_FROM_FP16_H__
#define __FORCE_INCLUDE_CUDA_BF16_HPP_FROM_BF16_H__
#undef __CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__

#define va_start(list, last) __builtin_va_start(list, last)
#define va_arg(list, type) __builtin_va_arg(list, type)
#define va_end(list) __builtin_va_end(list)
#define va_copy(to, from) __builtin_va_copy(to, from)

#if __cplusplus >= 201103L
#ifdef __NV_BUILTIN_MOVE_FORWARD
namespace __warpcc {
template <class __T> struct __referent { typedef __T __type; };
template <class __T> struct __referent<__T&> { typedef __T __type; };
template <class __T> struct __referent<__T&&> { typedef __T __type; };
}
namespace std {
template <class __T> __device__ constexpr typename __warpcc::__referent<__T>::__type&& move(__T&& __value) noexcept {
  return static_cast<typename __warpcc::__referent<__T>::__type&&>(__value);
}
template <class __T> __device__ constexpr __T&& forward(typename __warpcc::__referent<__T>::__type& __value) noexcept {
  return static_cast<__T&&>(__value);
}
template <class __T> __device__ constexpr __T&& forward(typename __warpcc::__referent<__T>::__type&& __value) noexcept {
  return static_cast<__T&&>(__value);
}
}
#endif

#ifdef __NV_BUILTIN_INITIALIZER_LIST
namespace std {
template <class __T> class initializer_list {
  const __T* __first;
  size_t __count;
  __device__ constexpr initializer_list(const __T* __elements, size_t __size) noexcept : __first(__elements), __count(__size) {}

 public:
  typedef __T value_type;
  typedef const __T& reference;
  typedef const __T& const_reference;
  typedef size_t size_type;
  typedef const __T* iterator;
  typedef const __T* const_iterator;
  __device__ constexpr initializer_list() noexcept : __first(nullptr), __count(0) {}
  __device__ constexpr size_t size() const noexcept { return __count; }
  __device__ constexpr const __T* begin() const noexcept { return __first; }
  __device__ constexpr const __T* end() const noexcept { return __first + __count; }
};
template <class __T> __device__ constexpr const __T* begin(initializer_list<__T> __list) noexcept { return __list.begin(); }
template <class __T> __device__ constexpr const __T* end(initializer_list<__T> __list) noexcept { return __list.end(); }
}
#endif
#endif
