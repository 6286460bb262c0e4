// about: without the toolkit's headers a kernel is still a kernel.
// flags: -nocudainc
// expect: compiles
// ptx-has: .entry store
// ptx-has: .maxntid 64
#define __device__ __attribute__((device))
__device__ int source;
extern "C" __global__ void __launch_bounds__(64) store(int* out) { *out = source; }
