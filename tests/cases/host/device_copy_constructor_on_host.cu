// about: the host may pass an object to a kernel, but not copy it itself with a device constructor.
// flags: -std=c++17
// expect: error 8 copy constructor
struct Value { Value() {} __device__ Value(const Value&) {} };
__global__ void kernel(Value) {}
int main() {
  Value first; kernel<<<1, 1>>>(first);
  Value second(first);
}
