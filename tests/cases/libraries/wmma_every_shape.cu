// about: every shape, type and layout of nvcuda::wmma multiplies correctly.
// flags: -std=c++17
// expect: run
#include <cstdio>
#include <cuda_bf16.h>
#include <mma.h>

using namespace nvcuda::wmma;

const int stride = 32;
__managed__ int wrong;

__device__ int left(int row, int k) { return (row + 2 * k) % 5; }
__device__ int right(int k, int column) { return (3 * k + column) % 4; }
template <class Layout> __device__ int at(int row, int column) {
  return __is_same(Layout, row_major) ? row * stride + column : column * stride + row;
}

template <int M, int N, int K, class Factor, class Stored, class Addend, class Sum, class LeftLayout, class RightLayout>
__global__ void multiply() {
  __shared__ __align__(32) Stored a[stride * stride], b[stride * stride];
  __shared__ __align__(32) Addend c[stride * stride];
  __shared__ __align__(32) Sum d[stride * stride];
  for (int i = threadIdx.x, j = 0; j < stride; ++j)
    a[at<LeftLayout>(i, j)] = float(left(i, j)), b[at<RightLayout>(i, j)] = float(right(i, j)), c[j * stride + i] = float(i);
  __syncwarp();
  fragment<matrix_a, M, N, K, Factor, LeftLayout> first;
  fragment<matrix_b, M, N, K, Factor, RightLayout> second;
  fragment<accumulator, M, N, K, Addend> addend;
  fragment<accumulator, M, N, K, Sum> sum;
  load_matrix_sync(first, a, stride), load_matrix_sync(second, b, stride), load_matrix_sync(addend, c, stride, mem_col_major);
  mma_sync(sum, first, second, addend);
  store_matrix_sync(d, sum, stride, mem_row_major);
  __syncwarp();
  for (int row = threadIdx.x, column = 0; row < M && column < N; ++column) {
    int wanted = row;
    for (int k = 0; k < K; ++k) wanted += left(row, k) * right(k, column);
    if (float(d[row * stride + column]) != wanted) atomicAdd(&wrong, 1);
  }
}

// Factors of fewer than eight bits, with every bit set.
template <int K, class Factor, int Product> __global__ void multiply_packed() {
  __shared__ __align__(32) int bits[32], d[64];
  bits[threadIdx.x] = -1;
  __syncwarp();
  fragment<matrix_a, 8, 8, K, Factor, row_major> first;
  fragment<matrix_b, 8, 8, K, Factor, col_major> second;
  fragment<accumulator, 8, 8, K, int> sum;
  load_matrix_sync(first, bits, K), load_matrix_sync(second, bits, K), fill_fragment(sum, 1);
  if constexpr (K == 128) bmma_sync(sum, first, second, sum, Product ? experimental::bmmaBitOpAND : experimental::bmmaBitOpXOR);
  else mma_sync(sum, first, second, sum, true);
  store_matrix_sync(d, sum, 8, mem_col_major);
  __syncwarp();
  if (d[2 * threadIdx.x] != 1 + K * Product) atomicAdd(&wrong, 1);
}

template <int M, int N, int K, class... Types> void layouts() {
  multiply<M, N, K, Types..., row_major, col_major><<<1, 32>>>();
  multiply<M, N, K, Types..., col_major, row_major><<<1, 32>>>();
}

template <class... Types> void shapes() { layouts<16, 16, 16, Types...>(), layouts<32, 8, 16, Types...>(), layouts<8, 32, 16, Types...>(); }

int main() {
  shapes<half, half, half, half>(), shapes<half, half, half, float>(), shapes<half, half, float, half>();
  shapes<half, half, float, float>(), shapes<nv_bfloat16, nv_bfloat16, float, float>();
  shapes<signed char, signed char, int, int>(), shapes<unsigned char, unsigned char, int, int>();
  layouts<16, 16, 8, precision::tf32, float, float, float>(), layouts<8, 8, 4, double, double, double, double>();
  multiply_packed<32, experimental::precision::s4, 1><<<1, 32>>>();
  multiply_packed<32, experimental::precision::u4, 225><<<1, 32>>>();
  multiply_packed<128, experimental::precision::b1, 1><<<1, 32>>>();
  multiply_packed<128, experimental::precision::b1, 0><<<1, 32>>>();
  cudaError_t status = cudaDeviceSynchronize();
  status == cudaSuccess && !wrong ? puts("ok") : printf("%s, %d wrong\n", cudaGetErrorName(status), wrong);
}
