// Many faults in one program, which is quicker to build. Its argument names one.
// A line that ends in `// NAME: WORDS` must be named by that fault's report, which must have those words.
#include <cstdio>
#include <cuda.h>
#include <cuda_pipeline.h>
#include <string>

#define VOLATILE(cell) (*(volatile int*)(cell))
#define SHARED(pointer) unsigned(__cvta_generic_to_shared(pointer))

__global__ void fill(int* cells, int value) {
  cells[blockIdx.x * blockDim.x + threadIdx.x] = value;  // two_children: race between streams
}

__global__ void reader_lacks_fence(int* data, int* flag) {
  if (blockIdx.x == 0) {
    *data = 5, __threadfence(), VOLATILE(flag) = 1;
    return;
  }
  while (!VOLATILE(flag)) {}
  flag[1] = *data;  // reader_lacks_fence: missing fence
}

__global__ void lock_lacks_fence(int* data, int* lock) {
  while (atomicCAS(lock, 0, 1)) {}
  *data += 1;  // lock_lacks_fence: missing fence
  __threadfence(), atomicExch(lock, 0);
}

__global__ void readers_fence_is_narrow(int* data, int* flag) {
  int seen = 0;
  if (blockIdx.x == 0) *data = 5, __threadfence(), VOLATILE(flag) = 1;
  while (!seen) asm volatile("ld.relaxed.gpu.u32 %0, [%1];" : "=r"(seen) : "l"(flag) : "memory");
  __threadfence_block();
  flag[1 + blockIdx.x] = *data;  // readers_fence_is_narrow: missing fence
}

__global__ void counter_read_early(int* total, int* counter) {
  if (blockIdx.x == 0) atomicAdd(counter, 1);
  else atomicAdd(total, *counter);  // counter_read_early: race on global memory
}

__global__ void vote_is_no_barrier(int* cells, int* out) {
  cells[threadIdx.x] = 1;
  if (__all_sync(__activemask(), *out == 0)) out[1 + threadIdx.x] = cells[31 - threadIdx.x];  // vote_is_no_barrier: race
}

__global__ void source_overwritten(int* data, int* out) {
  __shared__ int staged;
  __pipeline_memcpy_async(&staged, data + blockIdx.x, 4), __pipeline_commit();
  data[blockIdx.x] = 5;  // source_overwritten: missing wait
  __pipeline_wait_prior(0);
  out[blockIdx.x] = staged;
}

__global__ void exit_during_load(int* data, int*) {
  __shared__ int4 staged;
  __shared__ long long full;
  asm volatile("mbarrier.init.shared.b64 [%0], 1; mbarrier.arrive.expect_tx.shared.b64 _, [%0], 16;" ::"r"(SHARED(&full)) : "memory");
  unsigned to = SHARED(&staged), barrier = SHARED(&full);
  asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], 16, [%2];" ::"r"(to), "l"(data), "r"(barrier));  // exit_during_load: missing wait
}

__global__ void wait_counts_its_trips(int* trips, int* flag) {
  while (!VOLATILE(flag)) atomicAdd(trips, 1), __nanosleep(100);  // wait_counts_its_trips: deadlock
}

__global__ void large_alloca(int* data, int*) {
  size_t local;
  asm volatile("alloca.u64 %0, %1, 16;" : "=l"(local) : "l"(*data + 50000ll) : "memory");  // large_alloca: stack overflow
  VOLATILE(__cvta_local_to_generic(local)) = 1;
}

__global__ void local_is_copied_out(int* zeros, int* out) {
  int own[16];
  for (int at = 0; at < 4 + *zeros; ++at) own[at] = at;
  out[threadIdx.x] = own[threadIdx.x % 16];  // local_is_copied_out: uninitialised
}

__global__ void relay(int* cells, int value) { fill<<<1, 32>>>(cells, value); }

__global__ void two_children(int* cells, int*) { relay<<<1, 1>>>(cells, 1 + blockIdx.x); }

__global__ void parent_reads_early(int* cells, int* out) {
  if (blockIdx.x == 1) return;
  fill<<<1, 32>>>(cells, 1);
  *out = cells[7];  // parent_reads_early: race with a child
}

