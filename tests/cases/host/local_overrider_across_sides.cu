// about: a host function's local class may not override a host function with a device one.
// expect: error 5 overrides
struct Base { virtual void act() {} };
int main() {
  struct Local : Base { __device__ void act() override {} } local;
}
