// What only a GPU does, end to end on the stand-ins; and `profile` and `doctor` on both devices.
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "tests/cmd/program.h"
#include "tests/doubles/cuda/gpu_double.h"

#define ON_GPU "--device", "cuda", "--no-screen"

static Setting gpu_with(const char *settings) {
  gpu_double_use(settings);
  return (Setting){.variable =
                       text_format(test_arena, "LD_LIBRARY_PATH=%s", getenv("LD_LIBRARY_PATH"))};
}

static const cJSON *first_workload(const cJSON *evaluation) {
  return cJSON_GetArrayItem(json_get(evaluation, "workloads"), 0);
}

static const char *write_problem(const char *json, const char *reference) {
  const char *folder = test_folder();
  test_write(folder, "problem.json", test_json(json));
  test_write(folder, "reference.cu", reference);
  return folder;
}

static const char *write_kernel(const char *source) {
  return test_write(test_folder(), "k.cu", source);
}

static const char SQUARE[] = "// @launch k<<<2, 32>>>(x, y)\n"
                             "__global__ void k(const float *x, float *y) {\n"
                             "  int i = blockIdx.x * 32 + threadIdx.x;\n"
                             "  y[i] = x[i] * x[i];\n"
                             "}\n";

// Of one shape, so that judging it takes few runs.
static const char *square_problem(void) {
  return write_problem("{'axes': {'n': 64}, 'inputs': {'x': {'dtype': 'float32', 'shape': ['n']}},"
                       " 'outputs': {'y': {'dtype': 'float32', 'shape': ['n']}},"
                       " 'workloads': [{}], 'flops': 'n'}",
                       SQUARE);
}

#define SQUARE_ON(settings, command, ...)                                                          \
  RUN_WITH(gpu_with(settings), command, square_problem(), write_kernel(SQUARE), __VA_ARGS__)

TEST(noisy_times_take_more_samples_and_rare_disturbed_ones_are_left_out) {
  const cJSON *result =
      json_of(SQUARE_ON("jitter=8,throttle=4,throttle_period=5", "eval", ON_GPU, "--json"), 0);
  const cJSON *sampling = json_get(first_workload(result), "sampling");
  double samples = json_number(sampling, "samples", 0);
  assert_true(samples > 10 && json_number(result, "noise", 0) > 0);
  assert_near(json_number(sampling, "disturbed", 0), samples / 4, 1);
  assert_true(json_number(sampling, "fastest_us", 0) < json_number(result, "time_us", 0));
  assert_int_equal(cJSON_GetArraySize(json_get(result, "warnings")), 0);
}

TEST(a_shared_gpu_gets_a_warning) {
  assert_contains(output_of(SQUARE_ON("other_processes=1", "eval", ON_GPU), 0),
                  "samples may be too long: another process was using the GPU");
}

TEST(a_warm_cache_is_for_a_gpu) {
  const cJSON *cold = json_of(SQUARE_ON("", "eval", ON_GPU, "--json"), 0);
  const cJSON *warm = json_of(SQUARE_ON("", "eval", ON_GPU, "--json", "--cache", "warm"), 0);
  assert_near(json_number(warm, "time_us", 0), json_number(cold, "time_us", 0) / 2, 0.01);
  assert_contains(output_of(RUN_WITH(gpu_with(""), "doctor", "--cache", "warm"), 0),
                  "GPU, warm cache");
  assert_contains(log_of(SQUARE_ON("", "eval", "--device", "sim", "--cache", "warm"), 2), "a GPU");
}

// The folder of an nvidia-smi that does this, as a variable.
static const char *path_with_nvidia_smi(const char *script) {
  const char *folder = test_folder();
  const char *program =
      test_write(folder, "nvidia-smi", text_format(test_arena, "#!/bin/sh\n%s\n", script));
  assert_int_equal(chmod(program, 0700), 0);
  return text_format(test_arena, "PATH=%s:%s", folder, getenv("PATH"));
}

