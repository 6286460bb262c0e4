// about: a host function's result may be deduced in a handler, and a device lambda may use that type.
// flags: -std=c++17
// expect: run
#include <cstdio>

__managed__ int result;
template <class F> __global__ void call(F f) { result = f(); }
template <class T> auto in_block(T value) { try { throw value; } catch (T caught) { return caught; } }
auto in_function() try { throw 1; } catch (...) { return 2.0; }

int main() {
  decltype(in_block('a')) letter = 1;
  call<<<1, 1>>>([=] __device__ { return letter + sizeof(letter) + sizeof(in_function()); });
  cudaDeviceSynchronize();
  puts(result == 10 ? "ok" : "wrong");
}
