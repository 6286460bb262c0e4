// flags: -std=c++20
// expect: run
#include <cstdarg>
#include <cstdio>
#include <new>

#define CHECK(...) if (!(__VA_ARGS__)) *failed_line = __LINE__

struct Tagged { int tag; union { int whole; float real; }; };

struct Shared { int id = 7; };
struct Observer { const Shared *seen; __device__ Observer(const Shared *shared) : seen(shared) {} };
struct Subject : virtual Shared, Observer { __device__ Subject() : Observer(this) {} };
struct Outermost : virtual Subject { long more = 0; };

struct Part : virtual Shared { __device__ Part(int id) { this->id = id; } };
__device__ Part make_part() { return Part(1); }
struct Whole : Part { long own = 5; __device__ Whole() : Part(make_part()) {} };

struct Counter {
    int *calls;
    __device__ Counter &touch() { return ++*calls, *this; }
    __device__ static int constant() { return 3; }
};

enum class Small : short { first = 1, second };
__device__ __noinline__ int second_of(int count, ...) {
    va_list list;
    va_start(list, count);
    va_arg(list, Small);
    return int(va_arg(list, Small));
}

struct Pooled {
    int *returned;
    __device__ virtual ~Pooled() { *returned += 10; }
    __device__ void operator delete(Pooled *object, std::destroying_delete_t) { ++*object->returned; }
    __device__ Pooled(int *returned) : returned(returned) {}
};

const float scale = 2.5f;
__device__ int words[int(scale * 2)];
__device__ unsigned long second_word = (unsigned long)&words[1];

struct Metres { double value; };
constexpr Metres operator""_km(long double value) { return {double(value * 1000)}; }

template <class T> __device__ const char *signature() { return __PRETTY_FUNCTION__; }
__device__ bool contains(const char *text, const char *part) {
    int matched = 0;
    for (; *text && part[matched]; ++text) matched = *text == part[matched] ? matched + 1 : 0;
    return !part[matched];
}

__global__ void check(int *failed_line, int one) {
    Tagged tagged{0, {one}};
    int Tagged::*volatile member = &Tagged::whole;
    CHECK(tagged.*member == 1);
    Outermost outermost;
    CHECK(outermost.seen == &outermost);
    Whole whole;
    CHECK(whole.id == 7 && whole.own == 5);
    int calls = 0;
    int (*function)() = &Counter{&calls}.touch().constant;
    CHECK(function() == 3 && calls == 1);
    CHECK(second_of(2, Small::first, Small::second) == 2);
    CHECK((1.5_km).value * one == 1500);
    CHECK(contains(signature<Tagged>(), "T = Tagged]"));
    int returned = 0;
    Pooled pooled(&returned), *volatile in_pool = &pooled;
    delete in_pool;
    CHECK(returned == 1);
    CHECK(sizeof words == 5 * sizeof(int) && (int *)second_word == words + 1);
    volatile bool is_set = one;
    CHECK((is_set ? (__int128)one << 100 : 1) >> 100 == 1);
}

int main() {
    int *failed_line;
    cudaMallocManaged(&failed_line, sizeof *failed_line);
    *failed_line = 0;
    check<<<1, 1>>>(failed_line, 1);
    if (cudaDeviceSynchronize() != cudaSuccess || *failed_line) return printf("line %d\n", *failed_line), 1;
    puts("ok");
}
