// about: a typedef raises or lowers the alignment of members and of captured copies, as it does on the host.
// flags: -std=c++17
// expect: run
#include <cstdio>

typedef long Low __attribute__((aligned(2)));
typedef int High __attribute__((aligned(16)));
using Again = Low;

struct Record { char tag; Again values[2]; };
struct __attribute__((packed)) Packed { char tag; High value; };
static_assert(sizeof(Record) == 18 && sizeof(Packed) == 5 && alignof(const Low) == 2);

__managed__ long result;
template <class F> __global__ void call(F f) { result = f(); }

int main() {
  char small = 1;
  Low low = 20;
  High high = 300;
  Record record{0, {4000, 50000}};
  __int128 wide = 600000;
  call<<<1, 1>>>([=] __device__ { return small + low + high + record.values[0] + record.values[1] + long(wide); });
  cudaDeviceSynchronize();
  puts(result == 654321 ? "ok" : "wrong");
}
