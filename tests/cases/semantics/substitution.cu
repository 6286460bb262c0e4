// flags: -std=c++20
// expect: compiles
template <class A, class B> constexpr bool same = __is_same(A, B);

struct Sized { int size() const; using type = int; };
struct Inherits : Sized {};
struct Conceals : private Sized {};
template <class T> concept has_size = requires(T value) { value.size(); };
template <class T> concept has_type = requires { typename T::type; };
static_assert(has_size<Inherits> && !has_size<Conceals> && !has_type<Conceals>);

template <class T, T> struct Exactly;
template <class T> concept declares_size = requires { typename Exactly<int (T::*)() const, &T::size>; };
static_assert(declares_size<Sized> && !declares_size<Inherits>);

struct Undying { ~Undying() = delete; };
template <class T> concept makes_temporary = requires { T(); };
static_assert(makes_temporary<Sized> && !makes_temporary<Undying>);

template <bool> struct If {};
template <> struct If<true> { using type = int; };
template <int N, typename If<N == 0>::type...> constexpr int pick() { return 0; }
template <int N, typename If<N != 0>::type...> constexpr int pick() { return 1; }
static_assert(pick<0>() == 0 && pick<7>() == 1);

template <class T, class U = int> struct Pair { constexpr Pair(T, U) {} };
template <class T> using WithLong = Pair<T, long>;
static_assert(same<decltype(WithLong('a', 2)), Pair<char, long>>);
template <template <class> class Box, class T> constexpr int unbox(Box<T>) { return sizeof(T); }
static_assert(unbox(Pair('a', 1)) == 1);

constexpr int (*square)(int) = [](auto value) { return value * value; };
static_assert(square(3) == 9);

struct Optional { constexpr Optional(int = 0) {} };
struct Own : Optional { using Optional::Optional; constexpr Own() : is_own(true) {} bool is_own = false; };
static_assert(Own().is_own && !Own(1).is_own);
