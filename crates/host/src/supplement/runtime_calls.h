// The runtime calls that CUDA 13 removed, as their exact equivalents.
inline cudaError_t cudaThreadSynchronize() { return cudaDeviceSynchronize(); }
inline cudaError_t cudaThreadExit() { return cudaDeviceReset(); }
inline cudaError_t cudaThreadSetLimit(cudaLimit __limit, size_t __value) { return cudaDeviceSetLimit(__limit, __value); }
inline cudaError_t cudaThreadGetLimit(size_t* __value, cudaLimit __limit) { return cudaDeviceGetLimit(__value, __limit); }
inline cudaError_t cudaThreadSetCacheConfig(cudaFuncCache __config) { return cudaDeviceSetCacheConfig(__config); }
inline cudaError_t cudaThreadGetCacheConfig(cudaFuncCache* __config) { return cudaDeviceGetCacheConfig(__config); }
// Every GPU since sm_13 has `double`, so these have nothing to convert.
inline cudaError_t cudaSetDoubleForDevice(double*) { return cudaSuccess; }
inline cudaError_t cudaSetDoubleForHost(double*) { return cudaSuccess; }
