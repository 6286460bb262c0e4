// about: a device lambda tells its host function's names from members and globals, however they are declared.
// flags: -std=c++17
// expect: run
#include <cstdio>
#include <mutex>

__managed__ int result;
template <class F> __global__ void call(F f) { result = f(); }

namespace deep::inside { void run(); }
namespace near = deep::inside;

struct Ticket { int number; };
struct Unique { int number; Unique(int number) : number(number) {} Unique(Unique&&) = default; };
constexpr int ticket = 0, twice = 0, pointer = 0;

void near::run() {
  Ticket (ticket) = {10};
  int ((twice)) = 200, *(pointer) = nullptr;
  std::mutex lock;
  struct Node;
  struct List { Node* first; } list{};
  call<<<1, 1>>>([=, unique = Unique(3000)] __device__ () -> int {
    struct Guard { int lock; } guard{3};
    return guard.lock + !list.first + ticket.number + twice + unique.number + sizeof pointer;
  });
  struct Node {};
}

int main() {
  near::run();
  cudaDeviceSynchronize();
  puts(result == 3222 ? "ok" : "wrong");
}
