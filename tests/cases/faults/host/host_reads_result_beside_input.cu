// about: the host may read a kernel's input, but not the result in the same page.
// flags: -lineinfo -std=c++17 -g
// expect: fault 15
#include <cstdio>

struct Job { int input[8], output; };
__global__ void sum(Job* job) { atomicAdd(&job->output, job->input[threadIdx.x]); }

int main() {
  Job* job;
  cudaMallocManaged(&job, sizeof *job);
  *job = {{1, 2, 3}};
  sum<<<1, 8>>>(job);
  for (int value : job->input) printf("%d\n", value);
  printf("%d\n", job->output);
}
