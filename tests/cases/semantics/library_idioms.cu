// about: things that template libraries rely on, each cut down to a few lines.
// flags: -std=c++20
// expect: compiles
#include <type_traits>
#include <utility>
using namespace std;

using Order = enum Order { relaxed, strict };
template <int N> struct alignas(N) Aligned {};
static_assert(strict == 1 && alignof(Aligned<32>) == 32);

// A parameter's type does not see the members after it.
struct year { int n; };
struct Date {
  constexpr Date(const ::year& y, int) noexcept(true) : y(y) {}
  ::year y;
  constexpr ::year year() const { return y; }
};
static_assert(Date({3}, 0).year().n == 3);

struct Base {};
struct Picky {
  template <class T> int operator()(const T&) const;
  int operator()(Base) const = delete;
};
static_assert(!is_invocable_v<Picky&, Base> && is_invocable_v<Picky&, int>);

// A friend that is only declared is found beside the namespace's other overloads.
struct Lonely { friend long distance(Lonely); };
void distance(Base);
static_assert(is_same_v<decltype(distance(Lonely())), long>);

// A fallback whose result cannot be destroyed does not satisfy a requirement.
struct Never { ~Never() = delete; };
Never fallback(...);
template <class T> concept FallsBack = requires(T t) { fallback(t); };
static_assert(!FallsBack<int>);

using Tagged = add_pointer_t<struct Tag>;
static_assert(is_same_v<Tagged, Tag*>);

// Direct-list-initialisation may use an explicit conversion function.
struct Days { int n; constexpr explicit Days(int n) : n(n) {} };
struct Week { constexpr explicit operator Days() const { return Days(7); } };
static_assert(Days{Week()}.n == 7);

// An empty array is an error only in substitution, not in a class's member.
template <int N> struct View { constexpr View() {} View(int (&)[N]); };
constexpr View<0> nothing;

// Access counts in a trait that a base clause asks.
class Hidden { Hidden(); };
template <class T> struct Makes : bool_constant<__is_constructible(T)> {};
static_assert(!Makes<Hidden>::value && Makes<Base>::value);

// No argument can be passed to a parameter of an abstract class.
struct Shape { virtual int area() = 0; };
template <class T> void take(T);
template <class T> concept Passes = requires(T& t) { take<T>(t); };
static_assert(!Passes<Shape> && Passes<Base>);
