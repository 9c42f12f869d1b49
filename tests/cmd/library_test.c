// Library steps, end to end: on the simulator, and on the stand-ins for the GPU and its libraries.
#include <stdlib.h>

#include "base/file.h"
#include "tests/cmd/program.h"
#include "tests/doubles/cuda/gpu_double.h"

#define ON_SIM "--device", "sim"
#define ON_GPU "--device", "cuda", "--no-screen"

static Setting gpu_with(const char *settings) {
  gpu_double_use(settings);
  return (Setting){.variable =
                       text_format(test_arena, "LD_LIBRARY_PATH=%s", getenv("LD_LIBRARY_PATH"))};
}

static const char *write_kernel(const char *source) {
  return test_write(test_folder(), "k.cu", source);
}

// y[z] = gelu(x[z] w' / 2 + 3 r[z] + bias), in which x has two columns to spare on each side.
static const char *layer_problem(void) {
  const char *folder = test_folder();
  test_write(folder, "problem.json",
             test_json("{'axes': {'m': {'values': [1, 5]}}, 'workloads': [{'m': 5}],"
                       " 'inputs': {'x': {'dtype': 'float32', 'shape': [2, 'm', 11]},"
                       "  'w': {'dtype': 'float32', 'shape': [3, 7]},"
                       "  'r': {'dtype': 'float32', 'shape': [2, 'm', 3]},"
                       "  'bias': {'dtype': 'float32', 'shape': [3]}},"
                       " 'outputs': {'y': {'dtype': 'float32', 'shape': [2, 'm', 3]}}}"));
  test_write(
      folder, "reference.cu",
      "// @launch k<<<2 * m, 3>>>(x, w, r, bias, y)\n"
      "__global__ void k(const float *x, const float *w, const float *r, const float *bias,\n"
      "                  float *y) {\n"
      "  int i = blockIdx.x, j = threadIdx.x;\n"
      "  float v = 3 * r[3 * i + j] + bias[j];\n"
      "  for (int p = 0; p < 7; p++) v += x[11 * i + 2 + p] * w[7 * j + p] / 2;\n"
      "  y[3 * i + j] = v * (1 + tanhf(0.79788456f * (v + 0.044715f * v * v * v))) / 2;\n"
      "}\n");
  return folder;
}

#define X_VIEW "x[2, m, 7] strides(11 * m, 11, 1) offset(2)"

static const char WHOLE[] =
    "// @gemm y[2, m, 3] = gelu(0.5 * " X_VIEW " * w[3, 7].T + 3 * r[2, m, 3] + bias[3])\n";

// The batch is not folded here, as w is the first factor, and the last GEMM works in place.
static const char STAGED[] =
    "// @scratch t float32[2, 3, m]\n"
    "// @scratch one float32[m, m]\n"
    "// @gemm t[2, 3, m] = w[3, 7] * " X_VIEW ".T\n"
    "// @launch start<<<1, 32>>>(r, y, one, m)\n"
    "// @gemm y[2, m, 3] = gelu(1 / 2.0 * one[m, m] * t[2, 3, m].T + bias[3] + 3 * y[2, m, 3])\n"
    "__global__ void start(const float *r, float *y, float *one, int m) {\n"
    "  int i = threadIdx.x;\n"
    "  if (i < 6 * m) y[i] = r[i];\n"
    "  if (i < m * m) one[i] = i / m == i % m;\n"
    "}\n";

TEST(gemms_are_right_and_timed_on_the_simulator) {
  const cJSON *results = parse_json_lines(output_of(
      RUN("eval", layer_problem(), write_kernel(WHOLE), write_kernel(STAGED), ON_SIM, "--json"),
      0));
  const cJSON *whole = results->child, *staged = whole->next;
  assert_near(json_number(whole, "library_share", 0), 1, 1e-9);
  assert_near(json_number(whole, "time_us", 0), 3, 2);
  assert_near(json_number(staged, "library_share", 0), 0.7, 0.2);
}

