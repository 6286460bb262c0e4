// about: a host function may declare a device variable of its namespace again.
// expect: run
#include <cstdio>

__device__ int value = 3;

int main() {
  extern __device__ int value;
  int copy = 0;
  cudaMemcpyFromSymbol(&copy, value, sizeof copy);
  puts(copy == 3 ? "ok" : "wrong");
}
