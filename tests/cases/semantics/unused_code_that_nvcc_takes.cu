// flags: -std=c++17
// expect: compiles
// nvcc looks at the sides only in the functions that it compiles, and not at all in operands that a constant rules out.
int host(), on_host;
inline __device__ int unused() { return host() + on_host; }
static __device__ int unused_and_private() { return unused(); }
struct Members { __device__ int unused() { return host(); } __device__ int elsewhere(); };
int Members::elsewhere() { return host(); }
template <class T> __host__ __device__ int both() { if (sizeof(T) % 2) return host(); return 1; }
struct Base { __device__ virtual ~Base() {} };
struct Implicit : Base {};

__global__ void kernel(int *out) { *out = (false && host()) + (true ? both<int>() : host()); }
