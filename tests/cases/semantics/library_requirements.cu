// about: what the standard library's own definitions count on.
// flags: -std=c++20
// expect: compiles
template <class T> concept defaults = requires { ::new T; };
struct Whole { int a = 0; };
struct Partial { int a = 0, b; };
static_assert(defaults<int> && !defaults<const int> && defaults<const Whole> && !defaults<const Partial>);

struct ToConst { operator const void*(); };
struct ToVolatile { operator volatile void*(); };
static_assert(__is_same(decltype(true ? ToConst() : ToVolatile()), const volatile void*));

struct Explicit { explicit operator int(); };
static_assert(__is_constructible(int, Explicit) && !__is_constructible(const int&, Explicit));

struct Plain { int a; };
struct Fixed { const int b; };
struct FromPlain : Plain {};
struct FromFixed : Fixed {};
static_assert(__is_layout_compatible(FromPlain, FromFixed));

struct Day;
struct Date;
struct Month { friend constexpr Date operator/(Month, Day); };
struct Day { friend constexpr Date operator/(Month, Day); };
struct Date {
  int value;
  friend constexpr Date operator/(Month, Day) { return {7}; }
};
static_assert((Month() / Day()).value == 7);

namespace std { struct strong_ordering { int value; static const strong_ordering less, equal, equivalent, greater; }; }
template <class T, class U> concept ordered = requires(T t, U u) { t <=> u; };
static_assert(!ordered<int, unsigned>);

template <class> struct Left { template <class R> char operator*(R&); };
template <class T> long operator*(T&, Month&);
extern Left<int> left;
extern Month month;
static_assert(sizeof(left * month) == sizeof(long));
