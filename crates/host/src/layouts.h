// Makes the host compiler report the layout of each class that a kernel's parameter or a device variable leads to, in
// the name of a symbol. Classes are instantiated for that only at the end of the file, where it can change no meaning.
// Its parts are chosen as those of the prelude are.
//? undescribed
namespace __warpcc { template <class...> using crossing = char; }
//? clang_described
#pragma clang diagnostic ignored "-Wnon-c-typedef-for-linkage"
//? described
namespace __warpcc {
template <size...> struct offsets;
template <class...> struct types;
//? itanium_described
typedef char mark_type;
//? microsoft_described
typedef const void* mark_type;
//? described
template <mark_type*> struct used;
// g++ instantiates a variable that a template argument names at once, but a function only at the end of the file.
template <void (*)()> struct deferred;
template <class Owner, class Offsets, class... Types> struct members;
//? cautious
// A class instantiates `made`, whose friend tells that without instantiating the class.
template <class T> struct key { struct type { friend constexpr bool is_made(type*); }; };
template <class T> struct made { friend constexpr bool is_made(typename key<T>::type*) { return true; } };
template <class T, bool = is_made(static_cast<typename key<T>::type*>(0))> char was_made(int);
template <class T> long was_made(...);
//? described
namespace {
// `Owner` is `T` or the base that declares the members. It is char if that has no name, and void if there is none.
template <class T, size Size, size Alignment, class Owner, class Offsets, class Types> struct layout {
  struct __warpcc_report;
  static mark_type mark;
  typedef used<&mark> is_used;
};
template <class T, size Size, size Alignment, class Owner, class Offsets, class Types>
//? itanium_described
__attribute__((used)) char layout<T, Size, Alignment, Owner, Offsets, Types>::mark;
//? microsoft_described
__attribute__((used, nodebug)) mark_type layout<T, Size, Alignment, Owner, Offsets, Types>::mark = &typeid(__warpcc_report*);
//? described
template <class T, class Owner, class Offsets, class... Types>
using described = layout<T, sizeof(T), __alignof__(T), Owner, Offsets, types<Types...> >;
template <class T> decltype(T::template __warpcc_layout<T>())* measure(int, long);
template <class T> described<T, void, offsets<> >* measure(long, long);
template <class T> void* measure(...);
//? described_sites
template <class T, class Owner, class Offsets, class... Types>
described<T, Owner, Offsets, Types...>* of_local(members<Owner, Offsets, Types...>*);
template <class T> decltype(of_local<T>(static_cast<T*>(0)->__warpcc_local())) measure(int, int);
//? eager
template <int Hops, class T> using measured = decltype(measure<T>(0, 0));
//? cautious
template <class T, bool> struct measured_if { typedef decltype(measure<T>(0, 0)) type; };
template <class T> struct measured_if<T, false> { typedef void type; };
template <int Hops, class T> using measured = typename measured_if<T, Hops == 3 || sizeof(was_made<T>(0)) == 1>::type;
//? described

// `Hops` more pointers are followed, since templates can point to ever new instances.
template <int Hops, class T, bool = __is_class(T) || __is_union(T)> struct reach {};
template <int Hops, class... T> struct reach_all { typedef offsets<sizeof(reach<Hops, T>)...> reached; };
template <int Hops, class T> struct follow : reach<Hops - 1, T> {};
template <class T> struct follow<0, T> {};
template <int Hops, class T> struct reach<Hops, T*, false> : follow<Hops, T> {};
template <int Hops, class T> struct reach<Hops, T* const, false> : follow<Hops, T> {};
template <int Hops, class T> struct reach<Hops, T* __restrict, false> : follow<Hops, T> {};
template <int Hops, class T> struct reach<Hops, T* const __restrict, false> : follow<Hops, T> {};
template <int Hops, class T> struct reach<Hops, T&, false> : follow<Hops, T> {};
template <int Hops, class T> struct reach<Hops, T[], false> : reach<Hops, T> {};
template <int Hops, class T, size N> struct reach<Hops, T[N], false> : reach<Hops, T> {};
template <int Hops, class T> struct reach<Hops, const T, true> : reach<Hops, T> {};
template <int Hops, class T> struct reach<Hops, volatile T, true> : reach<Hops, T> {};
template <int Hops, class T> struct reach<Hops, const volatile T, true> : reach<Hops, T> {};
template <int Hops, class Layout> struct parts {};
template <int Hops, class T, size Size, size Alignment, class Owner, class Offsets, class... Types>
struct parts<Hops, layout<T, Size, Alignment, Owner, Offsets, types<Types...> >*>
    : layout<T, Size, Alignment, Owner, Offsets, types<Types...> >, reach_all<Hops, Types...@BASES@> {};
template <int Hops, class T> struct reach<Hops, T, true> {
  static void later() { (void)sizeof(parts<Hops, measured<Hops, T> >); }
  typedef deferred<&later> is_used;
};
template <class... T> using crossing = reach_all<3, T...>;
//? described_sites
// A lambda leads to the types that it names.
template <int Hops, int Site, class Traits, size Size, class F, class... Lists>
struct reach<Hops, lambda<Site, Traits, Size, F, Lists...>, true> : reach_all<Hops, Lists...> {};
template <int Hops, class... T> struct reach<Hops, list<T...>, true> : reach_all<Hops, T...> {};
template <int Hops, class T, size Alignment> struct reach<Hops, realigned<T, Alignment>, true> : reach<Hops, T> {};
//? described
}
}
