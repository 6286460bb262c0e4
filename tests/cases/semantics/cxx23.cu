// flags: -std=c++23
// expect: compiles
// ptx-has: 1234
template <class A, class B> constexpr bool same = __is_same(A, B);

struct Holder {
    int value = 1;
    template <class Self> constexpr auto &&get(this Self &&self) { return static_cast<Self &&>(self).value; }
    constexpr int plus(this Holder self, int more) { return self.value + more; }
    constexpr int operator[](this const Holder &self, int row, int column) { return row * column + self.value; }
};
static_assert(same<decltype(Holder{}.get()), int &&> && Holder{}[2, 3] == 7 && (&Holder::plus)(Holder{}, 1) == 2);

constexpr auto fibonacci = [](this auto self, int n) -> int { return n < 2 ? n : self(n - 1) + self(n - 2); };
static_assert(fibonacci(10) == 55);

struct Stateless { static constexpr int operator()(int value) { return value + 1; } };
static_assert(Stateless{}(1) == 2 && [](int value) static { return value * 2; }(2) == 4);
static_assert(same<decltype(1uz), unsigned long> && same<decltype(auto(1z)), long>);

__device__ constexpr int when() { if consteval { return 1; } else { return 1234; } }
static_assert(when() == 1);
__global__ void at_run_time(int *result) { *result = when(); }
