// about: padding, unset bit-fields and dropped lanes may be uninitialised, through every kind of memory and call.
// flags: -std=c++17
// expect: run
#include <cstdio>
#define CHECK(call) do { if (cudaError_t e_ = (call)) return printf("line %d: %s\n", __LINE__, cudaGetErrorName(e_)), 1; } while (0)

constexpr int N = 64, VALID = 41;
struct alignas(16) Padded { char tag; double value; };
struct alignas(4) Small { short count; bool flag; };
struct Bits { unsigned low : 3, unset : 20, high : 9; };

__global__ void produce(Padded* padded, Small* small, Bits* bits, float* partial) {
  int t = threadIdx.x;
  padded[t].tag = t, padded[t].value = t / 2.0;
  small[t].count = t, small[t].flag = t % 2;
  bits[t].low = t % 8, bits[t].high = t;
  if (t < VALID) partial[t] = 1;
}

template <class T> __device__ __noinline__ T through_a_call(T value, int index) {
  T local[2] = {value, value};
  return local[index % 2];
}

template <class T> __global__ void reverse(const T* in, T* out) {
  __shared__ T staged[N];
  staged[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  out[threadIdx.x] = through_a_call(staged[N - 1 - threadIdx.x], threadIdx.x);
}

__global__ void consume(const Padded* padded, const Small* small, const Bits* bits, const float* partial, int* wrong) {
  int t = threadIdx.x, from = N - 1 - t;
  Padded p = padded[t];
  Small s = small[t];
  Bits b = bits[t];
  if (p.tag != from || p.value * 2 != from || s.count != from || s.flag != from % 2 || b.low != from % 8 || b.high != from) atomicAdd(wrong, 1);
  // A scan over a partial tile computes on the unset tail, and drops it.
  float sum = partial[t];
  for (int step = 1; step < 32; step *= 2) {
    float earlier = __shfl_up_sync(~0u, sum, step);
    if (t % 32 >= step) sum += earlier;
  }
  if (t < VALID && sum != t % 32 + 1) atomicAdd(wrong, 1);
}

int main() {
  Padded* padded;
  Small* small;
  Bits* bits;
  float* partial;
  int *wrong, count;
  CHECK(cudaMalloc(&padded, 3 * N * sizeof *padded));
  CHECK(cudaMalloc(&small, 2 * N * sizeof *small));
  CHECK(cudaMalloc(&bits, 2 * N * sizeof *bits));
  CHECK(cudaMalloc(&partial, N * sizeof *partial));
  CHECK(cudaMalloc(&wrong, sizeof *wrong));
  CHECK(cudaMemset(wrong, 0, sizeof *wrong));
  produce<<<1, N>>>(padded, small, bits, partial);
  reverse<<<1, N>>>(padded, padded + N);
  reverse<<<1, N>>>(small, small + N);
  reverse<<<1, N>>>(bits, bits + N);
  CHECK(cudaMemcpy(padded + 2 * N, padded + N, N * sizeof *padded, cudaMemcpyDeviceToDevice));
  consume<<<1, N>>>(padded + 2 * N, small + N, bits + N, partial, wrong);
  CHECK(cudaMemcpy(&count, wrong, sizeof count, cudaMemcpyDeviceToHost));
  if (count) return printf("%d wrong\n", count), 1;
  puts("ok");
}
