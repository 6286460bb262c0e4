// since: 11
#include <future>
#include "check.h"

__global__ void kernel(int three) { CHECK(three == 3); }

int main(int argc, char**) {
  std::future<int> later = std::async(std::launch::async, [=] { return argc + 2; });
  kernel<<<1, 1>>>(later.get());
  return finish();
}
