// ggml's quantised matrix products on sm_90, with one block for each tile. Build it with the flags of the corpus's `ggml`
// set, and with ggml/src/ggml-cuda among the include folders.
#include <mmq.cuh>

#include "../bench.h"

constexpr int ROWS = 4096, COLUMNS = 1024, DEPTH = 4096, TILE_COLUMNS = 128, CAPABILITY = 900;

void ggml_abort(const char* file, int line, const char* message, ...) { FAIL("%s:%d: %s", file, line, message); }

template <ggml_type type> void time_product(const char* name, Buffer<unsigned>& operands, Buffer<float>& out) {
  const auto kernel = mul_mat_q<type, TILE_COLUMNS, false, GGML_PREC_Q8>;
  const ggml_cuda_mmq_config config = ggml_cuda_mmq_get_config(type, TILE_COLUMNS, false, CAPABILITY, GGML_PREC_Q8);
  const int shared_bytes = mmq_get_nbytes_shared(config, CAPABILITY), blocks_in_row = DEPTH / ggml_cuda_type_traits<type>::qk;
  CHECK_CUDA(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes));
  const dim3 tiles(ROWS / config.I, COLUMNS / TILE_COLUMNS), grid = config.stream_k ? dim3(tiles.x * tiles.y) : tiles;
  const uint3 one = init_fastdiv_values(1), depth = init_fastdiv_values(blocks_in_row), across = init_fastdiv_values(tiles.y);
  time_with_checksum<float>(name, out, [&] {
    kernel<<<grid, dim3(32, config.nthreads / 32), shared_bytes>>>(
        reinterpret_cast<const char*>(operands.device), reinterpret_cast<const int*>(operands.device), nullptr, nullptr, out.device, nullptr,
        nullptr, depth, ROWS, COLUMNS, blocks_in_row, COLUMNS, ROWS, one, one, 0, 0, 0, one, one, 0, 0, 0, across);
  });
}

int main() {
  // The mask keeps every scale finite, wherever a format has them.
  Buffer<unsigned> operands(ROWS * DEPTH / 2, [] { return random_bits() & 0x3bff3bff; });
  Buffer<float> out(ROWS * COLUMNS);
  time_product<GGML_TYPE_Q4_0>("ggml_q4_0", operands, out);
  time_product<GGML_TYPE_Q8_0>("ggml_q8_0", operands, out);
  time_product<GGML_TYPE_Q4_K>("ggml_q4_K", operands, out);
  time_product<GGML_TYPE_Q6_K>("ggml_q6_K", operands, out);
}
