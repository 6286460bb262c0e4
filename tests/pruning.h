// Headers whose declarations act although the source file does not name them. Each case is built by itself, as a system
// header, after the text before the first case. What follows `// source` is in the source file; without it, `main` is
// empty. At the end `registered` is 1, as it is under g++.
inline int registered = 0;
inline bool enrol() { return ++registered; }
struct Registrar { Registrar() { enrol(); } };

// case const_member
template <class T> struct Auto { static const Registrar entry; Auto() { (void)&entry; } };
template <class T> const Registrar Auto<T>::entry;
struct Plugin : Auto<Plugin> { Plugin() {} };

// case member_in_braces
template <class T> struct Auto { static const Registrar entry; };
template <class T> const Registrar Auto<T>::entry{};
inline const void* unused() { return &Auto<int>::entry; }

// case member_of_the_parameter_type
template <class T> struct Auto { static const T entry; };
template <class T> const T Auto<T>::entry;
inline const void* unused() { return &Auto<Registrar>::entry; }

// case member_whose_type_mentions_int
template <class> struct Box : Registrar {};
template <class T> struct Auto { static Box<int> entry; };
template <class T> Box<int> Auto<T>::entry;
inline void* unused() { return &Auto<int>::entry; }

// case scalar_by_conversion
struct Token { operator int() const { return enrol(); } };
template <class T> int number = T{};
inline int unused() { return number<Token>; }

// case scalar_by_literal_operator
inline int operator""_enrolled(unsigned long long) { return enrol(); }
template <class T> int number = 1_enrolled;
inline int unused() { return number<int>; }

// case pointer_by_new
template <class T> T* pointer = new T;
inline void* unused() { return pointer<Registrar>; }

// case constant_with_a_destructor
struct Last { constexpr Last() {} ~Last() { __builtin_printf("destroyed\n"); } };
template <class T> constinit const Last last;
inline const void* unused() { return &last<int>; }
// source
int main() { enrol(); }

// case variable_template_in_parentheses
struct Named { enum { first }; Named(int) { enrol(); } };
template <class T> const Named named(T::first);
inline const void* unused() { return &named<Named>; }

// case inline_member_of_a_nested_template
struct Factory { template <class T> struct Auto { inline static const bool done = enrol(); }; };
inline bool unused() { return Factory::Auto<int>::done; }

// case member_variable_template
struct Factory { template <class T> static inline bool done = enrol(); };
struct Plugin { bool unused() { return Factory::done<Plugin>; } };

// case inline_member_after_an_attribute
struct Plugin { static __attribute__((unused)) inline Registrar entry; };

// case inline_member_with_specifiers_last
struct Plugin { Registrar static inline entry; };

// case inline_member_in_parentheses
struct Plugin { static inline Registrar (entry); };

// case inline_member_of_a_nested_class
struct Outer { struct Inner { inline static bool done = enrol(); }; };

// case through_an_operator
template <class T> inline bool done = enrol();
template <class T> struct Box {};
template <class T> bool operator!(Box<T>) { return done<T>; }
inline bool unused() { return !Box<int>(); }

// case through_an_unconstrained_operator
template <class T> inline bool done = enrol();
template <class T> bool operator~(const T&) { return done<T>; }
struct Plain {};
inline bool unused() { return ~Plain(); }

// case through_a_literal_operator
template <char...> inline bool done = enrol();
template <char... Digits> bool operator""_id() { return done<Digits...>; }
inline bool unused() { return 0xAB_id; }

// case through_a_range
template <class T> inline bool done = enrol();
template <class T> int* begin(T&) { return done<T> ? nullptr : nullptr; }
template <class T> int* end(T&) { return nullptr; }
struct Range {};
inline void unused(Range range) { for (int item : range) (void)item; }

// case through_the_standard_library
#include <bits/move.h>
template <class T> inline bool done = enrol();
namespace own { struct Item {}; template <class T> requires __is_same(T, Item) void swap(T&, T&) { (void)done<T>; } }
inline void unused(own::Item (&left)[2], own::Item (&right)[2]) { std::swap(left, right); }

// case through_a_result_type
template <class T> struct Auto { static inline bool done = enrol(); bool touch() { return done; } };
inline auto make() { return Auto<int>(); }
inline bool unused() { return make().touch(); }

// case through_an_abbreviated_template
template <class T> inline bool done = enrol();
inline bool touch(auto value) { return done<decltype(value)>; }
inline bool unused() { return touch(1); }

// case through_a_default_argument
template <class T> inline bool done = enrol();
template <class T> void touch(bool = done<T>) {}
inline void unused() { touch<int>(); }

// case through_a_member_defined_under_an_alias
template <class T> inline bool done = enrol();
struct Real { template <class T> Real(T); };
using Alias = Real;
template <class T> Alias::Real(T) { (void)done<T>; }
inline void unused() { Real real(1); }

// case through_an_unused_member_type
template <bool&> struct Force {};
template <class T> struct Auto { static inline bool done = enrol(); typedef Force<done> forced; typedef int type; };
template <class T> struct Holder { typedef typename T::type unused; };
// source
int main() { Holder<Auto<int>> holder; (void)holder; }

