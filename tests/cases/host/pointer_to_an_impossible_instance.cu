// about: a kernel may take a pointer to a class that cannot be instantiated.
// expect: run
#include <cstdio>

template <class T> struct Holder { T value; };
__global__ void kernel(Holder<void>* pointer) { printf(pointer ? "wrong\n" : "ok\n"); }

int main() {
  kernel<<<1, 1>>>(nullptr);
  cudaDeviceSynchronize();
}
