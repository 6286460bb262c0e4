// expect: run
// The tables of fixed bases come before those of virtual bases, which follow the inheritance graph.
#include <cstdio>
struct Deep { __host__ __device__ virtual void deep() {} int a; };
struct Shared { __host__ __device__ virtual void shared() {} int b; };
struct First : virtual Deep { __host__ __device__ virtual void first() {} int c; };
struct Second { __host__ __device__ virtual void second() {} int d; };
struct Whole : virtual Shared, First, Second {};

template <class Base> __host__ __device__ unsigned long long table(Base& base) {
  unsigned long long address;
  memcpy(&address, (void*)&base, sizeof address);
  return address;
}
__host__ __device__ bool is_in_order() {
  Whole whole;
  return table<First>(whole) < table<Second>(whole) && table<Second>(whole) < table<Shared>(whole) &&
         table<Shared>(whole) < table<Deep>(whole);
}
__managed__ bool on_device;
__global__ void kernel() { on_device = is_in_order(); }
int main() {
  kernel<<<1, 1>>>();
  cudaDeviceSynchronize();
  puts(on_device && is_in_order() ? "ok" : "wrong");
}
