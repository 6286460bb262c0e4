// flags: -std=c++20
// expect: compiles
struct Empty {};
struct Plain { int a; char b; };
struct Dense { int a; unsigned b : 32; };
struct Derived : Empty { int a; };
struct Overlapping : Empty { Empty first; };
struct Mixed { int open; private: int closed; };
struct Abstract { virtual void run() = 0; virtual ~Abstract(); };
struct Concrete final : Abstract { void run() override; };
struct Copyable { Copyable(const Copyable &); Copyable &operator=(const Copyable &) noexcept; };
struct Defaulted { Defaulted() = default; int a = 1; };
struct Explicit { explicit Explicit(int) noexcept; };
struct Undying { ~Undying() = delete; };
struct Hidden : private Empty {};
union Union { int a; float b; };
enum class Small : char {};

static_assert(__is_empty(Empty) && !__is_empty(Derived) && !__is_empty(Abstract) && !__is_empty(int));
static_assert(__is_class(Plain) && !__is_class(Union) && __is_union(Union) && __is_enum(Small));
static_assert(__is_same(__underlying_type(Small), char));
static_assert(__is_abstract(Abstract) && !__is_abstract(Concrete) && __is_final(Concrete) && __is_polymorphic(Concrete));
static_assert(__has_virtual_destructor(Concrete) && !__has_virtual_destructor(Plain));
static_assert(__is_base_of(Empty, Hidden) && __is_base_of(Empty, const Empty) && !__is_base_of(int, int) && !__is_base_of(Union, Union));
static_assert(__is_standard_layout(Derived) && !__is_standard_layout(Overlapping) && !__is_standard_layout(Mixed));
static_assert(__is_trivial(Plain[2]) && !__is_trivial(Defaulted) && __is_trivially_copyable(Defaulted) && !__is_trivially_copyable(Copyable));
static_assert(__is_pod(Plain) && !__is_pod(Mixed) && !__is_pod(int &));
static_assert(__is_aggregate(Plain) && __is_aggregate(int[2]) && !__is_aggregate(Explicit));
static_assert(__has_unique_object_representations(Dense) && !__has_unique_object_representations(Plain) && !__has_unique_object_representations(float));
static_assert(__is_layout_compatible(Derived, Defaulted) && !__is_layout_compatible(Plain, Dense));

static_assert(__is_constructible(Explicit, int) && __is_nothrow_constructible(Explicit, long) && !__is_constructible(Explicit));
static_assert(!__is_constructible(Abstract) && !__is_constructible(Undying) && !__is_constructible(void) && !__is_constructible(int[]));
static_assert(__is_constructible(const int &, long) && !__is_constructible(int &, int) && !__is_constructible(int &) && !__is_constructible(int *, long));
static_assert(__is_constructible(Plain, int, char) && __is_constructible(int[2]));
static_assert(__is_trivially_constructible(Plain, const Plain &) && !__is_trivially_constructible(Defaulted));
static_assert(!__is_trivially_constructible(Copyable, const Copyable &) && !__is_nothrow_constructible(Copyable, const Copyable &));
static_assert(__is_assignable(int &, double) && !__is_assignable(int, int) && __is_assignable(Plain, Plain) && !__is_assignable(const Plain &, Plain));
static_assert(__is_trivially_assignable(Plain &, Plain) && !__is_trivially_assignable(Copyable &, Copyable) && __is_nothrow_assignable(Copyable &, Copyable));
static_assert(__has_trivial_destructor(Plain) && !__has_trivial_destructor(Concrete) && __has_trivial_copy(Defaulted) && !__has_trivial_assign(Copyable));
