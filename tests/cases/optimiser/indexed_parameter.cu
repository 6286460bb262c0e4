// expect: compiles
// ptx-lacks: .local
struct Shape { int rank, sizes[200]; };
__device__ int size_of(Shape shape, int axis) { return shape.sizes[axis]; }
__global__ void kernel(Shape shape, int* out) { *out = size_of(shape, threadIdx.x); }
