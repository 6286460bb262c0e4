//! The forms that programs are made of. `⟨a|b⟩` is one of `a` and `b`, `@` is the name that the form declares, and `$` with
//! a letter is a hole, which `Generator::hole` describes.

use super::scopes::Kind::{self, *};

pub type Forms = &'static [&'static str];

/// What the name is, its declaration, and an `int` that depends on it.
pub type Declaration = (Kind, &'static str, &'static str);
pub type Declarations = &'static [Declaration];

/// So few that most have namesakes. `Fields` in the prelude has a member for each of the first.
pub const NAMES: Forms = &["a", "b", "n", "count", "level", "size"];
pub const HOLDER_NAMES: Forms = &["Solver", "apply"];
pub const NAMESPACE_NAMES: Forms = &["fast", "slow"];

#[rustfmt::skip]
pub const OPERATIONS: Forms = &[
    "($e + $e) % 1009", "($e ^ $e)", "($e * 3 + $e) % 1009", "($e < $e ? $e : $e)", "($e⟨ < |<⟩ 500 && $e > 1 ? $e : $k)",
    "Tag<$c>::value", "Tag<($c > $c)>::value",
];

/// These spell a name that they do not use.
#[rustfmt::skip]
pub const DECOYS: Forms = &[
    "Fields().$w", "Fields{.$W = $k}.$W", "(int)sizeof(\"$w\")", "(int)sizeof(Fields::$w)", "/* $w */ $k", "(Fields().*&Fields::$w)",
];

pub const UNEVALUATED: Forms = &[
    "(int)sizeof @",
    "(int)sizeof(@)",
    "(int)alignof(decltype(@))",
    "+noexcept(@)",
    "(int)std::is_array<decltype(@)>::value",
];

/// In a namespace, a class or a block. A class gets literals for `$c` and `$s`, since its names must keep their meaning.
#[rustfmt::skip]
pub const CONSTANTS: Declarations = &[
    (Constant, "static constexpr int @ = $c;", "@"),
    (Constant, "enum ⟨|: int|$u⟩ { @ = $c };", "+@"),
    (Constant, "enum class @ { first = $c, second };", "(int)@::second"),
    (Constant, "⟨using @ = Tag<$c>|typedef Tag<$c> @|typedef Tag<$c> (@)⟩;", "@::value"),
    (Constant, "⟨using @ = $T|typedef $T @|typedef $T (@)[3]|typedef $T (*@)(int)⟩;", "(int)sizeof(@)"),
    (Constant, "struct @ { $T first[$k % 5 + 1]; char second; };", "(int)⟨sizeof|alignof⟩(@)"),
    // nvcc loses the alignment in a template argument.
    (Anywhere, "typedef int @ __attribute__((aligned(⟨8|16⟩)));", "(int)alignof(@)"),
    (Sided, "static ⟨constexpr|const⟩ int @ = $s;", "@"),
    (Sided, "enum { @ = $s };", "+@"),
    (Sided, "⟨using @ = Tag<$s>|typedef Tag<$s> @⟩;", "@::value"),
    (Sided, "using @ = SIDE(short, double);", "(int)sizeof(@)"),
    (Sided, "\n#ifdef __CUDA_ARCH__\nstatic constexpr int @ = $s;\n#else\nenum { @ = $s };\n#endif\n", "+@"),
    (Anywhere, "using @ = Tag<$s>;", "@::get()"),
];

