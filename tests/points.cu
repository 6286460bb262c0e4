// What is seen at a point of instantiation. Each part is compiled alone, after this first one. The values are those of
// nvcc 13.0 and g++ 12.
#define BOTH __host__ __device__
#define EXPECT(value, ...) __global__ void kernel(int* out) { constexpr int found = (__VA_ARGS__); static_assert(found == value); *out = found; }
template <class...> using Void = void;
template <class T> T&& fake() noexcept;
template <class T, class = void> struct Complete { static constexpr int value = 0; };
template <class T> struct Complete<T, Void<decltype(sizeof(T))>> { static constexpr int value = 1; };
template <class T, class = void> struct HasReal { static constexpr int value = 0; };
template <class T> struct HasReal<T, Void<typename T::real>> { static constexpr int value = 1; };
template <class T, class = void> struct HasRun { static constexpr int value = 0; };
template <class T> struct HasRun<T, Void<decltype(fake<T>().run())>> { static constexpr int value = 1; };
template <class T> BOTH char pick(T);
template <class T> using Picked = decltype(pick(T{}));
template <class T> struct Holder { decltype(pick(T{})) cell; };
template <class T> constexpr int width = sizeof(pick(T{}));

// alias
struct Tag {};
using Cell = Picked<Tag>;
BOTH int pick(Tag);
EXPECT(1, sizeof(Cell))

// alias_again
struct Tag {};
using Cell = Picked<Tag>;
BOTH int pick(Tag);
EXPECT(1, sizeof(Picked<Tag>))

// alias_late
struct Tag {};
BOTH int pick(Tag);
EXPECT(4, sizeof(Picked<Tag>))

// named_only
struct Tag {};
using Cell = Holder<Tag>;
BOTH int pick(Tag);
EXPECT(4, sizeof(Cell))

// variable
struct Tag {};
Holder<Tag> global;
BOTH int pick(Tag);
EXPECT(1, sizeof(Holder<Tag>))

// host_body
struct Tag {};
void host() { Holder<Tag> local; (void)local; }
BOTH int pick(Tag);
EXPECT(1, sizeof(Holder<Tag>))

// host_body_by_alias
struct Tag {};
using Other = Tag;
template <class T> struct Outer { Holder<Other> inner; T more; };
int host() { return sizeof(Outer<int>); }
BOTH int pick(Tag);
EXPECT(1, sizeof(Holder<Tag>))

// host_member_body
struct Tag {};
struct Host { int f() { return sizeof(Holder<Tag>); } };
BOTH int pick(Tag);
EXPECT(1, sizeof(Holder<Tag>))

// host_template_body
struct Tag {};
template <class T> int later() { return sizeof(Holder<T>); }
int host() { return later<Tag>(); }
BOTH int pick(Tag);
EXPECT(4, sizeof(Holder<Tag>))

// host_auto_body
struct Tag {};
template <class T> auto now() { return sizeof(Holder<T>); }
int host() { return now<Tag>(); }
BOTH int pick(Tag);
EXPECT(1, sizeof(Holder<Tag>))

// host_lambda
struct Tag {};
void host() { auto f = [] { return sizeof(Holder<Tag>); }; (void)f; }
BOTH int pick(Tag);
EXPECT(1, sizeof(Holder<Tag>))

// host_local_class
struct Tag {};
void host() { struct L { int f() { return sizeof(Holder<Tag>); } }; }
BOTH int pick(Tag);
EXPECT(1, sizeof(Holder<Tag>))

// unused_member
struct Tag {};
template <class T> struct Outer { using Unused = decltype(Holder<T>::cell); };
Outer<Tag> o;
BOTH int pick(Tag);
EXPECT(1, sizeof(Holder<Tag>))

// member_signature
struct Tag {};
template <class T> struct Outer { BOTH decltype(pick(T{})) f(); };
Outer<Tag> o;
BOTH int pick(Tag);
EXPECT(1, sizeof(fake<Outer<Tag>>().f()))

