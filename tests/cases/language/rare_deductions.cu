// about: seldom-used deductions and constraints, which g++ 16 and clang 22 accept.
// flags: -std=c++20
// expect: compiles
template <auto...> struct Members;
template <class Owner, class... Types, Types Owner::*... pointers> struct Members<pointers...> {
  static constexpr int size = (sizeof(Types) + ...);
};
struct Pair { char first; double second; };
static_assert(Members<&Pair::first, &Pair::second>::size == 9);

template <class T> struct Grid { T cells[2][2]; };
static_assert(sizeof Grid{1.0, 2.0, 3.0} == 32);

template <class T> struct Plain {};
template <class T = short> struct Inherits : Plain<T> { using Plain<T>::Plain; T member; };
static_assert(sizeof Inherits{} == 2);

struct Undefined;
struct Tag { explicit Tag() = default; };
template <class T> struct Holds { T member; };
template <class T> concept holdable = sizeof(Holds<T>) > 0;
template <holdable T> constexpr int take(Tag, T*) { return 1; }
constexpr int take(...) { return 2; }
static_assert(take(0, (Undefined*)nullptr) == 2);

template <auto = []<int>(auto) {}> constexpr int with_lambda = 1;
static_assert(with_lambda<> == 1);

struct Counter {
  int count = 0;
  constexpr void add(int more) { count += more; }
  constexpr int run() {
    [this](auto more) requires requires { add(more); } { add(more); }(3);
    return count;
  }
};
static_assert(Counter().run() == 3);

__global__ void kernel() {}

template <class T> int halve(T);
template <> int halve<bool>(bool) = delete;
struct Maker { template <class T> static int make(T); };
template <> int Maker::make(char) = delete;
template <class T> concept Halves = requires(T value) { halve(value); };
template <class T> concept Made = requires(T value) { Maker::make(value); };
static_assert(Halves<long> && !Halves<bool> && Made<long> && !Made<char>);

template <class A, class B> concept Meet = requires(A a, B b) { true ? a : b; } || requires(A a, B b) { a == b; };
static_assert(Meet<void*, int*> && Meet<void (*)(), decltype(nullptr)> && !Meet<void*, void (*)()>);
