// about: a lambda or a function object is no kernel, and must not run once on the host.
// flags:
// expect: error 6 __global__
int main() {
  auto fill = [](int*) {};
  fill<<<1, 1>>>(nullptr);
}
