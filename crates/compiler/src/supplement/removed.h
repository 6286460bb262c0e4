// Functions that CUDA 12 and 13 removed, as their exact equivalents. A file gets only the lines that define what it calls.
inline cudaError_t cudaThreadSynchronize() { return cudaDeviceSynchronize(); }
inline cudaError_t cudaThreadExit() { return cudaDeviceReset(); }
inline cudaError_t cudaThreadSetLimit(cudaLimit __limit, size_t __value) { return cudaDeviceSetLimit(__limit, __value); }
inline cudaError_t cudaThreadGetLimit(size_t* __value, cudaLimit __limit) { return cudaDeviceGetLimit(__value, __limit); }
inline cudaError_t cudaThreadSetCacheConfig(cudaFuncCache __config) { return cudaDeviceSetCacheConfig(__config); }
inline cudaError_t cudaThreadGetCacheConfig(cudaFuncCache* __config) { return cudaDeviceGetCacheConfig(__config); }
// Every GPU since sm_13 has `double`, so these have nothing to convert.
inline cudaError_t cudaSetDoubleForDevice(double*) { return cudaSuccess; }
inline cudaError_t cudaSetDoubleForHost(double*) { return cudaSuccess; }
static inline __device__ float saturate(float __x) { return __saturatef(__x); }
static inline __device__ int float_as_int(float __x) { return __float_as_int(__x); }
static inline __device__ unsigned float_as_uint(float __x) { return __float_as_uint(__x); }
static inline __device__ float int_as_float(int __x) { return __int_as_float(__x); }
static inline __device__ float uint_as_float(unsigned __x) { return __uint_as_float(__x); }
static inline __device__ int mul24(int __x, int __y) { return __mul24(__x, __y); }
static inline __device__ unsigned umul24(unsigned __x, unsigned __y) { return __umul24(__x, __y); }
static inline __device__ int mulhi(int __x, int __y) { return __mulhi(__x, __y); }
static inline __device__ unsigned mulhi(unsigned __x, unsigned __y) { return __umulhi(__x, __y); }
static inline __device__ long long mul64hi(long long __x, long long __y) { return __mul64hi(__x, __y); }
static inline __device__ unsigned long long mul64hi(unsigned long long __x, unsigned long long __y) { return __umul64hi(__x, __y); }
static inline __device__ int float2int(float __x) { return __float2int_rz(__x); }
static inline __device__ unsigned float2uint(float __x) { return __float2uint_rz(__x); }
static inline __device__ float int2float(int __x) { return __int2float_rn(__x); }
static inline __device__ float uint2float(unsigned __x) { return __uint2float_rn(__x); }
