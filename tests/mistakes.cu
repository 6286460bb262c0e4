// Device code that nvcc 13.0 refuses. Each part is compiled alone, and is headed by its name
// and by words of its error.

// kernel_host: cannot also be __host__ or __device__
__global__ __host__ void k() {}

// kernel_device: cannot also be __host__ or __device__
__global__ __device__ void k() {}

// host_var_unreached: is a host variable, and cannot be used in device code unless it is constexpr
int g; __device__ void d() { g = 1; }

// device_local: cannot be __device__, __constant__ or __managed__ unless it is
__global__ void k() { __device__ int x; x = 1; }

// constant_local: cannot be __device__, __constant__ or __managed__ unless it is
__global__ void k(int*p) { __constant__ int x; *p = x; }

// device_nonempty_dtor: cannot have a destructor that does something
struct S { int x; __device__ ~S() {x = 1;} }; __device__ S s;

// shared_constant: a variable cannot be both __shared__ and __constant__
__shared__ __constant__ int x;
__global__ void k(int*p) {*p = x;}

// try_unreached: device code cannot use exceptions
__device__ void k() { try{}catch(...) {} }

// fn_try: device code cannot use exceptions
__device__ void d() try {} catch(...) {}
__global__ void k() { d(); }

// grid_const_nonconst: const' parameter that is no reference can be __grid_constant__
__global__ void k(__grid_constant__ int x) {}

// grid_const_device: const' parameter that is no reference can be __grid_constant__
__device__ void k(const __grid_constant__ int x) {}

// grid_const_ref: const' parameter that is no reference can be __grid_constant__
__global__ void k(const __grid_constant__ int& x) {}

// override_space: is a host function, but overrides a __device__ one
struct B { __device__ virtual void f() {} }; struct D:B { void f() override{} };
__global__ void k() { D d; B*b = &d; b->f(); }

// redecl_space: is declared again as a kernel
__device__ void f();
__global__ void f() {}

// redecl_space2: is declared again as a kernel
void f();
__global__ void f() {}

// redef_dev: is defined twice
__device__ int f() {return 1;} __device__ int f() {return 2;}

// redef_kernel: is defined twice
__global__ void k() {}
__global__ void k() {}

// redef_var: is defined twice
__device__ int x = 1; __device__ int x = 2;

// conflict_var: is declared again with another type
extern __device__ int x; __device__ float x;

// conflict_ret: is declared again with another return type
__device__ int f(); __device__ float f() {return 1;}

// redef_class: is defined twice
struct S{int a;}; struct S{int b;};
__global__ void k(S s) {}

// dup_member: is declared twice
struct S{int a; int a;};
__global__ void k(S s) {}

// dup_method: is defined twice
struct S{__device__ void f() {} __device__ void f() {}};
__global__ void k(S s) {}

// dup_param: two parameters are called
__global__ void k(int a, int a) {}

// dup_enumerator: is declared twice
enum E{a, a};
__global__ void k(E e) {}

// bad_override: but overrides nothing
struct B { __device__ virtual void f() {} }; struct D:B { __device__ void f(int) override{} };
__global__ void k() { D d; }

// final_override: overrides a final function
struct B { __device__ virtual void f() final{} }; struct D:B { __device__ void f() {} };
__global__ void k() { D d; }

// final_base: the base
struct B final{}; struct D:B{};
__global__ void k() { D d; }

// incomplete_later: is used before it is defined
struct S;
__global__ void k() { S s; } struct S{int x;};

// incomplete_later2: is used before it is defined
struct S;
__global__ void k(S*p) { p->x = 1; } struct S{int x;};

// template_typename: the dependent type
struct A{typedef int t;}; template<class T> __device__ void f() { T::t x; }
__global__ void k() { f<A>(); }

// discarded_branch: is undeclared
__global__ void k() { if constexpr(false) { nothing(); } }

// nested_class_unreached: is undeclared
struct A { struct B { __device__ void f() { nothing(); } }; };

// friend_unreached: is undeclared
struct A { friend __device__ void f(A) { nothing(); } };

// local_class_unreached: is undeclared
__global__ void k() { struct L { __device__ void f() { nothing(); } }; }

// protected_other: and is not accessible through a
struct B{protected: int x;}; struct D:B { __device__ int f(B&b) {return b.x;} };

// private_base: which is an inaccessible base of
struct B{int x;}; struct D:private B{};
__global__ void k(D d, int*p) { *p = d.x; }

