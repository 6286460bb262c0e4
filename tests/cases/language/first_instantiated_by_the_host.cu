// about: a class keeps the meaning that host code first gave it, although no kernel reaches that code.
// expect: run
#include <cstdio>
#include <string>
#include <vector>

struct Tag {};
template <class T> short storage(T);
template <class T> struct Cells { decltype(storage(T{})) first, second; };

static std::string describe() {
  std::vector<Cells<Tag>> all(1);
  return std::to_string(sizeof all[0].first);
}

long long storage(Tag);

template <class C> __global__ void kernel(C* cells) { cells->second = 5; }

int main() {
  Cells<Tag>* cells;
  cudaMallocManaged(&cells, 64);
  cudaMemset(cells, 0, 64);
  kernel<<<1, 1>>>(cells);
  cudaDeviceSynchronize();
  puts(cells->second == 5 && describe() == "2" ? "ok" : "wrong");
}
