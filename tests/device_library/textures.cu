// Prints every texture and surface operation, one line for each. With -DREFERENCES it reaches the same data through
// references, and prints the same lines but for the sparse fetches, which those do not have.
#include <vector>

#include "results.h"

#define GEOMETRIES(X) X(1D) X(2D) X(3D) X(Cubemap) X(1DLayered) X(2DLayered) X(CubemapLayered)
const int side = 8, levels = 3, points = 12;

struct Handles {
#define HANDLES(geometry) unsigned long long texture##geometry, surface##geometry;
  GEOMETRIES(HANDLES)
  unsigned long long linear, bytes, colours, pitched, flat;
};

#ifdef REFERENCES
#define DECLARE(geometry)                                                                                              \
  texture<float, cudaTextureType##geometry> texture##geometry;                                                         \
  surface<void, cudaSurfaceType##geometry> surface##geometry;
GEOMETRIES(DECLARE)
texture<int2> linear;
texture<char4> bytes;
texture<uchar4, 2, cudaReadModeNormalizedFloat> colours;
texture<unsigned short, 2> pitched;
texture<float, 2> flat;
#define ON(name) name
#define AS(type)
#define SPARSE(...)
#else
#define ON(name) handles.name
#define AS(type) <type>
#define SPARSE(...) __VA_ARGS__
#endif

