/* Built once for each major release of the runtime, with that release's library name and symbol version. It satisfies
   a program's need for libcudart, and tells the stand-in which layout the calls that changed between releases use. */

int warpcc_device_properties(void *properties, int device, int release);
int warpcc_function_attributes(void *attributes, const void *kernel, int release);
int warpcc_capture_information(void *stream, int *status, unsigned long long *id, void **graph);
void warpcc_note_release(int release);

void __cudaRegisterFatBinaryEnd(void) { warpcc_note_release(RELEASE); }

int cudaGetDeviceProperties(void *properties, int device) {
  return warpcc_device_properties(properties, device, RELEASE == 12 ? 11 : RELEASE);
}

int cudaFuncGetAttributes(void *attributes, const void *kernel) {
  return warpcc_function_attributes(attributes, kernel, RELEASE);
}

int cudaRuntimeGetVersion(int *version) {
  if (version) *version = RELEASE == 11 ? 11080 : RELEASE * 1000;
  return !version;
}

int cudaStreamGetCaptureInfo(void *stream, int *status, unsigned long long *id, void **graph) {
  return warpcc_capture_information(stream, status, id, RELEASE >= 13 ? graph : 0);
}

int cudaStreamGetCaptureInfo_ptsz(void *stream, int *status, unsigned long long *id, void **graph) {
  return cudaStreamGetCaptureInfo(stream, status, id, graph);
}

int warpcc_add_dependencies(void *graph, const void *from, const void *to, const void *edge_data, unsigned long count);
int warpcc_update_graph(void *executable, void *graph, int *result);

#if RELEASE >= 13
int cudaGraphAddDependencies(void *graph, const void *from, const void *to, const void *edge_data, unsigned long count) {
  return warpcc_add_dependencies(graph, from, to, edge_data, count);
}
#else
int cudaGraphAddDependencies(void *graph, const void *from, const void *to, unsigned long count) {
  return warpcc_add_dependencies(graph, from, to, 0, count);
}
#endif

/* From release 12 the result leads a structure. Before, it followed a pointer to the node at fault. */
int cudaGraphExecUpdate(void *executable, void *graph, int *information, int *result) {
  return warpcc_update_graph(executable, graph, RELEASE >= 12 ? information : result);
}
