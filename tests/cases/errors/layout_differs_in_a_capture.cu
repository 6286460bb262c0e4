// about: g++ and clang instantiate `Cell<Tag>` where the unused template names it, and nvcc does not. A lambda captures it.
// flags: --extended-lambda
// expect: error 6 has the type 'int' on the host but 'float' on the device
struct Tag {};
template <class T> int storage(T);
template <class T> struct Cell { decltype(storage(T{})) value; };
template <class T> void unused() { decltype(Cell<Tag>::value) early; }
float storage(Tag);

template <class F> __global__ void kernel(F function) { function(); }
int main() {
  Cell<Tag>* cell = nullptr;
  kernel<<<1, 1>>>([=] __device__ { cell->value = 1; });
}