__global__ void child_beside_other_block(int* cells, int* out) {
  if (blockIdx.x == 0) cudaMemcpyAsync(out, cells, 4, cudaMemcpyDeviceToDevice, 0);
  else *cells = 5;  // child_beside_other_block: race with a child
}

__constant__ int weights[32];

__global__ void weigh(int* out) {
  out[threadIdx.x] = weights[threadIdx.x];  // constant_refilled_early: race between streams
}

__global__ void reverse(int* out, cudaTextureObject_t texture) {
  out[threadIdx.x] = tex1Dfetch<int>(texture, 63 - threadIdx.x) + 1;  // texture_in_place: race on global memory
}

__global__ void paint(cudaSurfaceObject_t surface) {
  surf2Dwrite(1 + blockIdx.x, surface, 0, 0);  // surface_from_two_blocks: race on global memory
}

__global__ void touch(int* cell) {
  *cell = 1;  // read_only_mapping: illegal write
}

#define KERNEL(kernel) if (name == #kernel) kernel<<<2, 1>>>(first, second);

int main(int, char** arguments) {
  std::string name = arguments[1];
  int *first, *second, host[32] = {};
  cudaStream_t stream;
  cudaMalloc(&first, 256), cudaMalloc(&second, 256), cudaMemset(first, 0, 256), cudaMemset(second, 0, 256);
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaDeviceSynchronize();
  KERNEL(reader_lacks_fence) KERNEL(lock_lacks_fence) KERNEL(readers_fence_is_narrow) KERNEL(counter_read_early)
  KERNEL(source_overwritten) KERNEL(exit_during_load) KERNEL(wait_counts_its_trips) KERNEL(large_alloca)
  KERNEL(two_children) KERNEL(parent_reads_early) KERNEL(child_beside_other_block)
  if (name == "vote_is_no_barrier") vote_is_no_barrier<<<1, 32>>>(first, second);
  if (name == "local_is_copied_out") local_is_copied_out<<<1, 32>>>(first, second);
  if (name == "constant_refilled_early") {
    weigh<<<1, 32, 0, stream>>>(first);
    cudaMemcpyToSymbol(weights, host, sizeof host);
  } else if (name == "copy_after_free") {
    cudaMallocAsync(&first, 256, stream), cudaFreeAsync(first, stream);
    cudaMemcpyAsync(second, first, 256, cudaMemcpyDefault, stream);  // copy_after_free: use after free
  } else if (name == "texture_in_place") {
    cudaResourceDesc resource = {cudaResourceTypeLinear};
    cudaTextureDesc description = {};
    cudaTextureObject_t texture;
    resource.res.linear = {first, cudaCreateChannelDesc<int>(), 256};
    cudaCreateTextureObject(&texture, &resource, &description, nullptr);
    reverse<<<1, 64>>>(first, texture);
  } else if (name == "surface_from_two_blocks") {
    cudaResourceDesc resource = {cudaResourceTypeArray};
    cudaChannelFormatDesc format = cudaCreateChannelDesc<int>();
    cudaSurfaceObject_t surface;
    cudaMallocArray(&resource.res.array.array, &format, 8, 2, cudaArraySurfaceLoadStore), cudaCreateSurfaceObject(&surface, &resource);
    paint<<<2, 1>>>(surface);
  } else if (name == "read_only_mapping") {
    CUmemAllocationProp properties = {CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_HANDLE_TYPE_NONE, {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
    CUmemAccessDesc access = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READ};
    CUmemGenericAllocationHandle memory;
    CUdeviceptr start;
    cuMemCreate(&memory, 2 << 20, &properties, 0), cuMemAddressReserve(&start, 2 << 20, 0, 0, 0);
    cuMemMap(start, 2 << 20, 0, memory, 0), cuMemSetAccess(start, 2 << 20, &access, 1);
    touch<<<1, 1>>>((int*)start);
  }
  cudaDeviceSynchronize();
  cudaMemcpy(host, second, sizeof host, cudaMemcpyDefault);
  puts("finished");
}
