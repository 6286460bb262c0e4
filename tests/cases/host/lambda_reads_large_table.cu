// about: a table that a lambda for both sides reads only in constant expressions is not copied into its closure.
// flags: -std=c++17
// expect: run
#include <cstdio>
#include <type_traits>

struct Table {
  int values[10000];
  constexpr Table() : values() { values[5] = 50, values[7] = 70; }
  __host__ __device__ constexpr int at(int index) const { return values[index]; }
};
__managed__ int result;
template <class F> __global__ void call(F f) { result = f(); }

int main() {
  constexpr Table table;
  int row[2] = {};
  auto read = [=] __host__ __device__ () {
    static_assert(table.values[5] == 50 && std::is_same_v<decltype((row)), const int (&)[2]>);
    constexpr int first = table.at(7);
    char sized[table.values[5]];
    if constexpr (table.values[0] == 0) return first + std::integral_constant<int, table.values[5]>::value + sizeof sized;
  };
  call<<<1, 1>>>(read);
  cudaDeviceSynchronize();
  puts(result == 170 && read() == 170 ? "ok" : "wrong");
}
