// A comment "sees" lists all that a debugger finds when it stops on that line, from the innermost scope outwards. A `|`
// ends a scope, and a name with `()` ends a function or an inlined call. A comment "is" gives a variable's type, read from
// left to right, and its home.
#include "types.h"

__constant__ int table[4] = {10, 20, 30, 40};  // is table: [4]int in constant
__device__ shapes::Point origin = {1.5f, 2.5f};  // is origin: shapes::Point in global
__managed__ int total;  // is total: int in global
namespace tuning {
__device__ Count limit = 99;  // is limit: Count in global
}

struct Guard {
  int* log;
  __device__ Guard(int* to) : log(to) {}
  __device__ Guard(const Guard& other) : log(other.log) {}
  __device__ ~Guard() {
    ++*log;  // sees this ~Guard()
  }
};

__device__ __forceinline__ int twice(int value) {
  int doubled = value * 2;  // sees value doubled twice() point guard scale step calls sum measure()
  asm("" : "+r"(doubled));
  return doubled;
}
__device__ __forceinline__ int same(int value) {
  return value;  // sees value same()
}

__device__ int measure(shapes::Point point, Guard guard, const int& scale, int step);

__device__ int measure(shapes::Point point,  // is point: shapes::Point in local
                       Guard guard,  // is guard: &Guard in local
                       const int& scale,  // is scale: &const int in local
                       int step) {
  static int calls;  // is calls: int in global
  int sum = twice(same(step)) + (step == 0 ? ++calls * 0 : 0);
  return sum + point.norm() * scale + *guard.log * 0;  // sees point guard scale step calls sum measure()
}

template <int Width, class... Rest> __device__ int add(int first, Rest... rest) {
  return ((first * Width) + ... + rest);  // sees first rest#0 rest#1 add<4, char, long>()
}

__device__ int scopes(int count) {
  int result = 0;
  for (int row = 0; row < count; ++row) {
    int square = row * row;  // sees square | row | count result scopes()
    if (square > 3) {
      int result = square;  // sees result | square | row | count result scopes()
      return result;
    }
    if (int odd = row & 1)
      result += odd;  // sees odd | square | row | count result scopes()
  }
  switch (count) {
    int passed;
    case 1:
      passed = 5;  // sees passed | count result scopes()
      break;  // sees passed | count result scopes()
  }
  return result;  // sees count result scopes()
}

__global__ void inspect(int* out,  // is out: *int in local
                        const __grid_constant__ Box<int, 2> pair) {  // is pair: const Box<int, 2> in param
  __shared__ int tile[8];  // is tile: [8]int in shared
  extern __shared__ float spare[];  // is spare: [0]float in shared
  constexpr int width = 8;  // is width: const int = 8
  const int debt = -3;  // is debt: const int = -3
  constexpr float ratio = 0.75f;
  int index = threadIdx.x, log = 0;
  Everything all{};  // is all: Everything in local
  all.direction = South, all.level = Level::High, all.flags = {1, 5, -9, 1ll << 35, true};
  all.packed = {'p', 17, 123456789, 0.25}, all.word.whole = 0x01020304, all.box = {{'a', 'b', 'c'}};
  all.corners[1][2] = {3, 4}, all.node.next = &all.node, all.coordinate = &shapes::Point::y;
  union { int bits; float real; };  // is real: float in local
  real = 1;
  Diamond diamond;
  auto [across, down] = all.corners[1][2];  // is down: &float in local
  tile[index] = table[index % 4] + index, spare[index] = index * 0.5f;
  __syncthreads();
  auto scaled = [index, &log](int factor) {
    return index * factor + log;  // sees this factor operator()()
  };
  int measured = measure({across, down}, Guard(&log), tile[1], index);
  out[index] = measured + scaled(2) + scopes(width) + add<4>(1, 'a', 2l) + all.dog.noise();
  atomicAdd(&total, pair.items[1] + tuning::limit + origin.x + (bits == 0));
}

int main() {
  int* out;
  cudaMallocManaged(&out, 8 * sizeof(int));
  inspect<<<1, 8, 8 * sizeof(float)>>>(out, {{6, 7}});
  return cudaDeviceSynchronize() || out[3] != 6 + 25 * 21 + 7 + 4 + 103 + 113 || total != 8 * 107;
}
