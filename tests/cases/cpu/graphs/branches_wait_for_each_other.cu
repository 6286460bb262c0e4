// about: one branch of a graph waits for a flag that a host node in another branch raises. A user object outlives the graph.
// flags: -std=c++17 -lpthread
// expect: run
#include <cstdio>
#define CHECK(call) do { if (cudaError_t e_ = (call)) return printf("line %d: %s\n", __LINE__, cudaGetErrorName(e_)), 1; } while (0)
#define HOLDS(test) do { if (!(test)) return printf("line %d: %s\n", __LINE__, #test), 1; } while (0)
#include <atomic>

__global__ void await(volatile int* flag) {
  while (flag[0] == 0) {}
  flag[1] = 7;
}

int main() {
  int* flag;
  cudaGraph_t graph, parent;
  cudaGraphExec_t replay;
  cudaGraphNode_t node;
  cudaUserObject_t object;
  static std::atomic<bool> is_destroyed;
  CHECK(cudaMallocHost(&flag, 2 * sizeof(int)));
  flag[0] = flag[1] = 0;
  void* arguments[] = {&flag};
  cudaKernelNodeParams kernel = {(void*)await, dim3(1), dim3(1), 0, arguments};
  cudaHostNodeParams raise = {[](void* flag) { *(volatile int*)flag = 1; }, flag};
  CHECK(cudaGraphCreate(&graph, 0));
  CHECK(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &kernel));
  CHECK(cudaGraphAddHostNode(&node, graph, nullptr, 0, &raise));
  CHECK(cudaUserObjectCreate(&object, nullptr, [](void*) { is_destroyed = true; }, 1, cudaUserObjectNoDestructorSync));
  CHECK(cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove));
  CHECK(cudaGraphCreate(&parent, 0));
  CHECK(cudaGraphAddChildGraphNode(&node, parent, nullptr, 0, graph));
  CHECK(cudaGraphInstantiate(&replay, parent));
  CHECK(cudaGraphDestroy(graph));
  CHECK(cudaGraphDestroy(parent));
  CHECK(cudaGraphLaunch(replay, nullptr));
  CHECK(cudaDeviceSynchronize());
  HOLDS(flag[1] == 7 && !is_destroyed);
  CHECK(cudaGraphExecDestroy(replay));
  while (!is_destroyed) {}
  puts("ok");
}
