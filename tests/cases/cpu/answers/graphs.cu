// about: captures, graphs and their updates follow the same rules as on an H100, with the same codes.
// flags: -std=c++17 -w -ldl -lpthread
// expect: run
#include "table.h"

#include <functional>
#include <thread>

__device__ int table[4];
__global__ void nothing() {}
__global__ void another() {}

static char own[1 << 14];
static void *p, *device, *pinned, *managed;
static size_t count;
static cudaStream_t stream, second;
static cudaEvent_t event, old_event;
static cudaGraph_t graph, other;
static cudaGraphExec_t replay;
static cudaGraphNode_t node, first, last, nodes[8];
static cudaKernelNodeParams kernel = {(void*)nothing, dim3(1), dim3(1)};
static cudaMemsetParams fill;
static cudaHostNodeParams host = {[](void*) {}};
static cudaMemAllocNodeParams memory;
static const auto GLOBAL = cudaStreamCaptureModeGlobal;

static void prepare() {
  cudaMalloc(&device, 4096), cudaMallocHost(&pinned, 4096), cudaMallocManaged(&managed, 4096);
  cudaStreamCreate(&stream), cudaStreamCreate(&second), cudaEventCreate(&event), cudaEventCreate(&old_event);
  nothing<<<1, 1>>>(), cudaMemcpyToSymbol(table, own, 4), cudaEventRecord(old_event), cudaDeviceSynchronize();
  fill = {device, 0, 0, 4, 4, 1};
  memory.poolProps.allocType = cudaMemAllocationTypePinned, memory.poolProps.location = {cudaMemLocationTypeDevice, 0};
  memory.bytesize = 64;
}

// Makes a call during captures: global in a blocking stream, then in a non-blocking one global, thread-local and relaxed,
// and then global and thread-local with the call in another thread. Each result is the call's code, then 1 if it spoilt the capture.
static void during_captures(const char* text, std::function<int()> call, std::function<void()> before = [] {}) {
  BEGIN(text);
  for (int situation = 0; situation < 6; ++situation) {
    int status, modes[] = {0, 0, 1, 2, 0, 1};
    cudaStreamCreateWithFlags(&stream, situation > 0), cudaStreamCreateWithFlags(&second, 1), cudaEventCreate(&event);
    before();
    cudaStreamBeginCapture(stream, cudaStreamCaptureMode(modes[situation]));
    nothing<<<1, 1, 0, stream>>>(), cudaEventRecord(event, stream);
    if (situation < 4) status = call();
    else std::thread([&] { cudaSetDevice(0), status = call(); }).join();
    PUT(10 * status + (cudaStreamEndCapture(stream, &graph) != cudaSuccess));
    cudaDeviceSynchronize();
  }
}
#define DURING(...) during_captures(#__VA_ARGS__, [&] { return int(__VA_ARGS__); })
#define DURING_AFTER(before, ...) during_captures(#__VA_ARGS__, [&] { return int(__VA_ARGS__); }, [&] { before; })

