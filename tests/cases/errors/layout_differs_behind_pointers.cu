// about: g++ and clang instantiate `Cell<Tag>` where the unused template names it, and nvcc does not. Kernels reach it.
// flags: -std=c++17 --no-prune
// expect: error 6 has the type 'int' on the host but 'float' on the device
struct Tag {};
template <class T> int storage(T);
template <class T> struct Cell { decltype(storage(T{})) value; };
template <class T> void unused() { decltype(Cell<Tag>::value) early; }
float storage(Tag);

#include <array>
#include <iostream>
#include <map>
#include <cuda_fp16.h>
extern "C" {
typedef struct { std::array<Cell<Tag>, 2>* cells; int flag : 1; } Plain;
}
struct Base { union { const Plain* __restrict__ plain; int none; }; };
class Outer : Base {
  int count;
 public:
  __device__ float first() const { return reinterpret_cast<Cell<Tag>*>(plain->cells)->value + count; }
};

template <class... T> __global__ void kernel(float* out, T... all) { *out = (all->first() + ...); }
int main() { kernel<<<1, 1>>>(nullptr, static_cast<Outer*>(nullptr)); }
