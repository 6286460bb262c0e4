// about: ?:, !, && and || on GNU vectors give the host compiler's results. So do two more GNU forms.
// flags: -std=c++17
// expect: run
#include <cstdio>
#include <cstring>

typedef float Floats __attribute__((vector_size(16)));
typedef int Ints __attribute__((vector_size(16)));

struct Results {
  Floats chosen, with_scalar;
  Ints negated, either, counted;
  __complex__ pair;
  int evaluations;
  __host__ __device__ Results() : pair{1, 2}, evaluations(({ int first = 1; first + 1; })) {}
};

__host__ __device__ __attribute__((vector_size(16))) int counted(Ints value, int& count) { return ++count, value; }

__host__ __device__ void compute(Floats a, Floats b, Results& out) {
  out = Results();
  out.chosen = a < b ? a : b;
  out.with_scalar = a < 1 && !(b > 2) ? a + b : 3;
  out.negated = !(a < b);
  out.either = a > 2 || b > 2;
  out.counted = counted(a < b, out.evaluations) ? counted(out.either, out.evaluations) : counted(out.negated, out.evaluations);
}

__global__ void kernel(Floats a, Floats b, Results* out) { compute(a, b, *out); }

int main() {
  Floats a = {0, 0.5, 3, -1}, b = {1, 4, 2, -2};
  Results host, *device;
  cudaMallocManaged(&device, sizeof host);
  compute(a, b, host);
  kernel<<<1, 1>>>(a, b, device);
  cudaDeviceSynchronize();
  puts(memcmp(&host, device, 5 * sizeof a) == 0 && device->pair == host.pair && device->evaluations == 5 ? "ok" : "wrong");
}