static void memory_calls_in_captures() {
  prepare();
  cudaArray_t array;
  cudaChannelFormatDesc bytes = cudaCreateChannelDesc<char>();
  cudaPointerAttributes about;
  DURING(cudaMalloc(&p, 8));
  DURING(cudaMallocHost(&p, 8));
  DURING(cudaMallocManaged(&p, 8));
  DURING(cudaMallocArray(&array, &bytes, 4, 4));
  DURING_AFTER(cudaMallocArray(&array, &bytes, 4, 4), cudaFreeArray(array));
  DURING_AFTER(cudaMalloc(&p, 8), cudaFree(p));
  DURING(cudaFree(nullptr));
  DURING_AFTER(cudaMallocHost(&p, 8), cudaFreeHost(p));
  DURING_AFTER(cudaHostUnregister(own), cudaHostRegister(own, 64, 0));
  DURING_AFTER(cudaHostRegister(own, 64, 0), cudaHostUnregister(own));
  cudaHostUnregister(own);
  DURING(cudaMemGetInfo(&count, &count));
  DURING(cudaPointerGetAttributes(&about, device));
  DURING(cudaMemcpy(device, own, 8, cudaMemcpyDefault));
  DURING(cudaMemcpy(own, device, 8, cudaMemcpyDefault));
  DURING(cudaMemcpyToSymbol(table, own, 8));
  DURING(cudaMemset(device, 0, 8));
  DURING(cudaMemsetAsync(device, 0, 8));
  DURING(cudaMemcpyAsync(own, device, 8, cudaMemcpyDefault, stream));
  DURING(cudaMemcpyAsync(own, device, 8, cudaMemcpyDefault, second));
  DURING(cudaMallocAsync(&p, 8, stream));
  DURING(cudaMallocAsync(&p, 8, second));
  DURING_AFTER(cudaMallocAsync(&p, 8, stream), cudaFreeAsync(p, stream));
  DURING_AFTER(cudaMallocAsync(&p, 8, second), cudaFreeAsync(p, second));
  DURING(cudaMemPrefetchAsync(managed, 8, {cudaMemLocationTypeDevice, 0}, 0, stream));
  DURING(cudaStreamAttachMemAsync(stream, managed));
}

static void stream_calls_in_captures() {
  prepare();
  cudaStreamCaptureStatus status;
  cudaStream_t made;
  cudaFuncAttributes about;
  float time;
  unsigned flags;
  int number;
  unsigned long long id;
  DURING(LAUNCH(nothing<<<1, 1>>>()));
  DURING(LAUNCH(nothing<<<1, 1, 0, second>>>()));
  DURING(LAUNCH(nothing<<<1, 2000, 0, stream>>>()));
  DURING(LAUNCH(nothing<<<1, 1, 0, cudaStreamPerThread>>>()));
  DURING(cudaDeviceSynchronize());
  DURING(cudaStreamSynchronize(stream));
  DURING(cudaStreamSynchronize(second));
  DURING(cudaStreamSynchronize(nullptr));
  DURING(cudaStreamQuery(stream));
  DURING(cudaStreamQuery(second));
  DURING(cudaStreamQuery(nullptr));
  DURING(cudaStreamIsCapturing(nullptr, &status));
  DURING(cudaStreamGetFlags(stream, &flags));
  DURING(cudaStreamGetPriority(stream, &number));
  DURING(cudaStreamGetId(stream, &id));
  DURING(cudaStreamCreate(&made));
  DURING(cudaStreamDestroy(second));
  DURING(cudaEventQuery(event));
  DURING(cudaEventSynchronize(event));
  DURING(cudaEventElapsedTime(&time, old_event, event));
  DURING(cudaEventQuery(old_event));
  DURING(cudaEventSynchronize(old_event));
  DURING(cudaEventElapsedTime(&time, old_event, old_event));
  DURING(cudaEventRecord(event, nullptr));
  DURING(cudaEventDestroy(event));
  DURING(cudaStreamWaitEvent(stream, old_event));
  DURING(cudaStreamWaitEvent(stream, old_event, cudaEventWaitExternal));
  DURING(cudaStreamWaitEvent(second, event));
  DURING(cudaStreamWaitEvent(nullptr, event));
  DURING(cudaStreamAddCallback(stream, [](cudaStream_t, cudaError_t, void*) {}, nullptr, 0));
  DURING(cudaLaunchHostFunc(stream, host.fn, nullptr));
  DURING(cudaFuncGetAttributes(&about, nothing));
  DURING(cudaDeviceSetLimit(cudaLimitStackSize, 1024));
  cudaGraphCreate(&other, 0), cudaGraphAddKernelNode(&node, other, nullptr, 0, &kernel), cudaGraphInstantiate(&replay, other);
  DURING(cudaGraphLaunch(replay, stream));
  DURING(cudaGraphLaunch(replay, second));
  DURING(cudaGraphInstantiate(&replay, other));
}

