// expect: run
// flags: -std=c++17
// Pointers to members have the host's sizes, and those to data its values.
#include <cstdio>
#define BOTH __host__ __device__

struct Late;
struct Early { int Late::*data; int (Late::*function)(); };
struct Late { char first; int value = 1; BOTH int get() { return value; } };
struct Single { int value = 2; BOTH int get() { return value; } };
struct Dynamic { int value = 3; BOTH virtual int get() { return value; } };
struct Multiple : Single, Dynamic { int value = 4; BOTH int get() override { return value; } };
struct Virtual : Single, virtual Dynamic { int value = 5; BOTH int get() override { return value; } };
struct Further : Late, Virtual { int value = 6; BOTH int get() override { return value; } };

template <class C> struct Pointers {
  char before;
  int C::*data, C::*null;
  int (C::*null_function)();
  char after;
};

template <class C, class Base> BOTH int use(Pointers<C> given) {
  C object;
  static constexpr int C::*constant = &C::value, C::*none = nullptr;
  int C::*inherited = &Base::value, (C::*own)() = &C::get, (C::*of_base)() = &Base::get, C::*zeroed[2] = {};
  int result = sizeof given * 2 + (given.after == 'z');
  const int parts[] = {object.*given.data, !given.null, given.data == constant, given.null == none, !zeroed[1], object.*inherited,
                       !given.null_function, (object.*own)(), (object.*of_base)(), own != nullptr, own == &C::get,
                       object.*static_cast<int Base::*>(inherited), !static_cast<int Base::*>(given.null)};
  for (int part : parts) result = (result * 7 + part) % 1000003;
  return result;
}

template <class C, class Base> __global__ void kernel(int* result, Pointers<C> given, int C::*alone, int C::** back) {
  *result = use<C, Base>(given) + (alone != given.data);
  back[0] = &Base::value, back[1] = nullptr;
}

template <class C, class Base = C> bool agrees() {
  int *result, C::**back;
  cudaMallocManaged(&result, sizeof *result), cudaMallocManaged(&back, 2 * sizeof *back);
  const Pointers<C> given = {'a', &C::value, nullptr, nullptr, 'z'};
  kernel<C, Base><<<1, 1>>>(result, given, &C::value, back);
  return cudaDeviceSynchronize() == cudaSuccess && *result == use<C, Base>(given) && back[0] == &Base::value && !back[1];
}

__global__ void early(int* result, Early given) { *result = Late().*given.data + !given.function; }

int main() {
  int* result;
  cudaMallocManaged(&result, sizeof *result);
  early<<<1, 1>>>(result, {&Late::value, nullptr});
  const bool all[] = {cudaDeviceSynchronize() == cudaSuccess && *result == 2, agrees<Late>(), agrees<Single>(), agrees<Dynamic>(),
                      agrees<Multiple, Single>(), agrees<Multiple, Dynamic>(), agrees<Virtual, Single>(), agrees<Further, Virtual>(),
                      agrees<Further, Late>()};
  for (const bool& holds : all)
    if (!holds) return printf("case %d differs\n", int(&holds - all));
  puts("ok");
}
