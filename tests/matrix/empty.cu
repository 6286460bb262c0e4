#include "check.h"

__global__ void kernel(int) {}

int main(int argc, char**) {
  kernel<<<1, 1>>>(argc);
  return finish();
}
