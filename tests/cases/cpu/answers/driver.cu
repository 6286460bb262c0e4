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

int main(int argc, char**) {
  const char* expected =
#include "driver.inc"
      ;
  return run_sections(argc, expected, {contexts, memory, modules, tensor_maps});
}
