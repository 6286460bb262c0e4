struct Mark;
#define MARKS Mark *, Mark *
#define NULLS (Mark *)0, (Mark *)0

namespace outer::inner {
template <bool, class T = void> struct When { using type = T; };
template <class T> struct Trait { static constexpr bool value = true; struct Deep { static constexpr int size = 2; }; };
template <class T> constexpr bool flag = true;
template <class T> concept Small = sizeof(T) < 100;
}
using namespace outer::inner;

struct Point {
  int x, y[2];
  using type = Point;
  static constexpr int size = 3;
  template <class> struct Rebind { using type = int; };
  int get() const & { return x; }
  template <class T> int as() { return 0; }
  template <class T> operator T *() const { return 0; }
};
union Either { int i; float f; };
enum class Colour { red = 2 };
template <int> struct Count {};
template <class...> struct List {};
Point origin;
int twice(int) { return 2; }

template <class T> typename When<Trait<T>::value>::type probe1(T, MARKS) {}
template <class T> typename When<outer::inner::Trait<T>::Deep::size == 2 && flag<T>>::type probe2(T, MARKS) {}
template <class T> auto probe3(T t, MARKS) -> decltype(t.x + t.y[1] * -t.get()) { return 0; }
template <class T> auto probe4(T *t, MARKS) -> decltype(t->template as<T *>(), new T{1}, static_cast<const T &>(*t), void()) {}
template <class T> void probe5(Count<T::size + T::type::size>, T, MARKS) {}
template <class T> void probe6(typename T::template Rebind<T *>::type, T, MARKS) {}
template <class... T> auto probe7(List<T...>, Count<sizeof...(T)>, MARKS) -> decltype((T() + ... + 1)) { return 0; }
template <template <class...> class L, class T> void probe8(L<T>, L<T *>, MARKS) {}
template <class T, typename When<flag<T>, int>::type = 0> void probe9(T, MARKS) {}
template <Small T> requires requires(T t) { t.x; typename T::type; { t.get() } -> Small; } void probe10(T, MARKS) {}
template <auto... V> void probe11(MARKS) {}
template <class T, int N> void probe12(const T (&)[N], int (T::*)() const &, void (*)(T, ...) noexcept, MARKS) {}
template <class T> auto probe13(T t, MARKS) -> decltype(t ? sizeof(T) : alignof(T), t++, --t, T(t), twice(t)) { return 0; }
template <class... T> void probe14(MARKS) {}
template <class T> auto probe15(T *t, MARKS) -> decltype(t->~T(), delete t, throw 1, void()) {}
template <class T> struct Holder { template <class U> static void probe16(T, U, MARKS) {} };
template <int &R> void probe17(MARKS) {}

template <class T> void local(T) {
  struct Inner { struct Deeper {}; };
  auto closure = [](T, int *) {};
  auto generic = []<class U>(U, auto &&...) {};
  probe14<Inner, typename Inner::Deeper, decltype(closure), decltype(generic)>(NULLS);
}

void use() {
  Point p, row[2];
  probe1(p, NULLS);
  probe2(p, NULLS);
  probe3(p, NULLS);
  probe4(&p, NULLS);
  probe5({}, p, NULLS);
  probe6(0, p, NULLS);
  probe7(List<int, long>(), {}, NULLS);
  probe8(List<int>(), List<int *>(), NULLS);
  probe9(p, NULLS);
  probe10(p, NULLS);
  probe11<Colour::red, -1.5, nullptr, &origin, &twice, &Point::x, &Point::get>(NULLS);
  probe11<Point{1, {2}}, Either{.f = 1}>(NULLS);
  probe11<&origin.y[1]>(NULLS);
  probe12(row, &Point::get, (void (*)(Point, ...) noexcept)0, NULLS);
  probe13(1, NULLS);
  probe14<float __attribute__((vector_size(16))), _Complex float, __int128, char8_t, volatile int *__restrict__>(NULLS);
  probe15(&p, NULLS);
  Holder<Point *>::probe16(&p, &p, NULLS);
  probe17<origin.x>(NULLS);
  local(&p);
}
