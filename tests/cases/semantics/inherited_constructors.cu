// about: an inherited constructor reaches its own class through indirect and virtual bases.
// expect: run
#include <cstdio>

struct Root {
  int value;
  __device__ Root() : value(-1) {}
  __device__ Root(int value) : value(value) {}
  template <class T> __device__ Root(T* from) : value(*from) {}
};
struct Shared : virtual Root { using Root::Root; };
struct Sibling : virtual Root {};
struct Diamond : Sibling, Shared { using Shared::Shared; int own = 5; };
struct Middle : Root { using Root::Root; };
struct Leaf : virtual Middle { using Middle::Middle; };
struct Last : Leaf { using Leaf::Leaf; };

__managed__ int sum;
__global__ void kernel(int n) { sum = Diamond(n).value + 10 * Diamond(&n).own + 100 * Last(&n).value; }

int main() {
  kernel<<<1, 1>>>(3);
  cudaDeviceSynchronize();
  puts(sum == 353 ? "ok" : "wrong");
}
