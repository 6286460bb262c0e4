// flags: -std=c++17 -Xcompiler -finput-charset=ISO-8859-2,-fexec-charset=CP1250,-fwide-exec-charset=UTF-32BE
// expect: run
// This file is in ISO-8859-2. Its literals are converted for the device as for the host.
#include <cstdio>
#include <cstring>

struct Texts { char narrow[8], utf8[8]; wchar_t wide[2]; int letter, size; };
#if '¹' != '\x9a'
#error "the preprocessor converts too"
#endif

__host__ __device__ void fill(Texts *out) { *out = {"¹\u0160\xb9\n" R"(¾)", u8"¹", L"¹", '¾', sizeof "¹¹"}; }
__global__ void kernel(Texts *out) { fill(out); }

int main() {
    Texts host, *device;
    cudaMallocManaged(&device, sizeof *device);
    fill(&host);
    kernel<<<1, 1>>>(device);
    cudaDeviceSynchronize();
    const Texts want = {"\x9a\x8a\xb9\n\x9e", "\xc5\xa1", {0x61010000}, '\x9e', 3};
    puts(memcmp(&host, &want, sizeof want) || memcmp(device, &want, sizeof want) ? "wrong" : "ok");
}
