// Device code that both nvcc 13.0 and clang 22 refuse. Each part is compiled alone, and is headed by its name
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
