// about: blocks of a cluster hand each other data by st.async, red.async, bulk copies and pointers to their shared memory.
// flags: -std=c++17 -lineinfo
// expect: run
#include <cooperative_groups.h>
#include <cstdio>
#include <cuda/ptx>
#define CHECK(call) do { if (cudaError_t e_ = (call)) return printf("line %d: %s\n", __LINE__, cudaGetErrorName(e_)), 1; } while (0)
#define HOLDS(test) do { if (!(test)) return printf("line %d: %s\n", __LINE__, #test), 1; } while (0)

namespace ptx = cuda::ptx;

__device__ __noinline__ int* own_cell() {
  __shared__ int cell;
  return &cell;
}

__global__ void __cluster_dims__(2, 2, 1) pass(int* out) {
  __shared__ alignas(16) int sent[32], tile[32], copied[32], total;
  __shared__ int* published;
  __shared__ uint64_t full;
  auto cluster = cooperative_groups::this_cluster();
  int t = threadIdx.x, rank = cluster.block_rank(), next = (rank + 1) % 4;
  tile[t] = 1000 * rank + t;
  if (t == 0) {
    total = 0, published = own_cell(), *published = rank;
    ptx::mbarrier_init(&full, 1);
    ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cluster, ptx::space_shared, &full, 3 * sizeof tile);
  }
  ptx::fence_proxy_async();
  cluster.sync();
  uint64_t* barrier = cluster.map_shared_rank(&full, next);
  ptx::st_async(cluster.map_shared_rank(&sent[t], next), 10 * rank + t, barrier);
  ptx::red_async(ptx::op_add, cluster.map_shared_rank(&total, next), rank + 1, barrier);
  if (t == 0) ptx::cp_async_bulk(ptx::space_cluster, ptx::space_shared, cluster.map_shared_rank(copied, next), tile, sizeof tile, barrier);
  while (!ptx::mbarrier_try_wait_parity(ptx::sem_acquire, ptx::scope_cluster, &full, 0)) {}
  int *theirs = *cluster.map_shared_rank(&published, next), *own = out + 8 * (32 * rank + t);
  own[0] = sent[31 - t], own[1] = copied[31 - t], own[2] = total, own[3] = *theirs;
  own[4] = __cluster_query_shared_rank(theirs), own[5] = __isClusterShared(theirs), own[6] = __isCtaShared(theirs);
  own[7] = cluster.map_shared_rank(tile, rank) == tile;
  cluster.sync();
}

int main() {
  int* out;
  CHECK(cudaMallocManaged(&out, 8 * 128 * sizeof *out));
  pass<<<dim3(2, 2), 32>>>(out);
  CHECK(cudaDeviceSynchronize());
  for (int i = 0; i < 128; ++i) {
    int *own = out + 8 * i, before = (i / 32 + 3) % 4, next = (i / 32 + 1) % 4, other = 31 - i % 32;
    HOLDS(own[0] == 10 * before + other && own[1] == 1000 * before + other && own[2] == 32 * (before + 1));
    HOLDS(own[3] == next && own[4] == next);
    HOLDS(own[5] && !own[6]);
    HOLDS(own[7]);
  }
  puts("ok");
}
