// about: a graph is launched again after the target of its copy has been freed.
// flags: -lineinfo -std=c++17 -g
// expect: fault 12
#include <cstdio>

int main() {
  int *cells, host[4] = {};
  cudaGraph_t graph;
  cudaGraphExec_t replay;
  cudaGraphNode_t node;
  cudaMalloc(&cells, sizeof host), cudaGraphCreate(&graph, 0);
  cudaGraphAddMemcpyNode1D(&node, graph, nullptr, 0, cells, host, sizeof host, cudaMemcpyDefault);
  cudaGraphInstantiate(&replay, graph), cudaFree(cells);
  cudaGraphLaunch(replay, nullptr), cudaDeviceSynchronize();
}