static void captures() {
  prepare();
  cudaStreamCaptureStatus status;
  const cudaGraphNode_t* tails;
  auto state = [&](cudaStream_t of) { return THEN(cudaStreamIsCapturing(of, &status), status); };
  auto begin = [] {
    cudaStreamCreate(&stream), cudaStreamCreate(&second), cudaEventCreate(&event), cudaStreamBeginCapture(stream, GLOBAL);
    nothing<<<1, 1, 0, stream>>>(), cudaEventRecord(event, stream);
  };
  auto edges = [] { return THEN(cudaGraphGetEdges(graph, nullptr, nullptr, nullptr, &count), count); };
  begin();
  ROW((cudaStreamQuery(stream), state(stream)));
  ROW(LAUNCH(nothing<<<1, 1, 0, stream>>>()));
  ROW(cudaEventRecord(event, stream));
  ROW(cudaStreamSynchronize(stream));
  ROW(cudaMalloc(&p, 8));
  ROW(cudaStreamEndCapture(stream, &graph));
  ROW(graph == nullptr);
  ROW(state(stream));
  begin(), cudaStreamWaitEvent(second, event);
  ROW(cudaStreamEndCapture(second, &graph));
  ROW(state(stream));
  ROW(cudaStreamEndCapture(stream, &graph));
  begin(), cudaStreamEndCapture(stream, &graph);
  ROW(cudaEventQuery(event));
  ROW(cudaEventSynchronize(event));
  ROW(cudaStreamWaitEvent(second, event));
  begin(), cudaStreamBeginCapture(second, GLOBAL);
  ROW(cudaStreamWaitEvent(second, event));
  ROW(cudaStreamEndCapture(second, &graph));
  ROW(cudaStreamEndCapture(stream, &graph));
  begin(), cudaStreamWaitEvent(second, event), nothing<<<1, 1, 0, second>>>();
  ROW(cudaStreamEndCapture(stream, &graph));
  ROW(state(second));
  begin(), cudaStreamWaitEvent(second, event), nothing<<<1, 1, 0, second>>>(), cudaEventRecord(event, second), cudaStreamWaitEvent(stream, event);
  ROW(THEN(cudaStreamGetCaptureInfo(stream, &status, nullptr, &graph, &tails, nullptr, &count), count));
  ROW(cudaGraphDestroy(graph));
  ROW(cudaGraphInstantiate(&replay, graph));
  ROW(cudaGraphClone(&other, graph));
  ROW(cudaGraphAddEmptyNode(&node, graph, tails, 1));
  UP_TO(2, THEN(cudaStreamUpdateCaptureDependencies(stream, &node, nullptr, 1, x), (cudaStreamGetCaptureInfo(stream, &status, 0, 0, &tails, 0, &count), count)));
  ROW(cudaStreamEndCapture(stream, &graph));
  ROW(cudaStreamUpdateCaptureDependencies(stream, &node, nullptr, 1, 0));
  begin(), cudaStreamWaitEvent(second, event), nothing<<<1, 1, 0, second>>>(), cudaEventRecord(event, second), cudaStreamWaitEvent(stream, event);
  ROW((nothing<<<1, 1, 0, stream>>>(), cudaStreamEndCapture(stream, &graph), edges()));
  begin();
  ROW(cudaStreamEndCapture(stream, nullptr));
  ROW(state(stream));
  begin();
  ROW([] { int code; return std::thread([&] { code = cudaStreamEndCapture(stream, &graph); }).join(), code; }());
  ROW(state(stream));
  ROW(cudaStreamEndCapture(stream, &graph));
  ROW(cudaMalloc(&p, 8));
  begin();
  ROW(cudaStreamDestroy(stream));
  ROW(cudaMalloc(&p, 8));
}

