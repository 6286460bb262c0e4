// about: as under nvcc, host code may copy, convert and destroy objects whose special members are only __device__.
// flags: -std=c++17
// expect: run
#include <cstdio>

struct Mask {
  int value;
  Mask(int value) : value(value) {}
  __device__ Mask(const Mask& other) : value(other.value + 1) {}
};
struct Scale {
  int factor, *owned = nullptr;
  __device__ ~Scale() { if (threadIdx.x == 1) *owned = 0; }
  __device__ Scale(int factor = 5) : factor(factor) { __syncwarp(); }
};
struct Options : Scale {
  Scale second;
  Options() : Scale(7) {}
};

__managed__ int result;
__global__ void kernel(Mask mask, Scale scale, Options options) {
  result = mask.value + 10 * scale.factor + 100 * options.factor + 1000 * options.second.factor;
}

int main() {
  Mask mask(1);
  Options options;
  kernel<<<1, 1>>>(mask, 3, options);
  cudaDeviceSynchronize();
  puts(result == 5732 ? "ok" : "wrong");
}
