// expect: error 3 B
// The name is not declared yet in its own base.
enum B : B { b };
__global__ void kernel(int* out) { *out = b; }
