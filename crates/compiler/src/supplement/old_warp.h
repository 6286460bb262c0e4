// The shuffles without a mask, which toolkits have only for older architectures.
#if __CUDA_ARCH__ >= 700 && defined CUDART_VERSION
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
