// since: 14
#include <algorithm>
#include <utility>
#include "check.h"

__global__ void kernel(int one) {
  int two = 2 * one, values[] = {3, one, two};
  CHECK(std::min(one, two) == 1 && std::max(1.5 * one, 0.5) == 1.5);
  CHECK(std::max({one, 7, two}) == 7 && std::minmax(two, one).first == 1);
  CHECK(*std::min_element(values, values + 3) == 1);
  std::swap(values[0], values[2]);
  CHECK(values[0] == 2 && values[2] == 3);
}

int main(int argc, char**) {
  kernel<<<1, 1>>>(argc);
  return finish();
}