/// In any block.
#[rustfmt::skip]
pub const LOCALS: Declarations = &[
    (Constant, "⟨constexpr|const⟩ ⟨int|auto⟩ ⟨@ = $c|@($c)|@{$c}|(@) = $c⟩;", "@"),
    (Sided, "⟨constexpr|const⟩ ⟨int|auto⟩ ⟨@ = $s|@($s)|@{$s}⟩;", "@"),
    (Local, "constexpr Pair @⟨| = ⟩{$c, $c};", "⟨@.first|@.second|(int)sizeof(char[@.second + 1])⟩"),
    (Local, "constexpr int @[] = {$c, $c};", "⟨@[1]|@[opaque(1)]|(int)sizeof(char[@[0] + 1])⟩"),
    (Local, "⟨|[[maybe_unused]] |alignas(8) ⟩⟨int|auto|const int|decltype(1)⟩ ⟨@ = $e|@($e)|@{$e}|(@) = $e|(@)($e)⟩;", "@"),
    (Local, "⟨short|unsigned char|long long|double|volatile int|$T⟩ @ = $e % 100;", "(int)@"),
    (Local, "⟨auto&&|const int&|int&&|const auto&⟩ ⟨@ = opaque($e)|@(opaque($e))|@{opaque($e)}⟩;", "@"),
    (Local, "int $u = $e, ⟨&@ = $u|(&@)($u)|@($u)|*$u_p(&$u), @ = *$u_p⟩;", "@"),
    (Local, "typedef int $u;\n$u ⟨@|(@)|((@))⟩;\n@ = $e;", "@"),
    (Local, "int @(int(opaque($e)));", "@"),
    (Local, "DECLARE(int, @, $e);", "@"),
    (Local, "JOIN(in, t) JOIN(@, ) = $e;", "@"),
    (Local, "int ⟨@|(@)⟩[⟨|2|$c % 3 + 2⟩] = {$e, $e};", "@[⟨0|1⟩]"),
    (Local, "int @[2][2] = {{$e}, {$k, $e}};", "@[1][1]"),
    (Local, "⟨Pair|struct Pair|::Pair⟩ @⟨| = ⟩{$e, $e};", "@.⟨first|second⟩"),
    (Local, "⟨Wrapped<int>|Wrapped<decltype(1 < 2 ? 1 : 2)>|std::conditional_t<1 < 2, Callable, Pair>⟩ @{$e};", "@.value"),
    (Local, "Copied ⟨@($e)|(@)($e)|@ = $e⟩;", "@.value"),
    (Local, "Callable @{$e};", "@($k)"),
    (Local, "int Pair::*@ = &Pair::⟨first|second⟩;", "(Pair{$k, $k}.*@)"),
    (Pinned, "auto⟨|&&⟩ [@, $u] = Pair{$e, $e};", "@"),
    (Pinned, "struct ⟨|$u⟩ { int value; } @{$e};", "@.value"),
];

#[rustfmt::skip]
pub const HOST_LOCALS: Declarations = &[
    (Pinned, "Unique @⟨($e)|{$e}⟩;", "@.value"),
    (Pinned, "char @[40000];\n@[0] = $e % 100;", "+@[0]"),
    (Pinned, "⟨static|thread_local⟩ int @ = $s;", "@"),
    (Local, "int* ⟨@|(@)|const @|__restrict__ @⟩ = cell + 8;\ncell[8] = 42;", "⟨*@|@[0]⟩"),
    (Host, "auto @ = [&] { return $e; };", "@()"),
];

#[rustfmt::skip]
pub const CLOSURES: Declarations = &[
    (DeviceClosure, "⟨|const ⟩auto ⟨@ = $L|@($L)⟩;", "@($k)"),
    (Opaque, "auto @ = $J;", "@($k)"),
];

/// Device code may hold these, and they mean nothing on the host.
#[rustfmt::skip]
pub const DEVICE_LOCALS: Declarations = &[
    (Local, "int @ = threadIdx.x + blockDim.x + __popc($e);", "@"),
    (Pinned, "__shared__ int @;\n@ = $e;", "@"),
    (Local, "int @[3] = {[2] = $k};", "@[2]"),
    (Local, "int @;\nasm(\"add.s32 %0, %1, 1;\" : \"=r\"(@) : \"r\"($e));", "@"),
    (Pinned, "__shared__ int @;\n@ = $k;\n__nv_atomic_fetch_add(&@, 1, __NV_ATOMIC_RELAXED, __NV_THREAD_SCOPE_BLOCK);", "@"),
    (Opaque, "auto @ = [=](⟨int|auto⟩ x) { return x + $e; };", "@($k)"),
    (Anywhere, "struct @ { __device__ static int get() { return warpSize + $s; } };", "@::get()"),
];

