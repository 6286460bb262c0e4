// about: a line that launches a kernel may not call it too, though a host function has its name.
// expect: error 6 <<<
__global__ void step(int) {}
void step(long) {}
int main() {
  step<<<1, 1>>>(1); step(2L); step(3);
}
