// about: a table and a vtable may name device functions of another file, which gives the host no symbol for them.
// flags: -rdc=true device_functions_across_files/other.cu device_functions_across_files/host.cpp
// expect: run
#include "device_functions_across_files/shared.h"
#include <cstdio>

struct Derived : Base { __device__ int second() override { return 20; } };
__device__ int (*table[])(int) = {twice};
__managed__ int result;
__global__ void run() { Derived derived; Base& base = derived; result = table[0](100) + base.first() + base.second(); }

int on_host();
int main() {
  Derived unused;
  run<<<1, 1>>>();
  cudaDeviceSynchronize();
  puts(result == 221 && on_host() == 3 ? "ok" : "wrong");
}