#[rustfmt::skip]
pub const MEMBERS: Declarations = &[
    (Member, "⟨|private: |protected: ⟩⟨|mutable |const ⟩int ⟨@ = $k|@{$k}|(@) = $k⟩;\npublic:", "@"),
    (Member, "int @[2] = {$k, $k};", "@[1]"),
    (Member, "unsigned @ : 11 = $k;", "+@"),
    (Member, "union { int @ = $k; char $u; };", "@"),
    (Member, "⟨__host__ __device__|BOTH⟩ int @() const { return SIDE($k, $k); }", "@()"),
];

/// Statements that run their block once, and what they declare for it.
#[rustfmt::skip]
pub const STATEMENTS: Declarations = &[
    (Local, "for (⟨int|auto⟩ ⟨@ = $e|@($e)|@{$e}⟩, $u = @; @ == $u; ++@)\n$B", "@"),
    (Local, "for (int $u = 0; int @ = $u ? 0 : $e + 1; ++$u)\n$B", "@"),
    (Local, "for (int @ = $k, $u = 0; $u < 2; ++$u, ++@)\nif ($u == 0) CHECK(opaque(0)); else\n$B", "@"),
    (Local, "{ int $u[] = {$e};\nfor (⟨int|auto&|const auto&|auto&&⟩ ⟨@|(@)⟩ : $u)\n$B }", "@"),
    (Local, "{ int $u[] = {1};\nfor (int @ = $e; int $u_item : $u)\n$B }", "@"),
    (Local, "ONCE(@, $e)\n$B", "@"),
    (Local, "if (⟨int|auto⟩ ⟨@ = $e + 1|@{$e + 1}⟩)\n⟨|[[likely]] ⟩$b", "@"),
    (Local, "if (int ⟨@ = $e|@($e)⟩; @ < 0) ⟨;|{}|CHECK(0);|do {} while (0);|for (;;) {}|switch (0) default:;⟩ else\n$B", "@"),
    (Local, "if (int @ = $e; @ < 0) {} else if (@ < -1) {} else\n$B", "@"),
    (Local, "{ int $u = 1;\nwhile (int @ = $u-- * ($e + 1))\n$B }", "@"),
    (Local, "switch (int @ = $e⟨|; @⟩) ⟨default:\n$B|{ case -1: break; default:\n$b }⟩", "@"),
    (Local, "[&](⟨int|const int&|int&&⟩ @) ⟨|mutable |noexcept |-> void ⟩$b(opaque($e));", "@"),
    (Local, "{ int $u = $e;\nINIT_CAPTURE(@, ⟨= $u|($u)|{$u}⟩) $b(UNLESS_CAPTURED($u)); }", "@"),
    (Local, "({ int @ = $e;\n$o 0; });", "@"),
    (Sided, "if (constexpr int @ = $s; opaque(1))\n$B", "@"),
    (Constant, "if (typedef Tag<$c> @; opaque(1))\n$B", "@::value"),
    (Unusable, "do\n$B\nwhile ($e < 0);", ""),
    (Unusable, "{ goto $u; $u:\n$b }", ""),
    (Unusable, "{ $b }", ""),
];

#[rustfmt::skip]
pub const HOST_STATEMENTS: Declarations = &[
    (Local, "try { throw $e; } catch (⟨int|const int&⟩ @) $b", "@"),
    (Local, "for (int @ : {$e, $e})\n$B", "@"),
    (Unusable, "try $b catch (...) {}", ""),
    (Constant, "if constexpr (constexpr int @ = $c; @ >= 0)\n$B", "@"),
];

/// These add to `sum`. nvcc wants the same captures on both sides, so a branch for one side reads no local variable.
#[rustfmt::skip]
pub const SUMS: Forms = &[
    "sum = mix(sum, $E);",
    "sum = mix(sum, $E); // The $w of $w.\n",
    "{\n#ifdef __CUDA_ARCH__\nsum += $z;\n#else\nsum += $z; // $w\n#endif\nsum = mix(sum, $E); }",
    "{\n#if __CUDACC_VER_MAJOR__ >= 11\nsum = mix(sum, $E); /* $w */\n#else\n$w = $w;\n#endif\n}",
    "{ NV_IF_TARGET(NV_IS_DEVICE, (sum += $z;), (sum += $z;)) sum = mix(sum, $E); }",
    "sum = mix(sum + SIDE($z, $z), $E);",
    "{ if constexpr (SIDE($k, $k) % 2) sum += $k; sum = mix(sum, $E); }",
];

