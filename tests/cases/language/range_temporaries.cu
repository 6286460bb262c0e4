// about: from C++23 on, all temporaries in a range's expression live until the loop ends [class.temporary].
// flags: -std=c++23
// expect: run
#include <cstdio>

struct Tracked {
  int& live;
  int items[2] = {1, 2};
  __device__ Tracked(int& live) : live(++live) {}
  __device__ ~Tracked() { --live; }
  __device__ const auto& view(const Tracked&) const { return items; }
};

__managed__ int inside, after;
__global__ void kernel() {
  int live = 0;
  for (int item : Tracked(live).view(Tracked(live))) inside += item * live;
  after = live;
}

int main() {
  kernel<<<1, 1>>>();
  cudaDeviceSynchronize();
  puts(inside == 6 && after == 0 ? "ok" : "wrong");
}
