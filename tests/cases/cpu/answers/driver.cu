// about: the driver API gives the same codes as on an H100, and shares its contexts and objects with the runtime.
// flags: -std=c++17 -w -ldl
// expect: run
#include "table.h"

static const char TEXT[] = ".version 8.0\n.target sm_90\n.address_size 64\n.visible .global .u32 cell;\n"
                           ".visible .entry one(.param .u64 a, .param .u32 b) .maxntid 64 { ret; }";
static char own[4096];
static int number;
static unsigned flags;
static size_t size;
static void *p, *pinned;
static CUdeviceptr device, managed, address;
static CUcontext context, current;
static CUmodule module;
static CUfunction function;
static CUstream stream;

static void start() { DRIVER(cuInit)(0), DRIVER(cuDevicePrimaryCtxRetain)(&context, 0), DRIVER(cuCtxSetCurrent)(context); }

static void contexts() {
  auto is_active = [] { return THEN(DRIVER(cuDevicePrimaryCtxGetState)(0, &flags, &number), number); };
  ROW(DRIVER(cuDeviceGetCount)(&number));
  ROW(DRIVER(cuCtxGetCurrent)(&current));
  ROW(DRIVER(cuMemAlloc)(&device, 8));
  ROW(DRIVER(cuDriverGetVersion)(&number));
  EACH((1, 0), DRIVER(cuInit)(x));
  EACH((-1, 0, 1), DRIVER(cuDeviceGet)(&number, x));
  ROW(THEN(DRIVER(cuCtxGetCurrent)(&current), !current));
  ROW(DRIVER(cuMemAlloc)(&device, 8));
  ROW(DRIVER(cuCtxPopCurrent)(&current));
  ROW(DRIVER(cuStreamCreate)(&stream, 0));
  ROW(DRIVER(cuStreamSynchronize)(nullptr));
  ROW(DRIVER(cuModuleLoadData)(&module, TEXT));
  ROW(DRIVER(cuDevicePrimaryCtxRelease)(0));
  ROW(is_active());
  ROW((cudaGetDevice(&number), is_active()));
  ROW(THEN(DRIVER(cuDevicePrimaryCtxRetain)(&context, 0), is_active()));
  ROW(THEN(DRIVER(cuCtxGetCurrent)(&current), !current));
  ROW((cudaFree(nullptr), DRIVER(cuCtxGetCurrent)(&current), current == context));
  ROW(THEN(DRIVER(cuCtxGetApiVersion)(context, &flags), flags));
  ROW(THEN(DRIVER(cuCtxGetFlags)(&flags), flags));
  ROW(DRIVER(cuCtxDestroy)(context));
  EACH((3, 1 << 16, 0), DRIVER(cuCtxCreate)(&current, nullptr, x, 0));
  ROW(DRIVER(cuMemAlloc)(&device, 8));
  ROW(DRIVER(cuCtxDestroy)(current));
  ROW(THEN(DRIVER(cuCtxGetCurrent)(&current), current == context));
  ROW(DRIVER(cuMemFree)(device));
  ROW(DRIVER(cuCtxPushCurrent)(nullptr));
  ROW(THEN(DRIVER(cuDevicePrimaryCtxReset)(0), is_active()));
  ROW(DRIVER(cuMemAlloc)(&device, 8));
  ROW(cudaMalloc(&p, 8));
}