TEST(gemms_are_right_and_timed_on_a_gpu) {
  const char *problem = layer_problem();
  test_write(problem, "baseline.cu", WHOLE);
  const cJSON *result =
      json_of(RUN_WITH(gpu_with(""), "eval", problem, write_kernel(STAGED), ON_GPU, "--json"), 0);
  double time = json_number(result, "time_us", 0), share = json_number(result, "library_share", 0);
  assert_string_equal(json_string(result, "baseline", ""), "cublas");
  assert_near(json_number(result, "baseline_us", 0), 7, 1e-6);
  assert_near(share * (time - 4 * 0.5), 2 * 6.5, 1e-6); // five kernels, with four gaps
}

TEST(a_batch_may_be_larger_than_a_grid_is_deep) {
  const char *folder = test_folder();
  test_write(folder, "problem.json",
             test_json("{'axes': {'n': {'values': [70000]}}, 'workloads': [{'n': 70000}],"
                       " 'inputs': {'x': {'dtype': 'float32', 'shape': ['n']}},"
                       " 'outputs': {'y': {'dtype': 'float32', 'shape': ['n']}}}"));
  test_write(folder, "reference.cu",
             "// @launch k<<<n / 250, 250>>>(x, y)\n"
             "__global__ void k(const float *x, float *y) {\n"
             "  int i = blockIdx.x * 250 + threadIdx.x;\n"
             "  y[i] = x[i] * x[i];\n"
             "}\n");
  const char *kernel = write_kernel("// @gemm y[n, 1, 1] = x[n, 1, 1] * x[n, 1, 1]\n");
  assert_contains(output_of(RUN_WITH(gpu_with(""), "eval", folder, kernel, ON_GPU), 0), "ok");
}

TEST(a_library_that_fails_blames_the_machine_or_the_step) {
  const char *problem = layer_problem(), *kernel = write_kernel(WHOLE);
  assert_contains(log_of(RUN_WITH(gpu_with("old_cublas"), "eval", problem, kernel, ON_GPU), 3),
                  "it lacks cublasLtCreate");
  assert_contains(output_of(RUN_WITH(gpu_with("no_algorithm"), "eval", problem, kernel, ON_GPU), 1),
                  "k.cu:1: the library has no kernel for this step");
}

TEST(what_a_gemm_reads_must_be_initialised_and_what_it_skips_stays_so) {
  const char *reads =
      write_kernel("// @scratch t float32[3, 7]\n"
                   "// @gemm t[3, 6] strides(7, 1) = w[3, 7] * w[7, 6] strides(2, 1)\n");
  assert_contains(output_of(RUN("eval", layer_problem(), reads, ON_SIM), 1), "do not overlap");
  reads = write_kernel("// @scratch t float32[3, 7]\n"
                       "// @gemm t[3, 6] strides(7, 1) = w[3, 3] * w[3, 6]\n"
                       "// @gemm y[2, m, 3] = " X_VIEW " * t[3, 7].T\n");
  assert_contains(output_of(RUN("eval", layer_problem(), reads, ON_SIM), 1),
                  "k.cu:3: the library reads `t[6]`, which is uninitialised");
}

TEST(tf32_is_rounded_and_passes_only_where_it_is_allowed) {
  const char *problem = layer_problem();
  const char *kernel =
      write_kernel(text_format(test_arena, "%.*s tf32", (int)sizeof WHOLE - 2, WHOLE));
  assert_contains(output_of(RUN("eval", problem, kernel, ON_SIM), 1), "wrong");
  output_of(RUN("eval", problem, kernel, ON_SIM, "--tf32"), 0);
}

TEST(no_libraries_binds_candidates_and_their_prompts_but_not_the_baseline) {
  const char *problem = layer_problem(), *run = new_path("run");
  ModelServer *server = model_server_start(test_arena);
  model_server_add(server, reply_with(test_write(problem, "baseline.cu", WHOLE)));
  model_server_add(server, reply_with(path_join(test_arena, problem, "reference.cu")));
  assert_contains(output_of(RUN("optimize", problem, ON_SIM, "--no-libraries", "--out", run,
                                WITH_MODEL(server), "--budget", "2"),
                            0),
                  "× cuBLAS");
  assert_lacks(model_server_request(server, 0).prompt, "@gemm OUT");
  assert_contains(output_of(RUN("show", run, "1"), 0), "allows no library steps");
  assert_contains(log_of(RUN("optimize", problem, ON_SIM, "--out", run), 2), "--no-libraries");
}