// case constructor_attribute_in_a_template
template <class T> struct Auto { __attribute__((constructor, used)) static void start() { enrol(); } };
struct Plugin : Auto<Plugin> {};

// case constructor_attribute_of_a_member
struct Plugin { [[gnu::constructor]] static void start() { enrol(); } };

// case nested_class_of_an_explicit_instance
template <class T> inline bool done = enrol();
template <class T> struct Outer { struct Inner { bool unused() { return T::template done<T>; } }; };
struct Key { template <class T> static inline bool done = enrol(); };
template struct Outer<Key>;

// case nested_members_are_exported
template <class T> struct Outer { struct Inner { int one() { return 1; } struct Last; }; };
template <class T> struct Outer<T>::Inner::Last { int two() { return 2; } };
template struct Outer<int>;
// source
int one(void*) __asm__("_ZN5OuterIiE5Inner3oneEv"), two(void*) __asm__("_ZN5OuterIiE5Inner4Last3twoEv");
int main() { registered = two(&registered) - one(&registered); }

// case friend_injected_by_an_unused_class
template <int> struct Flag { friend constexpr auto value(Flag); };
template <int N> struct Setter { friend constexpr auto value(Flag<N>) { return N; } };
struct Unused : Setter<1> {};
// source
template <int N> constexpr bool is_set() { return requires { value(Flag<N>()); }; }
int main() { registered = is_set<1>(); }

// case friend_operator_injected_by_an_unused_function
struct Key {};
int operator-(Key);
template <class T> struct Negation { friend int operator-(T) { return 1; } };
template <class T> void touch() { Negation<T> negation; (void)negation; }
inline void unused() { touch<Key>(); }
// source
int main() { registered = -Key(); }

// case friend_declared_in_another_class
struct Key { friend int one(Key); };
struct Unused { friend int one(Key) { return 1; } };
// source
int main() { registered = one(Key()); }

// case friend_operator_of_another_class
struct Key {};
typedef Key Alias;
int operator-(Key);
struct Unused { friend int operator-(Alias) { return 1; } };
// source
int main() { registered = -Key(); }

// case member_defined_under_an_alias_with_a_namesake
namespace other { struct Alias; }
struct Real { inline int one(); };
using Alias = Real;
inline int Alias::one() { return 1; }
// source
int main() { registered = Real().one(); }

// case operator_by_converting_constructor
struct Log {};
struct Line { Line(int) {} };
inline Log& operator<<(Log& log, Line) { return log; }
struct Any { template <class T> Any(T) {} };
inline bool operator==(const Any&, const Any&) { return true; }
// source
struct Own {};
template <class T> constexpr bool has_both = requires(T own, Log log) { own == own; log << 1; };
int main() { registered = has_both<Own>; }

// case operator_by_conversion_template
struct Metres { explicit Metres(int) {} };
inline int operator%(Metres, Metres) { return 1; }
// source
struct Universal { template <class T> requires __is_class(T) operator T() const; };
template <class T> constexpr bool divides = requires(T value) { value % value; };
int main() { registered = divides<Universal>; }

// case operator_with_a_null_pointer
struct Key;
template <class T> int operator+(const T&, Key*) { return 1; }
// source
struct Own {};
template <class T> constexpr bool adds = requires(T own) { own + nullptr; };
int main() { registered = adds<Own>; }

// case assignment_from_braces
template <class T> struct List {};
template <class T> struct Pair { T first, second; };
template <class T> int operator+=(List<T>&, Pair<T>) { return 1; }
// source
template <class T> constexpr bool appends = requires(T list) { list += {1, 2}; };
int main() { registered = appends<List<int>>; }

// case operator_with_explicit_arguments
template <class T> struct Box { template <class U> Box(U) {} };
template <class T> int operator-(Box<T>) { return 1; }
// source
template <class T, class U> int operator-(U) requires (sizeof(U) > 100) { return 0; }
template <class T> constexpr bool negates = requires(T value) { operator-<int>(value); };
int main() { registered = negates<char>; }

// case specialisation_for_an_empty_pack
template <class> struct Box;
template <class...> struct Count { static const int value = 0; };
template <class... T> struct Count<Box<T>...> { static const int value = 1; };
// source
int main() { registered = Count<>::value; }

// case specialisation_for_a_hidden_class
struct Name;
template <class> struct Trait { static const int value = 0; };
namespace own {
namespace { typedef int Name; }
template <class> struct Trait { static const int value = 0; };
template <> struct Trait<Name> { static const int value = 1; };
}
// source
int main() { registered = own::Trait<int>::value; }

// case deduction_guide
template <class T> struct Box { template <class U> Box(U) {} Box(T) {} };
Box(int) -> Box<char>;
// source
int main() { Box box(1); registered = __is_same(decltype(box), Box<char>); }

// case function_of_a_typedef_by_its_argument
namespace own { struct Key {}; typedef char Pick(Key); Pick pick; }
long pick(...);
// source
int main() { registered = sizeof(pick(own::Key())); }

