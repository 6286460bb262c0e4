// about: a kernel cannot be called like a function.
// flags:
// expect: error 8 <<<
__global__ void kernel(int*) {}
using Result = decltype(kernel(nullptr));

int main() {
  kernel(nullptr);
}
