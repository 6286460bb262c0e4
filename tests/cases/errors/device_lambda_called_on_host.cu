// about: host code that calls a __device__ lambda is refused.
// flags: -std=c++17
// expect: error 7 cannot call this lambda
int main() {
  int base = 1;
  auto add = [=] __device__ (int x) { return base + x; };
  return add(2);
}