// A graph with one node of a type, whose parameters differ by `variant`.
static int add(cudaGraph_t& to, int type, int variant = 0) {
  cudaGraphCreate(&to, 0);
  cudaKernelNodeParams launch = kernel;
  cudaMemsetParams pattern = fill;
  cudaGraph_t child;
  switch (type) {
    case 0: return launch.func = variant ? (void*)another : (void*)nothing, cudaGraphAddKernelNode(&node, to, 0, 0, &launch);
    case 1: return cudaGraphAddMemcpyNode1D(&node, to, 0, 0, device, variant == 2 ? (char*)device + 64 : pinned, 8 << variant, cudaMemcpyDefault);
    case 2: return pattern.width <<= variant, pattern.pitch = 256, pattern.height += variant == 2, cudaGraphAddMemsetNode(&node, to, 0, 0, &pattern);
    case 3: return cudaGraphAddHostNode(&node, to, 0, 0, &host);
    case 4: return add(child, variant == 2 ? 3 : 0, variant), cudaGraphAddChildGraphNode(&node, to, 0, 0, child);
    case 5: return cudaGraphAddEmptyNode(&node, to, 0, 0);
    case 6: return cudaGraphAddEventWaitNode(&node, to, 0, 0, variant ? event : old_event);
    case 7: return cudaGraphAddEventRecordNode(&node, to, 0, 0, variant ? event : old_event);
    default: return cudaGraphAddMemAllocNode(&node, to, 0, 0, &memory);
  }
}

static void building() {
  prepare();
  cudaGraphNodeType type;
  cudaKernelNodeParams launch = kernel;
  cudaMemsetParams pattern;
  cudaMemcpy3DParms copy;
  UP_TO(8, THEN(add(graph, x), THEN(cudaGraphNodeGetType(node, &type), type)));
  UP_TO(8, (add(graph, x), cudaGraphKernelNodeGetParams(node, &launch)));
  UP_TO(8, (add(graph, x), cudaGraphHostNodeSetParams(node, &host)));
  UP_TO(8, (add(graph, x), cudaGraphClone(&other, graph)));
  UP_TO(8, (add(graph, x), cudaGraphCreate(&other, 0), cudaGraphAddChildGraphNode(&first, other, 0, 0, graph)));
  UP_TO(8, (add(graph, x), cudaGraphDestroyNode(node)));
  ROW((add(graph, 1), cudaGraphMemcpyNodeGetParams(node, &copy), 1000 * copy.kind + 100 * copy.extent.depth + 10 * copy.extent.height + copy.extent.width));
  add(other, 5), last = node, add(graph, 5), first = node;
  ROW(cudaGraphAddEmptyNode(&node, graph, &last, 1));
  ROW(cudaGraphAddEmptyNode(&node, graph, nullptr, 1));
  ROW(cudaGraphAddEmptyNode(&node, nullptr, nullptr, 0));
  ROW((nodes[0] = nodes[1] = first, cudaGraphAddEmptyNode(&node, graph, nodes, 2)));
  add(graph, 5), first = node, cudaGraphAddEmptyNode(&last, graph, 0, 0);
  UP_TO(1, cudaGraphAddDependencies(graph, &first, &last, nullptr, 1));
  ROW(cudaGraphAddDependencies(graph, &first, &first, nullptr, 1));
  ROW(cudaGraphAddDependencies(graph, &last, &first, nullptr, 1));
  ROW(cudaGraphInstantiate(&replay, graph));
  UP_TO(1, cudaGraphRemoveDependencies(graph, &last, &first, nullptr, 1));
  EACH((0, 1, 2, 8), THEN(cudaGraphGetNodes(graph, (nodes[7] = first, nodes), &(count = x)), 10 * count + !nodes[7]));
  ROW(cudaGraphGetNodes(graph, nodes, nullptr));
  ROW(cudaGraphGetEdges(graph, nodes, nullptr, nullptr, &(count = 1)));
  ROW(cudaGraphNodeFindInClone(&node, first, other));
  EACH((0, 1024, 1025), (launch = kernel, launch.blockDim = x, cudaGraphAddKernelNode(&node, graph, 0, 0, &launch)));
  ROW((launch = kernel, launch.sharedMemBytes = 50000, cudaGraphAddKernelNode(&node, graph, 0, 0, &launch)));
  ROW((launch = kernel, launch.func = nullptr, cudaGraphAddKernelNode(&node, graph, 0, 0, &launch)));
  UP_TO(8, (pattern = fill, pattern.elementSize = x, cudaGraphAddMemsetNode(&node, graph, 0, 0, &pattern)));
  EACH((0, 1024, 1025), (pattern = fill, pattern.width = x, cudaGraphAddMemsetNode(&node, graph, 0, 0, &pattern)));
  EACH((0, 2), (pattern = fill, pattern.height = x, cudaGraphAddMemsetNode(&node, graph, 0, 0, &pattern)));
  ROW((pattern = fill, pattern.dst = (char*)device + 1, cudaGraphAddMemsetNode(&node, graph, 0, 0, &pattern)));
  ROW((pattern = fill, pattern.elementSize = 1, pattern.value = 256, cudaGraphAddMemsetNode(&node, graph, 0, 0, &pattern)));
  EACH((0, 8, 4097), cudaGraphAddMemcpyNode1D(&node, graph, 0, 0, device, own, x, cudaMemcpyDefault));
  cudaHostNodeParams none = {};
  ROW(cudaGraphAddHostNode(&node, graph, 0, 0, &none));
  ROW(cudaGraphAddEventRecordNode(&node, graph, 0, 0, nullptr));
  add(graph, 0);
  unsigned long long flags;
  EACH((0, 1, 2, 4, 5, 8, 16), THEN(cudaGraphInstantiateWithFlags(&replay, graph, x), (cudaGraphExecGetFlags(replay, &flags), flags)));
  ROW(cudaGraphLaunch(nullptr, stream));
  ROW(cudaGraphDestroy(nullptr));
  ROW(cudaGraphExecDestroy(nullptr));
  ROW((add(graph, 4), cudaGraphChildGraphNodeGetGraph(node, &other), cudaGraphDestroy(other)));
  cudaUserObject_t object;
  UP_TO(1, cudaUserObjectCreate(&object, own, host.fn, 1, x));
  ROW(cudaUserObjectCreate(&object, own, host.fn, 0, 1));
}

