// about: overload resolution may choose a function that is no kernel for a launch.
// flags:
// expect: error 8 __global__
__global__ void fill(float*) {}
void fill(int*) {}

template <class T> void run(T* cells) {
  fill<<<1, 1>>>(cells);
}
int main() { run<float>(nullptr), run<int>(nullptr); }
