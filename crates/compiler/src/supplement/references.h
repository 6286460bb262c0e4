// Texture and surface references, which CUDA 12 removed, on top of texture and surface objects. To the runtime a
// reference is a device variable that holds an object's handle; binding makes the object and writes it there.

struct textureReference {
  int normalized;
  cudaTextureFilterMode filterMode;
  cudaTextureAddressMode addressMode[3];
  cudaChannelFormatDesc channelDesc;
  int sRGB;
  unsigned maxAnisotropy;
  cudaTextureFilterMode mipmapFilterMode;
  float mipmapLevelBias, minMipmapLevelClamp, maxMipmapLevelClamp;
  int disableTrilinearOptimization;
  cudaTextureReadMode __read_mode;
  int __type;
  mutable size_t __offset;
};

struct surfaceReference {
  cudaChannelFormatDesc channelDesc;
};

template <class __T, int __Type = cudaTextureType1D, cudaTextureReadMode __Mode = cudaReadModeElementType>
struct __attribute__((device_builtin_texture_type)) texture : textureReference {
  texture(int __normalized = 0, cudaTextureFilterMode __filter = cudaFilterModePoint,
          cudaTextureAddressMode __address = cudaAddressModeClamp,
          cudaChannelFormatDesc __format = cudaCreateChannelDesc<__T>())
      : textureReference() {
    normalized = __normalized;
    filterMode = __filter;
    addressMode[0] = addressMode[1] = addressMode[2] = __address;
    channelDesc = __format;
    __read_mode = __Mode;
    __type = __Type;
  }
};

template <class __T, int __Type = cudaSurfaceType1D>
struct __attribute__((device_builtin_surface_type)) __attribute__((aligned(8))) surface : surfaceReference {
  surface(cudaChannelFormatDesc __format = cudaCreateChannelDesc<__T>()) { channelDesc = __format; }
};

namespace __warpcc {
typedef cudaError_t (*__destroyer)(unsigned long long);

// The old object is the current device's, and kernels that are still running may be using it.
inline cudaError_t __replace_handle(const void* __reference, unsigned long long __handle, __destroyer __destroy) {
  unsigned long long __old = 0;
  cudaError_t __status = cudaMemcpyFromSymbol(&__old, __reference, sizeof __old);
  if (__status == cudaSuccess && __old) __status = cudaDeviceSynchronize();
  if (__status == cudaSuccess) __status = cudaMemcpyToSymbol(__reference, &__handle, sizeof __handle);
  unsigned long long __spare = __status == cudaSuccess ? __old : __handle;
  if (__spare) __destroy(__spare);
  return __status;
}

inline cudaResourceDesc __resource(cudaResourceType __type) {
  cudaResourceDesc __description;
  __builtin_memset(&__description, 0, sizeof __description);
  __description.resType = __type;
  return __description;
}

inline cudaError_t __bind(const textureReference* __texture, const cudaResourceDesc& __memory) {
  cudaTextureDesc __sampling;
  __builtin_memset(&__sampling, 0, sizeof __sampling);
  __sampling.readMode = __texture->__read_mode;
  __sampling.sRGB = __texture->sRGB;
  if (__memory.resType != cudaResourceTypeLinear) {
    __builtin_memcpy(__sampling.addressMode, __texture->addressMode, sizeof __sampling.addressMode);
    // An object would blend its only row with a border.
    if (__texture->__type == cudaTextureType1D) __sampling.addressMode[1] = cudaAddressModeClamp;
    __sampling.filterMode = __texture->filterMode;
    __sampling.normalizedCoords = __texture->normalized;
    __sampling.maxAnisotropy = __texture->maxAnisotropy;
    __sampling.mipmapFilterMode = __texture->mipmapFilterMode;
    __sampling.mipmapLevelBias = __texture->mipmapLevelBias;
    __sampling.minMipmapLevelClamp = __texture->minMipmapLevelClamp;
    __sampling.maxMipmapLevelClamp = __texture->maxMipmapLevelClamp;
    __sampling.disableTrilinearOptimization = __texture->disableTrilinearOptimization;
  }
  cudaTextureObject_t __object = 0;
  cudaError_t __status = cudaCreateTextureObject(&__object, &__memory, &__sampling, 0);
  return __status != cudaSuccess ? __status : __replace_handle(__texture, __object, cudaDestroyTextureObject);
}

inline size_t __device_limit(cudaDeviceAttr __which) {
  int __device = 0, __value = 0;
  cudaGetDevice(&__device);
  cudaDeviceGetAttribute(&__value, __which, __device);
  return __value > 0 ? size_t(__value) : 1;
}

// A texture begins at an aligned address, and the caller has to learn how far before its own that is.
inline bool __align_start(size_t* __offset, const textureReference* __texture, const void* __start, void** __aligned) {
  __texture->__offset = size_t(__start) % __device_limit(cudaDevAttrTextureAlignment);
  *__aligned = (void*)(size_t(__start) - __texture->__offset);
  if (__offset) *__offset = __texture->__offset;
  return __offset || !__texture->__offset;
}

inline size_t __texel_size(const cudaChannelFormatDesc* __format) {
  int __bits = __format->x + __format->y + __format->z + __format->w;
  return __bits >= 8 ? size_t(__bits / 8) : 1;
}
}

