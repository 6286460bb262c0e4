// expect: run
// An object as an asm input stands for the result of its conversion function, not for its bytes.
#include <cstdio>
struct Doubled { int value; __device__ operator int() const { return 2 * value; } };
__global__ void kernel(int *out) { asm("mov.u32 %0, %1;" : "=r"(*out) : "r"(Doubled{3})); }
int main() {
    int *out;
    cudaMallocManaged(&out, sizeof *out);
    kernel<<<1, 1>>>(out);
    cudaDeviceSynchronize();
    puts(*out == 6 ? "ok" : "wrong");
}
