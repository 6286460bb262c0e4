// flags: -std=c++17
// expect: run
// about: both sides agree on a class whose template argument is an alias of another template, as in CUTLASS's epilogues.
#include <cstdio>

template <class T> struct Twice { __device__ static T of(T x) { return 2 * x; } };
template <class... T> struct List {};
template <class Element> struct Choice {
  template <class T> using Same = Twice<T>;
  template <class T> using Fixed = Twice<Element>;
  template <class... T> using All = List<T...>;
};
template <template <class> class F> struct Step { struct Params { int x; }; __device__ static int of(int x) { return F<int>::of(x); } };
template <template <class...> class F> struct Many { int x; };
template <class Element> struct Chain {
  using First = Step<Choice<Element>::template Same>;
  typename First::Params first;
  typename Step<Choice<Element>::template Fixed>::Params second;
  Many<Choice<Element>::template All> third;
};

__managed__ int result;
template <class C> __global__ void run(C chain) { result = C::First::of(chain.first.x) + chain.second.x + chain.third.x; }

int main() {
  run<<<1, 1>>>(Chain<int>{{1}, {10}, {100}});
  puts(!cudaDeviceSynchronize() && result == 112 ? "ok" : "wrong");
}
