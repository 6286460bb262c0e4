// Prints the release of the NVRTC that it has been given, and the first line of a program's PTX.
#include <dlfcn.h>
#include <nvrtc.h>
#include <stdio.h>
#include <string.h>

int main(void) {
  static char ptx[1 << 16];
  const char *options[] = {"-arch=sm_80"};
  nvrtcProgram program;
  int major, minor;
  size_t cubin_size;
  if (nvrtcVersion(&major, &minor) ||
      nvrtcCreateProgram(&program, "__global__ void k(float *p) { *p = sinf(__shfl_sync(~0u, *p, 1)); }", 0, 0, 0, 0) ||
      nvrtcCompileProgram(program, 1, options) || nvrtcGetCUBINSize(program, &cubin_size) || !cubin_size ||
      nvrtcGetPTX(program, ptx))
    return 1;
  // Some clients ask for the library by this name.
  void *searched = dlopen("libnvrtc.so", RTLD_NOW);
  printf("%d.%d %d %.9s\n", major, minor, searched && dlsym(searched, "nvrtcVersion") == (void *)nvrtcVersion, ptx);
  return 0;
}
