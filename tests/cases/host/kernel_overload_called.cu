// about: overload resolution may choose a kernel for a call.
// flags:
// expect: error 10 <<<
namespace lib {
template <class T> __global__ void fill(T*) {}
inline void fill(int* cells) { fill<int><<<1, 1>>>(cells); }
}
struct Solver {
  template <class T> void run(T* cells) {
    if (cells) lib::fill(cells);
  }
};
int main() { Solver().run<int>(nullptr), Solver().run<float>(nullptr); }
