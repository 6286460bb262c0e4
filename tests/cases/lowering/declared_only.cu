// about: without separate compilation an extern device variable is a definition, as under nvcc.
// flags:
// expect: compiles
// ptx-has: .visible .const .align 4 .b8 parameters[8]
struct Parameters { int first, second; };
extern "C" __constant__ Parameters parameters;
__global__ void kernel(int* out) {
  extern __shared__ int sized[4];
  sized[threadIdx.x] = parameters.second;
  __syncthreads();
  *out = sized[0];
}
