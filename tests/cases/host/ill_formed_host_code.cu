// about: the leniency that libraries need from the host compiler does not extend to other mistakes.
// flags:
// expect: error 7 error
__global__ void kernel(int*) {}

int main(int argc, char**) {
  int* pointer = argc;
  kernel<<<1, 1>>>(pointer);
}
