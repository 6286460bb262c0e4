// about: a host function template that calls a generic __device__ lambda is refused.
// flags: -std=c++17
// expect: error 5 cannot call this lambda
template <class F> int apply(F f) {
  return f(2);
}
int main() { return apply([] __device__ (auto x) mutable { return x; }); }
