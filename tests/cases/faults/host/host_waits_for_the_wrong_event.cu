// about: the event was recorded before the kernel that writes a managed variable.
// flags: -lineinfo -std=c++17 -g
// expect: fault 14
#include <cstdio>

__managed__ int answer;
__global__ void compute() { answer = 42; }

int main() {
  cudaEvent_t done;
  cudaEventCreate(&done), cudaEventRecord(done);
  compute<<<1, 1>>>();
  cudaEventSynchronize(done);
  printf("%d\n", answer);
}