// private_base_fn: which is an inaccessible base of
struct B{__device__ int f() {return 1;}}; class D:B{};
__global__ void k(D d, int*p) { *p = d.f(); }

// friend_overload: is a private member of
class S{int x; friend __device__ int f(S);}; __device__ int f(S s, int) {return s.x;}

// private_dtor_temp: is a private member of
class S { __device__ ~S() {} public: __device__ S() {} };
__global__ void k() { S(); }

// deleted_dtor_temp: is deleted
struct S { ~S()=delete; };
__global__ void k() { S{}; }

// abstract_temp: is abstract
struct S { __device__ virtual void f()=0; };
__global__ void k() { S(); }

// const_class_uninit: needs an initialiser
struct S{int x;};
__global__ void k() { const S s; }

// const_member_uninit: needs an initialiser
struct S{const int x; __device__ S() {} };

// dup_meminit: this is initialised twice
struct S{int x; __device__ S():x(1), x(2) {} };

// jump_init: the jump bypasses the initialisation of
__global__ void k(int*p) { goto e; int x = 1; e: *p = x; }

// redeclare_for: is already declared by the statement around this block
__global__ void k() { for(int i = 0;i<2;i++) { int i = 0; } }

// redeclare_if: is already declared by the statement around this block
__global__ void k() { if(int i = 1) { int i = 0; } }

// redeclare_typedef: is declared twice
__global__ void k() { typedef int T; typedef float T; }

// redeclare_kind: is declared twice
__global__ void k() { typedef int T; int T; }

// redeclare_class: is defined twice
__global__ void k() { struct A{}; struct A{}; }

// redeclare_binding: is declared twice
struct P{int a, b;};
__global__ void k(P p) { auto [a, a] = p; }

// shadow_tparam: is already a template parameter
template<int N> __global__ void k() { int N = 1; } template __global__ void k<1>();

// auto_mixed: is deduced as
__global__ void k() { auto a = 1, b = 2.0; }

// case_scoped: cannot be converted to
enum class E{a};
__global__ void k(E e) { switch(e) { case 0: break; } }

// case_enum_int: cannot be converted to
enum class E{a};
__global__ void k(int e) { switch(e) { case E::a: break; } }

// case_overlap: two cases of the switch have the value 3
__global__ void k(int e) { switch(e) { case 1 ... 5: break; case 3: break; } }

// bound_scoped: cannot be converted to
enum class E{a = 2};
__global__ void k() { int x[E::a]; }

// cast_const: cannot be cast to
__global__ void k(const int**p) { int**q = reinterpret_cast<int**>(p); }

// constexpr_modify: not a constant expression: it changes a
constexpr int f() { const int a = 1; const_cast<int&>(a)=2; return a; }
__global__ void k() { constexpr int x = f(); }

// constinit_local: the local variable
__global__ void k() { constinit int x = 1; }

// lambda_dup_capture: is captured twice
__global__ void k(int x) { [x, x]{}; }

// lambda_redundant: is already captured in this way by default
__global__ void k(int x) { [=, x]{}; }

// lambda_static_capture: is not an automatic variable
__global__ void k() { static int g; [g]{}; }

// lambda_const_addr: is not captured
__global__ void k(const int**p) { const int n = 1; [p]{ *p = &n; }(); }

// local_static_member: a local class cannot have a static data member
__global__ void k() { struct L { static int x; }; }

// local_template: a local class cannot have a template
__global__ void k() { struct L { template<class T> __device__ void f() {} }; }

// local_dup_member: is declared twice
__global__ void k() { struct L { int a, a; }; }

// local_mutable: cannot have a specifier of a member or a function
__global__ void k() { mutable int x; }

// local_virtual: cannot have a specifier of a member or a function
__global__ void k() { virtual int x; }

// local_static_extern: the local variable
__global__ void k() { static extern int x; }

// local_extern_init: and have an initialiser
__global__ void k() { extern int x = 1; }

// local_fn_def: a function cannot be defined in a block
__global__ void k() { void f() {} }

// new_negative: an array's length cannot be negative
__global__ void k() { new int[-1]; }

// new_const: needs an initialiser
__global__ void k() { new const int; }

// delegate_mixed: a delegating constructor can have no other initialiser
struct S { int x; __device__ S(int) {} __device__ S():S(1), x(2) {} };

// union_two_init: only one member of a union can be initialised
union U { int a; float b; __device__ U():a(1), b(2) {} };

