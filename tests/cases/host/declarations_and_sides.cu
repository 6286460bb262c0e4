// about: execution spaces carry over from declarations, and device-only code never has to be valid on the host.
// flags: -std=c++17 -Xcompiler -Wall,-Wextra,-Werror
// expect: run
#include <cmath>
#include <cstdio>

template <class T> struct Shape { T side; };
struct Lane {
  using Shape = ::Shape<int>;
  unsigned id;
  __device__ Lane();
  __device__ unsigned read() const;
  __host__ int where() const { return 1; }
  __device__ int where() const { return 2; }
  __device__ auto deduced() const {
    unsigned lane;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    return lane;
  }
};
__device__ Lane::Lane() : id(threadIdx.x) {}
__device__ unsigned Lane::read() const { return id + deduced(); }

template <class T> struct Renamed { using Shape = Shape<T>; Shape shape; };
struct Empty { __device__ Empty() {} int value; };
__device__ Empty empty;
namespace outer::inner { extern __constant__ int weights[2]; }
__constant__ int outer::inner::weights[2] = {30, 40};
extern "C" { __device__ int plain = 500; }
__shared__ int staged;
template <class T> __managed__ T counter = T(6000);
static __noinline__ __device__ int twice(int x) { return 2 * x; }

__global__ void kernel(int* out) {
  staged = twice(Lane().read());
  empty.value = Lane().where();
  *out = staged + empty.value + outer::inner::weights[1] + plain + counter<int>;
}

int main(int argc, char**) {
  int got = 0, seventy = 70, *d;
  cudaMalloc(&d, sizeof got);
  cudaMemcpyToSymbol(outer::inner::weights, &seventy, sizeof seventy, sizeof(int));
  counter<int> += 1000;
  kernel<<<1, 1>>>(d);
  if (cudaMemcpy(&got, d, sizeof got, cudaMemcpyDeviceToHost) || got != 7572) return printf("%d\n", got), 1;
  if (rsqrtf(4.0f * argc) != 0.5f || min(argc, 3) != 1 || sizeof(Renamed<short>) != 2) return puts("host functions"), 1;
  puts("ok");
}
