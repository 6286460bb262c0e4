// about: every kind of texture fetch, format, addressing and filtering, and every surface access, gives what an H100 gave.
// flags: -std=c++17
// expect: run
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>
#define CHECK(call) do { if (cudaError_t e_ = (call)) printf("line %d: %s\n", __LINE__, cudaGetErrorName(e_)), exit(1); } while (0)

enum Shape { LINE, PLANE, VOLUME, LINES, PLANES, CUBE, CUBES, LINEAR, PITCHED };
enum Fetch { PLAIN, LOD, GRAD, GATHER };
enum Pattern { NOISE, CORNERS, COORDINATES };
struct Format { int bits, channels; cudaChannelFormatKind kind; bool normalised, srgb; };
struct Point { float4 at, dx, dy; int layer; };  // at.w is the level

struct Trial {
  Shape shape;
  Format format;
  cudaTextureAddressMode addressing = cudaAddressModeClamp;
  bool normalised = true, filters = false;
  Fetch fetch = PLAIN;
  bool filters_levels = false;
  Pattern pattern = NOISE;
  int size = 0, points = 256;
  float bias = 0, lowest = 0, highest = 9;
};

constexpr auto SIGNED = cudaChannelFormatKindSigned, UNSIGNED = cudaChannelFormatKindUnsigned, FLOAT = cudaChannelFormatKindFloat;
constexpr Format FLOAT4{32, 4, FLOAT};

static uint64_t state;
static uint32_t random_bits() { return (state = state * 6364136223846793005ull + 1442695040888963407ull) >> 32; }
static float uniform(float low, float high) { return low + (high - low) * ((random_bits() >> 8) / 16777216.0f); }

template <class T> __device__ T fetch(cudaTextureObject_t t, Shape shape, Fetch how, Point p, int i) {
  float x = p.at.x, y = p.at.y, z = p.at.z, level = p.at.w;
  float2 dx = {p.dx.x, p.dx.y}, dy = {p.dy.x, p.dy.y};
  if (how == GATHER) return tex2Dgather<T>(t, x, y, i % 4);
  switch (shape) {
    case LINEAR: return tex1Dfetch<T>(t, i - 8);
    case LINE: return how == LOD ? tex1DLod<T>(t, x, level) : how == GRAD ? tex1DGrad<T>(t, x, dx.x, dy.x) : tex1D<T>(t, x);
    case VOLUME: return how == LOD ? tex3DLod<T>(t, x, y, z, level) : how == GRAD ? tex3DGrad<T>(t, x, y, z, p.dx, p.dy) : tex3D<T>(t, x, y, z);
    case LINES:
      return how == LOD ? tex1DLayeredLod<T>(t, x, p.layer, level) : how == GRAD ? tex1DLayeredGrad<T>(t, x, p.layer, dx.x, dy.x) : tex1DLayered<T>(t, x, p.layer);
    case PLANES:
      return how == LOD ? tex2DLayeredLod<T>(t, x, y, p.layer, level) : how == GRAD ? tex2DLayeredGrad<T>(t, x, y, p.layer, dx, dy) : tex2DLayered<T>(t, x, y, p.layer);
    case CUBE: return how == LOD ? texCubemapLod<T>(t, x, y, z, level) : how == GRAD ? texCubemapGrad<T>(t, x, y, z, p.dx, p.dy) : texCubemap<T>(t, x, y, z);
    case CUBES:
      return how == LOD ? texCubemapLayeredLod<T>(t, x, y, z, p.layer, level)
           : how == GRAD ? texCubemapLayeredGrad<T>(t, x, y, z, p.layer, p.dx, p.dy) : texCubemapLayered<T>(t, x, y, z, p.layer);
    default: return how == LOD ? tex2DLod<T>(t, x, y, level) : how == GRAD ? tex2DGrad<T>(t, x, y, dx, dy) : tex2D<T>(t, x, y);
  }
}

template <class T> __global__ void sample(cudaTextureObject_t t, Shape shape, Fetch how, const Point* points, T* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = fetch<T>(t, shape, how, points[i], i);
}