inline cudaError_t cudaBindTexture(size_t* __offset, const textureReference* __texture, const void* __start,
                                   const cudaChannelFormatDesc* __format, size_t __size = ~0u) {
  cudaResourceDesc __memory = __warpcc::__resource(cudaResourceTypeLinear);
  if (!__warpcc::__align_start(__offset, __texture, __start, &__memory.res.linear.devPtr)) return cudaErrorInvalidValue;
  size_t __most = __warpcc::__device_limit(cudaDevAttrMaxTexture1DLinearWidth) * __warpcc::__texel_size(__format);
  __memory.res.linear.desc = *__format;
  __memory.res.linear.sizeInBytes = __size == ~0u ? __most : __size + __texture->__offset;
  return __warpcc::__bind(__texture, __memory);
}

inline cudaError_t cudaBindTexture2D(size_t* __offset, const textureReference* __texture, const void* __start,
                                     const cudaChannelFormatDesc* __format, size_t __width, size_t __height,
                                     size_t __pitch) {
  cudaResourceDesc __memory = __warpcc::__resource(cudaResourceTypePitch2D);
  if (!__warpcc::__align_start(__offset, __texture, __start, &__memory.res.pitch2D.devPtr)) return cudaErrorInvalidValue;
  __memory.res.pitch2D.desc = *__format;
  __memory.res.pitch2D.width = __width + __texture->__offset / __warpcc::__texel_size(__format);
  __memory.res.pitch2D.height = __height;
  __memory.res.pitch2D.pitchInBytes = __pitch;
  return __warpcc::__bind(__texture, __memory);
}

// An array knows its own format.
inline cudaError_t cudaBindTextureToArray(const textureReference* __texture, cudaArray_const_t __array,
                                          const cudaChannelFormatDesc*) {
  cudaResourceDesc __memory = __warpcc::__resource(cudaResourceTypeArray);
  __memory.res.array.array = const_cast<cudaArray_t>(__array);
  return __warpcc::__bind(__texture, __memory);
}

inline cudaError_t cudaBindTextureToMipmappedArray(const textureReference* __texture,
                                                   cudaMipmappedArray_const_t __array, const cudaChannelFormatDesc*) {
  cudaResourceDesc __memory = __warpcc::__resource(cudaResourceTypeMipmappedArray);
  __memory.res.mipmap.mipmap = const_cast<cudaMipmappedArray_t>(__array);
  return __warpcc::__bind(__texture, __memory);
}

inline cudaError_t cudaUnbindTexture(const textureReference* __texture) {
  return __warpcc::__replace_handle(__texture, 0, cudaDestroyTextureObject);
}

inline cudaError_t cudaGetTextureAlignmentOffset(size_t* __offset, const textureReference* __texture) {
  *__offset = __texture->__offset;
  return cudaSuccess;
}

inline cudaError_t cudaBindSurfaceToArray(const surfaceReference* __surface, cudaArray_const_t __array,
                                          const cudaChannelFormatDesc*) {
  cudaResourceDesc __memory = __warpcc::__resource(cudaResourceTypeArray);
  __memory.res.array.array = const_cast<cudaArray_t>(__array);
  cudaSurfaceObject_t __object = 0;
  cudaError_t __status = cudaCreateSurfaceObject(&__object, &__memory);
  return __status != cudaSuccess ? __status : __warpcc::__replace_handle(__surface, __object, cudaDestroySurfaceObject);
}

inline cudaError_t cudaGetTextureReference(const textureReference** __texture, const void* __symbol) {
  size_t __size;
  *__texture = static_cast<const textureReference*>(__symbol);
  return cudaGetSymbolSize(&__size, __symbol) == cudaSuccess ? cudaSuccess : cudaErrorInvalidTexture;
}