// member_class
struct Tag {};
template <class T> struct Outer { struct Inner { decltype(pick(T{})) c; }; };
Outer<Tag> o;
BOTH int pick(Tag);
EXPECT(4, sizeof(Outer<Tag>::Inner))

// member_enum
struct Tag {};
template <class T> struct Outer { enum { value = sizeof(pick(T{})) }; };
Outer<Tag> o;
BOTH int pick(Tag);
EXPECT(1, Outer<Tag>::value)

// member_const
struct Tag {};
template <class T> struct Outer { static const int value = sizeof(pick(T{})); };
Outer<Tag> o;
BOTH int pick(Tag);
EXPECT(4, Outer<Tag>::value)

// member_constexpr
struct Tag {};
template <class T> struct Outer { static constexpr int value = sizeof(pick(T{})); };
Outer<Tag> o;
BOTH int pick(Tag);
EXPECT(4, Outer<Tag>::value)

// member_const_used
struct Tag {};
template <class T> struct Outer { static constexpr int value = sizeof(pick(T{})); };
int host() { return Outer<Tag>::value; }
BOTH int pick(Tag);
EXPECT(1, Outer<Tag>::value)

// member_align
struct Tag {};
template <class T> struct alignas(sizeof(pick(T{}))) Outer {};
Outer<Tag> o;
BOTH int pick(Tag);
EXPECT(1, alignof(Outer<Tag>))

// variable_template
struct Tag {};
constexpr int early = width<Tag>;
BOTH int pick(Tag);
EXPECT(1, width<Tag>)

// variable_template_host
struct Tag {};
int host() { return width<Tag>; }
BOTH int pick(Tag);
EXPECT(1, width<Tag>)

// assertion
struct Tag {};
static_assert(width<Tag> > 0, "");
BOTH int pick(Tag);
EXPECT(1, width<Tag>)

// default_argument
struct Tag {};
BOTH constexpr int f(int n = width<Tag>) { return n; }
BOTH int pick(Tag);
EXPECT(1, f())

// default_argument_template
struct Tag {};
template <class T> BOTH constexpr int f(T, int n = sizeof(pick(T{}))) { return n; }
constexpr int early = f(Tag{});
BOTH int pick(Tag);
EXPECT(1, f(Tag{}))

// default_template_argument
struct Tag {};
template <class T, int N = sizeof(pick(T{}))> BOTH constexpr int f() { return N; }
constexpr int early = f<Tag>();
BOTH int pick(Tag);
EXPECT(4, f<Tag>())

// default_template_argument_early
struct Tag {};
template <class T, int N = sizeof(pick(T{}))> BOTH constexpr int f() { return N; }
constexpr int early = f<Tag>();
BOTH int pick(Tag);
EXPECT(1, early)

// default_class_argument
struct Tag {};
template <class T, int N = sizeof(pick(T{}))> struct Box { static constexpr int value = N; };
using Early = Box<Tag>;
BOTH int pick(Tag);
EXPECT(41, Box<Tag>::value * 10 + Early::value)

// nsdmi
struct Tag {};
struct S { int n = width<Tag>; };
BOTH int pick(Tag);
EXPECT(1, S{}.n)

// noexcept
struct Tag {};
BOTH void f() noexcept(width<Tag> == 1);
BOTH int pick(Tag);
EXPECT(1, noexcept(f()))

// signature
struct Tag {};
template <class T> BOTH auto f(T t) -> decltype(pick(t));
using Early = decltype(f(Tag{}));
BOTH int pick(Tag);
EXPECT(1, sizeof(f(Tag{})))

// constexpr_body
struct Tag {};
template <class T> BOTH constexpr int f(T t) { return sizeof(pick(t)); }
constexpr int early = f(Tag{});
BOTH int pick(Tag);
EXPECT(1, f(Tag{}))

// auto_body
struct Tag {};
template <class T> BOTH auto f(T t) { return decltype(pick(t))(); }
void host() { f(Tag{}); }
BOTH int pick(Tag);
EXPECT(1, sizeof(f(Tag{})))