TEST(clocks_are_locked_on_request_and_given_back) {
  const char *calls = test_write(test_folder(), "calls", "");
  Setting setting = {
      .stand_ins = true,
      .variable = path_with_nvidia_smi(text_format(test_arena, "echo \"$2\" >>'%s'", calls))};
  const char *problem = square_problem(), *kernel = write_kernel(SQUARE);
  output_of(RUN_WITH(setting, "eval", problem, kernel, ON_GPU), 0);
  assert_string_equal(test_read(calls), "");
  assert_contains(output_of(RUN_WITH(setting, "doctor", "--lock-clocks", "900"), 0),
                  "GPU at 900 MHz");
  assert_string_equal(test_read(calls), "--lock-gpu-clocks=900,900\n--reset-gpu-clocks\n");

  setting.variable = path_with_nvidia_smi("echo no permission; exit 4");
  assert_contains(log_of(RUN_WITH(setting, "eval", problem, kernel, "--lock-clocks", "900"), 3),
                  "needs nvidia-smi and root: no permission");
  setting.variable = path_with_nvidia_smi("echo Setting locked GPU clocks is not supported");
  assert_contains(log_of(RUN_WITH(setting, "eval", problem, kernel, "--lock-clocks", "900"), 3),
                  "is not supported");
  assert_contains(
      log_of(RUN("eval", problem, kernel, "--device", "sim", "--lock-clocks", "900"), 2),
      "needs a GPU");
}

TEST(several_gpus_of_one_model_share_the_work) {
  const char *second = write_kernel(SQUARE);
  const char *lines =
      output_of(SQUARE_ON("gpus=2", "eval", second, "--device", "cuda:all", "--json"), 0);
  assert_contains(lines, "\"cuda:0\"");
  assert_contains(lines, "\"cuda:1\"");
  assert_contains(log_of(SQUARE_ON("gpus=3,odd_gpu=2", "eval", "--device", "cuda:1,2"), 2),
                  "name GPUs of one model");
  assert_contains(log_of(SQUARE_ON("", "eval", "--device", "cuda:0,0"), 2), "is no device");
}

TEST(failing_hardware_is_status_3_and_no_verdict) {
  const char *kernel = write_kernel("// @launch doomed<<<1, 1>>>()\n__global__ void doomed() {}");
  Ending ending = RUN_WITH(gpu_with("doom_error=214"), "eval", square_problem(), kernel, ON_GPU);
  assert_contains(log_of(ending, 3), "memory is failing");
  assert_string_equal(ending.out, "");
}

TEST(a_large_update_in_place_is_judged_on_the_gpu) {
  static const char form[] = "// @launch k<<<32, 1024>>>(x)\n"
                             "__global__ void k(float *x) {\n"
                             "  int i = blockIdx.x * 1024 + threadIdx.x;\n"
                             "  x[i] *= i == %d ? 3.01f : 3;\n"
                             "}\n";
  const char *problem = write_problem(
      "{'axes': {}, 'workloads': [{}], 'outputs': {}, 'inputs': {'x': {'dtype': 'float32',"
      " 'shape': [32768], 'inout': true, 'fill': {'dist': 'uniform', 'low': 1, 'high': 2}}}}",
      text_format(test_arena, form, -1));
  const char *text = output_of(RUN_WITH(gpu_with(""), "eval", problem,
                                        write_kernel(text_format(test_arena, form, -2)),
                                        write_kernel(text_format(test_arena, form, 32767)), ON_GPU),
                               1);
  assert_contains(text, "k.cu: ok");
  assert_contains(text, "x[32767]");
}

static const char *large_kernel(const char *value) {
  return text_format(test_arena,
                     "// @launch k<<<32, 1024>>>(x, y)\n"
                     "__global__ void k(const float *x, float *y) {\n"
                     "  int i = blockIdx.x * 1024 + threadIdx.x;\n"
                     "  y[i] = %s;\n"
                     "}\n",
                     value);
}