#[rustfmt::skip]
pub const LAUNCHES: Forms = &[
    "on_device($L)", "on_device($L)", "RUN($L)", "on_both($J)", "on_device($J)", "wrapped($L)",
    "[&] { call<<<1, 1⟨|, 0|, 0, 0⟩>>>($L, cell); return fetch(); }()",
];

pub const PARAMETERS: Forms = &["int (@)", "int @", "const int @", "decltype(1) @", "[[maybe_unused]] int @"];
pub const TYPE_ARGUMENTS: Forms = &["short", "double", "Pair", "Wrapped<char>", "Tag<3>", "int*", "Fields"];

/// Each row spells one type in several ways.
pub const TYPES: Forms = &[
    "⟨unsigned|unsigned int|uint32_t|Word|decltype(1u)⟩",
    "⟨long long|long long int|signed long long|decltype(1ll)⟩",
    "⟨int|signed|int32_t|std::remove_const_t<const int>⟩",
];

/// Functions that hold device lambdas, and their calls.
#[rustfmt::skip]
pub const HOLDERS: Declarations = &[
    (Holder, "$l void ⟨@|(@)⟩($p)⟨| noexcept⟩ $f", "@($k);"),
    (Holder, "$l auto @($p, $p = $k) -> void $f", "@($k);"),
    (Holder, "$l void @($p) try $f catch (...) {}", "@($k);"),
    (Holder, "inline void @(double) {}\ninline void @(int);\ninline void @($p) $f", "@($k);"),
    (Holder, "template <class $y, int $n> $l void @($p) $f", "@<$t, $k>($k); ⟨|@<$t, $k>($k);⟩"),
    (Holder, "template <auto $n = $k, class... Rest> void @($p, Rest... rest) $f", "@($k⟨|, 1.0|, 'c', 2u⟩);"),
    (Holder, "template <class $y> requires (sizeof($Y) > 0) void @($Y, $p) $f", "@(⟨1.0|Pair{}⟩, $k);"),
    (Holder, "template <int $n> std::enable_if_t<$Y != 0> @($p) $f", "@<$k>($k);"),
    (Holder, "template <class> void @(int) {}\ntemplate <> inline void @<short>($p) $f", "@<short>($k);"),
    (Holder, "struct @ {\n$m void run($p) ⟨|const|&|const noexcept⟩ $f };", "shared_object<@>().run($k);"),
    (Holder, "struct @ {\n$m ⟨|virtual ⟩void run(int); };\ninline void @::run($p) $f", "shared_object<@>().run($k);"),
    (Holder, "struct @ {\n$M static void run(int); };\ninline void @::run($p) $f", "@::run($k);"),
    (Holder, "struct @ {\n$M struct Inner { static void run($p) $f }; };", "@::Inner::run($k);"),
    (Holder, "struct $u {\n$I };\nstruct @ : $u { void operator()($p) $f };", "shared_object<@>()($k);"),
    (Holder, "struct @ {\n$m void operator+=($p) $f };", "shared_object<@>() += $k;"),
    (Holder, "struct @ {};\n$l void operator<<(@, $p) $f", "@() << $k;"),
    (Holder, "template <class $y> struct @ {\n$m template <int $n> void run($p) $f };", "shared_object<@<$t>>().run<$k>($k);"),
    (Holder, "template <class> struct @ {\n$m void run(int); };\ntemplate <class $y> void @<$Y>::run($p) $f",
        "shared_object<@<$t>>().run($k);"),
    (Holder, "template <class> struct @ {\n$M static void run(int) {} };\ntemplate <> inline void @<int>::run($p) $f", "@<int>::run($k);"),
    (Holder, "template <class> struct @ {\n$m void run(int) {} };\ntemplate <> inline void @<int>::run($p) $f",
        "shared_object<@<int>>().run($k);"),
    (Holder, "template <class> struct @ { void run(); };\ntemplate <class $y> struct @<$Y*> {\n$M static void run($p) $f };",
        "@<$t*>::run($k);"),
    (Holder, "template <class> struct $u { int $w = $k; };\ntemplate <class $y> struct @ : $u<$Y> { void run($p) $f };",
        "shared_object<@<$t>>().run($k);"),
];