// nondependent_alias
struct Tag {};
template <class T> struct K { Picked<Tag> x; };
BOTH int pick(Tag);
EXPECT(1, sizeof(K<int>))

// nondependent_class
struct Tag {};
template <class T> struct K { Holder<Tag> x; };
BOTH int pick(Tag);
EXPECT(1, sizeof(K<int>))

// nondependent_local
struct Tag {};
template <class T> void never() { Holder<Tag> x; }
BOTH int pick(Tag);
EXPECT(4, sizeof(Holder<Tag>))

// explicit_instance
struct Tag {};
template <class T> struct Own { decltype(pick(T{})) c; };
template struct Own<Tag>;
BOTH int pick(Tag);
EXPECT(1, sizeof(Own<Tag>))

// specialised_for
struct Tag {};
template <class> struct S { static constexpr int value = 0; };
template <> struct S<Picked<Tag>> { static constexpr int value = 1; };
BOTH int pick(Tag);
EXPECT(1, S<char>::value)

// base
struct Tag {};
struct D : Holder<Tag> {};
BOTH int pick(Tag);
EXPECT(1, sizeof(Holder<Tag>))

// operator
template <class T, class = void> struct HasPlus { static constexpr int value = 0; };
template <class T> struct HasPlus<T, Void<decltype(T{} + T{})>> { static constexpr int value = 1; };
struct Tag {};
int host() { return HasPlus<Tag>::value; }
BOTH int operator+(Tag, Tag);
EXPECT(0, HasPlus<Tag>::value)

// failure_again
template <class T> BOTH auto test(int) -> decltype(only(T{}), 0);
template <class> BOTH char test(...);
struct Tag {};
constexpr int early = sizeof(test<Tag>(0));
BOTH void only(Tag);
EXPECT(41, sizeof(test<Tag>(0)) * 10 + early)

// alias_failure_again
template <class T> using Only = decltype(only(T{}));
template <class T> BOTH int test(Only<T>*);
template <class> BOTH char test(...);
struct Tag {};
constexpr int early = sizeof(test<Tag>(0));
BOTH void only(Tag);
EXPECT(41, sizeof(test<Tag>(0)) * 10 + early)

// concept
template <class T> concept Only = requires(T t) { only(t); };
struct Tag {};
constexpr int early = Only<Tag>;
BOTH void only(Tag);
EXPECT(0, Only<Tag> * 10 + early)

// concept_incomplete
template <class T> concept Sized = requires { sizeof(T); };
struct Tag;
constexpr int early = Sized<Tag>;
struct Tag {};
EXPECT(0, Sized<Tag> * 10 + early)

// incomplete_host
struct Late;
int host() { return Complete<Late>::value; }
struct Late {};
EXPECT(0, Complete<Late>::value)

// incomplete_member
struct Late;
template <class T> struct W { char c[1 + HasReal<T>::value]; };
W<Late> w;
struct Late { using real = int; };
EXPECT(1, sizeof(W<Late>))

// incomplete_template
template <class> struct Late;
int host() { return Complete<Late<int>>::value; }
template <class> struct Late {};
EXPECT(0, Complete<Late<int>>::value)

// incomplete_specialised
template <class> struct Late;
int host() { return Complete<Late<int>>::value; }
template <> struct Late<int> {};
EXPECT(0, Complete<Late<int>>::value)

// incomplete_pointer
struct B {};
BOTH int to(B*);
BOTH char to(...);
template <class T> struct From { enum { value = sizeof(to((T*)0)) }; };
struct Late;
From<Late> f;
struct Late : B {};
EXPECT(1, From<Late>::value)

// crtp
template <class T> struct B { char c[1 + HasReal<T>::value]; };
struct D : B<D> { using real = int; };
EXPECT(0, HasReal<D>::value)

// crtp_size
template <class T> struct B { char c[1 + HasReal<T>::value]; };
struct D : B<D> { using real = int; };
EXPECT(1, sizeof(D))

// crtp_constant
template <class T> struct B { static constexpr int has = HasReal<T>::value; };
struct D : B<D> { using real = int; };
EXPECT(1, D::has)