static Ending judge_large(const char *settings, const char *reference, const char *kernel) {
  const char *problem = write_problem(
      "{'axes': {}, 'workloads': [{}], 'outputs': {'y': {'dtype': 'float32', 'shape': [32768]}},"
      " 'inputs': {'x': {'dtype': 'float32', 'shape': [32768], 'fill': {'dist': 'uniform', 'low': "
      "1, 'high': 2}}},"
      " 'allow': ['unused']}",
      large_kernel(reference));
  return RUN_WITH(gpu_with(settings), "eval", problem, write_kernel(large_kernel(kernel)), ON_GPU);
}

// It is right only thanks to D.
#define STEEP "__sinf(100 * x[i])", "__sinf(100.0002f * x[i])"

TEST(a_large_reference_output_and_its_tolerance_never_reach_the_host) {
  assert_contains(output_of(judge_large("largest_read=65536", STEEP), 0), "k.cu: ok");
}

TEST(reference_outputs_make_way_on_a_gpu_that_is_nearly_full) {
  assert_contains(output_of(judge_large("memory_mib=1", STEEP), 0), "k.cu: ok");
}

TEST(a_large_answer_is_trivial_only_if_all_of_it_is) {
  assert_contains(log_of(judge_large("", "x[i]", "x[i]"), 2), "a copy of an input would pass");
  const char *nearly = "i < 30000 ? x[i] : 0";
  assert_contains(output_of(judge_large("", nearly, nearly), 0), "k.cu: ok");
}

static double cublas_time(const char *settings, const char *shapes, const char *term) {
  const char *source = text_format(test_arena,
                                   "// @launch k<<<2, dim3(4, 3)>>>(a, b, c)\n"
                                   "__global__ void k(const float *a, const float *b, float *c) {\n"
                                   "  int z = blockIdx.x, m = threadIdx.y, n = threadIdx.x;\n"
                                   "  float sum = 0;\n"
                                   "  for (int k = 0; k < 4; k++) sum += %s;\n"
                                   "  c[z * 12 + m * 4 + n] = sum;\n"
                                   "}\n",
                                   term);
  const char *json = text_format(
      test_arena,
      "{'axes': {}, 'workloads': [{}], 'inputs': {'a': {'dtype': 'float32', 'shape': %s},"
      " 'b': {'dtype': 'float32', 'shape': [2, 4, 4]}},"
      " 'outputs': {'c': {'dtype': 'float32', 'shape': [2, 3, 4]}}}",
      shapes);
  Ending ending = RUN_WITH(gpu_with(settings), "eval", write_problem(json, source),
                           write_kernel(source), ON_GPU, "--json");
  return json_number(first_workload(json_of(ending, 0)), "cublas_us", 0);
}

TEST(a_gemm_and_nothing_else_gets_the_time_of_cublas) {
  assert_near(cublas_time("", "[2, 3, 4]", "a[z * 12 + m * 4 + k] * b[z * 16 + k * 4 + n]"), 7, 0);
  assert_near(cublas_time("", "[2, 4, 3]", "a[z * 12 + k * 3 + m] * b[z * 16 + n * 4 + k]"), 7, 0);
  assert_near(cublas_time("", "[2, 3, 4]", "a[z * 12 + m * 4 + k] + b[z * 16 + k * 4 + n]"), 0, 0);
  assert_near(
      cublas_time("old_cublas", "[2, 3, 4]", "a[z * 12 + m * 4 + k] * b[z * 16 + k * 4 + n]"), 0,
      0);
}