static cudaExtent extent_of(Shape shape, int size) {
  size_t w = size ? size : 12, h = size ? size : 7, d = size ? size : 5;
  const cudaExtent extents[] = {{w, 0, 0}, {w, h, 0}, {w, h, d}, {w, 0, 3}, {w, h, 3}, {w, w, 6}, {w, w, 12}, {200, 0, 0}, {w, h, 0}};
  return extents[shape];
}

static unsigned flags_of(Shape shape) {
  return (shape == LINES || shape == PLANES || shape == CUBES ? cudaArrayLayered : 0) | (shape == CUBE || shape == CUBES ? cudaArrayCubemap : 0);
}

static cudaChannelFormatDesc channels_of(Format f) {
  return cudaCreateChannelDesc(f.bits, f.channels > 1 ? f.bits : 0, f.channels > 2 ? f.bits : 0, f.channels > 2 ? f.bits : 0, f.kind);
}

static cudaExtent at_least_one(cudaExtent e) { return {e.width, e.height ? e.height : 1, e.depth ? e.depth : 1}; }

static std::vector<uint8_t> texels(Format format, Pattern pattern, cudaExtent e, int level) {
  std::vector<uint8_t> bytes;
  for (size_t i = 0; i < e.width * e.height * e.depth * format.channels; ++i) {
    size_t texel = i / format.channels, channel = i % format.channels;
    const size_t coordinates[] = {texel % e.width, texel / e.width % e.height, texel / e.width / e.height, size_t(level)};
    float real = pattern == CORNERS ? float(texel == channel + 4 * (e.depth > 1)) : pattern == COORDINATES ? float(coordinates[channel]) : uniform(-1, 1);
    uint32_t bits = random_bits();
    if (format.kind == FLOAT && format.bits == 32) memcpy(&bits, &real, 4);
    else if (format.kind == FLOAT) bits = (bits & 0x8fff) | 0x3000;
    for (int byte = 0; byte < format.bits / 8; ++byte) bytes.push_back(bits >> 8 * byte);
  }
  return bytes;
}

static void copy(cudaArray_t array, void* host, size_t texel_bytes, cudaExtent e, cudaMemcpyKind kind) {
  cudaMemcpy3DParms p = {};
  (kind == cudaMemcpyHostToDevice ? p.srcPtr : p.dstPtr) = {host, e.width * texel_bytes, e.width, e.height};
  (kind == cudaMemcpyHostToDevice ? p.dstArray : p.srcArray) = array;
  p.extent = e;
  p.kind = kind;
  CHECK(cudaMemcpy3D(&p));
}

static void fill(cudaArray_t array, Format format, Pattern pattern, int level) {
  cudaExtent e;
  CHECK(cudaArrayGetInfo(nullptr, &e, nullptr, array));
  e = at_least_one(e);
  copy(array, texels(format, pattern, e, level).data(), format.bits * format.channels / 8, e, cudaMemcpyHostToDevice);
}

static cudaResourceDesc resource_of(const Trial& t) {
  cudaResourceDesc r = {};
  cudaChannelFormatDesc channels = channels_of(t.format);
  cudaExtent e = extent_of(t.shape, t.size), whole = at_least_one(e);
  if (t.shape >= LINEAR) {
    void* memory;
    size_t pitch, row = e.width * t.format.bits * t.format.channels / 8;
    CHECK(cudaMallocPitch(&memory, &pitch, row, whole.height));
    CHECK(cudaMemcpy2D(memory, pitch, texels(t.format, t.pattern, whole, 0).data(), row, row, whole.height, cudaMemcpyHostToDevice));
    r.resType = t.shape == LINEAR ? cudaResourceTypeLinear : cudaResourceTypePitch2D;
    if (t.shape == LINEAR) r.res.linear = {memory, channels, row};
    else r.res.pitch2D = {memory, channels, e.width, e.height, pitch};
  } else if (t.fetch == LOD || t.fetch == GRAD) {
    r.resType = cudaResourceTypeMipmappedArray;
    CHECK(cudaMallocMipmappedArray(&r.res.mipmap.mipmap, &channels, e, 4, flags_of(t.shape)));
    for (int level = 0; level < 4; ++level) {
      cudaArray_t array;
      CHECK(cudaGetMipmappedArrayLevel(&array, r.res.mipmap.mipmap, level));
      fill(array, t.format, t.pattern, level);
    }
  } else {
    CHECK(cudaMalloc3DArray(&r.res.array.array, &channels, e, flags_of(t.shape) | (t.fetch == GATHER ? cudaArrayTextureGather : 0)));
    fill(r.res.array.array, t.format, t.pattern, 0);
  }
  return r;
}