static void memory() {
  start();
  ROW(DRIVER(cuMemAlloc)(&device, 0));
  ROW(DRIVER(cuMemAllocManaged)(&managed, 0, 1));
  ROW(DRIVER(cuMemAllocHost)(&pinned, 0));
  ROW(DRIVER(cuMemHostAlloc)(&pinned, 0, 0));
  ROW(DRIVER(cuMemAllocAsync)(&device, 0, nullptr));
  ROW(DRIVER(cuMemFree)(0));
  ROW(DRIVER(cuMemFreeAsync)(0, nullptr));
  ROW(DRIVER(cuMemFreeHost)(nullptr));
  EACH((0, 2, 4, 16, 32), DRIVER(cuMemAllocPitch)(&device, &size, 8, 8, x));
  DRIVER(cuMemAlloc)(&device, 4096), DRIVER(cuMemAllocHost)(&pinned, 4096), DRIVER(cuMemAllocManaged)(&managed, 4096, 1);
  CUdeviceptr kinds[] = {0, CUdeviceptr(own), device + 8, CUdeviceptr(pinned), managed};
  unsigned long long value;
  for (int attribute : {2, 6, 8, 9, 13, 16}) {
    UP_TO(4, (value = 0, THEN(DRIVER(cuPointerGetAttribute)(&value, CUpointer_attribute(attribute), kinds[x]), value)));
  }
  for (int attribute : {1, 3, 4, 7, 11, 12, 17, 99}) {
    UP_TO(4, (value = 0, THEN(DRIVER(cuPointerGetAttribute)(&value, CUpointer_attribute(attribute), kinds[x]), !!value)));
  }
  for (int which : {2, 4, 9}) {
    CUpointer_attribute attribute = CUpointer_attribute(which);
    UP_TO(4, (value = 0, p = &value, THEN(DRIVER(cuPointerGetAttributes)(1, &attribute, &p, kinds[x]), which == 4 ? !!value : value)));
  }
  UP_TO(4, THEN(DRIVER(cuMemGetAddressRange)(&address, &size, kinds[x]), size));
  UP_TO(4, DRIVER(cuMemcpyHtoD)(kinds[x], own, 8));
  UP_TO(4, DRIVER(cuMemcpyDtoH)(own, kinds[x], 8));
  UP_TO(4, DRIVER(cuMemcpyDtoD)(device + 64, kinds[x], 8));
  UP_TO(4, DRIVER(cuMemsetD32)(device + x, 0, 4));
  EACH((1024, 1025), DRIVER(cuMemsetD32)(device, 0, x));
  EACH((8, 16, 18), DRIVER(cuMemsetD2D32)(device, x, 0, 4, 2));
  CUDA_MEMCPY2D copy = {};
  copy.srcMemoryType = CU_MEMORYTYPE_HOST, copy.srcHost = own, copy.dstMemoryType = CU_MEMORYTYPE_DEVICE, copy.dstDevice = device;
  copy.WidthInBytes = copy.srcPitch = 16, copy.Height = 2;
  EACH((0, 8, 16), (copy.dstPitch = x, DRIVER(cuMemcpy2D)(&copy)));
}

static void modules() {
  start();
  ROW(DRIVER(cuModuleLoadData)(&module, "rubbish"));
  ROW(DRIVER(cuModuleLoadData)(&module, ".version 8.0\n.target sm_90\n.address_size 64\n.entry ("));
  ROW(DRIVER(cuModuleLoadData)(&module, nullptr));
  ROW(DRIVER(cuModuleLoad)(&module, "/no/such/file"));
  ROW(DRIVER(cuModuleLoadData)(&module, TEXT));
  ROW(DRIVER(cuModuleGetFunction)(&function, module, "absent"));
  ROW(DRIVER(cuModuleGetFunction)(&function, nullptr, "one"));
  ROW(DRIVER(cuModuleGetGlobal)(&address, &size, module, "absent"));
  ROW(DRIVER(cuModuleGetFunction)(&function, module, "one"));
  EACH((0, 1, 2, 3, 5, 6, 7, 8, 9, 10, 11, 14, 15, 16), THEN(DRIVER(cuFuncGetAttribute)(&number, CUfunction_attribute(x), function), number + 1));
  void* arguments[] = {own, own};
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, own, CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END};
  auto launch = [&](int threads, int shared, void** a, void** b) { return DRIVER(cuLaunchKernel)(function, 1, 1, 1, threads, 1, 1, shared, nullptr, a, b); };
  EACH((0, 64, 65, 1025), launch(x, 0, arguments, nullptr));
  ROW(launch(1, 50000, arguments, nullptr));
  EACH((0, 8, 12, 16, 64), (size = x, launch(1, 0, nullptr, extra)));
  ROW(launch(1, 0, nullptr, nullptr));
  ROW((size = 12, launch(1, 0, arguments, extra)));
  int blocks;
  EACH((0, 32), THEN(DRIVER(cuOccupancyMaxPotentialBlockSize)(&blocks, &number, function, nullptr, 0, x), number));
  ROW((function = nullptr, launch(1, 0, arguments, nullptr)));
  const char* name;
  EACH((0, 1, 9, 12345), DRIVER(cuGetErrorName)(CUresult(x), &name));
  CUdriverProcAddressQueryResult found;
  ROW(THEN(DRIVER(cuGetProcAddress)("cuAbsent", &p, 13000, 0, &found), found));
  ROW(THEN(DRIVER(cuGetProcAddress)("cuMemAlloc_v2", &p, 13000, 0, &found), found));
}