static void updates() {
  prepare();
  cudaGraphExecUpdateResultInfo outcome;
  unsigned enabled;
  auto start = [](int type) { add(graph, type), first = node, cudaGraphInstantiate(&replay, graph); };
  auto update = [&] { int code = cudaGraphExecUpdate(replay, other, &outcome); return 100 * code + 10 * outcome.result + !!outcome.errorNode; };
  for (int variant = 0; variant < 3; ++variant) UP_TO(8, (start(x), add(other, x, variant), update()));
  UP_TO(8, (start(0), add(other, x), update()));
  ROW((start(0), add(other, 0), cudaGraphAddEmptyNode(&last, other, 0, 0), update()));
  ROW((start(0), cudaGraphCreate(&other, 0), update()));
  ROW(cudaGraphExecUpdate(replay, graph, nullptr));
  UP_TO(8, (start(x), cudaGraphNodeSetEnabled(replay, first, 0)));
  UP_TO(8, (start(x), THEN(cudaGraphNodeGetEnabled(replay, first, &enabled), enabled)));
  ROW((start(0), cudaGraphNodeSetEnabled(replay, first, 0), add(other, 0), update(), cudaGraphNodeGetEnabled(replay, first, &enabled), enabled));
  UP_TO(8, (start(x), cudaGraphExecKernelNodeSetParams(replay, first, &kernel)));
  ROW((start(0), add(other, 0), cudaGraphExecKernelNodeSetParams(replay, node, &kernel)));
  ROW((start(0), add(other, 0), update(), cudaGraphExecKernelNodeSetParams(replay, node, &kernel)));
  ROW(cudaGraphExecKernelNodeSetParams(replay, first, &kernel));
  void* sources[] = {pinned, own, (char*)device + 64, managed};
  UP_TO(3, (start(1), cudaGraphExecMemcpyNodeSetParams1D(replay, first, device, sources[x], 16, cudaMemcpyDefault)));
  ROW((start(1), cudaGraphExecMemcpyNodeSetParams1D(replay, first, device, pinned, 0, cudaMemcpyDefault)));
  cudaMemsetParams pattern = fill;
  EACH((1, 2), (start(2), pattern.pitch = 256, pattern.height = x, cudaGraphExecMemsetNodeSetParams(replay, first, &pattern)));
  EACH((0, 3), (start(4), add(other, x), cudaGraphExecChildGraphNodeSetParams(replay, first, other)));
}

