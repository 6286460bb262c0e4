// A half-precision GEMM that CUTLASS builds for sm_90a: TMA, wgmma and specialised warps. Build it with -arch=sm_90a
// -std=c++17 -DNDEBUG --expt-relaxed-constexpr, and CUTLASS's include folder.
#include <cutlass/cutlass.h>
#include <cutlass/gemm/device/gemm_universal_adapter.h>

#include <cutlass/epilogue/collective/collective_builder.hpp>
#include <cutlass/gemm/collective/collective_builder.hpp>
#include <cutlass/gemm/kernel/gemm_universal.hpp>

#include "../bench.h"

namespace gemm = cutlass::gemm;
namespace epilogue = cutlass::epilogue;
using Half = cutlass::half_t;
using Rows = cutlass::layout::RowMajor;
using Columns = cutlass::layout::ColumnMajor;
using Hopper = cutlass::arch::Sm90;
using TensorCores = cutlass::arch::OpClassTensorOp;
using Tile = cute::Shape<cute::_128, cute::_128, cute::_64>;
using Cluster = cute::Shape<cute::_2, cute::_1, cute::_1>;

using Epilogue = epilogue::collective::CollectiveBuilder<Hopper, TensorCores, Tile, Cluster, epilogue::collective::EpilogueTileAuto, float, float,
                                                         float, Rows, 4, float, Rows, 4, epilogue::TmaWarpSpecializedCooperative>::CollectiveOp;
using Stages = gemm::collective::StageCountAutoCarveout<sizeof(Epilogue::SharedStorage)>;
using MainLoop = gemm::collective::CollectiveBuilder<Hopper, TensorCores, Half, Rows, 8, Half, Columns, 8, float, Tile, Cluster, Stages,
                                                     gemm::KernelTmaWarpSpecializedCooperative>::CollectiveOp;
using Product = gemm::device::GemmUniversalAdapter<gemm::kernel::GemmUniversal<cute::Shape<int, int, int>, MainLoop, Epilogue>>;

int main() {
  constexpr int SIDE = 4096;
  const auto next = [] { return Half::bitcast(random_bits() & 0xbbff); };
  Buffer<Half> a(SIDE * SIDE, next), b(SIDE * SIDE, next);
  Buffer<float> out(SIDE * SIDE);
  const cute::Stride<int64_t, cute::_1, int64_t> stride(SIDE, {}, 0);
  const Product::Arguments arguments{
      gemm::GemmUniversalMode::kGemm, {SIDE, SIDE, SIDE}, {a.device, stride, b.device, stride}, {{1, 0}, out.device, stride, out.device, stride}};
  Buffer<char> workspace(Product::get_workspace_size(arguments) + 1);
  Product product;
  if (product.initialize(arguments, workspace.device) != cutlass::Status::kSuccess) FAIL("CUTLASS refuses the arguments");
  time_with_checksum<float>("cutlass_gemm", out, [&] {
    if (product.run() != cutlass::Status::kSuccess) FAIL("the product did not start");
  });
}
