// about: C++23 deduces a class's arguments from inherited constructors, as g++ 16 does.
// flags: -std=c++23
// expect: compiles
template <class T> struct Box { __device__ Box(T); __device__ Box(T, T); };
template <class T> struct Same : Box<T> { using Box<T>::Box; };
template <class T> struct Deeper : Same<T> { using Same<T>::Same; };
template <class T, class U = char> struct Pointing : Box<T*> { using Base = Box<T*>; using Base::Base; };
template <class T> struct Own : Box<T*> { using Box<T*>::Box; __device__ Own(T*, int); };

template <class T> constexpr bool points = requires(T value) { Pointing(value); };
template <class, class> constexpr bool same = false;
template <class T> constexpr bool same<T, T> = true;

__device__ void deduce(int* p) {
  static_assert(same<decltype(Same(1.0f, 2.0f)), Same<float>>);
  static_assert(same<decltype(Deeper('a')), Deeper<char>>);
  static_assert(same<decltype(Same(Same(1))), Same<int>>);
  static_assert(same<decltype(Pointing(p)), Pointing<int, char>>);
  static_assert(same<decltype(Own(p, 1)), Own<int>>);
  static_assert(points<int*> && !points<int>);
}
