// about: a one-dimensional reference has a border only at its ends, as with CUDA 11.8's own on an H100.
// flags:
// expect: run
#include <cstdio>

texture<float> row(0, cudaFilterModeLinear, cudaAddressModeBorder);
__managed__ float inside, edge;

__global__ void sample() { inside = tex1D(row, 1.0f), edge = tex1D(row, 0.0f); }

int main() {
  float texels[2] = {8, 16};
  cudaArray_t array;
  cudaMallocArray(&array, &row.channelDesc, 2);
  cudaMemcpy2DToArray(array, 0, 0, texels, sizeof texels, sizeof texels, 1, cudaMemcpyHostToDevice);
  cudaBindTextureToArray(row, array);
  sample<<<1, 1>>>();
  cudaDeviceSynchronize();
  inside == 12 && edge == 4 ? puts("ok") : printf("%g %g\n", inside, edge);
}
