// about: every way of ordering global memory counts as synchronisation, and harmless overlaps are no races.
// flags: -std=c++17 -lineinfo
// expect: run
#include <cooperative_groups.h>
#include <cstdio>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/semaphore>
#define CHECK(call) do { if (cudaError_t e_ = (call)) return printf("line %d: %s\n", __LINE__, cudaGetErrorName(e_)), 1; } while (0)

constexpr int THREADS = 96, BLOCKS = 12, ALL = THREADS * BLOCKS;
using Flag = cuda::atomic_ref<int, cuda::thread_scope_device>;

// Each kernel adds 1 to the sum for each thread. The cells start as zeros.
__global__ void last_block_sums_and_resets(int* sum, int* cells) {
  __shared__ bool is_last;
  int& tickets = cells[ALL];
  cells[blockIdx.x * THREADS + threadIdx.x] = 1;
  __threadfence();
  __syncthreads();
  if (threadIdx.x == 0) is_last = atomicInc((unsigned*)&tickets, BLOCKS) == BLOCKS - 1;
  __syncthreads();
  if (!is_last) return;
  for (int i = threadIdx.x; i < ALL; i += THREADS) atomicAdd(sum, cells[i]);
  if (threadIdx.x == 0) tickets = 0;
}

__global__ void full_count_is_swapped_for_zero(int* sum, int* cells) {
  cells[blockIdx.x * THREADS + threadIdx.x] = 1;
  __syncthreads();
  if (threadIdx.x == 0) __threadfence(), atomicAdd(&cells[ALL], 1);
  if (blockIdx.x != BLOCKS - 1) return;
  while (threadIdx.x == 0 && atomicCAS(&cells[ALL], BLOCKS, 0) != BLOCKS) {}
  __syncthreads();
  int own = 0;
  for (int i = threadIdx.x; i < ALL; i += THREADS) own += cells[i];
  atomicAdd(sum, own);
}

__global__ void one_fence_after_the_barrier(int* sum, int* cells) {
  cells[blockIdx.x * THREADS + threadIdx.x] = 1;
  __syncthreads();
  if (threadIdx.x == 0) {
    __threadfence();
    atomicAdd(&cells[ALL], 1);
    while (*(volatile int*)&cells[ALL] < BLOCKS) {}
    __threadfence();
  }
  __syncthreads();
  atomicAdd(sum, cells[ALL - 1 - blockIdx.x * THREADS - threadIdx.x]);
}

// A GPU keeps these in order without a fence of the reader's, since they go past its multiprocessor's cache.
__global__ void uncached_reads_after_a_flag(int* sum, int* cells) {
  float* floats = (float*)cells + ALL + 8;
  cells[blockIdx.x * THREADS + threadIdx.x] = 1;
  if (threadIdx.x == 0) floats[blockIdx.x] = 1;
  __threadfence();
  __syncthreads();
  if (threadIdx.x == 0) for (atomicAdd(&cells[ALL], 1); __ldcg(&cells[ALL]) < BLOCKS;) __threadfence_block();
  __syncthreads();
  atomicAdd(sum, ((volatile int*)cells)[ALL - 1 - blockIdx.x * THREADS - threadIdx.x] * int(__ldcg(floats + threadIdx.x % BLOCKS)));
}

__global__ void tested_before_the_atomic(int* sum, int* cells) {
  if (threadIdx.x > cells[0]) atomicMax(&cells[0], threadIdx.x);
  if (cells[1 + threadIdx.x % 4] < ALL) atomicAdd(&cells[1 + threadIdx.x % 4], 1), atomicAdd(sum, 1);
}

__global__ void relaxed_between_fences(int* sum, int* cells) {
  if (threadIdx.x != 0) return;
  while (Flag(cells[1]).load(cuda::memory_order_relaxed) != blockIdx.x) __nanosleep(20);
  cuda::atomic_thread_fence(cuda::memory_order_acquire, cuda::thread_scope_device);
  *sum += THREADS;
  cuda::atomic_thread_fence(cuda::memory_order_release, cuda::thread_scope_device);
  Flag(cells[1]).store(blockIdx.x + 1, cuda::memory_order_relaxed);
}

__device__ cuda::binary_semaphore<cuda::thread_scope_device> semaphore(1);

__global__ void under_a_semaphore(int* sum, int*) {
  if (threadIdx.x % 32 != 0) return;
  semaphore.acquire();
  *sum += 32;
  semaphore.release();
}

__global__ void within_block_and_warp(int* sum, int* cells) {
  int* own = cells + blockIdx.x * THREADS;
  own[threadIdx.x] = 2;
  __syncthreads();
  int other = own[THREADS - 1 - threadIdx.x];
  __syncthreads();
  own[threadIdx.x] = other - 1;
  __syncwarp();
  atomicAdd(sum, own[threadIdx.x ^ 31]);
}

__global__ void block_scope_in_own_block(int* sum, int* cells) {
  atomicAdd_block(&cells[blockIdx.x], 1);
  __syncthreads();
  if (threadIdx.x == 0) atomicAdd(sum, cells[blockIdx.x]);
}

__global__ void neighbouring_bytes(int* sum, int* cells) {
  char* byte = (char*)cells + threadIdx.x * BLOCKS + blockIdx.x;
  *(volatile char*)byte = 1;
  atomicAdd(sum, *byte);
}

__global__ void clamped_duplicates(int* sum, int* cells) {
  int i = min(blockIdx.x * THREADS + threadIdx.x, 100u);
  cells[i] = i + 1;
  cells[200 + threadIdx.x] = threadIdx.x + 1;
  atomicAdd(sum, 1);
}

__global__ void tiles_of_eight(int* sum, int* cells) {
  auto tile = cooperative_groups::tiled_partition<8>(cooperative_groups::this_thread_block());
  int i = blockIdx.x * THREADS + threadIdx.x;
  cells[i] = 1;
  tile.sync();
  int value = cells[i ^ 7];
  for (int by = 4; by > 0; by /= 2) value += tile.shfl_down(value, by);
  if (tile.thread_rank() == 0) atomicAdd(sum, value);
}

__global__ void wait_with_a_time_limit(int* sum, int* cells) {
  for (long long start = clock64(); !*(volatile int*)cells && clock64() - start < 100000;) {}
  for (int tries = 0; !*(volatile int*)cells && tries < 200; ++tries) __nanosleep(10);
  atomicAdd(sum, 1);
}

int main() {
  void (*kernels[])(int*, int*) = {last_block_sums_and_resets, one_fence_after_the_barrier, relaxed_between_fences, under_a_semaphore,
                                   within_block_and_warp, block_scope_in_own_block, neighbouring_bytes, clamped_duplicates,
                                   uncached_reads_after_a_flag, tested_before_the_atomic, tiles_of_eight, wait_with_a_time_limit,
                                   full_count_is_swapped_for_zero};
  int *sum, *cells, got, index = 0;
  CHECK(cudaMalloc(&sum, sizeof *sum));
  CHECK(cudaMalloc(&cells, 2 * ALL * sizeof *cells));
  for (auto kernel : kernels) {
    CHECK(cudaMemset(sum, 0, sizeof *sum));
    CHECK(cudaMemset(cells, 0, 2 * ALL * sizeof *cells));
    kernel<<<BLOCKS, THREADS>>>(sum, cells);
    CHECK(cudaMemcpy(&got, sum, sizeof got, cudaMemcpyDeviceToHost));
    if (got != ALL) return printf("kernel %d: %d\n", index, got), 1;
    ++index;
  }
  puts("ok");
}
