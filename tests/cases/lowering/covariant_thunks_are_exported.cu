// about: Other files' vtables name these entries. The symbols are those that nvcc 13.0 defines.
// flags: -rdc=true
// expect: compiles
// ptx-has: _ZTchn16_h16_N5Fixed4selfEv(
// ptx-has: _ZTcv0_n24_v0_n24_N6Shared4selfEv(
// ptx-has: _ZThn16_N5FixedD0Ev(
// ptx-has: _ZN5FixedC2Ev(
struct Base { long value; __device__ virtual Base* self(); __device__ virtual ~Base(); };
struct First { long value; __device__ virtual void other(); };
struct Fixed : First, Base { __device__ Fixed(); __device__ Fixed* self() override; __device__ ~Fixed(); };
struct Shared : virtual Base { __device__ Shared* self() override; };
__device__ Fixed::Fixed() {}
__device__ Fixed::~Fixed() {}
__device__ Fixed* Fixed::self() { return this; }
__device__ Shared* Shared::self() { return this; }
