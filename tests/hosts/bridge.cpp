// A runtime DLL for programs under wine. Wine runs them in a Linux process, so this passes each call on to the CPU run's
// stand-in in that process, in Linux's calling convention. `lookup.c` tells it how to find the functions.
#include <cstdlib>
#include <cuda_runtime_api.h>

template <class Result, class... Arguments> static Result call(const char* name, Arguments... arguments) {
  using Lookup = void* __attribute__((sysv_abi)) (void*, const char*);
  using Function = Result __attribute__((sysv_abi)) (Arguments...);
  auto lookup = reinterpret_cast<Lookup*>(std::strtoull(std::getenv("DLSYM"), nullptr, 16));
  return reinterpret_cast<Function*>(lookup(nullptr, name))(arguments...);
}

using Word = unsigned long long;

// No call of these takes anything but numbers and pointers, and a callee ignores the arguments that it does not have.
#define WORDS(name)                                                                                     \
  extern "C" Word bridged_##name(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word) asm(#name); \
  Word bridged_##name(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j) { \
    return call<Word>(#name, a, b, c, d, e, f, g, h, i, j);                                             \
  }
#include "calls.inc"

extern "C" unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, void* stream) {
  return call<unsigned>(__func__, grid, block, shared, stream);
}

cudaError_t cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments, size_t shared, cudaStream_t stream) {
  return call<cudaError_t>(__func__, kernel, grid, block, arguments, shared, stream);
}