// crtp_const
template <class T> struct B { static const int has = HasReal<T>::value; };
struct D : B<D> { using real = int; };
EXPECT(1, D::has)

// crtp_auto
template <class T> struct B { static constexpr auto has = HasReal<T>::value; };
struct D : B<D> { using real = int; };
EXPECT(0, D::has)

// crtp_enum
template <class T> struct B { enum { has = HasReal<T>::value }; };
struct D : B<D> { using real = int; };
EXPECT(0, D::has)

// crtp_body
template <class T> struct B { BOTH constexpr int has() const { return HasReal<T>::value; } };
struct D : B<D> { using real = int; };
EXPECT(1, D{}.has())

// crtp_template
template <class T> struct B { char c[1 + HasReal<T>::value]; };
template <class T> struct D : B<D<T>> { using real = int; };
EXPECT(10, sizeof(D<int>) * 10 + HasReal<D<int>>::value)

// crtp_template_unused
template <class T> struct B { using U = char[1 + HasReal<T>::value]; };
template <class T> struct D : B<D<T>> { using real = int; };
D<int> d;
EXPECT(0, HasReal<D<int>>::value)

// own_member_before
template <class T> struct W { char c[1 + HasReal<T>::value]; };
struct D { W<D> w; using real = int; };
EXPECT(1, sizeof(D))

// own_member_after
template <class T> struct W { char c[1 + HasReal<T>::value]; };
struct D { using real = int; W<D> w; };
EXPECT(2, sizeof(D))

// own_member_trait
template <class T> struct W { char c[1 + HasReal<T>::value]; };
struct D { W<D> w; using real = int; };
EXPECT(0, HasReal<D>::value)

// own_member_trait_template
template <class T> struct W { char c[1 + HasReal<T>::value]; };
template <class> struct D { using Self = D; W<Self> w; using real = int; };
EXPECT(10, sizeof(D<int>) * 10 + HasReal<D<int>>::value)

// own_size
struct D { static constexpr int value = Complete<D>::value; };
EXPECT(0, D::value)

// own_size_template
template <class> struct D { static constexpr int value = Complete<D>::value; };
EXPECT(1, D<int>::value)

// own_size_enum
template <class> struct D { enum { value = Complete<D>::value }; };
EXPECT(0, D<int>::value)

// own_body
struct D { static BOTH constexpr int f() { return HasReal<D>::value + Complete<D>::value; } using real = int; };
EXPECT(2, D::f())

// own_nested
struct D { struct N { static constexpr int value = Complete<D>::value; }; };
EXPECT(0, D::N::value)

// nested_later
struct D { struct N; static constexpr int value = Complete<N>::value; struct N {}; };
EXPECT(0, D::value)

// own_base
struct B {};
BOTH int to(B*);
BOTH char to(...);
struct D : B { static constexpr int value = sizeof(to((D*)0)); };
EXPECT(4, D::value)

// guide
template <class T> struct Box { T v; BOTH Box(T); };
using Early = decltype(Box('a'));
Box(char) -> Box<int>;
EXPECT(1, sizeof(Early))

// later_default
struct Tag {};
BOTH void g(Tag, int);
template <class T, class = void> struct Calls { static constexpr int value = 0; };
template <class T> struct Calls<T, Void<decltype(g(T{}))>> { static constexpr int value = 1; };
int host() { return Calls<Tag>::value; }
BOTH void g(Tag, int = 0);
EXPECT(0, Calls<Tag>::value)

// later_default_plain
BOTH char g(long);
BOTH int g(int, int);
using Early = decltype(g(1));
BOTH int g(int, int = 0);
EXPECT(41, sizeof(g(1)) * 10 + sizeof(Early))

// later_body
struct Tag {};
BOTH auto g(Tag);
template <class T, class = void> struct Calls { static constexpr int value = 0; };
template <class T> struct Calls<T, Void<decltype(g(T{}))>> { static constexpr int value = 1; };
int host() { return Calls<Tag>::value; }
BOTH auto g(Tag) { return 0; }
EXPECT(0, Calls<Tag>::value)