// default_arg_order: a parameter after one with a default argument needs one too
__device__ void f(int a = 1, int b) {}

// default_arg_redef: is given a default argument twice
__device__ void f(int a = 1); __device__ void f(int a = 1) {}

// op_arity: has the wrong number of operands
struct S { __device__ int operator+(int, int) {return 1;} };

// op_nonclass: needs an operand of a class or enumeration type
__device__ int operator+(int, int) {return 1;}

// static_const_fn: has no object, so it cannot have qualifiers
struct S { static __device__ void f() const {} };

// free_const_fn: has no object, so it cannot have qualifiers
__device__ void f() const {}

// enum_overflow: 1000 does not fit the underlying type of
enum E:char{a = 1000};
__global__ void k(E e) {}

// bitfield_zero: has a name, so its width cannot be zero
struct S { int a:0; };
__global__ void k(S s) {}

// union_ref: r' cannot be a reference
union U { int& r; };
__global__ void k(U*u) { u->r = 1; }

// explicit_spec_late: is used before it is defined
template<class T> __device__ int f() {return 1;} __device__ int g() {return f<int>();} template<> __device__ int f<int>() {return 2;}

// class_spec_late: is used before it is defined
template<class T> struct S{int a;}; __device__ int g() {return sizeof(S<int>);} template<> struct S<int>{char b;};

// auto_before_def: is used before it is defined
__device__ auto f();
__global__ void k(int*p) { *p = f(); } __device__ auto f() {return 1;}

// ctor_name: this names the constructor of
struct S{};
__global__ void k() { S::S s; }

// wrong_tag: was not declared with
struct S{};
__global__ void k() { union S s; }

// enum_tag: was not declared with
struct S{};
__global__ void k() { enum S s; }

// typedef_tag: was not declared with
typedef int T;
__global__ void k() { struct T s; }

// fallthrough_place: is allowed only in a switch
__global__ void k() { [[fallthrough]]; }

// address_of_consteval: is consteval, so it has no address
consteval int one() { return 1; }
__global__ void k(int (**out)()) { *out = one; }

// instance_of_unreached_function: has no member
template <class T> __device__ int size(T t) { return t.size(); }
__device__ int unused() { return size(1); }

// anonymous_union_repeats_local: is declared twice
__global__ void k() { int i; union { int i; }; }

// constant_incremented: cannot write to the __constant__
__constant__ int c; __global__ void k() { c++; }

// constant_written_unreached: cannot write to the __constant__
__constant__ int c; inline __host__ __device__ void d() { c = 1; }

// constant_written_in_dead_code: cannot write to the __constant__
__constant__ int c; __global__ void k() { if (0) c = 1; }

// address_of_builtin_member: has no address
struct I { unsigned x; }; extern const I __attribute__((device_builtin)) threadIdx;
__global__ void k(const void **p) { *p = &threadIdx.x; }

// shared_initialised_unreached: cannot have an initialiser
__shared__ int x = 1;

// shared_constructed: cannot have a constructor that does something
struct S { int a; __device__ S() : a(1) {} }; __shared__ S x;

// shared_destroyed: cannot have a destructor that does something
struct S { int a; __device__ ~S() { a = 1; } }; __shared__ S x;

// shared_reference: cannot be a reference
__global__ void k(int *p) { __shared__ int &x; *p = x; }

// shared_const: needs an initialiser
__global__ void k(int *p) { const __shared__ int x; *p = x; }

// shared_binding: a structured binding cannot be __shared__
struct S { int a, b; }; __global__ void k() { __shared__ auto [a, b] = S{1, 2}; }

// device_binding: a structured binding cannot be __device__
struct S { int a, b; }; __device__ auto [a, b] = S{1, 2};

// shared_address_as_initialiser: which is no constant
__shared__ int x; __device__ int *p = &x;

// managed_address_as_initialiser: which is no constant
__managed__ int x; __global__ void k() { static int *p = &x; *p = 1; }

// managed_const: cannot be 'const'
const __managed__ int x[2] = {1, 2};

// managed_reference: cannot be a reference
__device__ int g; __managed__ int &x = g;

// managed_constant: cannot also be __shared__ or __constant__
__managed__ __constant__ int x;

// managed_destroyed: cannot have a destructor that does something
struct S { int a; __device__ ~S() { a = 1; } }; __managed__ S x;

// device_thread_local: cannot be thread-local
thread_local __device__ int x;

// thread_local_unreached: cannot use the thread-local variable
inline __device__ void f() { thread_local int x; }