static void allocations() {
  prepare();
  unsigned long long used;
  auto start = [](int flags) { add(graph, 8), first = node, cudaGraphInstantiateWithFlags(&replay, graph, flags); };
  UP_TO(3, THEN(cudaDeviceGetGraphMemAttribute(0, cudaGraphMemAttributeType(x), &used), used));
  start(0);
  UP_TO(1, cudaGraphLaunch(replay, stream));
  UP_TO(4, THEN(cudaDeviceGetGraphMemAttribute(0, cudaGraphMemAttributeType(x), &used), used));
  ROW(cudaFree(memory.dptr));
  ROW(cudaFree(memory.dptr));
  ROW(cudaGraphLaunch(replay, stream));
  ROW(cudaFreeAsync(memory.dptr, stream));
  cudaDeviceSynchronize(), cudaDeviceGraphMemTrim(0);
  UP_TO(3, THEN(cudaDeviceGetGraphMemAttribute(0, cudaGraphMemAttributeType(x), &used), used));
  cudaGraphExec_t again;
  ROW(cudaGraphInstantiate(&again, graph));
  ROW((cudaGraphExecDestroy(replay), cudaGraphInstantiate(&again, graph)));
  start(cudaGraphInstantiateFlagAutoFreeOnLaunch);
  UP_TO(1, cudaGraphLaunch(replay, stream));
  add(graph, 8), first = node;
  ROW(cudaGraphAddMemFreeNode(&node, graph, &first, 1, device));
  ROW(cudaGraphAddMemFreeNode(&node, graph, nullptr, 0, memory.dptr));
  add(graph, 8), first = node;
  UP_TO(1, cudaGraphAddMemFreeNode(&last, graph, &first, 1, memory.dptr));
  ROW((cudaGraphCreate(&other, 0), cudaGraphAddMemFreeNode(&node, other, nullptr, 0, memory.dptr)));
  ROW((cudaGraphAddEmptyNode(&node, graph, &first, 1), cudaGraphRemoveDependencies(graph, &first, &node, nullptr, 1)));
  start(0), cudaGraphCreate(&other, 0);
  ROW(cudaGraphAddMemFreeNode(&node, other, nullptr, 0, memory.dptr));
  ROW((cudaGraphInstantiate(&again, other), cudaGraphLaunch(replay, stream), cudaGraphLaunch(again, stream)));
  ROW(cudaGraphLaunch(again, stream));
  ROW((memory.bytesize = 0, add(graph, 8)));
  ROW((memory = {}, memory.bytesize = 8, add(graph, 8)));
}

static void conditionals() {
  prepare();
  cudaGraphConditionalHandle handle;
  cudaGraph_t body;
  auto attach = [&](int type, int size) {
    cudaGraphNodeParams parameters = {cudaGraphNodeTypeConditional};
    parameters.conditional = {handle, cudaGraphConditionalNodeType(type), unsigned(size)};
    return THEN(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &parameters), (body = parameters.conditional.phGraph_out[0], 0));
  };
  auto fresh = [&] { return cudaGraphCreate(&graph, 0), cudaGraphConditionalHandleCreate(&handle, graph); };
  for (int type = 0; type < 4; ++type) UP_TO(3, (fresh(), attach(type, x)));
  UP_TO(2, cudaGraphConditionalHandleCreate(&handle, graph, 0, x));
  ROW((fresh(), cudaGraphInstantiate(&replay, graph)));
  UP_TO(1, attach(0, 1));
  ROW(cudaGraphClone(&other, graph));
  ROW(cudaGraphAddHostNode(&first, body, 0, 0, &host));
  ROW(cudaGraphAddEventRecordNode(&first, body, 0, 0, event));
  ROW(cudaGraphAddMemAllocNode(&first, body, 0, 0, &memory));
  ROW(cudaGraphInstantiate(&replay, graph));
  fresh(), attach(0, 1), cudaGraphAddKernelNode(&first, body, 0, 0, &kernel);
  UP_TO(1, cudaGraphInstantiate(&replay, graph));
  ROW((cudaGraphCreate(&other, 0), cudaGraphAddChildGraphNode(&first, other, 0, 0, graph)));
  ROW(cudaGraphInstantiate(&replay, body));
}

