// What the rewritten host code calls. It comes before any header, and is valid in every dialect.
// Each line that starts with "//?" heads a part that is left out when the file has no use for it.
#pragma GCC diagnostic ignored "-Wunused-function"
#pragma GCC diagnostic ignored "-Wunused-local-typedefs"
#pragma GCC diagnostic ignored "-Wpragmas"
//? microsoft
// `typeid` needs both.
namespace std {}
class type_info;
//? always
namespace __warpcc {
typedef __typeof__(sizeof 0) size;
struct extent { unsigned x, y, z; };
template <class T> struct space_of { static const int value = 0; };
template <class T> struct space_of<const T> : space_of<T> {};
long write_bytes(int, const void*, size) __asm__("@WRITE@");
// The host's body of a __device__ function. Only a call that depends on a template's arguments can get here.
inline __attribute__((noreturn, cold, noinline, visibility("hidden"))) void wrong_side() {
  static const char text[] = "warpcc: host code called a __device__ function\n";
  write_bytes(2, text, sizeof text - 1);
  __builtin_trap();
}
// The result of a __device__ function whose body means nothing to the host compiler.
struct unknown_result {};

//? launches
// What a launch calls, if that is no name of functions. A lambda or a function object would run once, on the host.
struct has_call { void operator()(); };
template <class T> struct with_call : T, has_call {};
template <void (has_call::*)()> struct own_call;
template <class T> char lacks_call(own_call<&with_call<T>::operator()>*);
template <class T> long lacks_call(...);
template <class T, bool IsClass> struct may_call { static const bool value = false; };
template <class T> struct may_call<T, true> { static const bool value = sizeof(lacks_call<T>(0)) > 1; };
// g++ cannot mangle the builtin, so it is no default argument.
template <class T> struct is_callable : may_call<T, __is_class(T)> {};
template <class T, bool> struct unless {};
template <class T> struct unless<T, false> { typedef const T& type; };
template <class F> F* launchable(F* kernel) { return kernel; }
template <class T> typename unless<T, is_callable<T>::value>::type launchable(const T& kernel) { return kernel; }
template <class T> __attribute__((deprecated("warpcc:function:(object)")))
typename unless<T, !is_callable<T>::value>::type launchable(const T& object) { return object; }

//? launch
int pop_configuration(extent*, extent*, size*, void**) __asm__("__cudaPopCallConfiguration");
int launch_kernel(const void*, extent, extent, void**, size, void*) __asm__("@LAUNCH@");
// A reference is passed as the address of its object.
template <class T> struct passed { static const bool is_reference = false; static const size bytes = sizeof(T); };
template <class T> struct passed<T&> { static const bool is_reference = true; static const size bytes = sizeof(void*); };
struct parameter { size address; bool is_reference; };
// A kernel's marker starts with the address under which its stub was registered.
static __attribute__((noinline, unused, @UNOPTIMISED@)) void launch(const char* marker, parameter* all, void** arguments, size count) {
  for (size i = 0; i != count; ++i)
    arguments[i] = all[i].is_reference ? &all[i].address : reinterpret_cast<void*>(all[i].address);
  extent grid, block;
  size shared;
  void *stream, *stub;
  __builtin_memcpy(&stub, marker, sizeof stub);
  if (pop_configuration(&grid, &block, &shared, &stream) == 0)
    launch_kernel(stub, grid, block, arguments, shared, stream);
}

//? registration
enum kind { end, kernel, variable, constant_variable, managed_variable, texture, surface, part };
// For a texture or surface, `bytes` holds twice its dimension, plus one if reads are normalised.
// The kernels after a part are in the fatbin that its `host` wraps, and its `slot` takes that one's handle.
struct entry { size what; void* host; const char* name; void* slot; size bytes; };
// Both are defined in the assembly that is appended to this file's.
extern const entry entries[] __asm__("__warpcc_entries") __attribute__((visibility("hidden")));
extern char wrapper __asm__("__warpcc_wrapper") __attribute__((visibility("hidden")));
void register_function(void**, void*, const char*, const char*, int, void*, void*, void*, void*, void*) __asm__("__cudaRegisterFunction");
void register_variable(void**, void*, const char*, const char*, int, size, int, int) __asm__("__cudaRegisterVar");
void register_managed(void**, void*, const char*, const char*, int, size, int, int) __asm__("__cudaRegisterManagedVar");
void register_texture(void**, void*, const char*, const char*, int, int, int) __asm__("__cudaRegisterTexture");
void register_surface(void**, void*, const char*, const char*, int, int) __asm__("__cudaRegisterSurface");
static void** handle;
static __attribute__((@UNOPTIMISED@)) const entry* register_from(const entry* e, void** module) {
  for (; e->what != end && e->what != part; ++e) {
    if (e->what == kernel) {
      __builtin_memcpy(e->slot, &e->host, sizeof e->host);
      register_function(module, e->host, e->name, e->name, -1, 0, 0, 0, 0, 0);
    } else if (e->what == managed_variable) {
      register_managed(module, e->slot, e->name, e->name, 0, e->bytes, 0, 0);
//? references
    } else if (e->what == texture) {
      register_texture(module, e->host, e->name, e->name, int(e->bytes / 2), int(e->bytes % 2), 0);
    } else if (e->what == surface) {
      register_surface(module, e->host, e->name, e->name, int(e->bytes / 2), 0);
//? registration
    } else {
      register_variable(module, e->host, e->name, e->name, 0, e->bytes, e->what == constant_variable, 0);
    }
  }
  return e;
}

//? listed_start
// As `constructor(101)` would, which g++ loses in a precompiled header.
static void start() __asm__("__warpcc_start");
__asm__(".pushsection .init_array.00101,\"aw\"; .balign 8; .quad __warpcc_start; .popsection");

//? whole
void** register_fatbin(void*) __asm__("__cudaRegisterFatBinary");
void end_registration(void**) __asm__("__cudaRegisterFatBinaryEnd");
void unregister_fatbin(void**) __asm__("__cudaUnregisterFatBinary");
int at_exit(void (*)()) __asm__("atexit");
static __attribute__((@UNOPTIMISED@)) void stop() {
  for (const entry* e = entries; e->what != end; ++e)
    if (e->what == part) unregister_fatbin(*static_cast<void***>(e->slot));
  unregister_fatbin(handle);
}
static __attribute__((@START@, @UNOPTIMISED@)) void start() {
  void** module = handle = register_fatbin(&wrapper);
  for (const entry* e = entries;; ++e) {
    e = register_from(e, module);
    end_registration(module);
    if (e->what == end) break;
    module = *static_cast<void***>(e->slot) = register_fatbin(e->host);
  }
  at_exit(stop);
}

//? relocatable
void register_linked(void (*)(void**), void*, const char*, void (*)(void*)) __asm__("__cudaRegisterLinkedBinary@MODULE@");
static void register_entries(void** module) { register_from(entries, handle = module); }
static void keep(void*) {}
static __attribute__((@START@)) void start() { register_linked(register_entries, &wrapper, "@MODULE@", keep); }

//? managed
char load_module(void**) __asm__("__cudaInitModule");
static __attribute__((noinline, unused)) void* managed(const volatile void* shadow) {
  load_module(handle);
  const entry* e = entries;
  while (e->host != shadow) ++e;
  return *static_cast<void**>(e->slot);
}

//? managed_unregistered
static __attribute__((unused)) void* managed(const volatile void* shadow) { return const_cast<void*>(shadow); }

//? references
template <int Shape> struct sized { char bytes[Shape]; };
template <template <class, int> class S, class T, int Dim> sized<2 * Dim> surface_shape(const S<T, Dim>&);

//? variadic
template <size... Sizes> struct sum { static const size value = 0; };
template <size First, size... Rest> struct sum<First, Rest...> { static const size value = First + sum<Rest...>::value; };
template <class T> struct unbound { typedef T type; };
template <class T> struct unbound<T&&> { typedef T type; };
template <class T> struct referent;
template <class T> struct referent<T&> { typedef T type; };
template <class T> using referent_type = typename referent<T>::type;
template <class T> using binding_type = typename unbound<T>::type;

//? sites
template <class...> struct list;
template <class...> struct spare;
template <class T, T> struct argument;
template <template <class...> class> struct template_name;
template <class Holder> struct held_template;
template <bool IsKnown> struct constant;
// A template argument loses a typedef's alignment, which a closure's member keeps.
template <class T, size Alignment> struct realigned;
template <class T, size Alignment, bool IsOwn> struct with_alignment { typedef T type; };
template <class T, size Alignment> struct with_alignment<T, Alignment, false> { typedef realigned<T, Alignment> type; };
// In a default argument, later releases of clang would still see the typedef.
template <class T, class Object, size Alignment> struct copied : with_alignment<T, Alignment, __alignof__(Object) == Alignment> {};
//? itanium_sites
template <int Site, class T, class... Lists> struct local { static char mark __attribute__((used)); };
template <int Site, class T, class... Lists> char local<Site, T, Lists...>::mark;
//? microsoft_sites
template <int Site, class T, class... Lists> struct local { struct __warpcc_type; static const void* mark; };
template <int Site, class T, class... Lists>
__attribute__((used, nodebug, no_sanitize("address"))) const void* local<Site, T, Lists...>::mark = &typeid(__warpcc_type*);
//? sites
// `Call` is the type of the call operator, or void for a generic lambda. Libraries deduce from `&F::operator()`, so the
// wrapper has its own.
template <int Space, class Call> struct traits { static const int space = Space; };
template <int Site, class Traits, size Size, class F, class... Lists> struct lambda : F {
  lambda() = default;
  explicit constexpr lambda(F&& closure, int) : F(static_cast<F&&>(closure)) {}
};
template <class T> T&& any() noexcept;
template <int Site, int Space, class R, class... A, size Size, class F, class... Lists>
struct lambda<Site, traits<Space, R(A...)>, Size, F, Lists...> : F {
  lambda() = default;
  explicit constexpr lambda(F&& closure, int) : F(static_cast<F&&>(closure)) {}
  constexpr R operator()(A... a) const noexcept(noexcept(any<const F&>()(any<A>()...))) {
    return F::operator()(static_cast<A&&>(a)...);
  }
};
template <int Site, class R, class... A, size Size, class F, class... Lists>
struct lambda<Site, traits<1, R(A...)>, Size, F, Lists...> : F {
  lambda() = default;
  explicit constexpr lambda(F&& closure, int) : F(static_cast<F&&>(closure)) {}
  __attribute__((deprecated("warpcc:device:(lambda)")))
  constexpr R operator()(A... a) const noexcept(noexcept(any<const F&>()(any<A>()...))) {
    return F::operator()(static_cast<A&&>(a)...);
  }
};
template <int Site, class Traits, size Size, class F, class... Lists> struct space_of<lambda<Site, Traits, Size, F, Lists...> > {
  static const int value = Traits::space;
};
template <class T> struct named { typedef T type; };
// The class or enumeration that a declarator's type is derived from.
template <class T> struct core : named<T> {};
template <class T> struct core<T&> : core<T> {};
template <class T> struct core<T*> : core<T> {};
template <class T> struct core<const T> : core<T> {};
template <class T, size N> struct core<T[N]> : core<T> {};
template <class T, size N> struct core<const T[N]> : core<T> {};
template <class T> using core_type = typename core<T>::type;
template <class F, class R, class... A> named<R(A...)> call_type(R (F::*)(A...) const);
named<void> call_type(...);
template <class F, bool IsPlain> struct call_of : named<void> {};
template <class F> struct call_of<F, true> : decltype(call_type(&F::operator())) {};
template <int Site, int Space, bool IsPlain, class... Lists, class F,
          class Wrapper = lambda<Site, traits<Space, typename call_of<F, IsPlain>::type>, sizeof(F), F, Lists...> >
constexpr Wrapper wrap(F&& closure) { return Wrapper(static_cast<F&&>(closure), 0); }
// Reads a number. For any other type it is no constant.
struct anything { template <class T> constexpr anything(const T&) {} };
template <class T, bool = __is_class(T) || __is_union(T), class = void> struct number { static bool read(anything); };
template <class T> struct number<const T, false, decltype(void(static_cast<double>(T())))> {
  static constexpr bool read(T x) { return x == x; }
};
//? clang_sites
template <class T> struct is_code { static const bool value = __is_function(T); };
template <class T> struct is_code<T&> : is_code<T> {};
template <class T> struct is_code<T&&> : is_code<T> {};
//? always
}

//? gcc
// Device bodies that the host has to keep may use it.
static inline __attribute__((unused)) void __builtin_assume(bool) {}
