// expect: compiles
// ptx-lacks: bra
struct Item { int value; __device__ ~Item() {} };
__global__ void kernel(Item* first, Item* last) {
  for (; first != last; ++first) first->~Item();
}
