// Runs ggml's operators on the GPU and on the CPU, and compares the results.
#include <ggml-alloc.h>
#include <ggml-backend.h>
#include <ggml.h>

#include <cstdio>
#include <functional>
#include <random>
#include <string>
#include <vector>

using Build = std::function<ggml_tensor*(ggml_context*)>;

static ggml_backend_t gpu, cpu;
static int checked, failed;

// Quantised products round their other operand differently on the two back ends.
constexpr double largest_error = 5e-4;
constexpr int largest_index = 16;

static void fill(ggml_tensor* tensor) {
  static std::mt19937 generator;
  std::vector<float> values(ggml_nelements(tensor)), importance(tensor->ne[0], 1);
  for (float& value : values) value = std::uniform_real_distribution<float>(-1, 1)(generator);
  std::vector<char> bytes(ggml_nbytes(tensor));
  if (tensor->type == GGML_TYPE_I32)
    for (size_t i = 0; i < values.size(); ++i) reinterpret_cast<int*>(bytes.data())[i] = i % largest_index;
  else
    ggml_quantize_chunk(tensor->type, values.data(), bytes.data(), 0, ggml_nrows(tensor), tensor->ne[0], importance.data());
  ggml_backend_tensor_set(tensor, bytes.data(), 0, bytes.size());
}

// Keeps the worst squared error of any node, relative to the squared values.
static bool note_error(int, ggml_tensor* got, ggml_tensor* expected, void* worst) {
  if (got->type != GGML_TYPE_F32 || !ggml_is_contiguous(got)) return true;
  std::vector<float> a(ggml_nelements(got)), b(a.size());
  ggml_backend_tensor_get(got, a.data(), 0, ggml_nbytes(got));
  ggml_backend_tensor_get(expected, b.data(), 0, ggml_nbytes(got));
  double error = 0, total = 1e-30;
  for (size_t i = 0; i < a.size(); ++i) error += double(a[i] - b[i]) * (a[i] - b[i]), total += double(b[i]) * b[i];
  if (!(error / total <= *static_cast<double*>(worst))) *static_cast<double*>(worst) = error / total;
  return true;
}

static void check(const std::string& name, const Build& build) {
  ggml_context* context = ggml_init({ggml_tensor_overhead() * 32 + ggml_graph_overhead(), nullptr, true});
  ggml_tensor* result = build(context);
  if (ggml_backend_supports_op(gpu, result)) {
    ggml_cgraph* graph = ggml_new_graph(context);
    ggml_build_forward_expand(graph, result);
    ggml_backend_buffer_t buffer = ggml_backend_alloc_ctx_tensors(context, gpu);
    for (ggml_tensor* each = ggml_get_first_tensor(context); each; each = ggml_get_next_tensor(context, each))
      if (each->op == GGML_OP_NONE) fill(each);
    double error = 0;
    bool ran = ggml_backend_compare_graph_backend(gpu, cpu, graph, note_error, &error, nullptr, 0);
    ++checked;
    if (!ran || !(error < largest_error)) ++failed, std::printf("%s: error %g\n", name.c_str(), error);
    ggml_backend_buffer_free(buffer);
  }
  ggml_free(context);
}

static ggml_tensor* matrix(ggml_context* c, int rows = 48, ggml_type type = GGML_TYPE_F32) {
  return ggml_new_tensor_2d(c, type, 512, rows);
}

static ggml_tensor* indices(ggml_context* c, int count) { return ggml_new_tensor_1d(c, GGML_TYPE_I32, count); }

static void check_products() {
  for (ggml_type type : {GGML_TYPE_F32, GGML_TYPE_F16, GGML_TYPE_BF16, GGML_TYPE_Q4_0, GGML_TYPE_Q4_1, GGML_TYPE_Q5_0,
                         GGML_TYPE_Q5_1, GGML_TYPE_Q8_0, GGML_TYPE_Q2_K, GGML_TYPE_Q3_K, GGML_TYPE_Q4_K, GGML_TYPE_Q5_K,
                         GGML_TYPE_Q6_K, GGML_TYPE_IQ4_NL, GGML_TYPE_IQ4_XS, GGML_TYPE_IQ3_S, GGML_TYPE_MXFP4}) {
    std::string name = ggml_type_name(type);
    for (int columns : {1, 4, 16, 50, 200})
      check("mul_mat " + name, [=](auto c) { return ggml_mul_mat(c, matrix(c, 128, type), matrix(c, columns)); });
    check("get_rows " + name, [=](auto c) { return ggml_get_rows(c, matrix(c, 32, type), indices(c, 9)); });
  }
}

static void check_attention() {
  for (int size : {64, 80, 128, 256})
    for (int queries : {1, 8, 64})
      check("flash_attn_ext", [=](auto c) {
        auto cache = [=] { return ggml_new_tensor_3d(c, GGML_TYPE_F16, size, 512, 2); };
        auto mask = ggml_new_tensor_2d(c, GGML_TYPE_F16, 512, 64);
        return ggml_flash_attn_ext(c, ggml_new_tensor_3d(c, GGML_TYPE_F32, size, queries, 8), cache(), cache(), mask, 0.1f, 0, 0);
      });
}

static void check_the_rest() {
  for (auto unary : {ggml_gelu, ggml_silu, ggml_relu, ggml_tanh, ggml_exp, ggml_sqr, ggml_sin, ggml_soft_max, ggml_sum,
                     ggml_sum_rows, ggml_mean, ggml_swiglu, ggml_cumsum})
    check("unary", [=](auto c) { return unary(c, matrix(c)); });
  for (auto binary : {ggml_add, ggml_sub, ggml_mul, ggml_out_prod})
    check("binary", [=](auto c) { return binary(c, matrix(c), matrix(c)); });
  for (auto norm : {ggml_norm, ggml_rms_norm, ggml_l2_norm}) check("norm", [=](auto c) { return norm(c, matrix(c), 1e-5f); });
  for (int mode : {0, GGML_ROPE_TYPE_NEOX})
    check("rope", [=](auto c) { return ggml_rope(c, ggml_new_tensor_3d(c, GGML_TYPE_F32, 128, 4, 7), indices(c, 7), 128, mode); });
  check("transpose", [](auto c) { return ggml_cont(c, ggml_transpose(c, matrix(c))); });
  check("concat", [](auto c) { return ggml_concat(c, matrix(c), matrix(c), 1); });
  check("conv_2d", [](auto c) {
    auto image = ggml_new_tensor_3d(c, GGML_TYPE_F32, 20, 20, 8);
    return ggml_conv_2d(c, ggml_new_tensor_4d(c, GGML_TYPE_F16, 3, 3, 8, 4), image, 1, 1, 1, 1, 1, 1);
  });
}

int main() {
  gpu = ggml_backend_init_by_type(GGML_BACKEND_DEVICE_TYPE_GPU, nullptr);
  cpu = ggml_backend_init_by_type(GGML_BACKEND_DEVICE_TYPE_CPU, nullptr);
  if (!gpu) return std::puts("no GPU"), 1;
  check_products();
  check_attention();
  check_the_rest();
  std::printf("%d of %d checks agree\n", checked - failed, checked);
  return failed != 0;
}
