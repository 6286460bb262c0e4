// about: a kernel and a host function may share a name, and a device function may be named without being called.
// flags: -std=c++17 -Xcompiler -Wall,-Wextra,-Werror
// expect: run
#include <cstdio>

__managed__ int total;
template <class T> __global__ void add(T* value) { total += *value; }
void add(int value) { total = value, add<<<1, 1>>>(&total), (void)cudaFuncSetAttribute(add<int>, cudaFuncAttributeMaxDynamicSharedMemorySize, 0); }

struct Lane { __device__ int id() const { return threadIdx.x; } };
template <class T> __host__ __device__ int id_of(T lane, bool asks) { return asks ? lane.id() : 1; }
#pragma nv_exec_check_disable
template <class T> __host__ __device__ int unchecked(bool asks) { return asks ? Lane().id() : 1; }

int main(int argc, char**) {
  add(2); add<int><<<1, 1>>>(&total);
  decltype(Lane().id()) one = id_of(Lane(), !argc) * unchecked<int>(!argc);
  cudaDeviceSynchronize();
  puts(total == 8 * one ? "ok" : "wrong");
}
