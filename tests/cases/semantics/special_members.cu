// about: which special members a class gets, and whether they are trivial, deleted or noexcept.
// flags: -std=c++20
// expect: compiles
#include <compare>
#include <type_traits>
using namespace std;

struct Copies { Copies(); Copies(const Copies&); Copies& operator=(const Copies&); };
struct Moves { Moves(Moves&&) noexcept; Moves& operator=(Moves&&) noexcept; };
struct Greedy { Greedy(Greedy&); };
struct Throws { ~Throws() noexcept(false); };
class Sealed { ~Sealed(); };
template <class T> struct Has { T member; };
template <class T> struct Many { T members[2][2]; };
template <class T> struct Derives : T {};
template <class T> union Either { T member; int other; };
template <class T> struct Anonymous { union { T member; int other; }; };

static_assert(is_copy_constructible_v<Many<Copies>> && !is_trivially_copy_constructible_v<Many<Copies>>);
static_assert(!is_copy_constructible_v<Has<Moves>> && is_nothrow_move_constructible_v<Has<Moves>>);
static_assert(is_nothrow_move_assignable_v<Many<Moves>> && !is_nothrow_move_assignable_v<Many<Copies>>);
static_assert(!is_copy_constructible_v<Has<Greedy>> && is_constructible_v<Has<Greedy>, Has<Greedy>&>);
static_assert(!is_default_constructible_v<Has<const int>> && !is_copy_assignable_v<Has<int&>>);
static_assert(!is_copy_constructible_v<Has<int&&>> && is_trivially_move_constructible_v<Has<int&&>>);
static_assert(!is_copy_constructible_v<Either<Copies>> && is_trivially_copyable_v<Either<float>>);
static_assert(!is_default_constructible_v<Anonymous<Copies>> && is_trivial_v<Anonymous<float>>);
static_assert(!is_nothrow_destructible_v<Derives<Throws>> && !is_destructible_v<Has<Sealed>>);

template <class T> struct Optional {
  union { T value; };
  Optional() {}
  ~Optional() requires is_trivially_destructible_v<T> = default;
  ~Optional() {}
};
static_assert(is_trivially_destructible_v<Optional<int>> && !is_trivially_destructible_v<Optional<Throws>>);

struct Counted {
  int copies = 0;
  constexpr Counted() = default;
  constexpr Counted(int start, int step = 1) : copies(start * step) {}
  constexpr Counted(const Counted& other) : copies(other.copies + 1) {}
  constexpr Counted& operator=(const Counted& other) { return copies = other.copies + 10, *this; }
};
struct Heir : Counted { using Counted::Counted; int own = 7; };
struct Grandchild : Heir { using Heir::Heir; };
static_assert(Grandchild(3).copies == 3 && Grandchild(3, 2).own == 7 && Grandchild().copies == 0);
static_assert([] { Many<Counted> a, b = a; a = b; return a.members[1][1].copies; }() == 11);

struct Old {
  int n;
  constexpr bool operator==(const Old&) const = default;
  constexpr bool operator<(const Old& other) const { return n < other.n; }
};
struct Version { int parts[2]; float weight; auto operator<=>(const Version&) const = default; };
struct Mixed { Old old; friend weak_ordering operator<=>(const Mixed&, const Mixed&) = default; };
static_assert(is_same_v<decltype(Version() <=> Version()), partial_ordering>);
static_assert(Version{{1, 2}, 9} < Version{{1, 3}, 0} && Version{{1, 2}, 3} == Version{{1, 2}, 3});
static_assert(Mixed{{2}} > Mixed{{1}} && Mixed{{2}} != Mixed{{1}});