#[rustfmt::skip]
pub const VARIABLES: Declarations = &[
    (Constant, "⟨constexpr|const|inline constexpr⟩ int ⟨@ = $c|@($c)|(@){$c}⟩;", "@"),
    (Constant, "template <int N> ⟨|inline ⟩constexpr int @ = N + $c;\ntemplate <> inline constexpr int @<1> = $c;", "@<⟨1|2⟩>"),
    (Host, "$l int ⟨@ = $s|@($s)|(@)(opaque($s))|@(Registrar::define)|@(Registrar::weight)|@(Tag<$c>::value)⟩;", "@"),
    (Device, "$v ⟨__device__|__constant__|__device__ __constant__⟩ int ⟨@ = $c|@($c)|(@) = $c|@{$c}|@(Registrar::define)⟩;", "@"),
    (Device, "$v __device__ int $u = $k, @[] = {$c, $c};", "@[1]"),
    (Device, "$v ⟨__device__ Pair|Pair __constant__⟩ @ = {$c, $c};", "@.second"),
    (Device, "$v __device__ int $u = $c;\n$v __device__ int* ⟨@ = &$u|@(&$u)⟩;", "*@"),
    (Device, "template <int N> $v __device__ int @ = N + $c;", "@<$k>"),
    (Device, "$l __device__ int $u(int x) $D\n$v __device__ int (*@[])(int) = {$u, opaque};", "@[⟨0|1⟩]($k)"),
    (Device, "$v __device__ float (*@[])(float) = {__saturatef, ⟨fabsf|floorf⟩};", "(int)@[⟨0|1⟩]($k)"),
    (Anywhere, "$v ⟨|__device__ ⟩__managed__ int ⟨@ = $c|@($c)|(@) = $c|@{$c}|@(Registrar::define)|@(Tag<$c>::value)⟩;", "@"),
    (Anywhere, "$v __managed__ Pair $u, @[2] = {{}, {$c, $c}};", "⟨@[1].first|(int)sizeof(@)⟩"),
    (Host, "$v ⟨__device__|__constant__⟩ int ⟨$u = $c|$u($c)⟩;\n\
            static int @() { int x; cudaMemcpyFromSymbol(&x, $u, sizeof x); return x; }", "@()"),
];

#[rustfmt::skip]
pub const FUNCTIONS: Declarations = &[
    (Constant, "BOTH constexpr int @(int x) { return (x + $c) % 1009; }", "@($k)"),
    (Sided, "BOTH constexpr int @(int x) { return (x + $s) % 1009; }", "@($k)"),
    (Host, "$l ⟨|__host__ ⟩int ⟨@|(@)⟩(int x) $G", "@($k)"),
    (Device, "$l ⟨__device__ int|int __device__|DEVICE auto|__device__ decltype(auto)⟩ ⟨@|(@)⟩(int x) $D", "@($k)"),
    (Device, "__device__ inline int @($T);\n__device__ inline int @($T x) $D", "@($k)"),
    (Anywhere, "$l ⟨__host__ __device__ int|__device__ __host__ auto|int BOTH⟩ @(int x) $H", "@($k)"),
    (Device, "inline __device__ int @($T x) $D\ninline int @(Mode x) $G", "@($k)"),
    (Host, "inline __device__ int @(Mode x) $D\ninline int @($T x) $G", "@($k)"),
    (Anywhere, "template <class T> BOTH int @(T x) $H\ntemplate <> BOTH inline int @⟨|<>|<short>⟩(short x) $H", "@(⟨1|(short)1⟩)"),
    (Device, "template <class T> __device__ int @(T x) $D\ntemplate <class T> int @(T x, T*) $G", "@($k)"),
    (Device, "template <class T> requires (sizeof(T) > 2) __device__ int @(T x) $D\n__device__ int @(auto x) $D", "@(⟨1|'c'⟩)"),
    (Anywhere, "\n#ifdef __CUDA_ARCH__\nstatic __device__ int $u() { return $s; }\n#else\nstatic int $u() { return $s; }\n#endif\n\
                static BOTH int @() { return $u(); }", "@()"),
    (Anywhere, "\n#if OVERLOADS_BY_SIDE\ninline ⟨|__host__ ⟩int @($T⟨| x⟩) { return $K; }\ninline __device__ int @($T⟨| y⟩) { return $K + 1; }\n\
                #else\ninline BOTH int @($T) { return $K + SIDE(0, 1); }\n#endif\n", "@(1)"),
    (Anywhere, "\n#if OVERLOADS_BY_SIDE\ntemplate <class T> int @(T) { return $K; }\n\
                template <⟨class|typename⟩ U> __device__ int @(U) { return $K + 1; }\n\
                #else\ntemplate <class T> BOTH int @(T) { return $K + SIDE(0, 1); }\n#endif\n", "@(1)"),
];

