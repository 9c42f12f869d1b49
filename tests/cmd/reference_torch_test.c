// A reference.py in PyTorch itself, through each command and on both devices.
#include "base/file.h"
#include "tests/cmd/python_problem.h"

#define REFERENCE "def run(x):\n  return 2 * x + 1\n"
#define ON_SIM "--device", "sim"

TEST(a_search_runs_against_its_modelled_time) {
  ModelServer *server = model_server_start(test_arena);
  model_server_add(server, reply_with(KERNEL("good")));
  const char *folder = python_problem(REFERENCE), *out = new_path("run");
  output_of(RUN("optimize", folder, ON_SIM, "--out", out, WITH_MODEL(server), "--budget", "1"), 0);
  assert_contains(model_server_request(server, 0).prompt, "return 2 * x + 1");
  assert_contains(test_read(path_join(test_arena, out, "best.cu")), "flat");
}

TEST(tune_and_profile_take_it) {
  const char *folder = python_problem(REFERENCE);
  const char *seed = path_join(test_arena, folder, "seeds/blocks.cu");
  assert_contains(output_of(RUN("tune", folder, seed, ON_SIM), 0), "BLOCKS");
  assert_contains(output_of(RUN("profile", folder, seed, ON_SIM), 0), "modelled");
}

TEST(a_reference_that_crashes_stops_no_other_problem_of_a_batch) {
  const char *broken = new_path("broken");
  test_write(broken, "problem.json", test_read(AFFINE "/problem.json"));
  test_write(broken, "seeds/good.cu", test_read(KERNEL("good")));
  test_write(broken, "reference.py", "import ctypes\ndef run(x):\n  ctypes.string_at(0)\n");
  Ending ending = RUN("batch", broken, python_problem(REFERENCE), ON_SIM, "--runners", "1", "--out",
                      new_path("batch"), "--json");
  assert_contains(output_of(ending, 2), "reference.py:3: Python crashed");
  assert_contains(ending.log, "1 of 2 problems failed: broken");
}

// `prelude` and `epilogue` come around the reference, and may use tests/doubles/torch/gpu.
static const cJSON *on_gpu(const char *prelude, const char *epilogue) {
  Setting setting = {.variable = "PYTHONPATH=tests/doubles/torch/gpu", .stand_ins = true};
  const char *folder =
      python_problem(text_format(test_arena, "%s\n" REFERENCE "%s", prelude, epilogue));
  return json_of(RUN_WITH(setting, "eval", folder, KERNEL("good"), "--device", "cuda", "--json"),
                 0);
}

static const cJSON *with_double(const char *arguments) {
  return on_gpu(text_format(test_arena, "import cpu_as_gpu, os\ncpu_as_gpu.install(%s)", arguments),
                "");
}

TEST(a_pytorch_that_cannot_use_the_gpu_still_judges) {
  const cJSON *result = on_gpu("", "");
  assert_string_equal(json_string(result, "baseline", ""), "none");
  assert_contains(warnings_of(result), "PyTorch ran on the CPU, so there is no speedup");
}

TEST(a_time_runs_from_the_first_kernel_to_the_last_and_leaves_out_the_flush) {
  const cJSON *result = with_double("");
  assert_near(json_number(result, "eager_us", 0), 2 + 1 + 2, 1e-9);
  assert_near(json_number(result, "compiled_us", 0), 2, 1e-9);
  assert_string_equal(json_string(result, "baseline", ""), "torch_compile");
  assert_lacks(warnings_of(result), "orch");
}

TEST(without_a_graph_the_gaps_are_left_out) {
  const cJSON *result = on_gpu("import cpu_as_gpu\ncpu_as_gpu.install()\n"
                               "def waiting(x):\n  x.view(-1)[0].item()\n  return 2 * x + 1\n",
                               "run = waiting");
  assert_near(json_number(result, "eager_us", 0), 2 + 2, 1e-9);
  assert_contains(warnings_of(result), "eager PyTorch cannot run as a CUDA graph");
}

// The first line makes it a problem with a convolution. Each use of TF32 takes 3 µs more.
TEST(pytorch_is_timed_at_its_defaults_and_the_reference_is_exact) {
  static const char run[] = "layer = lambda: torch.nn.Conv2d(1, 1, 1)\n"
                            "def run(x):\n  y = 2 * x + 1\n"
                            "  if torch.backends.cudnn.allow_tf32: y = y * %s\n"
                            "  if torch.backends.cuda.matmul.allow_tf32: y = y * 1\n  return y\n";
  static const char prelude[] = "import cpu_as_gpu, torch\ncpu_as_gpu.install()";
  const cJSON *result = on_gpu(prelude, text_format(test_arena, run, "1.002"));
  assert_near(json_number(result, "eager_us", 0), 5 + 3, 1e-9);
  result = on_gpu(prelude, text_format(test_arena, run, "1.1"));
  assert_near(json_number(result, "eager_us", 0), 5, 1e-9);
  assert_contains(warnings_of(result), "misses the tolerance with TF32");
}

TEST(whatever_torch_compile_does_wrong_leaves_eager) {
  static const char *const cases[][2] = {{"lambda f: 1 / 0", "ZeroDivisionError"},
                                         {"lambda f: lambda x: x + 1", "wrong at n = 4096"},
                                         {"lambda f: os._exit(1)", "Python ended"}};
  for (size_t i = 0; i < COUNT(cases); i++) {
    const cJSON *result = with_double(cases[i][0]);
    assert_string_equal(json_string(result, "baseline", ""), "torch_eager");
    assert_true(json_is_true(result, "compile_failed"));
    assert_contains(warnings_of(result), "torch.compile has no time");
    assert_contains(warnings_of(result), cases[i][1]);
  }
}
