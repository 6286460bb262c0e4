// Runs the kernels of kernel.cu from the fatbin that is its argument, and exits with the test's status.
#include <cuda_runtime.h>

#include <fstream>
#include <iterator>
#include <string>

extern "C" {
void **__cudaRegisterFatBinary(void *wrapper);
void __cudaRegisterFatBinaryEnd(void **handle);
void __cudaRegisterFunction(void **handle, const char *key, const char *symbol, const char *name, int limit, void *, void *,
                            void *, void *, void *);
}

int main(int, char **arguments) {
    std::ifstream file(arguments[1], std::ios::binary);
    std::string image(std::istreambuf_iterator<char>(file), {});
    struct {
        int magic, version;
        const void *image, *others;
    } wrapper = {0x466243b1, 1, image.data(), nullptr};
    const char *kernels[] = {"run_test", "report_status"};
    void **handle = __cudaRegisterFatBinary(&wrapper);
    for (const char *name : kernels)
        __cudaRegisterFunction(handle, name, name, name, -1, nullptr, nullptr, nullptr, nullptr, nullptr);
    __cudaRegisterFatBinaryEnd(handle);

    int *status;
    cudaMallocManaged(&status, sizeof *status);
    cudaDeviceSetLimit(cudaLimitStackSize, 1 << 16);
    void *parameters[] = {&status};
    for (const char *name : kernels)
        if (cudaLaunchKernel((const void *)name, 1, 1, parameters, 0, nullptr) != cudaSuccess) return 3;
    return cudaDeviceSynchronize() != cudaSuccess ? 2 : *status != 0;
}