#[rustfmt::skip]
pub const CLASSES: Declarations = &[
    (Device, "struct @ { __device__ ⟨|static ⟩int get($T); int get(Mode); };\n__device__ inline int @::get($T x) $D", "@().get($k)"),
    (Host, "struct @ { ⟨|static ⟩int get($T); __device__ int get(Mode); };\ninline int @::get($T x) $G", "@().get($k)"),
    (Anywhere, "struct @ { BOTH int get($T) const; };\nBOTH inline auto @::get($T x) const -> int $H", "@().get($k)"),
    (Device, "struct @ { __device__ int get(int x) $D\nint get(int x) const $G };", "@().get($k)"),
    (Host, "struct @ { __device__ int get(int x) const $D\nint get(int); };\ninline int @::get(int x) $G", "@().get($k)"),
    (Host, "template <class T> struct @ { int value = 0; __device__ @(T*); @(int x) { value = x; } };\n\
            template <> inline @<float>::@(int x) { value = x + $e; }", "@<⟨float|char⟩>($k).value"),
    (Device, "struct @ { int value = ⟨$s|threadIdx.x⟩; __device__ @(int x) { value += x; } };", "@($k).value"),
    (Device, "template <class T> struct @ { __device__ static int get(int x) $D };\n\
              template <> __device__ inline int @<char>::get(int x) $D", "@<⟨char|int⟩>::get($k)"),
    (Host, "template <class T> struct @ { __device__ static int get(int x) $D };\n\
            template <class T> struct @<T*> { static int get(int); };\ntemplate <class U> int @<U*>::get(int x) $G", "@<$t*>::get($k)"),
    (Device, "template <class T> struct @ { static int get(int x) $G };\n\
              template <> struct @<char> { __device__ static int get(int); };\n__device__ inline int @<char>::get(int x) $D", "@<char>::get($k)"),
    (Anywhere, "struct $u { BOTH virtual int get(int x) const $H\nBOTH int go() const { return get(1); } };\n\
                struct @ : ⟨|virtual ⟩$u { BOTH @() {} BOTH int get(int x) const override $H };", "@().go()"),
    (Device, "struct @ { friend __device__ int operator+(int x, @) $D\nfriend int operator-(int x, @) $G };", "($k + @())"),
    (Host, "struct @ { friend __device__ int operator+(int x, @) $D\nfriend int operator-(int x, @) $G };", "($k - @())"),
    (Anywhere, "struct @ { BOTH operator int() const { return $s; } __device__ int operator()(int x) $D };", "+@()"),
    // Each of these keeps the meaning that it has at its point of instantiation.
    (Constant, "struct $u {};\ntemplate <class T> short $u_storage(T);\ntemplate <class T> using $u_of = decltype($u_storage(T{}));\n\
                ⟨using @ = $u_of<$u>|struct @ { $u_of<$u> value; }|typedef $u_of<$u> @[3]⟩;\nlong long $u_storage($u);", "(int)sizeof(@)"),
    (Constant, "template <class T, class = void> struct $u_real { using type = char; };\n\
                template <class T> struct $u_real<T, std::void_t<typename T::real>> { using type = typename T::real; };\n\
                template <class T> struct $u { typename $u_real<T>::type scale; };\nstruct @ : $u<@> { using real = $T; };", "(int)sizeof(@)"),
    (Constant, "struct $u;\ntemplate <class T> BOTH constexpr int $u_size(int, char (*)[sizeof(T)] = nullptr) { return 1; }\n\
                template <class T> BOTH constexpr int $u_size(long) { return 2; }\nconstexpr int @ = $u_size<$u>(0);\nstruct $u {};", "@"),
];