static void parameters_of_nodes() {
  prepare();
  cudaEvent_t found;
  cudaHostNodeParams call;
  cudaMemsetParams pattern;
  cudaMemAllocNodeParams block;
  cudaLaunchAttributeValue value = {};
  auto start = [](int type) { add(graph, type), cudaGraphInstantiate(&replay, graph); };
  UP_TO(8, (add(graph, x), cudaGraphEventRecordNodeGetEvent(node, &found)));
  UP_TO(8, (add(graph, x), cudaGraphEventWaitNodeSetEvent(node, event)));
  UP_TO(8, (add(graph, x), cudaGraphHostNodeGetParams(node, &call)));
  UP_TO(8, (add(graph, x), cudaGraphMemsetNodeGetParams(node, &pattern)));
  UP_TO(8, (add(graph, x), THEN(cudaGraphMemAllocNodeGetParams(node, &block), block.bytesize)));
  UP_TO(8, (add(graph, x), cudaGraphMemcpyNodeSetParams1D(node, device, own, 8, cudaMemcpyDefault)));
  UP_TO(8, (add(graph, x), cudaGraphKernelNodeGetAttribute(node, cudaLaunchAttributePriority, &value)));
  UP_TO(8, (start(x), cudaGraphExecEventRecordNodeSetEvent(replay, node, event)));
  UP_TO(8, (start(x), cudaGraphExecHostNodeSetParams(replay, node, &host)));
  UP_TO(16, (add(graph, 0), cudaGraphKernelNodeGetAttribute(node, cudaLaunchAttributeID(x), &value)));
  UP_TO(16, (add(graph, 0), value = {}, cudaGraphKernelNodeSetAttribute(node, cudaLaunchAttributeID(x), &value)));
  EACH((0, 8, 16, 17), cudaGraphAddMemcpyNodeToSymbol(&node, graph, 0, 0, table, own, x, 0, cudaMemcpyDefault));
  UP_TO(4, cudaGraphAddMemcpyNodeFromSymbol(&node, graph, 0, 0, device, table, 8, 0, cudaMemcpyKind(x)));
  ROW((start(1), cudaGraphExecMemcpyNodeSetParams1D(replay, node, pinned, device, 8, cudaMemcpyDeviceToHost)));
  ROW((start(1), cudaGraphExecMemcpyNodeSetParamsToSymbol(replay, node, table, pinned, 8, 0, cudaMemcpyDefault)));
  ROW((start(0), cudaGraphDestroyNode(node), cudaGraphLaunch(replay, stream)));
  ROW((start(4), cudaGraphDestroy(graph), cudaGraphLaunch(replay, stream)));
  ROW((start(0), cudaGraphUpload(replay, stream)));
  ROW(cudaGraphUpload(nullptr, stream));
  ROW((add(graph, 0), first = node, cudaGraphAddEmptyNode(&last, graph, &first, 1), THEN(cudaGraphNodeGetDependencies(last, nodes, nullptr, &(count = 4)), count)));
  ROW(THEN(cudaGraphNodeGetDependentNodes(first, nullptr, nullptr, &(count = 0)), count));
  ROW(cudaGraphKernelNodeCopyAttributes(last, first));
  ROW(cudaGraphDebugDotPrint(graph, "/no/such/folder/graph.dot", 0));
  cudaGraphInstantiateParams wishes = {};
  EACH((0, 1, 2, 4, 8, 16), (wishes = {(unsigned long long)x, stream}, 10 * cudaGraphInstantiateWithParams(&replay, graph, &wishes) + wishes.result_out));
  ROW((add(graph, 3), wishes = {cudaGraphInstantiateFlagDeviceLaunch}, 10 * cudaGraphInstantiateWithParams(&replay, graph, &wishes) + wishes.result_out));
  ROW((cudaGraphCreate(&graph, 0), cudaGraphInstantiate(&replay, graph, cudaGraphInstantiateFlagDeviceLaunch)));
  auto connect = [](int from, int to, cudaGraphEdgeData data) {
    add(graph, from), first = node;
    to == 0 ? cudaGraphAddKernelNode(&last, graph, 0, 0, &kernel) : cudaGraphAddEmptyNode(&last, graph, 0, 0);
    return cudaGraphAddDependencies(graph, &first, &last, &data, 1);
  };
  for (int to : {0, 5}) for (int from : {0, 2}) UP_TO(7, connect(from, to, {(unsigned char)(x % 4), 0, (unsigned char)(x / 4)}));
  ROW(connect(0, 0, {0, 1, 0}));
  ROW((connect(0, 0, {1, 0, 1}), cudaGraphGetEdges(graph, &first, &last, nullptr, &(count = 1))));
  unsigned long long bytes = 0;
  UP_TO(4, cudaDeviceSetGraphMemAttribute(0, cudaGraphMemAttributeType(x), &bytes));
  ROW((bytes = 1, cudaDeviceSetGraphMemAttribute(0, cudaGraphMemAttrUsedMemHigh, &bytes)));
  cudaUserObject_t object;
  cudaUserObjectCreate(&object, own, host.fn, 2, cudaUserObjectNoDestructorSync);
  EACH((0, 1, 1ll << 31), cudaUserObjectRetain(object, x));
  EACH((0, 1), cudaUserObjectRelease(object, x));
  UP_TO(2, cudaGraphRetainUserObject(graph, object, 1, x));
  EACH((0, 1), cudaGraphReleaseUserObject(graph, object, x));
}

