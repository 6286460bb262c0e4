// about: references are shared between files, named through typedefs and passed to functions.
// flags: -rdc=true extern_references_other.cu
// expect: run
#include <cstdio>

typedef texture<float, 1> Row;
extern Row shared_row;
namespace palette {
static texture<uchar2, cudaTextureType1D, cudaReadModeNormalizedFloat> shades;
}
void bind_shared_row(const float* values, size_t* offset);

__device__ __noinline__ float at(Row row, int index) { return tex1Dfetch(row, index); }
template <class Texture> __device__ float second(const Texture& texture) { return tex1Dfetch(texture, 0).y; }
__global__ void kernel(int skipped, float* out) { *out = at(shared_row, skipped + 1) + second(palette::shades); }

int main() {
  float values[4] = {1, 2, 30, 4}, *in, *out, got = 0;
  uchar2 shade = {0, 255}, *shades;
  cudaMalloc(&in, sizeof values), cudaMalloc(&shades, sizeof shade), cudaMalloc(&out, sizeof got);
  cudaMemcpy(in, values, sizeof values, cudaMemcpyHostToDevice);
  cudaMemcpy(shades, &shade, sizeof shade, cudaMemcpyHostToDevice);
  size_t offset = 0;
  bind_shared_row(in + 1, &offset);
  cudaChannelFormatDesc format = cudaCreateChannelDesc<uchar2>();
  cudaBindTexture(nullptr, &palette::shades, shades, &format, sizeof shade);
  kernel<<<1, 1>>>(offset / sizeof(float), out);
  cudaThreadSynchronize();
  cudaMemcpy(&got, out, sizeof got, cudaMemcpyDeviceToHost);
  got == 31 && offset == 4 ? puts("ok") : printf("%g at offset %zu: %s\n", got, offset, cudaGetErrorName(cudaGetLastError()));
}