TEST(a_leaderboard_shows_the_share_in_libraries) {
  const char *problem = layer_problem(), *run = new_path("run");
  test_write(problem, "baseline.cu", WHOLE);
  output_of(RUN("optimize", problem, ON_SIM, "--out", run), 0);
  assert_contains(output_of(RUN("show", run, "1"), 0), "(100% in libraries)");
  assert_contains(output_of(RUN("report", run, run, "--format", "md"), 0), "in libraries");
}

// y = 2 · conv(x, f) + bias, with 2 groups, a stride of (2, 1), a padding of (1, 2) and a dilation
// of (1, 2). The transposed one takes those sizes back. The channels come first or last.
static const char CONV_REFERENCE[] =
    "// @launch k<<<1, 1>>>(x, f, bias, y)\n"
    "__device__ int at(int n, int c, int h, int w, int C, int H, int W) {\n"
    "  return %d ? ((n * H + h) * W + w) * C + c : ((n * C + c) * H + h) * W + w;\n"
    "}\n"
    "__global__ void k(const float *x, const float *f, const float *bias, float *y) {\n"
    "  const bool back = %d;\n"
    "  for (int i = 0; i < 2 * 4 * 6 * 3; i++)\n"
    "    if (back) y[at(i / 72, i / 18 %% 4, i / 3 %% 6, i %% 3, 4, 6, 3)] = bias[i / 18 %% 4];\n"
    "  for (int i = 0; i < 2 * 6 * 3 * 5; i++) {\n"
    "    int n = i / 90, o = i / 15 %% 6, p = i / 5 %% 3, q = i %% 5, near = at(n, o, p, q, 6, 3, "
    "5);\n"
    "    if (!back) y[near] = bias[o];\n"
    "    for (int j = 0; j < 2 * 3 * 2; j++) {\n"
    "      int c = j / 6, r = j / 2 %% 3, s = j %% 2, h = 2 * p + r - 1, w = q + 2 * s - 2;\n"
    "      if (h < 0 || h >= 6 || w < 0 || w >= 3) continue;\n"
    "      int far = at(n, o / 3 * 2 + c, h, w, 4, 6, 3);\n"
    "      y[back ? far : near] += 2 * f[at(o, c, r, s, 2, 3, 2)] * x[back ? near : far];\n"
    "    }\n"
    "  }\n"
    "}\n";

static const cJSON *judge_conv(Setting setting, const char *device, bool last, bool back) {
  const char *folder = test_folder(), *wide = "[2, 4, 6, 3]", *narrow = "[2, 6, 3, 5]";
  const char *from = back ? narrow : wide, *to = back ? wide : narrow;
  test_write(folder, "problem.json",
             test_json(text_format(
                 test_arena,
                 "{'workloads': [{}], 'allow': ['unused'], 'inputs': {"
                 " 'x': {'dtype': 'float32', 'shape': %s, 'fill': {'dist': 'normal'}},"
                 " 'f': {'dtype': 'float32', 'shape': [6, 2, 3, 2], 'fill': {'dist': 'normal'}},"
                 " 'bias': {'dtype': 'float32', 'shape': [6], 'fill': {'dist': 'normal'}}},"
                 " 'outputs': {'y': {'dtype': 'float32', 'shape': %s}}}",
                 from, to)));
  test_write(folder, "reference.cu", text_format(test_arena, CONV_REFERENCE, last, back));
  const char *kernel = test_write(
      folder, "baseline.cu",
      text_format(test_arena,
                  "// @conv y%s = 2 * x%s * f[6, 2, 3, 2] + bias[%d] stride(2, 1) padding(1, 2) "
                  "dilation(1, 2) groups 2%s%s\n",
                  to, from, back ? 4 : 6, back ? " transposed" : "", last ? " channels_last" : ""));
  return json_of(RUN_WITH(setting, "eval", folder, kernel, "--device", device, "--json"), 0);
}

TEST(convolutions_are_right_in_both_directions_and_layouts_on_both_devices) {
  for (int back = 0; back < 2; back++) {
    assert_string_equal(json_string(judge_conv((Setting){0}, "sim", back, back), "baseline", ""),
                        "cudnn");
    assert_near(json_number(judge_conv(gpu_with(""), "cuda", !back, back), "time_us", 0), 11.5,
                1e-6);
  }
}