// The first points lie on texels' edges and centres, or are not finite. The rest reach well outside the texture.
static Point point_of(const Trial& t, int i) {
  cudaExtent e = at_least_one(extent_of(t.shape, t.size));
  auto along = [&](float size) {
    const float odd[] = {NAN, INFINITY, -INFINITY, -0.0f, 1e-40f, -1e-30f, 1e9f, -3e5f};
    if (t.shape == CUBE || t.shape == CUBES) return i < 32 ? (random_bits() % 4 - 1.5f) : uniform(-2, 2);
    if (t.pattern == CORNERS) return uniform(0.5f, 1.5f);
    if (i < 16 && random_bits() % 2) return odd[random_bits() % 8];
    float texel = i < 64 ? (int(random_bits() % int(6 * size)) - 2 * size) / 2 : uniform(-1.2f, 2.2f) * size;
    if (i % 2) texel = uniform(0, 1) * size;
    return t.normalised ? texel / size : texel;
  };
  float reach = float(1 << random_bits() % 4) / e.width;
  auto slope = [&](int axis) { return i % 4 == 0 && axis != i / 4 % 6 ? 0 : uniform(-reach, reach); };
  return {{along(e.width), along(e.height), along(e.depth), i < 32 ? i / 8.0f - 0.5f : uniform(-0.5f, 3.5f)},
          {slope(0), slope(1), slope(2), 0}, {slope(3), slope(4), slope(5), 0}, int(random_bits() % 5) - 1};
}

// Results that must be exact are compared by a digest, the others by a weighted sum.
struct Result { char name[96]; double tolerance; std::vector<uint32_t> words; };
static std::vector<Result> results;

static double tolerance_of(const Trial& t) {
  bool is_cube = t.shape == CUBE || t.shape == CUBES, coarse = t.format.srgb || (t.format.bits == 8 && t.format.kind == SIGNED && t.format.normalised);
  if (t.fetch == GRAD) return is_cube || t.shape == VOLUME ? 20 : t.filters_levels ? 0.6 : 3;  // of the sum of 256 levels
  if (t.format.srgb) return 0.8;
  if (coarse) return t.filters || t.fetch == GATHER ? 0.08 : 0;
  if (!t.filters || (t.pattern != NOISE && !is_cube)) return 0;
  return is_cube ? 0.03 : t.format.bits == 32 ? 1e-5 : 5e-4;
}

static void run(const Trial& t) {
  state = results.size();
  cudaResourceDesc resource = resource_of(t);
  cudaTextureDesc how = {};
  for (int axis = 0; axis < 3; ++axis) how.addressMode[axis] = t.addressing;
  for (int channel = 0; channel < 4; ++channel) how.borderColor[channel] = 0.3f * channel + 0.2f;
  how.filterMode = t.filters ? cudaFilterModeLinear : cudaFilterModePoint;
  how.mipmapFilterMode = t.filters_levels ? cudaFilterModeLinear : cudaFilterModePoint;
  how.readMode = t.format.normalised ? cudaReadModeNormalizedFloat : cudaReadModeElementType;
  how.sRGB = t.format.srgb;
  how.normalizedCoords = t.normalised;
  how.mipmapLevelBias = t.bias;
  how.minMipmapLevelClamp = t.lowest;
  how.maxMipmapLevelClamp = t.highest;
  cudaTextureObject_t texture;
  CHECK(cudaCreateTextureObject(&texture, &resource, &how, nullptr));
  static Point* points;
  static uint32_t* out;
  if (!points) { CHECK(cudaMallocManaged(&points, 4096 * sizeof *points)); CHECK(cudaMallocManaged(&out, 4096 * 16)); }
  for (int i = 0; i < t.points; ++i) points[i] = point_of(t, i);
  Result result{"", tolerance_of(t)};
  if (t.format.kind == FLOAT || t.format.normalised) sample<<<t.points / 64, 64>>>(texture, t.shape, t.fetch, points, (float4*)out);
  else sample<<<t.points / 64, 64>>>(texture, t.shape, t.fetch, points, (int4*)out);
  CHECK(cudaDeviceSynchronize());
  CHECK(cudaDestroyTextureObject(texture));
  snprintf(result.name, sizeof result.name, "shape %d fetch %d %c%dx%d%s mode %d norm %d filter %d%d pat %d size %d", t.shape, t.fetch,
           "suf"[t.format.kind], t.format.bits, t.format.channels, t.format.srgb ? "g" : t.format.normalised ? "n" : "", t.addressing, t.normalised, t.filters, t.filters_levels, t.pattern, t.size);
  result.words.assign(out, out + 4 * t.points);
  for (int i = 0; t.fetch == GRAD && i < 4 * t.points; ++i) result.words[i] *= i % 4 == 3;
  results.push_back(result);
}

