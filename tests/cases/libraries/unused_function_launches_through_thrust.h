#include <thrust/execution_policy.h>
#include <thrust/for_each.h>

struct Clear { __device__ void operator()(float& value) const { value = 0; } };
inline void unused(float* values) { thrust::for_each(thrust::device, values, values + 4, Clear()); }
