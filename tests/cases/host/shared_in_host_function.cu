// about: a host function's variable has no memory space.
// flags:
// expect: error 5 __shared__
int main() {
  __shared__ int tile[4];
  return tile[0];
}