// case closures_are_numbered_in_their_class
struct Table { static constexpr auto first = [] { return 2; }; static constexpr auto second = [] { return 1; }; };
// source
int main() { registered = Table::second(); }

// case constant_reference_is_exported
typedef int& Reference;
constexpr Reference count = registered;
// source
extern int* const exported __asm__("count");
int main() { ++*exported; }

// case static_function_instantiates
template <class T> int one() { return 1; }
static int instantiate() { return one<int>(); }
// source
int instance() __asm__("_Z3oneIiEiv");
int main() { registered = instance(); }

// case assembly
__asm__(".data\n.globl one\none: .long 1\n.text");
// source
extern "C" int one;
int main() { registered = one; }

// case operator_from_a_base_that_a_constructor_takes
typedef struct { int bits; } Raw;
using Stored = Raw;
struct Half { Half(float) {} Half(const Stored&) {} };
inline int operator*(Half, Half) { return 1; }
// source
struct Own : Raw {};
template <class T> constexpr bool multiplies = requires(T own) { own * 2.f; 2.f * own; };
int main() { registered = multiplies<Own>; }

// case operator_from_a_member_type_that_a_constructor_takes
struct Raw {};
struct Other {};
struct Half { typedef Other Raw; Half(Raw) {} };
inline int operator*(Half, Half) { return 1; }
// source
template <class T> constexpr bool multiplies = requires(T own) { own * own; };
int main() { registered = multiplies<Other>; }

// case operator_from_a_pointer_to_its_own_class
struct Node { Node(const Node* const& parent) {} };
template <class T> int operator-(Node, T) { return 1; }
// source
struct Own {};
template <class T> constexpr bool subtracts = requires(T own) { nullptr - own; };
int main() { registered = subtracts<Own>; }

// case operator_whose_number_comes_from_a_class
struct Text { Text(const char*) {} };
inline int operator%(Text, int) { return 1; }
// source
struct Count { operator int() const; };
template <class T> constexpr bool formats = requires(T count) { "%d" % count; };
int main() { registered = formats<Count>; }

// case operator_called_by_name_on_numbers
struct Half { Half(float) {} };
inline int operator+(Half, Half) { return 1; }
// source
template <class T> constexpr bool adds = requires(T number) { operator+(number, number); };
int main() { registered = adds<float>; }

// case operator_for_enumerators_by_constructor
enum Flag { flag };
struct Flags { Flags(Flag) {} };
template <class T> int operator|(Flags, T*) { return 1; }
template <class T> requires __is_class(T) int operator|(Flags, T) { return 1; }
// source
struct Own {};
template <class T> constexpr bool joins = requires(T own) { flag | own; };
int main() { registered = joins<Own>; }

// case operator_for_a_class_that_opts_in
#include <system_error>
// source
struct Own {};
template <> struct std::is_error_code_enum<Own> : std::true_type {};
using namespace std;
template <class T> constexpr bool is_ordered = requires(T own) { own < own; };
int main() { registered = is_ordered<Own>; }

// case operator_for_a_class_behind_a_directive
struct Key {};
namespace own {
namespace inner { struct Key { template <class T> Key(T) {} }; }
namespace user { using namespace inner; inline int operator!(Key) { return 1; } }
}
// source
using namespace own::user;
struct Own {};
template <class T> constexpr bool negates = requires(T own) { !own; };
int main() { registered = negates<Own>; }

// case specialised_operator_under_an_alias
template <class T> struct Box {};
typedef Box<int> Number;
template <class T> int operator-(Box<T>) { return 0; }
template <> inline int operator-(Number) { return 1; }
// source
int main() { registered = -Box<int>(); }

// case member_of_an_inherited_class
struct Base { struct Inner { inline Inner(); }; };
struct Derived : Base {};
inline Derived::Inner::Inner() { enrol(); }
// source
int main() { Base::Inner inner; }

// case specialised_variables_are_exported
template <class T> int number;
template <> int number<char>;
template <class T> struct Box { static int count; };
template <> int Box<char>::count{1};
// source
extern int zero __asm__("_Z6numberIcE"), one __asm__("_ZN3BoxIcE5countE");
int main() { registered = zero + one; }

// case using_declarations_of_operators
struct Unnamed {};
inline int operator~(Unnamed) { return 0; }
namespace own {
inline namespace v1 { struct Other {}; template <class T> struct Box {}; template <class T> int operator-(Box<T>); }
namespace inner { inline int operator+(Other) { return 0; } }
}
namespace alias = own::inner;
namespace user { using ::operator~; using own::operator-; using alias::operator+; }
// source
int main() { enrol(); }

// case function_of_another_namespace_with_a_members_name
namespace own { struct Key {}; inline int visit(Key) { return enrol(); } }
template <class T> int visit(T) { return 0; }
struct Visitor { template <class T> int operator()(T key) { return ::Visitor::pass(key); } template <class T> static int pass(T); };
template <class T> int Visitor::pass(T key) { return visit(key); }
struct Other { int visit(int) { return 0; } };
// source
int main() { Other other; (&other)->visit(Visitor()(own::Key())); }