// later_constexpr
struct Tag {};
BOTH constexpr int g(Tag);
template <class T, class = void> struct Const { static constexpr int value = 0; };
template <class T> struct Const<T, Void<char[g(T{})]>> { static constexpr int value = 1; };
int host() { return Const<Tag>::value; }
BOTH constexpr int g(Tag) { return 1; }
EXPECT(0, Const<Tag>::value)

// later_value
extern const int n;
template <const int* P, int = *P> BOTH int known(int);
template <const int*> BOTH char known(...);
constexpr int early = sizeof(known<&n>(0));
const int n = 3;
EXPECT(1, early)

// counter
template <int N> struct Reader { friend auto flag(Reader); };
template <int N> struct Setter { friend auto flag(Reader<N>) {} static constexpr int n = N; };
template <auto Tag, int N = 0>
BOTH constexpr auto count() { if constexpr (requires(Reader<N> r) { flag(r); }) return count<Tag, N + 1>(); else return Setter<N>::n; }
template <auto Tag = [] {}, int V = count<Tag>()> constexpr int next = V;
constexpr int unused = next<>;
constexpr int a = next<>;
int host() { return next<>; }
constexpr int b = next<>;
EXPECT(134, a * 100 + b * 10 + next<>)

// counter_tags
template <int N> struct Flag { friend BOTH constexpr auto seen(Flag); };
template <int N> struct Mark { friend BOTH constexpr auto seen(Flag<N>) { return true; } };
template <int Id, int N, class = decltype(seen(Flag<N>{}))> BOTH constexpr bool is_seen(int) { return true; }
template <int Id, int N> BOTH constexpr bool is_seen(...) { return false; }
template <int Id, int N = 0>
BOTH constexpr int next() { if constexpr (is_seen<Id, N>(0)) return next<Id, N + 1>(); else return sizeof(Mark<N>) * N; }
constexpr int a = next<1>();
constexpr int b = next<2>();
constexpr int c = next<3>();
EXPECT(210, c * 100 + b * 10 + a)

// loophole
struct Key { friend BOTH auto get(Key); };
template <class T> struct Put { friend BOTH auto get(Key) { return T{}; } };
void host() { Put<short> p; (void)p; }
EXPECT(2, sizeof(get(Key{})))

// plain_body_sees_the_end
struct Tag {};
template <class T> __device__ void f(T t) { static_assert(sizeof(pick(t)) == 4, ""); }
__global__ void early() { f(Tag{}); }
BOTH int pick(Tag);
EXPECT(1, 1)

// member_body_sees_the_end
struct Tag {};
template <class T> struct S { __device__ void f() { static_assert(sizeof(pick(T{})) == 4, ""); } };
__global__ void early() { S<Tag>().f(); }
BOTH int pick(Tag);
EXPECT(1, 1)

// kernel_template_sees_the_end
struct Tag {};
template <class T> __global__ void g() { static_assert(sizeof(Holder<T>) == 4, ""); }
template __global__ void g<Tag>();
BOTH int pick(Tag);
EXPECT(1, 1)

// body_sees_class_completed
struct Late;
template <class T> __device__ void f(T* p) { static_assert(sizeof(T) == 2, ""); }
__global__ void early(Late* p) { f(p); }
struct Late { short s; };
EXPECT(1, 1)

// device_body
struct Tag {};
__device__ int early() { return sizeof(Holder<Tag>); }
BOTH int pick(Tag);
EXPECT(1, sizeof(Holder<Tag>))

// device_member_body
struct Tag {};
struct S { __device__ int early(); };
__device__ int S::early() { return sizeof(Holder<Tag>); }
BOTH int pick(Tag);
EXPECT(1, sizeof(Holder<Tag>))

// specialised_member_body
struct Tag {};
template <class> struct S { int early(); };
template <> int S<int>::early() { return sizeof(Holder<Tag>); }
BOTH int pick(Tag);
EXPECT(1, sizeof(Holder<Tag>))

