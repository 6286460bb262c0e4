// about: a graph's nodes run in the order of their dependencies, with the parameters that they were last given.
// flags: -std=c++17
// expect: run
#include <cstdio>
#define CHECK(call) do { if (cudaError_t e_ = (call)) return printf("line %d: %s\n", __LINE__, cudaGetErrorName(e_)), 1; } while (0)

__global__ void scale(int* values, int by) { values[threadIdx.x] *= by; }
static int results[4], total;
static void CUDART_CB add_up(void*) { for (int value : results) total += value; }

int main() {
  int *values, by = 2;
  CHECK(cudaMalloc(&values, sizeof results));
  cudaGraph_t graph;
  cudaGraphExec_t replay;
  cudaGraphNode_t fill, kernel, copy, host;
  void* arguments[] = {&values, &by};
  cudaKernelNodeParams launch = {(void*)scale, 1, 4, 0, arguments, nullptr};
  cudaMemsetParams pattern = {values, 0, 1000, sizeof *values, 4, 1};
  cudaHostNodeParams call = {add_up, nullptr};
  CHECK(cudaGraphCreate(&graph, 0));
  CHECK(cudaGraphAddKernelNode(&kernel, graph, nullptr, 0, &launch));
  CHECK(cudaGraphAddMemcpyNode1D(&copy, graph, &kernel, 1, results, values, sizeof results, cudaMemcpyDeviceToHost));
  CHECK(cudaGraphAddHostNode(&host, graph, &copy, 1, &call));
  CHECK(cudaGraphAddMemsetNode(&fill, graph, nullptr, 0, &pattern));
  CHECK(cudaGraphAddDependencies(graph, &fill, &kernel, nullptr, 1));
  by = 30;
  CHECK(cudaGraphInstantiate(&replay, graph));
  CHECK(cudaGraphLaunch(replay, nullptr));
  CHECK(cudaGraphExecKernelNodeSetParams(replay, kernel, &launch));
  CHECK(cudaGraphLaunch(replay, nullptr));
  CHECK(cudaDeviceSynchronize());
  if (total != 4 * 2000 + 4 * 30000) return printf("%d\n", total), 1;
  puts("ok");
}
