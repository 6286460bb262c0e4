// The runtime calls whose parameters CUDA 13 changed, with their old parameters.
namespace __warpcc {
inline cudaMemLocation __location_of(int __device) {
  cudaMemLocation __place = {__device == cudaCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice, 0};
  if (__device != cudaCpuDeviceId) __place.id = __device;
  return __place;
}
}

inline cudaError_t cudaMemPrefetchAsync(const void* __start, size_t __size, int __device, cudaStream_t __stream = 0) {
  return cudaMemPrefetchAsync(__start, __size, __warpcc::__location_of(__device), 0, __stream);
}
inline cudaError_t cudaMemAdvise(const void* __start, size_t __size, cudaMemoryAdvise __advice, int __device) {
  return cudaMemAdvise(__start, __size, __advice, __warpcc::__location_of(__device));
}

// The graph calls have gained edge data, for which null gives the old behaviour.
#define __WARPCC_EDGES(name, Nodes, Count)                                                                             \
  inline cudaError_t name(cudaGraph_t __graph, Nodes __from, Nodes __to, Count __count) {                              \
    return name(__graph, __from, __to, 0, __count);                                                                    \
  }
__WARPCC_EDGES(cudaGraphAddDependencies, const cudaGraphNode_t*, size_t)
__WARPCC_EDGES(cudaGraphRemoveDependencies, const cudaGraphNode_t*, size_t)
__WARPCC_EDGES(cudaGraphGetEdges, cudaGraphNode_t*, size_t*)
#undef __WARPCC_EDGES
inline cudaError_t cudaGraphNodeGetDependencies(cudaGraphNode_t __node, cudaGraphNode_t* __found, size_t* __count) {
  return cudaGraphNodeGetDependencies(__node, __found, 0, __count);
}
inline cudaError_t cudaGraphNodeGetDependentNodes(cudaGraphNode_t __node, cudaGraphNode_t* __found, size_t* __count) {
  return cudaGraphNodeGetDependentNodes(__node, __found, 0, __count);
}
inline cudaError_t cudaGraphAddNode(cudaGraphNode_t* __node, cudaGraph_t __graph, const cudaGraphNode_t* __after,
                                    size_t __count, cudaGraphNodeParams* __parameters) {
  return cudaGraphAddNode(__node, __graph, __after, 0, __count, __parameters);
}
