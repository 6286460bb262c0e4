// about: calls of the runtime within a kernel, updates of a graph by a kernel, and reductions on surfaces answer as on an H100.
// flags: -std=c++17 -w -ldl -rdc=true -lcudadevrt
// expect: run
#include "table.h"

static long long* cells;

// Runs a kernel on cells of -1, and gives one of them, or else the negated status.
template <class... Parameters, class... Arguments>
static long long after(int index, void (*kernel)(long long*, Parameters...), Arguments... arguments) {
  memset(cells, -1, 4096);
  kernel<<<1, 1>>>(cells, arguments...);
  return THEN(cudaDeviceSynchronize(), cells[index]);
}

static unsigned digest() {
  unsigned sum = 0;
  for (int at = 8; at < 4096; ++at) sum = (sum ^ ((unsigned char*)cells)[at]) * 16777619;
  return sum;
}

__global__ void __launch_bounds__(256) child(long long* out) {
  __shared__ int staged[5000];
  staged[threadIdx.x] = 1;
  __syncthreads();
  out[1] = staged[out[0]];
}

#define ANSWER(call, value) (status = (call), *out = status ? -status : (long long)(value))

__global__ void ask(long long* out, int question, int x, int y) {
  int status, number = -7;
  size_t size = 7;
  cudaFuncAttributes attributes;
  cudaFuncCache cache;
  if (question == 0) ANSWER(cudaDeviceGetAttribute(&number, cudaDeviceAttr(x), y), number);
  if (question == 1) ANSWER(cudaDeviceGetLimit(&size, cudaLimit(x)), size);
  if (question == 2) ANSWER(cudaRuntimeGetVersion(&number), number);
  if (question == 3) ANSWER(cudaDeviceGetCacheConfig(&cache), cache);
  if (question == 4) ANSWER(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&number, child, x, y), number);
  if (question == 5) {
    memset(&attributes, -1, sizeof attributes);
    ANSWER(cudaFuncGetAttributes(&attributes, child), ((int*)&attributes)[x]);
  }
  if (question == 6) ANSWER(cudaGetDeviceCount(&number), number);
  out[1] = cudaGetLastError();
}

static void questions() {
  cudaMallocManaged(&cells, 4096);
  EACH((1, 2, 5, 8, 10, 12, 39, 75, 76, 81, 97, 999), after(0, ask, 0, x, 0));
  ROW(after(0, ask, 0, 1, -1));
  ROW(after(1, ask, 0, 999, 0));
  EACH((2, 3, 4, 99), after(0, ask, 1, x, 0));
  ROW((cudaDeviceSetLimit(cudaLimitStackSize, 4096), after(0, ask, 1, 0, 0)));
  ROW(after(0, ask, 2, 0, 0));
  ROW(after(0, ask, 3, 0, 0));
  EACH((0, 32, 256, 1024, 1025), after(0, ask, 4, x, 0));
  EACH((20000, 40000), after(0, ask, 4, 32, x));
  EACH((0, 1, 6, 8, 9, 10, 11, 12), after(0, ask, 5, x, 0));
  ROW(after(0, ask, 6, 0, 0));
}

__global__ void transfer(long long* out, int kind, size_t pitch) {
  char* bytes = (char*)(out + 1);
  for (int at = 0; at < 1024; ++at) bytes[at] = at * 7 + at / 256;
  cudaPitchedPtr to = {bytes + 2048, pitch, 8, 5};
  cudaMemcpy3DParms copy = {};
  copy.srcPtr = {bytes, 24, 24, 4}, copy.srcPos = {3, 1, 2}, copy.dstPtr = to, copy.dstPos = {1, 2, 1};
  copy.extent = {7, 3, 2}, copy.kind = cudaMemcpyDeviceToDevice;
  if (kind == 0) *out = cudaMemcpy2DAsync(to.ptr, pitch, bytes + 1, 24, 7, 3, cudaMemcpyDeviceToDevice, 0);
  if (kind == 1) *out = cudaMemset2DAsync(to.ptr, pitch, 0, 7, 3, 0);
  if (kind == 2) *out = cudaMemcpy3DAsync(&copy, 0);
  if (kind == 3) *out = cudaMemset3DAsync(to, 0, {7, 3, 2}, 0);
}

static void transfers() {
  cudaMallocManaged(&cells, 4096);
  UP_TO(3, THEN(after(0, transfer, x, 16), digest()));
  UP_TO(3, after(0, transfer, x, 4));
}

__global__ void add(long long* out, int amount) { atomicAdd((unsigned long long*)out + 1, amount); }