TEST(a_gpu_judges_a_launch_that_the_simulator_cannot) {
  const char *kernel =
      write_kernel("// @tensor_map map = x[2, 32] box[1, 32]\n"
                   "// @launch k<<<2, 32>>>(map, x, y) cluster(2)\n"
                   "__global__ void k(const __grid_constant__ CUtensorMap map,\n"
                   "                  const float *x, float *y) {\n"
                   "  int i = blockIdx.x * 32 + threadIdx.x;\n"
                   "  asm volatile(\"{ .reg .b32 w; txq.width.b32 w, [%0]; }\" ::\"l\"(x));\n"
                   "  y[i] = x[i] * x[i];\n"
                   "}\n");
  const char *problem = square_problem();
  assert_contains(output_of(RUN_WITH(gpu_with(""), "eval", problem, kernel), 0), "not screened");
  assert_contains(output_of(RUN("eval", problem, kernel, "--device", "sim"), 1), "unsupported");
}

TEST(a_kernel_includes_from_the_folders_that_are_named_and_no_others) {
  const char *folder = test_folder(), *headers = path_join(test_arena, folder, "headers");
  test_write(headers, "mine/square.h", SQUARE);
  test_write(folder, "secret.h", "the secret");
  const char *text =
      output_of(RUN("eval", square_problem(),
                    write_kernel("// @launch k<<<2, 32>>>(x, y)\n#include <mine/square.h>\n"),
                    write_kernel("// @launch k<<<2, 32>>>(x, y)\n#include <../secret.h>\n"),
                    "--include", headers, "--device", "sim"),
                1);
  assert_contains(text, "k.cu: ok");
  assert_contains(text, "k.cu: compile_error");
  assert_lacks(text, "the secret");
  assert_contains(log_of(SQUARE_ON("", "eval", "--include", "/nowhere"), 2),
                  "/nowhere is no folder");
}

TEST(profile_says_whose_counters_it_shows) {
  const char *text = output_of(SQUARE_ON("", "profile", "--device", "cuda"), 0);
  assert_contains(text, "under the memory roof: 0.125 flops a byte");
  assert_contains(text, "by the GPU's counters for the launch on line 1");
  assert_contains(text, "4    y[i] = x[i] * x[i];");
  Ending refused = SQUARE_ON("profiler_error=35", "profile", "--device", "cuda");
  assert_contains(output_of(refused, 0), "by the simulator's counters");
  assert_contains(refused.out, "-bound when simulated");
  assert_lacks(text, "when simulated");
  assert_contains(refused.log, "NVreg_RestrictProfilingToAdminUsers=0");
  const char *path = new_path("timeline.json");
  const cJSON *result =
      json_of(SQUARE_ON("", "profile", "--device", "sim", "--json", "--timeline", path), 0);
  assert_null(json_get(result, "timeline"));
  assert_near(json_number(json_get(first_workload(result), "launches")->child, "modelled_us", 0),
              json_number(result, "time_us", 0), 1e-9);
  assert_contains(test_read(path), "\"waits for memory, line 4\"");
  assert_contains(test_read(path), "y[i] = x[i] * x[i];");
  assert_near(json_number(json_get(first_workload(result), "roofline"), "bytes_per_second", 0),
              1e6 * 512 / json_number(result, "time_us", 0), 1);
}

TEST(a_search_times_a_new_best_in_turn_with_the_old_and_shows_the_model_its_counters) {
  ModelServer *server = model_server_start(test_arena);
  model_server_add(server, reply_with(KERNEL("good")));
  const char *out = new_path("run");
  output_of(RUN_WITH(gpu_with(""), "optimize", AFFINE, "--out", out, WITH_MODEL(server), "--budget",
                     "1", "--no-seeds", ON_GPU),
            0);
  assert_contains(output_of(RUN("show", out, "best", "--part", "prompt"), 0), "GPU's own counters");
  const cJSON *old = json_of(RUN("show", out, "1", "--json"), 0);
  const cJSON *best = json_of(RUN("show", out, "best", "--json"), 0);
  assert_near(json_number(first_workload(old), "rival_us", 0),
              json_number(first_workload(best), "time_us", -1), 0);
}

