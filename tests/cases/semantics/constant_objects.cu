// flags: -std=c++20
// expect: compiles
template <auto> struct Check {};
template <class F> concept constant = requires { typename Check<(F{}(), 0)>; };
#define REFUSED(...) static_assert(!constant<decltype([] { __VA_ARGS__; })>)
#define ACCEPTED(...) static_assert(constant<decltype([] { __VA_ARGS__; })>)

namespace arithmetic {
static_assert(-7 / 2 == -3 && -7 % 2 == -1 && (-8 >> 1) == -4 && 0u - 1 == 4294967295u);
static_assert((unsigned __int128)-1 / 3 > 1 && ((unsigned __int128)-1 >> 127) == 1);
static_assert(0.1f + 0.2f == 0.3f && 0.1 + 0.2 != 0.3 && int(-2.9) == -2 && float(16777217) == 16777216.f);
static_assert(1.0L + 0x1p-63L > 1.0L);
ACCEPTED(int most = 2147483647; return most - 1);
REFUSED(int most = 2147483647; return most + 1);
REFUSED(int zero = 0; return 1 / zero);
REFUSED(int count = 32; return 1 << count);
REFUSED(double large = 1e10; return int(large));
REFUSED(int unset; return unset + 1);
}

namespace pointers {
constexpr int table[2][3] = {{1, 2, 3}, {4}};
static_assert(table[1][0] == 4 && table[1][2] == 0 && &table[0][3] - table[0] == 3);
constexpr const int *end = &table[0][2] + 1;
static_assert(*(end - 1) == 3 && "text"[1] == 'e');
ACCEPTED(int one = 0; return &one + 1 != &one);
REFUSED(int pair[2] = {}; int *at = pair; return *(at + 2));
REFUSED(int *kept = new int(1); delete kept; return *kept);
struct Self { const Self *self = this; int value = 3; };
constexpr Self self;
static_assert(self.self == &self && self.self->value == 3);
constexpr const int &extended = 5;
static_assert(extended == 5);
struct Base { int first = 1; };
struct Derived : Base { int second = 2; constexpr int sum() const { return first + second; } };
constexpr int Derived::*inherited = &Base::first;
static_assert(Derived{}.*inherited == 1 && (Derived{}.*&Derived::sum)() == 3);
REFUSED(Base base; return static_cast<Derived &>(base).second);
}

namespace members {
union Either { int number; float real; };
ACCEPTED(Either either{1}; either.real = 2; return either.real);
REFUSED(Either either{1}; return either.real);
struct Bits { int low : 3; unsigned high : 2; };
static_assert([] { Bits bits{}; bits.low = 5; bits.high = 3; ++bits.high; return bits.low * 10 + int(bits.high); }() == -30);
struct Cache { mutable int hits; int size; };
constexpr Cache cache{1, 2};
ACCEPTED(return cache.size);
REFUSED(return cache.hits);
struct Halves { unsigned short low, high; };
static_assert(__builtin_bit_cast(Halves, 1.0f).high == 0x3f80 && __builtin_bit_cast(unsigned, Halves{1, 2}) == 0x20001);
}

namespace lifetimes {
struct Logger {
    int &log, digit;
    constexpr ~Logger() { log = log * 10 + digit; }
};
constexpr int order() {
    int log = 0;
    {
        Logger first{log, 1};
        const Logger &kept = Logger{log, 2};
        Logger{log, 3};
        Logger both[2] = {{log, 4}, {log, 5}};
    }
    return log;
}
static_assert(order() == 35421);

struct Shape {
    int seen;
    constexpr Shape() : seen(corners()) {}
    constexpr virtual int corners() const { return 0; }
    constexpr virtual ~Shape() {}
};
struct Square : Shape {
    constexpr int corners() const override { return 4; }
    constexpr ~Square() override {}
};
static_assert([] { Shape *shape = new Square; int result = shape->corners() * 10 + shape->seen; delete shape; return result; }() == 40);
ACCEPTED(int *all = new int[3]{1}; all[2] += 1; delete[] all);
REFUSED(int *once = new int; delete once; delete once);
}

namespace statements {
constexpr int fall(int key) {
    int sum = 0;
    switch (key) {
    case 0: sum += 1;
    default: sum += 10; break;
    case 2: for (; sum < 300; sum += 100) { case 3: ++sum; }
    }
    return sum;
}
static_assert(fall(0) == 11 && fall(1) == 10 && fall(2) == 303 && fall(3) == 303);
constexpr long fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
static_assert(fibonacci(24) == 46368);
}

namespace unknown_objects {
template <int N> struct Size { constexpr operator int() const { return N; } };
struct Pair { Size<2> rows; Size<3> columns; };
constexpr int area(Pair pair) { return pair.rows * pair.columns; }
template <class T> constexpr int check(T pair) {
    static_assert(area(pair) == 6);
    return 0;
}
static_assert(check(Pair{}) == 0);
}

namespace builtins {
static_assert(__builtin_clz(1) == 31 && __builtin_ctzll(1ull << 40) == 40 && __builtin_popcount(-1) == 32);
static_assert(__builtin_bswap32(0x01020304) == 0x04030201 && __builtin_ffs(8) == 4);
static_assert(__builtin_strlen("four") == 4 && __builtin_strcmp("ab", "b") < 0 && __builtin_memcmp("abc", "abd", 2) == 0);
static_assert(__builtin_isnan(__builtin_nanf("")) && __builtin_isinf(__builtin_huge_val()) && __builtin_fabs(-2.0) == 2);
static_assert([] { signed char sum = 0; return __builtin_add_overflow(100, 100u, &sum) && sum == -56; }());
}
