// about: pitched fills and copies with offsets, through linear memory and an array, and registered host memory.
// flags: -std=c++17
// expect: run
#include <cstdio>
#define CHECK(call) do { if (cudaError_t e_ = (call)) return printf("line %d: %s\n", __LINE__, cudaGetErrorName(e_)), 1; } while (0)

constexpr int W = 9, H = 6, D = 4;
static short source[D][H][W], result[D][H][W];

__global__ void negate(short* values) { values[threadIdx.x] *= -1; }

int main() {
  for (int i = 0; i < W * H * D; ++i) source[i / W / H][i / W % H][i % W] = i;
  short* mapped;
  CHECK(cudaHostRegister(source, sizeof source, cudaHostRegisterMapped));
  CHECK(cudaHostGetDevicePointer(&mapped, source, 0));
  negate<<<1, W * H * D>>>(mapped);

  cudaPitchedPtr volume;
  cudaArray_t array;
  cudaChannelFormatDesc format = cudaCreateChannelDesc<short>();
  CHECK(cudaMalloc3D(&volume, {2 * W, H, D}));
  CHECK(cudaMemset3D(volume, 1, {2 * W, H, D}));
  CHECK(cudaMemset2D(volume.ptr, volume.pitch, 2, 4, 2));
  CHECK(cudaMalloc3DArray(&array, &format, {W, H, D}));
  cudaMemcpy3DParms in = {}, across = {}, out = {};
  in.srcPtr = {source, 2 * W, W, H}, in.srcPos = {1, 2, 1}, in.dstArray = array, in.dstPos = {3, 1, 2};
  in.extent = {5, 3, 2}, in.kind = cudaMemcpyHostToDevice;
  across.srcArray = array, across.srcPos = in.dstPos, across.dstPtr = volume, across.dstPos = {4, 3, 0};
  across.extent = in.extent, across.kind = cudaMemcpyDeviceToDevice;
  out.srcPtr = volume, out.dstPtr = {result, 2 * W, W, H}, out.extent = {2 * W, H, D}, out.kind = cudaMemcpyDeviceToHost;
  CHECK(cudaMemcpy3D(&in));
  CHECK(cudaMemcpy3DAsync(&across));
  CHECK(cudaMemcpy3D(&out));
  for (int z = 0; z < D; ++z)
    for (int y = 0; y < H; ++y)
      for (int x = 0; x < W; ++x) {
        int want = x >= 4 && y >= 3 && z < 2 ? -(((z + 1) * H + y - 1) * W + x - 3) : x < 2 && y < 2 && z == 0 ? 0x202 : 0x101;
        if (result[z][y][x] != want) return printf("(%d,%d,%d): %d, not %d\n", x, y, z, result[z][y][x], want), 1;
      }
  puts("ok");
}