// static_local_destroyed: cannot have a destructor that does something
struct S { int a; __device__ ~S() { a = 1; } }; __device__ int f() { static S s; return s.a; }

// constant_local_initialised_late: an initialiser that is no constant
__global__ void k(int *p) { static __constant__ int x = *p; *p = x; }

// kernel_declared_with_result: must return void
__global__ int k();

// kernel_constexpr: cannot be 'constexpr'
template <class T> __global__ constexpr void k() {}

// kernel_rvalue_reference: cannot have a parameter of type
__global__ void k(int &&x) {}

// kernel_va_list: cannot have a parameter of type
__global__ void k(__builtin_va_list x) {}

// kernel_template_variadic: declared with '...'
template <class T> __global__ void k(T, ...) {}

// kernel_method: a member that is not static
struct S { template <class T> __global__ void k() {} };

// kernel_operator: cannot be an operator
struct S {}; __global__ void operator+(S, S) {}

// kernel_parameters_too_large: a launch can pass
struct B { char a[40000]; }; __global__ void k(B) {}

// device_main: 'main' cannot be
__device__ int main() {}

// kernel_defined_unmarked: both with and without __global__
__global__ void k(); void k() {}

// kernel_instantiated_for_device: both with and without __global__
template <class T> __global__ void k() {} template __device__ void k<int>();

// kernel_called_unreached: cannot be called
__global__ void j() {} __host__ __device__ void d() { j(); }

// kernel_called_in_dead_code: cannot be called
__global__ void j() {} __global__ void k() { if (0) j(); }

// launch_bounds_on_device_function: only a __global__ function can have __launch_bounds__
__launch_bounds__(32) __device__ void f() {}

// launch_bounds_and_registers: cannot have both
__global__ __launch_bounds__(32) __attribute__((maxnreg(32))) void f() {}

// empty_cluster: positive sizes
__global__ __attribute__((cluster_dims(0, 1, 1))) void f() {}

// grid_constant_redeclared: other __grid_constant__ parameters
__global__ void k(const __grid_constant__ int a); __global__ void k(const int a) {}

// grid_constant_mutable_object: can be __grid_constant__
struct S { int a; }; __global__ void k(__grid_constant__ S a) {}

// host_overrides_device_unreached: is a host function, but overrides a __device__ one
struct B { __device__ virtual void f(); }; struct M : B {}; struct D : M { void f(); };

// device_overrides_both: overrides a __host__ __device__ one
struct B { __host__ __device__ virtual ~B(); }; struct O { struct D : B { __device__ ~D(); }; };

// both_overrides_host: overrides a host one
struct B { virtual void f() = 0; }; template <class> struct D; template <> struct D<int> : B { __host__ __device__ void f(); };

// host_call_in_dead_code: is a host function
void h(); template <class T> __device__ void d() { if (sizeof(T) == 1) h(); } __global__ void k() { d<int>(); }

// host_call_through_implicit_member: is a host function
struct S { S(); }; struct T { S s; }; __device__ void d() { T t; }

// host_call_in_explicit_instance: is a host function
void h(); template <class T> struct S { __device__ void d() { h(); } }; template struct S<int>;

// host_call_in_specialisation: is a host function
void h(); template <class T> __device__ void d(); template <> __device__ void d<int>() { h(); }

// host_object_unreached: is a host variable
struct S { int a; } g; inline __device__ int d() { return g.a; } __device__ int e() { return d(); }

// throw_in_dead_code: cannot use exceptions
__global__ void d() { if (0) throw 1; }

// asm_input_is_object: must be a number or a pointer
struct S { int a; }; __global__ void k(S *p) { asm volatile("// %0" :: "r"(*p)); }

// asm_output_is_array: must be a number or a pointer
__global__ void k(int *p) { int a[1]; asm("mov.u32 %0, 1;" : "=r"(a)); *p = a[0]; }

// asm_output_without_modifier: needs '=' or '+'
__global__ void k(int *p) { asm("mov.u32 %0, 1;" : "r"(*p)); }

// asm_input_with_modifier: cannot have '=' or '+'
__global__ void k(int *p) { asm volatile("// %0" :: "+r"(*p)); }

// template_overrides_host: overrides a host one
struct B { virtual int f(); }; template <int N> struct D : B { __device__ int f() { return N; } };

// template_overrides_device: overrides a __device__ one
struct B { __device__ virtual ~B(); }; template <class T> struct D; template <class T> struct D<T *> : B { ~D(); };