#define FETCHES(X, geometry, gradient, ...)                                                                            \
  X(tex##geometry, AS(float)(ON(texture##geometry), __VA_ARGS__))                                                      \
  X(tex##geometry##Lod, AS(float)(ON(texture##geometry), __VA_ARGS__, level))                                          \
  X(tex##geometry##Grad, AS(float)(ON(texture##geometry), __VA_ARGS__, gradient, gradient))
#define SPARSE_FETCHES(X, geometry, gradient, ...)                                                                     \
  X(tex##geometry, <float>(ON(texture##geometry), __VA_ARGS__, &resident) * resident)                                  \
  X(tex##geometry##Lod, <float>(ON(texture##geometry), __VA_ARGS__, level, &resident) * resident)                      \
  X(tex##geometry##Grad, <float>(ON(texture##geometry), __VA_ARGS__, gradient, gradient, &resident) * resident)
#define LIST(...) __VA_ARGS__
#define READS(X, geometry, rest)                                                                                       \
  X(surf##geometry##read, <int>(ON(surface##geometry), 4 * (n - 2) LIST rest, cudaBoundaryModeZero))                   \
  X(surf##geometry##read, <int>(ON(surface##geometry), 4 * (n - 2) LIST rest, cudaBoundaryModeClamp))                  \
  X(surf##geometry##read, <unsigned char>(ON(surface##geometry), n LIST rest))                                         \
  X(surf##geometry##read, <short>(ON(surface##geometry), 2 * n LIST rest))                                             \
  X(surf##geometry##read, <int2>(ON(surface##geometry), 8 * (n % 4) LIST rest).y)                                      \
  X(surf##geometry##read, <uint4>(ON(surface##geometry), 16 * (n % 2) LIST rest).z)
#define OPERATIONS(X)                                                                                                  \
  FETCHES(X, 1D, slope, x)                                                                                             \
  FETCHES(X, 2D, make_float2(slope, 0), x, y)                                                                          \
  FETCHES(X, 3D, make_float4(slope, 0, 0, 0), x, y, z)                                                                 \
  FETCHES(X, Cubemap, make_float4(0, 0, 0, 0), x, y, z)                                                                \
  FETCHES(X, 1DLayered, slope, x, n % 3)                                                                               \
  FETCHES(X, 2DLayered, make_float2(0, slope), x, y, n % 3)                                                            \
  FETCHES(X, CubemapLayered, make_float4(0, 0, 0, 0), x, y, z, n % 2)                                                  \
  X(tex1Dfetch, AS(int2)(ON(linear), 7 * n - 7).y)                                                                     \
  X(tex1Dfetch, AS(char4)(ON(bytes), n).w)                                                                             \
  X(tex2D, AS(float4)(ON(colours), x * side, y * side).z)                                                              \
  X(tex2D, AS(unsigned short)(ON(pitched), x * side, y * side))                                                        \
  X(tex2Dgather, AS(float4)(ON(colours), x * side, y * side, n % 4).y)                                                 \
  X(tex2Dgather, AS(float4)(ON(flat), x * side, y * side).w)                                                           \
  READS(X, 1D, ())                                                                                                     \
  READS(X, 2D, (, 1))                                                                                                  \
  READS(X, 3D, (, 1, 2))                                                                                               \
  READS(X, Cubemap, (, 1, 2))                                                                                          \
  READS(X, 1DLayered, (, 1))                                                                                           \
  READS(X, 2DLayered, (, 1, 2))                                                                                        \
  READS(X, CubemapLayered, (, 1, 8))                                                                                   \
  SPARSE(SPARSE_FETCHES(X, 2D, make_float2(slope, 0), x, y)                                                            \
         SPARSE_FETCHES(X, 3D, make_float4(slope, 0, 0, 0), x, y, z)                                                   \
         SPARSE_FETCHES(X, 2DLayered, make_float2(0, slope), x, y, n % 3)                                              \
         X(tex2Dgather, <float4>(ON(flat), x * side, y * side, &resident).w * resident))

#define WRITES(geometry, rest)                                                                                         \
  surf##geometry##write(make_uint4(1, 2, 0x03040506, 7), ON(surface##geometry), 16 LIST rest);                         \
  surf##geometry##write(make_int2(-8, 9), ON(surface##geometry), 8 LIST rest);                                         \
  surf##geometry##write(short(-10), ON(surface##geometry), 6 LIST rest);                                               \
  surf##geometry##write('w', ON(surface##geometry), 1 LIST rest);                                                      \
  surf##geometry##write(11, ON(surface##geometry), 400 LIST rest, cudaBoundaryModeClamp);                              \
  surf##geometry##write(12, ON(surface##geometry), 400 LIST rest, cudaBoundaryModeZero);

__global__ void write(Handles handles) {
  WRITES(1D, ()) WRITES(2D, (, 1)) WRITES(3D, (, 1, 2)) WRITES(Cubemap, (, 1, 2))
  WRITES(1DLayered, (, 1)) WRITES(2DLayered, (, 1, 2)) WRITES(CubemapLayered, (, 1, 8))
}

__global__ void read(Handles handles, Result* out) {
  int n = threadIdx.x;
  float x = n * 0.171875f - 0.4375f, y = 1.28125f - n * 0.140625f, z = n % 5 * 0.40625f - 0.71875f;
  float level = n % 6 * 0.5f, slope = float(1 << n % 3) / side;
  SPARSE(bool resident;)
#define EVALUATE(function, ...) out[n] = result(function __VA_ARGS__), out += points;
  OPERATIONS(EVALUATE)
}

struct Shape {
  size_t height, depth;
  unsigned flags;
  cudaExtent extent() const { return make_cudaExtent(side, height, depth); }
};
const Shape shape1D = {0, 0, 0}, shape2D = {side, 0, 0}, shape3D = {side, side, 0};
const Shape shapeCubemap = {side, 6, cudaArrayCubemap}, shapeCubemapLayered = {side, 12, cudaArrayCubemap | cudaArrayLayered};
const Shape shape1DLayered = {0, 3, cudaArrayLayered}, shape2DLayered = {side, 3, cudaArrayLayered};

// Elements of four bytes, all different.
template <class T> std::vector<T> pattern(size_t count, int seed) {
  std::vector<T> values(count);
  for (size_t n = 0; n < count; ++n) values[n] = T(T(0.5) ? (n * 37 + seed * 11) % 101 : n * 0x3b4d5f71u + seed);
  return values;
}

template <class T> cudaArray_t filled(cudaArray_t array, int seed) {
  cudaMemcpy3DParms copy = {};
  check(cudaArrayGetInfo(nullptr, &copy.extent, nullptr, array));
  copy.extent.height += !copy.extent.height, copy.extent.depth += !copy.extent.depth;
  std::vector<T> values = pattern<T>(copy.extent.width * copy.extent.height * copy.extent.depth, seed);
  copy.srcPtr = make_cudaPitchedPtr(values.data(), 4 * copy.extent.width, copy.extent.width, copy.extent.height);
  copy.dstArray = array, copy.kind = cudaMemcpyHostToDevice;
  check(cudaMemcpy3D(&copy));
  return array;
}

template <class T, class Value> cudaResourceDesc array(Shape shape, unsigned flags) {
  cudaResourceDesc memory = {cudaResourceTypeArray};
  cudaChannelFormatDesc format = cudaCreateChannelDesc<T>();
  check(cudaMalloc3DArray(&memory.res.array.array, &format, shape.extent(), shape.flags | flags));
  filled<Value>(memory.res.array.array, 0);
  return memory;
}

cudaResourceDesc mipmap(Shape shape) {
  cudaResourceDesc memory = {cudaResourceTypeMipmappedArray};
  cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  check(cudaMallocMipmappedArray(&memory.res.mipmap.mipmap, &format, shape.extent(), levels, shape.flags));
  for (int index = 0; index < levels; ++index) {
    cudaArray_t level;
    check(cudaGetMipmappedArrayLevel(&level, memory.res.mipmap.mipmap, index));
    filled<float>(level, index);
  }
  return memory;
}

template <class T> cudaResourceDesc buffer(bool is_pitched) {
  const size_t pitch = 512;
  std::vector<unsigned> values = pattern<unsigned>(side * pitch / 4, 1);
  void* start;
  check(cudaMalloc(&start, side * pitch));
  check(cudaMemcpy(start, values.data(), side * pitch, cudaMemcpyHostToDevice));
  cudaResourceDesc memory = {is_pitched ? cudaResourceTypePitch2D : cudaResourceTypeLinear};
  if (is_pitched) memory.res.pitch2D = {start, cudaCreateChannelDesc<T>(), side, side, pitch};
  else memory.res.linear = {start, cudaCreateChannelDesc<T>(), pitch};
  return memory;
}

// The same members are in a reference and in a description.
template <class Sampling> void configure(Sampling& sampling, int address, int filter) {
  for (int axis = 0; axis < 3; ++axis) sampling.addressMode[axis] = cudaTextureAddressMode(address);
  sampling.filterMode = sampling.mipmapFilterMode = cudaTextureFilterMode(filter);
  sampling.maxMipmapLevelClamp = levels - 1;
}

#ifdef REFERENCES
template <class T, int Type, cudaTextureReadMode Mode>
void bind(texture<T, Type, Mode>& texture, const cudaResourceDesc& memory, int address, int filter, bool) {
  configure(texture, address, filter);
  texture.normalized = memory.resType == cudaResourceTypeMipmappedArray;
  if (texture.normalized) check(cudaBindTextureToMipmappedArray(texture, memory.res.mipmap.mipmap));
  if (memory.resType == cudaResourceTypeArray) check(cudaBindTextureToArray(texture, memory.res.array.array));
  if (memory.resType == cudaResourceTypeLinear)
    check(cudaBindTexture(nullptr, texture, memory.res.linear.devPtr, memory.res.linear.sizeInBytes));
  if (memory.resType == cudaResourceTypePitch2D)
    check(cudaBindTexture2D(nullptr, texture, memory.res.pitch2D.devPtr, side, side, memory.res.pitch2D.pitchInBytes));
}
template <class Surface> void bind(Surface& surface, const cudaResourceDesc& memory) {
  check(cudaBindSurfaceToArray(surface, memory.res.array.array));
}
#else
void bind(cudaTextureObject_t& texture, const cudaResourceDesc& memory, int address, int filter, bool scales) {
  cudaTextureDesc sampling = {};
  configure(sampling, address, filter);
  sampling.normalizedCoords = memory.resType == cudaResourceTypeMipmappedArray;
  sampling.readMode = scales ? cudaReadModeNormalizedFloat : cudaReadModeElementType;
  check(cudaCreateTextureObject(&texture, &memory, &sampling, nullptr));
}
void bind(cudaSurfaceObject_t& surface, const cudaResourceDesc& memory) { check(cudaCreateSurfaceObject(&surface, &memory)); }
#endif

int main() {
#define NAME(function, ...) #function,
  const char* names[] = {OPERATIONS(NAME)};
  const int count = sizeof names / sizeof *names;
  Handles handles = {};
  Result* out;
  check(cudaMallocManaged(&out, sizeof(Result) * count * points));
#define BIND_SURFACE(geometry) bind(ON(surface##geometry), array<int, unsigned>(shape##geometry, cudaArraySurfaceLoadStore));
  GEOMETRIES(BIND_SURFACE)
  write<<<1, 1>>>(handles);
  for (int address = cudaAddressModeWrap; address <= cudaAddressModeBorder; ++address)
    for (int filter = cudaFilterModePoint; filter <= cudaFilterModeLinear; ++filter) {
#define BIND_TEXTURE(geometry) bind(ON(texture##geometry), mipmap(shape##geometry), address, filter, false);
      GEOMETRIES(BIND_TEXTURE)
      bind(ON(linear), buffer<int2>(false), cudaAddressModeClamp, cudaFilterModePoint, false);
      bind(ON(bytes), buffer<char4>(false), cudaAddressModeClamp, cudaFilterModePoint, false);
      bind(ON(pitched), buffer<unsigned short>(true), address, cudaFilterModePoint, false);
      bind(ON(colours), array<uchar4, unsigned>(shape2D, cudaArrayTextureGather), address, filter, true);
      bind(ON(flat), array<float, float>(shape2D, cudaArrayTextureGather), address, filter, false);
      read<<<1, points>>>(handles, out);
      check(cudaDeviceSynchronize());
      for (int which = 0; which < count; ++which) {
        char name[80];
        snprintf(name, sizeof name, "%s #%d, address mode %d, filter %d", names[which], which, address, filter);
#ifdef REFERENCES
        // An object blends its only row with the border beside it, and a reference does not.
        if (which < 3 && address == cudaAddressModeBorder && filter == cudaFilterModeLinear) continue;
#endif
        if (names[which][0] == 't' || address + filter == 0) print(name, out + which * points, points);
      }
    }
}