inline cudaError_t cudaGetSurfaceReference(const surfaceReference** __surface, const void* __symbol) {
  size_t __size;
  *__surface = static_cast<const surfaceReference*>(__symbol);
  return cudaGetSymbolSize(&__size, __symbol) == cudaSuccess ? cudaSuccess : cudaErrorInvalidSurface;
}

// The same calls for C++, which takes references.
inline cudaError_t cudaBindTexture(size_t* __offset, const textureReference& __texture, const void* __start,
                                   const cudaChannelFormatDesc& __format, size_t __size = ~0u) {
  return cudaBindTexture(__offset, &__texture, __start, &__format, __size);
}
inline cudaError_t cudaBindTexture(size_t* __offset, const textureReference& __texture, const void* __start,
                                   size_t __size = ~0u) {
  return cudaBindTexture(__offset, &__texture, __start, &__texture.channelDesc, __size);
}
inline cudaError_t cudaBindTexture2D(size_t* __offset, const textureReference& __texture, const void* __start,
                                     const cudaChannelFormatDesc& __format, size_t __width, size_t __height,
                                     size_t __pitch) {
  return cudaBindTexture2D(__offset, &__texture, __start, &__format, __width, __height, __pitch);
}
inline cudaError_t cudaBindTexture2D(size_t* __offset, const textureReference& __texture, const void* __start,
                                     size_t __width, size_t __height, size_t __pitch) {
  return cudaBindTexture2D(__offset, &__texture, __start, &__texture.channelDesc, __width, __height, __pitch);
}
#define __WARPCC_BIND_ARRAY(name, Reference, Array)                                                                    \
  inline cudaError_t name(const Reference& __reference, Array __array,                                                 \
                          const cudaChannelFormatDesc& __format = cudaChannelFormatDesc()) {                           \
    return name(&__reference, __array, &__format);                                                                     \
  }
__WARPCC_BIND_ARRAY(cudaBindTextureToArray, textureReference, cudaArray_const_t)
__WARPCC_BIND_ARRAY(cudaBindTextureToMipmappedArray, textureReference, cudaMipmappedArray_const_t)
__WARPCC_BIND_ARRAY(cudaBindSurfaceToArray, surfaceReference, cudaArray_const_t)
#undef __WARPCC_BIND_ARRAY
inline cudaError_t cudaUnbindTexture(const textureReference& __texture) { return cudaUnbindTexture(&__texture); }
inline cudaError_t cudaGetTextureAlignmentOffset(size_t* __offset, const textureReference& __texture) {
  return cudaGetTextureAlignmentOffset(__offset, &__texture);
}