template <class T, cudaSurfaceBoundaryMode Mode> __global__ void touch(cudaSurfaceObject_t s, Shape shape, bool writes, T* values) {
  int i = threadIdx.x, x = (i % 8 * 2 - 2) * int(sizeof(T)), y = i / 8 % 4 * 3 - 1, z = i / 32 * 2;
  if (Mode == cudaBoundaryModeTrap) x = i % 8 * sizeof(T), y = i / 8 % 4, z = i / 32 % 3;
  // Clamped writes could collide, so they stay apart.
  if (writes && (i % 8 == 1 || (shape == LINE && i >= 8) || (shape == LINES && i / 8 % 4) || (shape == PLANE && i >= 32) || i >= 64)) return;
  T& v = values[i];
  switch (shape) {
    case LINE: return writes ? surf1Dwrite(v, s, x, Mode) : surf1Dread(&v, s, x, Mode);
    case PLANE: return writes ? surf2Dwrite(v, s, x, y, Mode) : surf2Dread(&v, s, x, y, Mode);
    case VOLUME: return writes ? surf3Dwrite(v, s, x, y, z, Mode) : surf3Dread(&v, s, x, y, z, Mode);
    case LINES: return writes ? surf1DLayeredwrite(v, s, x, z, Mode) : surf1DLayeredread(&v, s, x, z, Mode);
    case PLANES: return writes ? surf2DLayeredwrite(v, s, x, y, z, Mode) : surf2DLayeredread(&v, s, x, y, z, Mode);
    case CUBE: return writes ? surfCubemapwrite(v, s, x, y, z, Mode) : surfCubemapread(&v, s, x, y, z, Mode);
    default: return writes ? surfCubemapLayeredwrite(v, s, x, y, z, Mode) : surfCubemapLayeredread(&v, s, x, y, z, Mode);
  }
}

template <class T, cudaSurfaceBoundaryMode Mode> static void run_surface(Shape shape, Format format) {
  state = results.size();
  cudaResourceDesc resource = {};
  cudaChannelFormatDesc channels = channels_of(format);
  cudaExtent e = at_least_one(extent_of(shape, 0));
  CHECK(cudaMalloc3DArray(&resource.res.array.array, &channels, extent_of(shape, 0), flags_of(shape) | cudaArraySurfaceLoadStore));
  fill(resource.res.array.array, format, NOISE, 0);
  cudaSurfaceObject_t surface;
  CHECK(cudaCreateSurfaceObject(&surface, &resource));
  T* values;
  CHECK(cudaMallocManaged(&values, 128 * sizeof(T)));
  memcpy(values, texels(format, NOISE, {128, 1, 1}, 0).data(), 128 * sizeof(T));
  for (bool writes : {true, false}) touch<T, Mode><<<1, 128>>>(surface, shape, writes, values);
  Result result{"", 0, std::vector<uint32_t>((128 + e.width * e.height * e.depth) * sizeof(T) / 4)};
  copy(resource.res.array.array, result.words.data() + 32 * sizeof(T), sizeof(T), e, cudaMemcpyDeviceToHost);
  memcpy(result.words.data(), values, 128 * sizeof(T));
  snprintf(result.name, sizeof result.name, "surface %d of %d bytes, boundary %d", shape, int(sizeof(T)), Mode);
  results.push_back(result);
}

