// about: calls whose parameters CUDA 13 changed still take their old ones, beside the new.
// flags:
// expect: run
#include <cstdio>

cudaError_t count_edges(cudaGraph_t graph, size_t* count) { return cudaGraphGetEdges(graph, nullptr, nullptr, count); }

__global__ void increment(int* value) { ++*value; }

int main() {
  int* value;
  cudaMallocManaged(&value, sizeof *value);
  *value = 1;
  cudaMemLocation device = {cudaMemLocationTypeDevice, 0};
  bool failed = cudaMemAdvise(value, sizeof *value, cudaMemAdviseSetPreferredLocation, 0) ||
                cudaMemPrefetchAsync(value, sizeof *value, 0) || cudaMemPrefetchAsync(value, sizeof *value, device, 0);
  increment<<<1, 1>>>(value);
  failed = failed || cudaMemPrefetchAsync(value, sizeof *value, cudaCpuDeviceId, 0) || cudaThreadSynchronize();
  puts(!failed && *value == 2 ? "ok" : "wrong");
}
