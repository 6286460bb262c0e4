// flags: -std=c++20
// expect: compiles
// Declarations that are completed, or found, somewhere other than where they stand.
template <class A, class B> constexpr bool same = __is_same(A, B);

class Outer {
    struct Hidden { constexpr int get() const; };
    typedef int Secret;
    friend constexpr Secret reveal(Secret);
public:
    enum Limits : int;
    static constexpr int use();
};
constexpr int Outer::Hidden::get() const { return 1; }
constexpr int Outer::use() { return Hidden{}.get(); }
constexpr Outer::Secret reveal(Outer::Secret value) { return value; }
enum Outer::Limits : int { most = 9 };
static_assert(Outer::use() == 1 && reveal(2) == 2 && Outer::most == 9);

struct Announced { friend long only_by_lookup(Announced); };
static_assert(same<decltype(only_by_lookup(Announced{})), long>);

constexpr int defined_as_friend(int);
struct Definer { friend constexpr int defined_as_friend(int value) { return value + 1; } };
static_assert(sizeof(Definer) && defined_as_friend(1) == 2);

template <class T> struct Constrained {
    constexpr int size() const requires(sizeof(T) == 1);
    constexpr int size() const requires(sizeof(T) > 1);
};
template <class T> constexpr int Constrained<T>::size() const requires(sizeof(T) == 1) { return 1; }
template <class T> constexpr int Constrained<T>::size() const requires(sizeof(T) > 1) { return 2; }
static_assert(Constrained<char>{}.size() == 1 && Constrained<int>{}.size() == 2);

template <class> struct Family { struct Member; };
template <> struct Family<int>::Member { constexpr int get() const; };
constexpr int Family<int>::Member::get() const { return 3; }
static_assert(Family<int>::Member{}.get() == 3);

struct Base { union Part { int value; }; };
struct Derived : Base { union Part part; };
static_assert(same<decltype(Derived::part), Base::Part>);

struct Point { int x; long y; };
constexpr Point origin{5, 6};
auto &[across, down] = origin;
static_assert(same<decltype(down), const long> && across == 5);
