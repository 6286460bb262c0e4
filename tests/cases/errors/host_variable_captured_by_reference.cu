// about: the device cannot follow a reference to a local variable of the host. A constant needs no capture.
// expect: error 10 total
template <class F> __global__ void each(F f) { f(); }

int main() {
  const int step = 2;
  int total = 0;
  each<<<1, 1>>>([&] __device__ {
    int more = step;
    total += more;
  });
}
