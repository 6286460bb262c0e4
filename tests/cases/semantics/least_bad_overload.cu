// about: as under nvcc and g++, the candidate whose worst conversion is the least bad settles an ambiguous call.
// expect: run
#include <cstdio>

struct Divisor {
  int value;
  __device__ operator int() const { return value; }
  __device__ int operator+(int) const { return 1; }
};
__device__ int operator%(int, const Divisor&) { return 2; }
__device__ int promoted(int, int) { return 3; }
__device__ int promoted(short, double) { return 0; }
struct Built {
  int by;
  __device__ Built(int, Divisor) : by(4) {}
  __device__ Built(long, int) : by(0) {}
};

#ifdef __CUDA_ARCH__
static_assert(sizeof(promoted(short(), 1)) == sizeof(int) && __is_constructible(Built, long, Divisor), "as under nvcc");
#endif

__managed__ bool right;
__global__ void kernel(long wide, short narrow, Divisor divisor) {
  right = divisor + wide == 1 && wide % divisor == 2 && promoted(narrow, 1) == 3 && Built(wide, divisor).by == 4;
}

int main() {
  kernel<<<1, 1>>>(100, 1, Divisor{7});
  puts(cudaDeviceSynchronize() == cudaSuccess && right ? "ok" : "failed");
}
