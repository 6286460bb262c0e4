// flags:
// expect: error 10 long
// An invalid conversion is an error in a library template too.
#include <cstdio>
#include <algorithm>

int main() {
  long numbers[2] = {5, 6};
  int* pointers[2];
  std::copy(numbers, numbers + 2, pointers);
}
