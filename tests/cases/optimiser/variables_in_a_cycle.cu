// expect: run
// not-with-rdc: variables that point to each other then need external linkage
#include <cstdio>
struct Node { const Node* next; int value; };
extern __device__ const Node second;
__device__ const Node first = {&second, 1};
__device__ const Node second = {&first, 20};
__device__ Node alone = {&alone, 300};

__global__ void kernel(int steps) {
  int total = alone.next->next->value;
  for (const Node* node = &first; steps--; node = node->next) total += node->value;
  printf(total == 342 ? "ok\n" : "wrong\n");
}

int main() {
  kernel<<<1, 1>>>(4);
  return cudaDeviceSynchronize();
}