namespace __warpcc {
// What a fetch gives, and what a gather gives.
template <class __T, cudaTextureReadMode __Mode> struct __texel {};
#define __WARPCC_TEXEL(Stored, Gathered, Normalized)                                                                   \
  template <> struct __texel<Stored, cudaReadModeElementType> {                                                        \
    typedef Stored __fetched;                                                                                          \
    typedef Gathered __gathered;                                                                                       \
  };                                                                                                                   \
  template <> struct __texel<Stored, cudaReadModeNormalizedFloat> {                                                    \
    typedef Normalized __fetched;                                                                                      \
    typedef float4 __gathered;                                                                                         \
  };
#define __WARPCC_TEXELS(Scalar, stem)                                                                                  \
  __WARPCC_TEXEL(Scalar, stem##4, float)                                                                               \
  __WARPCC_TEXEL(stem##1, stem##4, float1)                                                                             \
  __WARPCC_TEXEL(stem##2, stem##4, float2)                                                                             \
  __WARPCC_TEXEL(stem##4, stem##4, float4)
__WARPCC_TEXEL(char, char4, float)
__WARPCC_TEXELS(signed char, char)
__WARPCC_TEXELS(unsigned char, uchar)
__WARPCC_TEXELS(short, short)
__WARPCC_TEXELS(unsigned short, ushort)
__WARPCC_TEXELS(int, int)
__WARPCC_TEXELS(unsigned, uint)
__WARPCC_TEXELS(float, float)
#undef __WARPCC_TEXELS
#undef __WARPCC_TEXEL
}

#define __WARPCC_LIST(...) __VA_ARGS__
#define __WARPCC_FETCH(Result, geometry, mode, parameters, arguments)                                                  \
  template <class __T, cudaTextureReadMode __Mode>                                                                     \
  static __device__ __forceinline__ typename __warpcc::__texel<__T, __Mode>::Result tex##geometry##mode(               \
      texture<__T, cudaTextureType##geometry, __Mode> __texture, __WARPCC_LIST parameters) {                           \
    typename __warpcc::__texel<__T, __Mode>::Result __result;                                                          \
    __nv_tex_surf_handler("__itex" #geometry #mode, &__result, __texture, __WARPCC_LIST arguments);                    \
    return __result;                                                                                                   \
  }
#define __WARPCC_FETCHES(geometry, Gradient, parameters, arguments)                                                    \
  __WARPCC_FETCH(__fetched, geometry, , parameters, arguments)                                                         \
  __WARPCC_FETCH(__fetched, geometry, Lod, (__WARPCC_LIST parameters, float __level),                                  \
                 (__WARPCC_LIST arguments, __level))                                                                   \
  __WARPCC_FETCH(__fetched, geometry, Grad, (__WARPCC_LIST parameters, Gradient __dx, Gradient __dy),                  \
                 (__WARPCC_LIST arguments, &__dx, &__dy))
__WARPCC_FETCH(__fetched, 1D, fetch, (int __x), (__x))
__WARPCC_FETCH(__gathered, 2D, gather, (float __x, float __y, int __component = 0), (__x, __y, __component))
__WARPCC_FETCHES(1D, float, (float __x), (__x))
__WARPCC_FETCHES(2D, float2, (float __x, float __y), (__x, __y))
__WARPCC_FETCHES(3D, float4, (float __x, float __y, float __z), (__x, __y, __z))
__WARPCC_FETCHES(Cubemap, float4, (float __x, float __y, float __z), (__x, __y, __z))
__WARPCC_FETCHES(1DLayered, float, (float __x, int __layer), (__x, __layer))
__WARPCC_FETCHES(2DLayered, float2, (float __x, float __y, int __layer), (__x, __y, __layer))
__WARPCC_FETCHES(CubemapLayered, float4, (float __x, float __y, float __z, int __layer), (__x, __y, __z, __layer))
#undef __WARPCC_FETCHES
#undef __WARPCC_FETCH

#define __WARPCC_ACCESS(geometry, verb, Data, address, parameters, arguments)                                          \
  template <class __T>                                                                                                 \
  static __device__ __forceinline__ void surf##geometry##verb(                                                         \
      Data __data, surface<void, cudaSurfaceType##geometry> __surface, __WARPCC_LIST parameters, int __size,           \
      cudaSurfaceBoundaryMode __mode = cudaBoundaryModeTrap) {                                                         \
    __nv_tex_surf_handler("__surf" #geometry #verb, address, __size, __surface, __WARPCC_LIST arguments, __mode);      \
  }                                                                                                                    \
  template <class __T>                                                                                                 \
  static __device__ __forceinline__ void surf##geometry##verb(                                                         \
      Data __data, surface<void, cudaSurfaceType##geometry> __surface, __WARPCC_LIST parameters,                       \
      cudaSurfaceBoundaryMode __mode = cudaBoundaryModeTrap) {                                                         \
    surf##geometry##verb(__data, __surface, __WARPCC_LIST arguments, int(sizeof(__T)), __mode);                        \
  }
#define __WARPCC_ACCESSES(geometry, parameters, arguments)                                                             \
  __WARPCC_ACCESS(geometry, read, __T*, __data, parameters, arguments)                                                 \
  __WARPCC_ACCESS(geometry, write, __T, &__data, parameters, arguments)                                                \
  template <class __T>                                                                                                 \
  static __device__ __forceinline__ __T surf##geometry##read(                                                          \
      surface<void, cudaSurfaceType##geometry> __surface, __WARPCC_LIST parameters,                                    \
      cudaSurfaceBoundaryMode __mode = cudaBoundaryModeTrap) {                                                         \
    __T __result;                                                                                                      \
    surf##geometry##read(&__result, __surface, __WARPCC_LIST arguments, __mode);                                       \
    return __result;                                                                                                   \
  }
__WARPCC_ACCESSES(1D, (int __x), (__x))
__WARPCC_ACCESSES(2D, (int __x, int __y), (__x, __y))
__WARPCC_ACCESSES(3D, (int __x, int __y, int __z), (__x, __y, __z))
__WARPCC_ACCESSES(1DLayered, (int __x, int __layer), (__x, __layer))
__WARPCC_ACCESSES(2DLayered, (int __x, int __y, int __layer), (__x, __y, __layer))
__WARPCC_ACCESSES(Cubemap, (int __x, int __y, int __face), (__x, __y, __face))
__WARPCC_ACCESSES(CubemapLayered, (int __x, int __y, int __face), (__x, __y, __face))
#undef __WARPCC_ACCESSES
#undef __WARPCC_ACCESS
#undef __WARPCC_LIST