#[rustfmt::skip]
pub const KERNELS: Declarations = &[
    (Host, "$v ⟨__global__ void @|void __global__ @|__global__ void (@)|KERNEL(@)|__global__ void __launch_bounds__(32) @⟩(int* out, int x) $O",
        "[] { ⟨@<<<1, 1>>>(cell, $k)|LAUNCH(@, cell, $k)|(@)<<<dim3(1), 1, 0>>>(cell, $k)|(*&@)<<<1, 2 >> 1>>>(cell, $k)|\
         [] { return @; }()<<<1, 1>>>(cell, $k)|auto kernel = @; kernel<<<1, 1>>>(cell, $k)⟩; return fetch(); }()"),
    (Host, "static __global__ void @(int*, $T = $k);\nstatic __global__ void @(int* out, $T x) $O", "[] { @<<<1, 1>>>(cell); return fetch(); }()"),
    (Host, "typedef void $u(int*, int);\nstatic __global__ $u @;\nstatic __global__ void @(int* out, int x) $O",
        "[] { @<<<1, 1>>>(cell, $k); return fetch(); }()"),
    (Host, "$v __global__ void @(int* out, int x) $O\n$v __global__ void @(int* out, double x) $O",
        "[] { @<<<1, 1>>>(cell, ⟨$k|$k.0⟩); return fetch(); }()"),
    (Host, "template <int N, int M> __global__ void @(int* out, std::conditional_t<⟨N < M|N<M|N<3|(N > M)|N <= M⟩, int, long> x) $O",
        "[] { @<$k, $k><<<1, 1>>>(cell, $k); return fetch(); }()"),
    (Host, "template <class T> __global__ void @(int* out, T x) $O\ntemplate <> inline __global__ void @⟨|<short>⟩(int* out, short x) $O",
        "[] { @<<<1, 1>>>(cell, ⟨|(short)⟩$k); return fetch(); }()"),
    (Host, "template <class... T> __global__ void @(int* out, T... rest) { int x = (0 + ... + int(rest)); $O }",
        "[] { @<<<1, 1>>>(cell⟨|, $k|, $k.0, 'c'⟩); return fetch(); }()"),
    (Host, "template <class T> __global__ void @(int* out, const __grid_constant__ T given, int (*)[2] = nullptr) { int x = given.value; $O }",
        "[] { @<<<1, 1>>>(cell, ⟨Wrapped<short>|Callable⟩{$k}); return fetch(); }()"),
    (Host, "struct $u { static constexpr int value = $c; };\n\
            template <class T, template <int> class U> __global__ void @(int* out) { int x = T::value + U<2>::value; $O }\n\
            static int $u_launch() { @<$u, Tag><<<1, 1>>>(cell); return fetch(); }", "[] { @<Tag<$k>, Tag><<<1, 1>>>(cell); return fetch(); }()"),
];

