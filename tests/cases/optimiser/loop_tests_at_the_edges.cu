// expect: run
// Each loop runs as often on the device as on the host, also where its counter wraps or cannot hold its bound.
#include <climits>
#include <cstdio>

template <class Counter, class Test> __host__ __device__ unsigned trips(Counter start, Test goes_on) {
  // Being volatile, it keeps the two ways out apart.
  volatile int count = 0;
  for (Counter i = start; goes_on(i); i = Counter(unsigned(i) + 1)) {
    if (count == 9) break;
    count = count + 1;
  }
  return count;
}

template <class Counter, class Bound> __host__ __device__ unsigned forms(Counter start, Bound bound) {
  const Counter other = bound, near = unsigned(start) + 5;
  const unsigned counts[] = {
      trips(start, [=](Counter i) { return i < bound; }),
      trips(start, [=](Counter i) { return i <= bound; }),
      trips(start, [=](Counter i) { return (i < other) & (i < near); }),
      trips(Counter(0), [=](Counter i) { return (i < 7) & (Counter(unsigned(i) + start) < other); }),
  };
  unsigned moving = 0;
  for (unsigned i = 0; (i < 9) & (Counter(i + start) < other); i++) moving += i + 1;
  return counts[0] + 10 * counts[1] + 100 * counts[2] + 1000 * counts[3] + 10000 * moving;
}

__host__ __device__ int all(long long start, long long bound) {
  using Size = unsigned long long;
  return forms<int, long long>(start, bound) * 1000003 + forms<int, Size>(start, bound) * 10007 +
         forms<unsigned, long long>(start, bound) * 101 + forms<unsigned, Size>(start, bound);
}

constexpr int COUNT = 35;
struct Edges { long long values[COUNT]; };

__global__ void pairs(Edges edges, int* out) {
  out[blockIdx.x * COUNT + threadIdx.x] = all(edges.values[blockIdx.x], edges.values[threadIdx.x]);
}

int main() {
  Edges edges;
  int next = 0, *out;
  for (long long edge : {0LL, 0LL + INT_MAX, 0LL + INT_MIN, 0LL + UINT_MAX, 1LL << 40, LLONG_MAX - 3, LLONG_MIN + 3})
    for (int offset : {-3, -1, 0, 1, 3}) edges.values[next++] = edge + offset;
  cudaMallocManaged(&out, COUNT * COUNT * sizeof *out);
  pairs<<<COUNT, COUNT>>>(edges, out);
  if (cudaDeviceSynchronize()) return 1;
  for (int i = 0; i < COUNT * COUNT; i++)
    if (out[i] != all(edges.values[i / COUNT], edges.values[i % COUNT])) return printf("pair %d: %d\n", i, out[i]);
  puts("ok");
}
