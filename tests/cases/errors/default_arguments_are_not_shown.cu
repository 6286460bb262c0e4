// about: a message names a class without the template arguments that were left to their defaults.
// flags: -std=c++17
// expect: error 6 'Matrix<float, 3>' has no member 'transposed'
template <class T, int Rows, int Columns = Rows, class Storage = T[Rows][Columns]> struct Matrix { Storage items; };
__global__ void kernel(Matrix<float, 3> matrix) {
  matrix.transposed();
}
