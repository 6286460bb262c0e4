// about: decltype(auto) of a managed variable is refused, as by nvcc, and does not become a reference.
// flags: -std=c++17
// expect: error 8 decltype(auto)
__managed__ int count;
decltype(auto) refer() { return (count); }
decltype(auto) hide(int count) { return count; }
int main() {
  decltype(auto) copy = count;
  return copy;
}
