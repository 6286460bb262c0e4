// about: a kernel parameter whose size depends on __CUDA_ARCH__ is refused.
// flags:
// expect: error 11 bytes on the host
struct Settings {
#ifdef __CUDA_ARCH__
  int extra;
#endif
  int value;
};

__global__ void kernel(Settings settings, int* out) { *out = settings.value; }

int main() { kernel<<<1, 1>>>(Settings(), nullptr); }
