// about: an operand that is not evaluated does not excuse the rest of its line.
// expect: error 6 __device__
struct Number { __device__ int operator+(int) { return 1; } };
int main() {
  Number number;
  return (number + 1) + sizeof(number + 2);
}
