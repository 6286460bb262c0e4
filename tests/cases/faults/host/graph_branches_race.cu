// about: two nodes of a graph write the same memory, with no edge between them.
// flags: -lineinfo -std=c++17 -g
// expect: fault 13
#include <cstdio>

int main() {
  int* cells;
  cudaGraph_t graph;
  cudaGraphExec_t replay;
  cudaGraphNode_t node;
  cudaMalloc(&cells, 256), cudaMemset(cells, 0, 256), cudaGraphCreate(&graph, 0);
  cudaMemsetParams fill = {cells, 0, 1, 4, 32, 1};
  cudaGraphAddMemsetNode(&node, graph, nullptr, 0, &fill);
  cudaGraphAddMemcpyNode1D(&node, graph, nullptr, 0, cells + 16, cells + 48, 64, cudaMemcpyDefault);
  cudaGraphInstantiate(&replay, graph), cudaGraphLaunch(replay, nullptr), cudaDeviceSynchronize();
}