// specialised_function_body
struct Tag {};
template <class> int early();
template <> int early<int>() { return sizeof(Holder<Tag>); }
BOTH int pick(Tag);
EXPECT(1, sizeof(Holder<Tag>))

// specialised_class
struct Tag {};
template <class> struct S;
template <> struct S<int> { Holder<Tag> h; };
BOTH int pick(Tag);
EXPECT(1, sizeof(Holder<Tag>))

// friend_body
struct Tag {};
struct S { friend int early(S) { return sizeof(Holder<Tag>); } };
BOTH int pick(Tag);
EXPECT(1, sizeof(Holder<Tag>))

// parameter_of_definition
struct Tag {};
void host(Holder<Tag>) {}
BOTH int pick(Tag);
EXPECT(1, sizeof(Holder<Tag>))

// parameter_of_declaration
struct Tag {};
Holder<Tag> host(Holder<Tag>);
extern Holder<Tag> elsewhere;
Holder<Tag>* pointer;
BOTH int pick(Tag);
EXPECT(4, sizeof(Holder<Tag>))

// associated_class
struct Tag {};
void take(void*);
void host(Holder<Tag>* p) { take(p); }
BOTH int pick(Tag);
EXPECT(1, sizeof(Holder<Tag>))

// enumerator
struct Tag {};
enum { early = sizeof(Holder<Tag>) };
BOTH int pick(Tag);
EXPECT(1, sizeof(Holder<Tag>))

// enum_argument
enum Tag { first };
Holder<decltype(first)> early;
BOTH int pick(Tag);
EXPECT(1, sizeof(Holder<Tag>))

// through_function
struct Tag {};
Tag make();
template <class T> Holder<T> hold(T);
void host() { hold(make()); }
BOTH int pick(Tag);
EXPECT(1, sizeof(Holder<Tag>))

// through_member
struct Tag {};
struct Has { Tag tag; };
extern Has has;
int host() { return sizeof(Holder<decltype(has.tag)>); }
BOTH int pick(Tag);
EXPECT(1, sizeof(Holder<Tag>))

// template_argument
template <class> struct Tag {};
void host() { Holder<Tag<int>> h; }
template <class T> BOTH int pick(Tag<T>);
EXPECT(1, sizeof(Holder<Tag<int>>))

// nested_argument
struct Outer { struct Tag {}; };
void host() { Holder<Outer::Tag> h; }
BOTH int pick(Outer::Tag);
EXPECT(1, sizeof(Holder<Outer::Tag>))

// two_steps
struct Tag {};
BOTH short pick(const Tag&);
void host() { Holder<Tag> h; }
BOTH int pick(Tag&&);
EXPECT(24, sizeof(Holder<Tag>) * 10 + sizeof(Picked<Tag>))

// using_declaration
struct Tag {};
namespace other { BOTH int pick(Tag); }
void host() { Holder<Tag> h; }
using other::pick;
EXPECT(1, sizeof(Holder<Tag>))

// inline_namespace
struct Tag {};
void host() { Holder<Tag> h; }
inline namespace v1 { BOTH int pick(Tag); }
EXPECT(1, sizeof(Holder<Tag>))

// host_try
struct Tag {};
int host() { try { throw 1; } catch (int) { return sizeof(Holder<Tag>); } }
BOTH int pick(Tag);
EXPECT(1, sizeof(Holder<Tag>))

// host_after_unsupported
struct Tag {};
int host(int n) { int a[n]; a[0] = 0; void* p = &&l; goto *p; l: return sizeof(Holder<Tag>); }
BOTH int pick(Tag);
EXPECT(1, sizeof(Holder<Tag>))

// host_new
struct Tag {};
void* host() { return new Holder<Tag>; }
BOTH int pick(Tag);
EXPECT(1, sizeof(Holder<Tag>))

// host_generic_lambda
struct Tag {};
int host() { return [](auto t) { return sizeof(Holder<decltype(t)>); }(Tag{}); }
BOTH int pick(Tag);
EXPECT(1, sizeof(Holder<Tag>))