/// Nothing names these, and they add to `registered` before `main`.
#[rustfmt::skip]
pub const REGISTRATIONS: Declarations = &[
    (Unusable, "$l ⟨|const ⟩⟨Registrar|::Registrar|struct Registrar⟩ ⟨@|(@)⟩⟨(registered, $k)|{registered, $k}|(Registrar::define, &registered)|\
                (Registrar::weight, &registered)|(Tag<$c>::value, &registered)|(Word($k), &registered)|(sizeof(Pair), &registered)⟩;", ""),
    (Unusable, "$l DECLARE(const Registrar, @, Registrar::define, &registered);", ""),
    (Unusable, "$l ⟨const int|auto|const bool⟩ @ = ⟨(registered += $k)|Registrar(registered, $k).done()|[] { return registered += $k; }()⟩;", ""),
    (Unusable, "static ⟨const Registrar& @ = Registrar(registered, $k)|Registrar @[] = {{registered, $k}, {registered, $k}}⟩;", ""),
    (Unusable, "static struct $u { $u() { registered += $k; } } ⟨@|(@)|@[2]|*$u_none, @⟩;", ""),
    (Unusable, "struct $u { $u(int* total = &registered) { *total += $k; } };\n$l ⟨|const ⟩$u ⟨@|(@){}|@{}|@(&registered)⟩;", ""),
    (Unusable, "struct @ { ⟨static inline|inline static const⟩ Registrar entry{registered, $k}; };", ""),
    (Unusable, "⟨__attribute__((constructor))|[[gnu::constructor]]⟩ static void @() { registered += $k; }", ""),
    (Unusable, "template <class T> struct $u { static const Registrar entry; $u() { (void)&entry; } };\n\
                template <class T> const Registrar $u<T>::entry(registered, $k);\nstruct @ : $u<@> { @() {} };", ""),
    (Unusable, "template <class T> struct $u { static inline ⟨|const ⟩int entry = (registered += $k); };\n\
                ⟨inline int @() { return $u<int>::entry; }|struct @ { int get() { return $u<@>::entry; } }|\
                using @ = std::integral_constant<const int*, &$u<char>::entry>|inline void @(const int* = &$u<int>::entry) {}⟩;", ""),
    (Unusable, "template <int N> ⟨|inline ⟩const int $u = (registered += N);\ninline const int* @() { return &$u<$k>; }", ""),
    (Unusable, "template <class T> struct @ { static inline Registrar entry{registered, $k}; };\ntemplate struct @<$t>;", ""),
];

/// What the header, the two CUDA files and the C++ file hold, and an `int` for the first CUDA file to read.
#[rustfmt::skip]
pub const ACROSS_FILES: &[[&str; 5]] = &[
    ["⟨DEVICE_OR_PLAIN|BOTH⟩ inline int $u(int x) { return x + $k; }\nint $u_plain();", "__device__ int (*$u_table[])(int) = {$u};", "",
        "int $u_plain() { return $u($k); }", "$u_plain()"],
    ["struct $u { int value; DEVICE_OR_PLAIN $u(int x) : value(x + $k) {} DEVICE_OR_PLAIN int get() const { return value; } };\nint $u_plain();",
        "__global__ void $u_kernel(int* out) { *out = $u(1).get(); }", "", "int $u_plain() { return $u($k).get(); }", "$u_plain()"],
    ["template <class T> DEVICE_OR_PLAIN T $u(T x) { return x + $k; }\nint $u_plain();", "__device__ int (*$u_pointer)(int) = $u<int>;", "",
        "int $u_plain() { return $u($k); }", "$u_plain()"],
    ["int $u($T);", "", "int $u($T x) $G", "", "$u($k)"],
    ["#ifdef __CUDACC__\n__global__ void $u(int*, $T);\n#endif", "", "__global__ void $u(int* out, $T x) $O", "",
        "($u<<<1, 1>>>(cell, $k), fetch())"],
    ["template <class T> int $u(int);\nextern template int $u<short>(int);", "",
        "template <class T> int $u(int x) { return $s + sizeof(T); }\ntemplate int $u<short>(int);", "", "$u<short>($k)"],
    ["BOTH int $u(int);\nint $u_plain();", "BOTH int $u(int x) $H", "", "int $u_plain() { return $u($k); }", "$u_plain()"],
    ["inline int $u() { static int calls; return ++calls; }\nint $u_other();\nint $u_plain();", "", "int $u_other() { return $u(); }",
        "int $u_plain() { return $u(); }", "($u(), $u_other(), $u_plain())"],
    ["struct $u { virtual int get(); virtual int other() { return $k; } };\n$u& $u_plain();", "int $u::get() { return $s; }", "",
        "$u& $u_plain() { static $u object; return object; }", "$u_plain().get() + $u_plain().other()"],
];
