// about: by [dcl.fct], [dcl.type.decltype], [class.copy.elision] and [temp.alias].
// flags: -std=c++23
// expect: compiles
template <class T> constexpr bool is_lvalue = false;
template <class T> constexpr bool is_lvalue<T&> = true;

struct Truth {
  constexpr operator bool(this auto&& self) { return is_lvalue<decltype(self)>; }
};
constexpr Truth named;
static_assert(bool(named) && !bool(Truth{}));

struct Counter {
  int copies = 0;
  constexpr Counter& operator=(const Counter& other) { return copies = other.copies + 1, *this; }
};
struct Holder {
  Counter counter;
  constexpr Holder& operator=(this Holder&, const Holder&) = default;
};
static_assert([] { Holder a, b; return (a = b).counter.copies; }() == 1);

__device__ decltype(auto) given_back(Holder&& holder) { return (holder); }
static_assert(__is_same(decltype(given_back(Holder())), Holder&&));

__device__ void captured(int x) {
  [&x] {
    decltype(auto) copy = x;
    static_assert(__is_same(decltype(copy), int));
  }();
}

template <class T> using Aligned [[gnu::aligned(16)]] = T;
struct Padded { char first; Aligned<int> second; };
static_assert(sizeof(Padded) == 32);

template <class = decltype([] {})> struct Fresh {};
static_assert(!__is_same(Fresh<>, Fresh<>));