// host_constexpr_call
struct Tag {};
template <class T> constexpr int size() { return sizeof(Holder<T>); }
int host() { constexpr int n = size<Tag>(); return n; }
BOTH int pick(Tag);
EXPECT(1, sizeof(Holder<Tag>))

// host_constructor
struct Tag {};
struct S { int n; S() : n(sizeof(Holder<Tag>)) {} };
BOTH int pick(Tag);
EXPECT(1, sizeof(Holder<Tag>))

// host_static_member
struct Tag {};
struct S { static int n; };
int S::n = sizeof(Holder<Tag>);
BOTH int pick(Tag);
EXPECT(1, sizeof(Holder<Tag>))

// class_assertion
struct Tag {};
template <class T> struct S { static_assert(width<T> > 0, ""); };
S<Tag> s;
BOTH int pick(Tag);
EXPECT(1, width<Tag>)

// nsdmi_template
struct Tag {};
template <class T> struct S { int n = sizeof(pick(T{})); };
constexpr S<Tag> early{};
BOTH int pick(Tag);
EXPECT(1, S<Tag>{}.n)

// nsdmi_template_late
struct Tag {};
template <class T> struct S { int n = sizeof(pick(T{})); };
int early = sizeof(S<Tag>);
BOTH int pick(Tag);
EXPECT(4, S<Tag>{}.n)

// noexcept_template
struct Tag {};
template <class T> BOTH void f(T t) noexcept(sizeof(pick(t)) == 1);
constexpr bool early = noexcept(f(Tag{}));
BOTH int pick(Tag);
EXPECT(11, noexcept(f(Tag{})) * 10 + early)

// bit_field
struct Tag {};
template <class T> struct S { char a : 2 * sizeof(pick(T{})), b : 2; };
S<Tag> s;
BOTH int pick(Tag);
EXPECT(1, sizeof(S<Tag>))

// range_begin
template <class T, class = void> struct Ranges { static constexpr int value = 0; };
template <class T> struct Ranges<T, Void<decltype(begin(fake<T&>()))>> { static constexpr int value = 1; };
struct Tag {};
static_assert(!Ranges<Tag>::value, "");
BOTH int* begin(Tag&);
EXPECT(0, Ranges<Tag>::value)

// placement_new
struct Tag {};
template <class T, class = void> struct Places { static constexpr int value = 0; };
template <class T> struct Places<T, Void<decltype(new (T{}) int)>> { static constexpr int value = 1; };
int early = Places<Tag>::value;
BOTH void* operator new(decltype(sizeof 0), Tag);
EXPECT(0, Places<Tag>::value)

// crtp_indirect
template <class T> struct A { char c[1 + HasReal<T>::value]; };
template <class T> struct B : A<T> {};
struct D : B<D> { using real = int; };
EXPECT(1, sizeof(D))

// crtp_member_class
template <class T> struct B { struct Inner { char c[1 + HasReal<T>::value]; }; };
struct D : B<D> { using real = int; };
EXPECT(2, sizeof(D::Inner))

// crtp_member_template
template <class T> struct B { template <class U = T> using Of = char[1 + HasReal<U>::value]; };
struct D : B<D> { using real = int; };
EXPECT(2, sizeof(D::Of<>))

// crtp_signature
template <class T> struct B { BOTH char (&get())[1 + HasReal<T>::value]; };
struct D : B<D> { using real = int; };
EXPECT(1, sizeof(fake<D>().get()))

// crtp_base_clause
template <int N> struct Count { static constexpr int n = N; };
template <class T> struct B : Count<HasReal<T>::value + 2> {};
struct D : B<D> { using real = int; };
EXPECT(2, HasReal<D>::value * 10 + D::n)

// crtp_nested
template <class T> struct B { char c[1 + HasReal<T>::value]; };
struct O { struct D : B<D> { using real = int; }; };
EXPECT(0, HasReal<O::D>::value)

