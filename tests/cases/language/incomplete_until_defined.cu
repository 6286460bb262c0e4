// about: a class is incomplete until its definition, for traits, overloads and casts. Later instantiations see it.
// flags: -std=c++20
// expect: run
#include <cstdio>
#include <type_traits>
#include <utility>

template <class T, class = void> struct is_sized : std::false_type {};
template <class T> struct is_sized<T, std::void_t<decltype(sizeof(T))>> : std::true_type {};
template <class T> concept has_member = requires { typename T::member; };
template <int, class T> constexpr bool measures() { return requires { sizeof(T); }; }
template <class T> __device__ int size_at_the_end(T* object) { return sizeof *object; }
template <class T> struct Announced;

struct Base { int first; };
struct Late;
struct Other;
extern const Late several[];

static_assert(!is_sized<Late>::value && !is_sized<Announced<int>>::value);
static_assert(!has_member<Late>);
constexpr bool was_measured = measures<0, Late>();
enum { was_derived = std::is_convertible_v<Late*, Base*> };
struct Asks : std::bool_constant<measures<1, Late>()> {};

__device__ int choose(Base*) { return 1; }
__device__ int choose(void*) { return 2; }
__device__ int early(Late* pointer) {
  static_assert(!std::is_copy_assignable_v<std::pair<int, Late&>>);
  return choose(pointer) + 10 * size_at_the_end(pointer);
}

struct Outer {
  __device__ static int inner_size() { return is_sized<Inner>::value; }
  struct Inner {};
};

template <class T> struct Announced {};
struct Late : Base { using member = int; int second; };
struct Other {};
__device__ Late late = {{3}, 4};
const Late several[] = {{{5}, 6}, {{7}, 8}};

__global__ void kernel(int* out) {
  static_assert(measures<2, Late>() && is_sized<Other>::value && is_sized<Announced<char>>::value);
  *out = choose(&late) == 1 && early(&late) == 82 && !was_measured && !was_derived && !Asks::value &&
         Outer::inner_size() && sizeof several == 16;
}

int main() {
  int* out;
  cudaMallocManaged(&out, sizeof *out);
  kernel<<<1, 1>>>(out);
  puts(cudaDeviceSynchronize() == cudaSuccess && *out ? "ok" : "wrong");
}