template <class T> static void run_surfaces(Format format) {
  for (int shape = LINE; shape <= CUBES; ++shape) {
    run_surface<T, cudaBoundaryModeZero>(Shape(shape), format);
    run_surface<T, cudaBoundaryModeClamp>(Shape(shape), format);
    run_surface<T, cudaBoundaryModeTrap>(Shape(shape), format);
  }
}

static void run_all() {
  for (int shape = LINE; shape <= PITCHED; ++shape)
    for (int mode = 0; mode < 4; ++mode)
      for (int options = 0; options < 4; ++options)
        if (shape != LINEAR) run({Shape(shape), FLOAT4, cudaTextureAddressMode(mode), bool(options & 1), bool(options & 2), PLAIN, false, mode == 3 ? NOISE : COORDINATES});
  const Format formats[] = {{32, 1, FLOAT}, {32, 2, FLOAT}, FLOAT4, {16, 1, FLOAT}, {16, 4, FLOAT}, {8, 4, UNSIGNED, true}, {8, 4, SIGNED, true},
                            {16, 2, UNSIGNED, true}, {16, 4, SIGNED, true}, {8, 1, UNSIGNED, true}, {8, 4, UNSIGNED, true, true},
                            {8, 1, SIGNED}, {8, 4, UNSIGNED}, {16, 2, SIGNED}, {16, 4, UNSIGNED}, {32, 1, UNSIGNED}, {32, 4, SIGNED}};
  for (Format format : formats) {
    run({LINEAR, format, cudaAddressModeClamp, false});
    for (auto mode : {cudaAddressModeWrap, cudaAddressModeBorder}) {
      run({PLANE, format, mode});
      run({PLANE, format, mode, true, false, GATHER});
      for (Shape shape : {LINE, PLANE, VOLUME})
        if (format.kind == FLOAT || format.normalised) run({shape, format, mode, true, true});
    }
  }
  for (int shape = LINE; shape <= CUBES; ++shape)
    for (Fetch fetch : {LOD, GRAD})
      for (int options = 0; options < 4; ++options)
        run({Shape(shape), FLOAT4, cudaAddressModeMirror, true, bool(options & 1), fetch, bool(options & 2), COORDINATES});
  for (Fetch fetch : {LOD, GRAD}) run({PLANE, FLOAT4, cudaAddressModeClamp, true, false, fetch, true, COORDINATES, 0, 256, 0.7f, 0.5f, 2.25f});
  for (Shape shape : {LINE, PLANE, VOLUME}) run({shape, FLOAT4, cudaAddressModeClamp, false, true, PLAIN, false, CORNERS, 2, 4096});
  for (int options = 0; options < 4; ++options)
    for (int size : {1000, 5000, 12000, 30001, 100000}) run({LINE, FLOAT4, cudaAddressModeWrap, bool(options & 1), bool(options & 2), PLAIN, false, COORDINATES, size, 2048});
  run_surfaces<unsigned char>({8, 1, UNSIGNED});
  run_surfaces<short>({16, 1, SIGNED});
  run_surfaces<uchar4>({8, 4, UNSIGNED});
  run_surfaces<float2>({32, 2, FLOAT});
  run_surfaces<int4>({32, 4, SIGNED});
}

static double summary(const Result& result) {
  uint32_t digest = 2166136261u;
  double sum = 0;
  state = 1;
  for (uint32_t word : result.words) {
    float value;
    memcpy(&value, &word, sizeof value);
    digest = (digest ^ word ^ word >> 15) * 16777619u;
    sum += uniform(0.5f, 1) * double(value);
  }
  return result.tolerance > 0 ? sum : digest;
}

static const double recorded[] = {
#include "textures_match_h100.inc"
};

// With an argument, on a GPU, this prints the included file.
int main(int argc, char**) {
  run_all();
  int failures = argc == 1 && results.size() != sizeof recorded / sizeof *recorded;
  for (size_t i = 0; i < results.size() && (argc > 1 || i < sizeof recorded / sizeof *recorded); ++i) {
    double got = summary(results[i]);
    if (argc > 1) printf("%.12g,%c", got, i % 8 == 7 ? '\n' : ' ');
    else if (!(fabs(got - recorded[i]) <= results[i].tolerance)) ++failures, printf("%s: %.12g, not %.12g\n", results[i].name, got, recorded[i]);
  }
  if (argc == 1 && !failures) puts("ok");
  return failures != 0;
}
