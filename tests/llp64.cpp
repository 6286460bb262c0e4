// Holds where `long` has 32 bits and `wchar_t` 16.
template <class, class> constexpr bool same = false;
template <class T> constexpr bool same<T, T> = true;

static_assert(sizeof(long) == 4 && alignof(unsigned long) == 4 && sizeof(void*) == 8);
static_assert(sizeof(wchar_t) == 2 && wchar_t(-1) == 65535 && sizeof(L"\U0001F600") == 6);
static_assert(same<decltype(sizeof 0), unsigned long long>);
static_assert(same<decltype((char*)0 - (char*)0), long long>);
static_assert(sizeof(__null) == 8);

static_assert(same<decltype(2147483648), long long> && same<decltype(0x80000000), unsigned>);
static_assert(same<decltype(0x80000000L), unsigned long> && same<decltype(4294967296UL), unsigned long long>);
static_assert(same<decltype(1uz), unsigned long long> && same<decltype(1z), long long>);
static_assert(same<decltype(1L + 1u), unsigned long> && same<decltype(1LL + 1UL), long long>);
static_assert(same<decltype(+L'a'), int> && ~0UL == 0xffffffff);

enum Large { large = 1LL << 40 };
enum Negative { negative = -(1LL << 40) };
static_assert(same<__underlying_type(Large), unsigned long long> && same<__underlying_type(Negative), long long>);
static_assert(same<decltype(+large), long long>);

typedef int Wide __attribute__((mode(DI)));
static_assert(same<Wide, long long>);

struct Mixed { char first; long second; wchar_t third; };
static_assert(sizeof(Mixed) == 12);

static_assert(__builtin_clzl(1) == 31 && __builtin_bswap64(1) == 1ULL << 56);
static_assert(same<decltype(__builtin_strlen("")), unsigned long long>);

template <auto N> constexpr bool has_bound_of_size_t(int (&)[N]) { return same<decltype(N), unsigned long long>; }
int three[3];
static_assert(has_bound_of_size_t(three));