static void updates_of_attributes() {
  prepare();
  cudaGraphExecUpdateResultInfo outcome;
  auto update = [&] { int code = cudaGraphExecUpdate(replay, other, &outcome); return 100 * code + outcome.result; };
  auto with = [](cudaGraph_t& to, int id, int setting) {
    cudaLaunchAttributeValue value = {};
    value.clusterDim = {unsigned(setting), id == cudaLaunchAttributeClusterDimension, id == cudaLaunchAttributeClusterDimension};
    kernel.gridDim = 4, add(to, 0), cudaGraphKernelNodeSetAttribute(node, cudaLaunchAttributeID(id), &value);
  };
  for (int id : {cudaLaunchAttributeCooperative, cudaLaunchAttributeClusterDimension, cudaLaunchAttributePriority}) {
    int values[] = {id == cudaLaunchAttributeClusterDimension, id == cudaLaunchAttributePriority ? -1 : id == cudaLaunchAttributeCooperative ? 1 : 2};
    UP_TO(3, (with(graph, id, values[x / 2]), cudaGraphInstantiate(&replay, graph), with(other, id, values[x % 2]), update()));
  }
  void* places[] = {device, pinned, managed, own};
  auto copy = [&](cudaGraph_t& to, int target, int source) {
    cudaGraphCreate(&to, 0), cudaGraphAddMemcpyNode1D(&node, to, 0, 0, places[target], (char*)places[source] + 64, 8, cudaMemcpyDefault);
  };
  for (int before : {0, 1, 3}) UP_TO(15, (copy(graph, 0, before), cudaGraphInstantiate(&replay, graph), copy(other, x / 4, x % 4), update()));
  auto pair = [](cudaGraph_t& to, bool swaps) {
    add(to, 0), first = node, cudaGraphAddKernelNode(&last, to, 0, 0, &kernel);
    nodes[swaps] = first, nodes[!swaps] = last, cudaGraphAddEmptyNode(&node, to, nodes, 2);
  };
  UP_TO(1, (pair(graph, false), cudaGraphInstantiate(&replay, graph), pair(other, x), update()));
}

int main(int argc, char**) {
  const char* expected =
#include "graphs.inc"
      ;
  return run_sections(argc, expected, {memory_calls_in_captures, stream_calls_in_captures, captures, building, updates, allocations, conditionals,
                                       parameters_of_nodes, updates_of_attributes});
}
