// about: a kernel chooses the body of a switch node, and a graph launches itself again as its tail.
// flags: -std=c++17 -lpthread
// expect: run
#include <cstdio>
#define CHECK(call) do { if (cudaError_t e_ = (call)) return printf("line %d: %s\n", __LINE__, cudaGetErrorName(e_)), 1; } while (0)
#define HOLDS(test) do { if (!(test)) return printf("line %d: %s\n", __LINE__, #test), 1; } while (0)

__global__ void choose(cudaGraphConditionalHandle handle, const int* state) { cudaGraphSetConditional(handle, state[0]); }
__global__ void again(int* state) {
  if (++state[1] < 40) cudaGraphLaunch(cudaGetCurrentGraphExec(), cudaStreamGraphTailLaunch);
}

int main() {
  int* state;
  cudaGraph_t graph;
  cudaGraphExec_t replay;
  cudaGraphNode_t first, node;
  cudaGraphNodeParams branch = {cudaGraphNodeTypeConditional};
  CHECK(cudaMallocManaged(&state, 2 * sizeof(int)));
  CHECK(cudaGraphCreate(&graph, 0));
  CHECK(cudaGraphConditionalHandleCreate(&branch.conditional.handle, graph));
  void* arguments[] = {&branch.conditional.handle, &state};
  cudaKernelNodeParams kernel = {(void*)choose, dim3(1), dim3(1), 0, arguments};
  CHECK(cudaGraphAddKernelNode(&first, graph, nullptr, 0, &kernel));
  branch.conditional.type = cudaGraphCondTypeSwitch, branch.conditional.size = 3;
  CHECK(cudaGraphAddNode(&node, graph, &first, nullptr, 1, &branch));
  for (unsigned body = 0; body < 3; ++body) {
    cudaMemsetParams fill = {state + 1, 0, 10 + body, 4, 1, 1};
    CHECK(cudaGraphAddMemsetNode(&node, branch.conditional.phGraph_out[body], nullptr, 0, &fill));
  }
  CHECK(cudaGraphInstantiate(&replay, graph));
  for (int value = 0; value < 4; ++value) {
    state[0] = value, state[1] = 0;
    CHECK(cudaGraphLaunch(replay, nullptr));
    CHECK(cudaDeviceSynchronize());
    HOLDS(state[1] == (value < 3 ? 10 + value : 0));
  }

  kernel = {(void*)again, dim3(1), dim3(1), 0, arguments + 1};
  CHECK(cudaGraphCreate(&graph, 0));
  CHECK(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &kernel));
  CHECK(cudaGraphInstantiate(&replay, graph, cudaGraphInstantiateFlagDeviceLaunch));
  CHECK(cudaGraphUpload(replay, nullptr));
  CHECK(cudaGraphLaunch(replay, nullptr));
  CHECK(cudaDeviceSynchronize());
  HOLDS(state[1] == 40);
  puts("ok");
}
