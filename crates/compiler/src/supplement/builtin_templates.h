// The builtins that clang and newer GCC spell as templates. libc++ uses them without asking `__has_builtin`.
#if __cplusplus >= 201103L
namespace __warpcc {
template <__SIZE_TYPE__ __I, class __T> struct __indexed { typedef __T type; };
template <__SIZE_TYPE__...> struct __indices;
template <class __Indices, class... __T> struct __all_indexed;
template <__SIZE_TYPE__... __I, class... __T> struct __all_indexed<__indices<__I...>, __T...> : __indexed<__I, __T>... {};
template <__SIZE_TYPE__ __I, class __T> __indexed<__I, __T> __at_index(__indexed<__I, __T>*);
template <class... __T> struct __pack {
  typedef __all_indexed<__indices<__integer_pack(sizeof...(__T))...>, __T...>* __elements;
};
}
template <__SIZE_TYPE__ __I, class... __T>
using __type_pack_element = typename decltype(__warpcc::__at_index<__I>(typename __warpcc::__pack<__T...>::__elements()))::type;
template <template <class __U, __U...> class __Sequence, class __T, __T __N>
using __make_integer_seq = __Sequence<__T, __integer_pack(__N)...>;
#endif
