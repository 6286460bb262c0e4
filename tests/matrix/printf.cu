// prints: -1 2.50 text c 5000000000 ok
#include "check.h"

__global__ void kernel(int one) { printf("%d %.2f %s %c %lld ", -one, 2.5f * one, "text", 'b' + one, 5000000000LL * one); }

int main(int argc, char**) {
  kernel<<<1, 1>>>(argc);
  cudaDeviceSynchronize();
  return finish();
}