static void tensor_maps() {
  start(), DRIVER(cuMemAlloc)(&device, 1 << 20);
  struct Tiles {
    int type = 2, rank = 2, offset = 0, interleave = 0, swizzle = 0, promotion = 0, fill = 0;
    cuuint64_t size[6] = {8, 8, 8, 8, 8, 8}, stride[5] = {1024, 8192, 65536, 1 << 20, 1 << 24};
    cuuint32_t box[6] = {8, 2, 2, 2, 2, 2}, step[6] = {1, 1, 1, 1, 1, 1};
  } t;
  auto encode = [&] {
    alignas(128) CUtensorMap map;
    Tiles a = t;
    return t = {}, DRIVER(cuTensorMapEncodeTiled)(&map, CUtensorMapDataType(a.type), a.rank, (char*)device + a.offset, a.size, a.stride, a.box, a.step,
        CUtensorMapInterleave(a.interleave), CUtensorMapSwizzle(a.swizzle), CUtensorMapL2promotion(a.promotion), CUtensorMapFloatOOBfill(a.fill));
  };
  UP_TO(16, (t.type = x, encode()));
  UP_TO(12, (t.type = x, t.box[0] = 16, t.fill = 1, encode()));
  UP_TO(6, (t.rank = x, encode()));
  EACH((8, 16), (t.offset = x, encode()));
  EACH((0, 1, 1ll << 32, (1ll << 32) + 1), (t.size[1] = x, encode()));
  EACH((0, 8, 16, 1ll << 39, 1ll << 40), (t.stride[0] = x, encode()));
  EACH((0, 2, 4, 256, 260), (t.box[0] = x, encode()));
  EACH((0, 256, 257), (t.box[1] = x, encode()));
  EACH((227, 228, 229, 256), (t.box[0] = 256, t.box[1] = x, encode()));
  EACH((0, 8, 9), (t.step[1] = x, encode()));
  EACH((0, 8, 9), (t.step[0] = x, encode()));
  for (int width : {8, 16, 32, 64}) UP_TO(7, (t.box[0] = width, t.swizzle = x, encode()));
  UP_TO(3, (t.interleave = x, encode()));
  UP_TO(11, (t.rank = 3, t.interleave = x / 4, t.swizzle = x % 4, encode()));
  UP_TO(2, (t.rank = 3, t.interleave = x, t.swizzle = 1, t.offset = 16, encode()));
  UP_TO(4, (t.promotion = x, encode()));
}

