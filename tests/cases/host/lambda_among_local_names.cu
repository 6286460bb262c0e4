// about: a local class's members are no captures, an announced class is seen, and an alias may qualify the function.
// flags: -std=c++17
// expect: run
#include <cstdio>
#include <mutex>

__managed__ int result;
template <class F> __global__ void call(F f) { result = f(); }

namespace deep::inside { void run(); }
namespace near = deep::inside;

void near::run() {
  std::mutex lock;
  struct Node;
  struct List { Node* first; } list{};
  call<<<1, 1>>>([=] __device__ {
    struct Guard { int lock; } guard{3};
    return guard.lock + !list.first;
  });
  struct Node {};
}

int main() {
  near::run();
  cudaDeviceSynchronize();
  puts(result == 4 ? "ok" : "wrong");
}