// crtp_local
template <class T> struct B { char c[1 + HasReal<T>::value]; };
BOTH constexpr int f() { struct D : B<D> { using real = int; }; return HasReal<D>::value + 10 * sizeof(D); }
EXPECT(10, f())

// mutual
template <class T> struct W { char c[1 + HasReal<T>::value]; };
struct A;
struct B { W<A> w; };
struct A { using real = int; B b; };
EXPECT(0, HasReal<A>::value)

// nested_sees_outer_open
template <class T> struct W { char c[1 + HasReal<T>::value]; };
struct O { struct N { W<O> w; }; using real = int; };
EXPECT(1, sizeof(O::N))

// nested_defined_outside
template <class T> struct W { char c[1 + HasReal<T>::value]; };
struct O { struct N; using real = int; };
struct O::N { W<O> w; };
EXPECT(2, sizeof(O::N))

// own_constant
struct D { static constexpr int early = HasReal<D>::value; using real = int; };
EXPECT(0, HasReal<D>::value)

// own_assertion_template
template <class> struct D { static_assert(!Complete<D>::value, ""); };
EXPECT(10, sizeof(D<int>) * 10 + Complete<D<int>>::value)

// counter_in_class
template <int N> struct Reader { friend auto flag(Reader); };
template <int N> struct Setter { friend auto flag(Reader<N>) {} static constexpr int n = N; };
template <auto Tag, int N = 0>
BOTH constexpr auto count() { if constexpr (requires(Reader<N> r) { flag(r); }) return count<Tag, N + 1>(); else return Setter<N>::n; }
struct S { static constexpr int z = count<'z'>(), a = count<'a'>(); enum { b = count<'b'>() }; };
template <class U> struct T { enum { c = count<sizeof(U)>() }; };
T<short> t;
EXPECT(124, S::a * 100 + S::b * 10 + T<int>::c)

// flag_before_and_after
struct Key { friend BOTH auto get(Key); };
template <class T> struct Put { friend BOTH auto get(Key) { return T{}; } };
template <int, class K = Key, class = void> struct Set { enum { value = 1 }; };
template <int N, class K> struct Set<N, K, Void<decltype(get(K{}))>> { enum { value = 2 }; };
constexpr int before = Set<1>::value;
Put<int> put;
EXPECT(12, before * 10 + Set<2>::value)

// trivial_though_throwing
struct S { S(const S&) noexcept(false) = default; S& operator=(const S&) noexcept(false) = default; };
struct O { S s; };
EXPECT(111, __is_trivially_constructible(O, const O&) * 100 + __is_trivially_copyable(O) * 10 + __is_trivially_assignable(O&, const O&))

// nested_announced
template <class T> struct W { char c[1 + HasReal<T>::value]; };
struct D { struct N; W<N> w; struct N { using real = int; }; };
EXPECT(0, HasReal<D::N>::value)

// own_member_by_an_earlier_alias
template <class T> struct W { char c[1 + HasReal<T>::value]; };
struct D;
using Member = W<D>;
struct D { Member w; using real = int; };
EXPECT(0, HasReal<D>::value)

// crtp_specialisation
template <class T> struct B { char c[1 + HasReal<T>::value]; };
template <class> struct D {};
template <> struct D<int> : B<D<int>> { using real = int; };
EXPECT(0, HasReal<D<int>>::value)

// array_bound_from_a_later_definition
extern const int table[];
using Early = decltype(table);
const int table[] = {1, 2, 3};
EXPECT(1, Complete<Early>::value * 10 + Complete<decltype(table)>::value)

// member_array_bound_from_a_later_definition
struct S { static const int table[]; };
constexpr int early = Complete<decltype(S::table)>::value;
const int S::table[] = {1, 2, 3};
EXPECT(12, early * 100 + sizeof(S::table))

// array_bound_from_an_earlier_declaration
extern const int table[];
extern const int table[4];
constexpr int between = sizeof(table);
const int table[] = {1, 2};
struct S { static const char text[8]; };
const char S::text[] = "ab";
EXPECT(40, between + sizeof(table) + sizeof(S::text))