static void im2col_maps() {
  start(), DRIVER(cuMemAlloc)(&device, 1 << 20);
  struct Columns {
    int rank = 4, channels = 8, pixels = 16, interleave = 0, swizzle = 0, lower[3] = {}, upper[3] = {};
    cuuint64_t size[6] = {8, 8, 6, 8, 8, 8}, stride[5] = {1024, 8192, 65536, 1 << 20, 1 << 24};
    cuuint32_t step[6] = {1, 1, 1, 1, 1, 1};
  } c;
  alignas(128) CUtensorMap map;
  auto encode = [&] {
    Columns a = c;
    return c = {}, DRIVER(cuTensorMapEncodeIm2col)(&map, CU_TENSOR_MAP_DATA_TYPE_UINT32, a.rank, (void*)device, a.size, a.stride, a.lower, a.upper, a.channels,
        a.pixels, a.step, CUtensorMapInterleave(a.interleave), CUtensorMapSwizzle(a.swizzle), CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  };
  UP_TO(6, (c.rank = x, encode()));
  EACH((0, 2, 4, 256, 260), (c.channels = x, encode()));
  EACH((0, 1, 1024, 1025), (c.pixels = x, encode()));
  EACH((227, 228, 229, 1024), (c.channels = 256, c.pixels = x, encode()));
  for (int rank : {3, 4, 5}) EACH((-32769, -32768, -129, -128, -17, -16), (c.rank = rank, c.lower[0] = x, encode()));
  for (int rank : {3, 4, 5}) EACH((15, 16, 127, 128, 32767, 32768), (c.rank = rank, c.upper[0] = x, encode()));
  for (int axis : {0, 1}) EACH((5, 6, 7, 8, 9), (c.lower[axis] = 1, c.upper[axis] = 1 - x, encode()));
  EACH((0, 8, 9), (c.step[1] = x, encode()));
  for (int channels : {8, 16, 64}) UP_TO(4, (c.channels = channels, c.swizzle = x, encode()));
  for (int channels : {2, 4, 8, 16}) UP_TO(7, (c.channels = channels, c.interleave = 1 + x / 4, c.swizzle = x % 4, encode()));
  ROW((encode(), DRIVER(cuTensorMapReplaceAddress)(&map, (char*)device + 64)));
}

static void virtual_memory() {
  constexpr size_t PAGE = 2 << 20;
  start();
  CUmemAllocationProp usual = {CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_HANDLE_TYPE_NONE, {CU_MEM_LOCATION_TYPE_DEVICE, 0}}, wish;
  CUmemGenericAllocationHandle small, large, other;
  unsigned long long access;
  auto allow = [&](CUdeviceptr start, size_t size, int flags, int ordinal = 0) {
    CUmemAccessDesc description = {{CU_MEM_LOCATION_TYPE_DEVICE, ordinal}, CUmemAccess_flags(flags)};
    return DRIVER(cuMemSetAccess)(start, size, &description, 1);
  };
  auto access_at = [&](CUdeviceptr start) { return THEN(DRIVER(cuMemGetAccess)(&access, &usual.location, start), access); };
  ROW(THEN(DRIVER(cuDeviceGetAttribute)(&number, CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, 0), number));
  UP_TO(2, THEN(DRIVER(cuMemGetAllocationGranularity)(&size, &usual, CUmemAllocationGranularity_flags(x)), size));
  EACH((0, 4096, 65536, PAGE), DRIVER(cuMemAddressReserve)(&address, x, 0, 0, 0));
  EACH((1, 3, 4096, 3 * PAGE, 64 * PAGE), THEN(DRIVER(cuMemAddressReserve)(&address, PAGE, x, 0, 0), address % x + address % PAGE));
  EACH((8, 4096), DRIVER(cuMemAddressReserve)(&address, PAGE, 0, x, 0));
  ROW(DRIVER(cuMemAddressReserve)(&address, PAGE, 0, 0, 1));
  EACH((0, 4096, 1ll << 46), DRIVER(cuMemCreate)(&small, x, &usual, 0));
  ROW(DRIVER(cuMemCreate)(&small, PAGE, &usual, 1));
  EACH((0, 2), (wish = usual, wish.type = CUmemAllocationType(x), DRIVER(cuMemCreate)(&small, PAGE, &wish, 0)));
  EACH((-1, 1), (wish = usual, wish.location.id = x, DRIVER(cuMemCreate)(&small, PAGE, &wish, 0)));
  ROW((wish = usual, wish.location.type = CU_MEM_LOCATION_TYPE_INVALID, DRIVER(cuMemCreate)(&small, PAGE, &wish, 0)));
  DRIVER(cuMemAddressReserve)(&address, 8 * PAGE, 0, 0, 0), DRIVER(cuMemCreate)(&small, PAGE, &usual, 0), DRIVER(cuMemCreate)(&large, 2 * PAGE, &usual, 0);
  ROW(THEN(DRIVER(cuMemGetAllocationPropertiesFromHandle)(&wish, small), 10 * wish.type + wish.location.type));
  EACH((0, 4096, PAGE, 3 * PAGE), DRIVER(cuMemMap)(address, x, 0, large, 0));
  ROW(DRIVER(cuMemMap)(address, PAGE, PAGE, large, 0));
  ROW(DRIVER(cuMemMap)(address, PAGE, 0, small, 1));
  ROW(DRIVER(cuMemMap)(address, PAGE, 0, 0, 0));
  EACH((4096, PAGE, 2 * PAGE), DRIVER(cuMemMap)(address + x, 2 * PAGE, 0, large, 0));
  EACH((0, 5 * PAGE), DRIVER(cuMemMap)(address + x, PAGE, 0, small, 0));
  EACH((0, 8, 3 * PAGE), access_at(address + x));
  ROW(DRIVER(cuMemsetD8)(address, 1, 8));
  ROW(DRIVER(cuMemcpyDtoH)(own, address, 8));
  EACH((0, 4096, 2 * PAGE, 4 * PAGE, 3 * PAGE), allow(address, x, 3));
  ROW(allow(address + 2 * PAGE, PAGE, 3));
  EACH((-1, 1), allow(address, PAGE, 3, x));
  UP_TO(4, THEN(allow(address + 5 * PAGE, PAGE, x), access_at(address + 5 * PAGE)));
  ROW(DRIVER(cuMemsetD8)(address + PAGE - 4, 7, 8));
  ROW(THEN(DRIVER(cuMemcpyDtoH)(own, address + PAGE - 2, 4), own[0] + own[3]));
  ROW(THEN(DRIVER(cuMemcpyDtoH)(own, address + 6 * PAGE - 1, 1), own[0]));
  ROW(DRIVER(cuMemsetD8)(address + 3 * PAGE - 4, 7, 8));
  ROW(THEN(DRIVER(cuMemGetAddressRange)(&device, &size, address + 2 * PAGE), (device - address + 10 * size) / PAGE));
  ROW(THEN(DRIVER(cuPointerGetAttribute)(&number, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address), number));
  ROW(DRIVER(cuMemFree)(address));
  ROW(DRIVER(cuMemRelease)(large));
  ROW(THEN(DRIVER(cuMemRetainAllocationHandle)(&other, (char*)address + PAGE + 8), other == large));
  ROW(DRIVER(cuMemRetainAllocationHandle)(&other, (char*)address + 4 * PAGE));
  ROW(DRIVER(cuMemRelease)(large));
  ROW(DRIVER(cuMemAddressFree)(address, 8 * PAGE));
  EACH((0, 4096, PAGE), DRIVER(cuMemUnmap)(address + PAGE, x));
  ROW(DRIVER(cuMemUnmap)(address + 4 * PAGE, PAGE));
  ROW(DRIVER(cuMemUnmap)(address, 3 * PAGE));
  ROW(DRIVER(cuMemsetD8)(address, 1, 8));
  ROW(THEN(DRIVER(cuMemcpyDtoH)(own, address + 6 * PAGE - 1, 1), own[0]));
  ROW(DRIVER(cuMemUnmap)(address + 4 * PAGE, 3 * PAGE));
  ROW(DRIVER(cuMemUnmap)(address + 5 * PAGE, PAGE));
  EACH((PAGE, 8 * PAGE, 8 * PAGE), DRIVER(cuMemAddressFree)(address, x));
  ROW(DRIVER(cuMemRelease)(0));
}

static void batches_of_values() {
  start(), DRIVER(cuMemAllocHost)(&pinned, 64), DRIVER(cuStreamCreate)(&stream, 0);
  auto words = (unsigned long long*)memset(pinned, 0, 64);
  CUstreamBatchMemOpParams batch[3] = {};
  auto set = [&](int index, int operation, int offset, unsigned long long value) {
    batch[index].writeValue = {CUstreamBatchMemOpType(operation), CUdeviceptr(pinned) + offset}, batch[index].writeValue.value64 = value;
  };
  auto run = [&](int count, int flags = 0) { return THEN(DRIVER(cuStreamBatchMemOp)(stream, count, batch, flags), DRIVER(cuStreamSynchronize)(stream), words[1]); };
  set(0, CU_STREAM_MEM_OP_WRITE_VALUE_32, 0, 5), set(1, CU_STREAM_MEM_OP_WAIT_VALUE_32, 0, 4), set(2, CU_STREAM_MEM_OP_WRITE_VALUE_64, 8, 1ll << 40);
  EACH((0, 3), run(x));
  ROW(run(3, 1));
  CUgraph graph;
  CUgraphNode node;
  CUgraphExec executable;
  CUgraphNodeType type;
  CUDA_BATCH_MEM_OP_NODE_PARAMS given = {context, 3, batch}, got;
  auto launch = [&] { return DRIVER(cuGraphLaunch)(executable, stream), THEN(DRIVER(cuStreamSynchronize)(stream), words[1]); };
  DRIVER(cuGraphCreate)(&graph, 0), set(2, CU_STREAM_MEM_OP_WRITE_VALUE_64, 8, 6);
  ROW(THEN(DRIVER(cuGraphAddBatchMemOpNode)(&node, graph, nullptr, 0, &given), DRIVER(cuGraphNodeGetType)(node, &type), type));
  ROW(THEN(DRIVER(cuGraphBatchMemOpNodeGetParams)(node, &got), 10 * got.count + got.paramArray[2].writeValue.value));
  ROW(THEN(DRIVER(cuGraphInstantiateWithFlags)(&executable, graph, 0), launch()));
  ROW((set(2, CU_STREAM_MEM_OP_WRITE_VALUE_64, 8, 7), THEN(DRIVER(cuGraphExecBatchMemOpNodeSetParams)(executable, node, &given), launch())));
  DRIVER(cuStreamBeginCapture)(stream, CU_STREAM_CAPTURE_MODE_GLOBAL), DRIVER(cuStreamWriteValue64)(stream, CUdeviceptr(pinned), 1, 0);
  ROW(THEN(DRIVER(cuStreamEndCapture)(stream, &graph), size = 1, DRIVER(cuGraphGetNodes)(graph, &node, &size), DRIVER(cuGraphNodeGetType)(node, &type), type));
  EACH((0, 3, 6, 99), (set(0, x, 0, 0), run(1)));
  EACH((2, 4), (set(0, CU_STREAM_MEM_OP_WRITE_VALUE_64, x, 0), run(1)));
}

int main(int argc, char**) {
  const char* expected =
#include "driver.inc"
      ;
  return run_sections(argc, expected, {contexts, memory, modules, tensor_maps, im2col_maps, virtual_memory, batches_of_values});
}
