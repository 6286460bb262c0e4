// Prints the release of the NVRTC that Windows finds by NVIDIA's name, and the first word of a program's PTX.
#include <nvrtc.h>
#include <stdio.h>
#include <windows.h>

#define CALL(name, ...) ((__typeof__(name) *)GetProcAddress(library, #name))(__VA_ARGS__)

int main(void) {
  static char ptx[1 << 16];
  const char *options[] = {"-arch=sm_80"};
  const char *source = "static_assert(sizeof(long) == 4);\n__global__ void k(float *p) { *p = sinf(*p); }";
  HMODULE library = LoadLibraryA("nvrtc64_130_0.dll");
  nvrtcProgram program;
  int major, minor;
  size_t cubin_size;
  if (!library || CALL(nvrtcVersion, &major, &minor) || CALL(nvrtcCreateProgram, &program, source, 0, 0, 0, 0)) return 2;
  if (CALL(nvrtcCompileProgram, program, 1, options)) return CALL(nvrtcGetProgramLog, program, ptx), puts(ptx), 1;
  if (CALL(nvrtcGetCUBINSize, program, &cubin_size) || !cubin_size || CALL(nvrtcGetPTX, program, ptx)) return 3;
  printf("%d.%d %.9s\n", major, minor, ptx);
}
