// about: under separate compilation, members defined outside their class and explicit instantiations are exported.
// flags: -rdc=true
// expect: compiles
// ptx-has: _ZN7Counter4nextEv
// ptx-has: _ZNK3BoxIiE3getEv
// ptx-has: _Z5twiceIfET_S0_
// ptx-lacks: report
struct Counter { int n; __device__ int next(); void report(); };
int Counter::next() { return ++n; }
void Counter::report() {}
template <class T> struct Box { T value; __device__ T get() const; void report() {} };
template <class T> __device__ T Box<T>::get() const { return value; }
template struct Box<int>;
template <class T> __device__ T twice(T x) { return 2 * x; }
template float twice(float);
