// flags: -rdc=true
// expect: run
// A definition keeps the bound of an earlier declaration, and code between the two reads the defined array.
#include <cstdio>
extern __device__ int padded[4];
extern __device__ int later[];
__device__ int early(int index) { return later[index]; }
__device__ int padded[] = {1, 2};
__device__ int later[] = {5, 6, 7};
__managed__ int result;
__global__ void kernel(int index) { result = sizeof padded * 100 + padded[index + 1] + early(index) + sizeof later; }
int main() {
  kernel<<<1, 1>>>(2);
  cudaDeviceSynchronize();
  puts(result == 1619 ? "ok" : "wrong");
}