TEST(doctor_passes_a_sound_machine) {
  ModelServer *server = model_server_start(test_arena);
  model_server_add(server, (ScriptedReply){.text = "ready"});
  const char *text = output_of(RUN_WITH(gpu_with(""), "doctor", WITH_MODEL(server)), 0);
  assert_contains(text, "ok       device    cuda:0, Stand-in GPU: sm_90, 4 SMs");
  assert_contains(text, "ok       counters");
  assert_contains(text, "ok       model     scripted answers");
}

TEST(doctor_gives_each_trouble_with_its_fix) {
  const char *text = output_of(RUN_WITH(gpu_with("profiler_error=35,nvml_error=9"), "doctor"), 0);
  assert_contains(text, "warning  nvml");
  assert_contains(text, "NVreg_RestrictProfilingToAdminUsers=0");
  assert_contains(output_of(RUN_WITH(gpu_with("gpus=0"), "doctor"), 0), "warning  gpu");
  text =
      output_of(RUN_WITH(gpu_with("init_error=803"), "doctor", "--model", "openai/x", "--json"), 3);
  assert_contains(text, "reboot");
  assert_contains(text, "OPENAI_API_KEY");
}

static Ending run_with_home(const char *home, const char *const *words) {
  Texts all = {0};
  PUSH(test_arena, all, "env");
  PUSH(test_arena, all, text_format(test_arena, "CUDA_HOME=%s", home));
  PUSH(test_arena, all, program_path());
  for (; *words; words++) PUSH(test_arena, all, *words);
  PUSH(test_arena, all, NULL);
  return process_finish(process_start((Setting){0}, all.items));
}

TEST(a_cuda_home_without_a_toolkit_gets_a_warning) {
  const char *empty = test_folder();
  const char *warning = text_format(test_arena, "CUDA_HOME (%s) holds no CUDA", empty);
  const char *const *doctor = WORDS("doctor", "--device", "sim", "--json");
  const char *const *eval = WORDS("eval", AFFINE, KERNEL("good"), "--device", "sim");
  assert_contains(output_of(run_with_home(empty, doctor), 0), warning);
  assert_contains(log_of(run_with_home(empty, eval), 0), warning);
  assert_null(strstr(output_of(run_with_home("", doctor), 0), "CUDA_HOME"));
  assert_null(strstr(output_of(RUN_WITH((Setting){0}, "doctor", "--json"), 0), "CUDA_HOME"));
}

// The stray offset stands for one that overflows, at a size that the stand-in can run.
TEST(the_largest_shape_is_checked_with_and_without_screening) {
  const char *text = "// @launch k<<<rows, %s>>>(x, y, cols)\n"
                     "__global__ void k(const float *x, float *y, int cols) {\n"
                     "  int i = blockIdx.x * cols;\n"
                     "  if (threadIdx.x == 0) y[blockIdx.x] = 2 * x[%s];\n"
                     "}\n";
  const char *problem =
      write_problem("{'axes': {'rows': {'max': 300}, 'cols': {'max': 199}},"
                    " 'workloads': [{'rows': 2, 'cols': 3}],"
                    " 'inputs': {'x': {'dtype': 'float32', 'shape': ['rows', 'cols']}},"
                    " 'outputs': {'y': {'dtype': 'float32', 'shape': ['rows']}}}",
                    text_format(test_arena, text, "1", "i"));
  const char *const kernels[] = {
      write_kernel(text_format(test_arena, text, "1", "i == 299 * 199 ? 1 << 28 : i")),
      write_kernel(text_format(test_arena, text, "rows * cols == 300 * 199 ? 1025 : 1", "i"))};
  for (size_t i = 0; i < COUNT(kernels); i++) {
    assert_contains(output_of(RUN_WITH(gpu_with(""), "eval", problem, kernels[i], ON_GPU), 1),
                    "an export would serve it");
    assert_contains(output_of(RUN_WITH(gpu_with(""), "eval", problem, kernels[i]), 1),
                    "an export would serve it");
  }
}
