// about: an instance that only host code makes may not override a host function with a device one.
// expect: error 5 overrides
struct Base { virtual int get() { return 1; } };
namespace mixins {
template <class B> struct Derived : B { __device__ int get() { return 2; } };
}
Base* make() { return new mixins::Derived<Base>; }
