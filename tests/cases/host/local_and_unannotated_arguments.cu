// about: kernel templates take local types, lambdas with no annotation, unnamed members and values of class type.
// flags: -std=c++20
// expect: run
#include <cstdio>

__managed__ int total;
template <class F> __global__ void call(F f) { total += f(); }
template <class T> __global__ void read(T t) { total += t.value; }
template <auto V> __global__ void by_class() { total += V.value + V.more[1]; }
template <class T, int T::*Member> __global__ void by_member(T t) { total += t.*Member; }
template <const int& R> __global__ void by_reference() { total += R; }

struct Outer { struct { int value; } unnamed; };
struct Value { int value; short more[3]; };
__device__ const int referent = 700000;

template <class T> void in_template(T x) {
  constexpr int Count = 2;
  struct Local { T padding[Count], value; };
  read<<<1, 1>>>(Local{{}, x});
}

int main(int argc, char**) {
  int base = 2 * argc;
  call<<<1, 1>>>([=] { return base + 1; });
  in_template<char>(10);
  in_template<long>(200);
  read<<<1, 1>>>(Outer{{4000}}.unnamed);
  by_class<Value{20000, {1, 30000}}><<<1, 1>>>();
  by_member<Value, &Value::value><<<1, 1>>>({8000000, {}});
  by_reference<referent><<<1, 1>>>();
  if (cudaDeviceSynchronize() || total != 8754213) return printf("%d\n", total), 1;
  puts("ok");
}