__global__ void update(long long* out, cudaGraphDeviceNode_t node, int kind) {
  int amount = 100;
  cudaGraphKernelNodeUpdate both[2] = {{node, cudaGraphKernelNodeFieldParam}, {node, cudaGraphKernelNodeFieldGridDim}};
  both[0].updateData.param = {&amount, 8, 4}, both[1].updateData.gridDim = dim3(2, 2);
  if (kind == 0) *out = cudaGraphKernelNodeSetGridDim(node, dim3(3));
  if (kind == 1) *out = cudaGraphKernelNodeSetParam(node, 8, 10);
  if (kind == 2 || kind == 3) *out = cudaGraphKernelNodeSetEnabled(node, kind == 3);
  if (kind == 4) *out = cudaGraphKernelNodeUpdatesApply(both, 2);
}

static void updates_by_kernels() {
  cudaGraph_t graph, clone;
  cudaGraphExec_t executable, second;
  cudaGraphNode_t node;
  cudaStream_t stream;
  size_t count = 1;
  cudaMallocManaged(&cells, 4096), cudaStreamCreate(&stream);
  cudaLaunchAttribute attribute = {cudaLaunchAttributeDeviceUpdatableKernelNode};
  attribute.val.deviceUpdatableKernelNode = {1, nullptr};
  cudaLaunchConfig_t configuration = {1, 1, 0, stream, &attribute, 1};
  ROW(cudaLaunchKernelEx(&configuration, add, cells, 1));
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  ROW(THEN(cudaLaunchKernelEx(&configuration, add, cells, 1), !!attribute.val.deviceUpdatableKernelNode.devNode));
  cudaStreamEndCapture(stream, &graph), cudaGraphGetNodes(graph, &node, &count);
  cudaLaunchAttributeValue value = {};
  ROW(THEN(cudaGraphKernelNodeGetAttribute(node, attribute.id, &value), !memcmp(&value, &attribute.val, 4)));
  ROW(value.deviceUpdatableKernelNode.devNode == attribute.val.deviceUpdatableKernelNode.devNode);
  ROW(cudaGraphClone(&clone, graph));
  ROW(cudaGraphInstantiate(&executable, graph));
  ROW(cudaGraphInstantiate(&second, graph));
  auto sum = [&] { return cells[1] = 0, cudaGraphLaunch(executable, stream), THEN(cudaDeviceSynchronize(), cells[1]); };
  ROW(sum());
  UP_TO(4, THEN(after(0, update, value.deviceUpdatableKernelNode.devNode, x), sum()));
  ROW(cudaGraphDestroyNode(node));
  cudaGraphExecUpdateResultInfo result;
  ROW(cudaGraphExecUpdate(executable, graph, &result));
}

#define REDUCE(form, type) \
  if (which-- == 0) asm volatile("sured." form " [%0, {%1, %2}], %3;" ::"l"(surface), "r"(x), "r"(1), type : "memory");

__global__ void reduce(long long* out, cudaSurfaceObject_t surface, int which, int x) {
  for (int at = 0; at < 16; ++at) surf2Dwrite(at * 0x3456789 - 0x20000000, surface, at % 8 * 4, at / 8);
  __threadfence();
  REDUCE("b.add.2d.u32.zero", "r"(-5)) REDUCE("b.min.2d.u32.clamp", "r"(-5)) REDUCE("b.min.2d.s32.zero", "r"(-5))
  REDUCE("b.max.2d.u32.clamp", "r"(-5)) REDUCE("b.and.2d.b32.zero", "r"(77)) REDUCE("b.or.2d.b32.clamp", "r"(77))
  REDUCE("b.add.2d.u64.clamp", "l"(-5ll)) REDUCE("b.min.2d.s64.zero", "l"(-5ll)) REDUCE("b.max.2d.u64.zero", "l"(-5ll))
  REDUCE("p.add.2d.b32.clamp", "r"(-5)) REDUCE("p.min.2d.b32.zero", "r"(-5)) REDUCE("p.max.2d.b32.zero", "r"(-5))
}

static void surfaces() {
  cudaMallocManaged(&cells, 4096);
  for (auto format : {cudaCreateChannelDesc<unsigned>(), cudaCreateChannelDesc<int>()}) {
    cudaResourceDesc resource = {cudaResourceTypeArray};
    cudaSurfaceObject_t surface;
    cudaMallocArray(&resource.res.array.array, &format, 8, 2, cudaArraySurfaceLoadStore), cudaCreateSurfaceObject(&surface, &resource);
    auto reduced = [&](int which, int x) {
      after(0, reduce, surface, which, x);
      return THEN(cudaMemcpy2DFromArray(cells + 1, 32, resource.res.array.array, 0, 0, 32, 2, cudaMemcpyDefault), digest());
    };
    for (int at : {16, 40, -8}) UP_TO(11, reduced(x, x < 9 ? at : at / 4));
  }
}

int main(int argc, char**) {
  const char* expected =
#include "kernels.inc"
      ;
  return run_sections(argc, expected, {questions, transfers, updates_by_kernels, surfaces});
}
