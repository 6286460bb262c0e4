// flags: -std=c++20
// expect: compiles
// An attribute acts only in its own namespace.
struct Empty {};
#define OVERLAPS(...) [] { struct S { __VA_ARGS__ Empty e; int v; }; return sizeof(S) == 4; }()
#define SIZE(...) [] { struct S { char c; __VA_ARGS__ int v; }; return sizeof(S); }()
static_assert(OVERLAPS([[no_unique_address]]) && OVERLAPS([[__no_unique_address__]]));
static_assert(!OVERLAPS([[msvc::no_unique_address]]) && !OVERLAPS([[using msvc: no_unique_address]]));
static_assert(!OVERLAPS([[gnu::no_unique_address]]) && !OVERLAPS(__attribute__((no_unique_address))));
static_assert(SIZE([[gnu::packed]]) == 5 && SIZE([[__gnu__::__packed__]]) == 5 && SIZE([[using gnu: packed]]) == 5);
static_assert(SIZE([[packed]]) == 8 && SIZE([[clang::packed]]) == 8 && SIZE([[vendor::packed]]) == 8);
static_assert(SIZE([[gnu::aligned(16)]]) == 32 && SIZE([[aligned(16)]]) == 8 && SIZE([[vendor::aligned(16)]]) == 8);
typedef int Plain [[vendor::vector_size(16)]];
static_assert(sizeof(Plain) == 4);
