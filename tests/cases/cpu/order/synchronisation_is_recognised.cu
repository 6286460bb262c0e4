// about: every way of ordering shared memory counts as synchronisation, and threads that wait for each other get on.
// flags: -std=c++17
// expect: run
#include <cstdio>
#define CHECK(call) do { if (cudaError_t e_ = (call)) return printf("line %d: %s\n", __LINE__, cudaGetErrorName(e_)), 1; } while (0)

constexpr int THREADS = 128, BLOCKS = 40;

// Each kernel adds 1 to the sum for each thread.
__global__ void volatile_flag(int* sum) {
  __shared__ int data;
  __shared__ volatile int ready;
  if (threadIdx.x == 0) ready = 0;
  __syncthreads();
  if (threadIdx.x == THREADS - 1) {
    data = 1;
    __threadfence_block();
    ready = 1;
  }
  while (!ready) {}
  __threadfence_block();
  atomicAdd(sum, data);
}

__global__ void lock_within_warps(int* sum) {
  __shared__ int lock, count;
  if (threadIdx.x == 0) lock = count = 0;
  __syncthreads();
  while (atomicCAS(&lock, 0, 1) != 0) {}
  __threadfence_block();
  ++count;
  __threadfence_block();
  atomicExch(&lock, 0);
  __syncthreads();
  if (threadIdx.x == 0) atomicAdd(sum, count);
}

__global__ void warp_synchronous(int* sum) {
  __shared__ int cells[THREADS + 16];
  int t = threadIdx.x;
  cells[t] = 1;
  __syncwarp();
  for (int step = 16; step > 0; step /= 2) {
    int other = t % 32 < step ? cells[t + step] : 0;
    __syncwarp();
    cells[t] += other;
    __syncwarp();
  }
  if (t % 32 == 0) atomicAdd(sum, cells[t]);
}

__global__ void halves_of_a_warp(int* sum) {
  __shared__ char cells[THREADS];
  cells[threadIdx.x] = 1;
  __syncwarp(threadIdx.x % 32 < 16 ? 0xffff : 0xffff0000);
  atomicAdd(sum, cells[threadIdx.x ^ 15]);
}

__global__ void named_barriers(int* sum) {
  __shared__ int cells[THREADS / 2];
  if (threadIdx.x >= THREADS / 2) {
    cells[threadIdx.x - THREADS / 2] = 2;
    asm volatile("bar.arrive 1, 128;" ::: "memory");
  } else {
    asm volatile("bar.sync 1, 128;" ::: "memory");
    atomicAdd(sum, cells[THREADS / 2 - 1 - threadIdx.x]);
  }
}

__global__ void same_value_from_all(int* sum) {
  __shared__ int found;
  if (threadIdx.x == 0) found = 0;
  __syncthreads();
  if (threadIdx.x % 3) found = 1;
  __syncthreads();
  atomicAdd(sum, found);
}

__global__ void peek_then_swap(int* sum) {
  __shared__ int count;
  if (threadIdx.x == 0) count = 0;
  __syncthreads();
  for (int seen = count, found; (found = atomicCAS(&count, seen, seen + 1)) != seen;) seen = found;
  __syncthreads();
  if (threadIdx.x == 0) atomicAdd(sum, count);
}

__global__ void early_exit(int* sum) {
  __shared__ int cells[THREADS];
  if (threadIdx.x >= 40) return (void)atomicAdd(sum, 1);
  cells[threadIdx.x] = 1;
  __syncthreads();
  atomicAdd(sum, cells[39 - threadIdx.x]);
}

__device__ volatile int finished, arrived;

__global__ void after_the_previous_block(int* sum) {
  if (threadIdx.x == 0) while (finished != blockIdx.x) {}
  __syncthreads();
  atomicAdd(sum, 1);
  if (threadIdx.x == 0) finished = blockIdx.x + 1;
}

__global__ void all_blocks_meet(int* sum) {
  if (threadIdx.x == 0) atomicAdd((int*)&arrived, 1);
  while (__syncthreads_or(threadIdx.x == 0 && arrived < BLOCKS)) {}
  atomicAdd(sum, 1);
}

int main() {
  void (*kernels[])(int*) = {volatile_flag, lock_within_warps, warp_synchronous, halves_of_a_warp, named_barriers,
                             same_value_from_all, peek_then_swap, early_exit, after_the_previous_block, all_blocks_meet};
  int *sum, got, index = 0;
  CHECK(cudaMalloc(&sum, sizeof *sum));
  for (auto kernel : kernels) {
    CHECK(cudaMemset(sum, 0, sizeof *sum));
    kernel<<<BLOCKS, THREADS>>>(sum);
    CHECK(cudaMemcpy(&got, sum, sizeof got, cudaMemcpyDeviceToHost));
    if (got != BLOCKS * THREADS) return printf("kernel %d: %d\n", index, got), 1;
    ++index;
  }
  puts("ok");
}
