// about: a name that a device lambda declares is no use of the host function's variable of that name.
// flags: -std=c++20 --extended-lambda
// expect: run
#include <cstdio>
#include <memory>

template <class F, class... Arguments> __global__ void call(F f, Arguments... arguments) { f(arguments...); }

template <class... Arguments> void forward(int* out, Arguments... arguments) {
  auto sum = [=] __device__(Arguments... arguments) { *out += (arguments + ...); };
  call<<<1, 1>>>(sum, arguments...);
}

int main() {
  int* out;
  cudaMallocManaged(&out, sizeof(int));
  *out = 0;
  std::unique_ptr<int> index, T;
  call<<<1, 1>>>([=] __device__(int index, decltype(index) more) { *out += index + more; }, 1, 2);
  forward(out, 10, 20);
    call<<<1, 1>>>([=] __device__ { *out += []<class T>(T index) { return index; }(1100); });
  puts(cudaDeviceSynchronize() == cudaSuccess && *out == 1133 ? "ok" : "failed");
}
