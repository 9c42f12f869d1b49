#include "tests/cmd/export/exporting.h"

#include <stdlib.h>

#include "base/file.h"

const char *run_with_kernel(const char *problem, const char *kernel) {
  const char *run = new_path("run");
  output_of(
      RUN("optimize", problem, "--out", run, "--device", "sim", "--no-seeds", "--from", kernel), 0);
  return run;
}

const char *exported(const char *run, const char *id, const char *target) {
  const char *out = new_path("out");
  output_of(RUN("export", run, id, "--to", target, "--out", out), 0);
  return out;
}

const char *find_nvcc(bool install) {
  const char *answer = new_path("toolkit");
  const char *command =
      text_format(test_arena, HERE "/find_nvcc %s >'%s'", install ? "--install" : "", answer);
  assert_int_equal(system(command), 0); // NOLINT(cert-env33-c): pip needs the user's environment
  return test_read(answer);
}

// The stand-ins of a sanitized build need the sanitizer's runtime to be loaded first.
#ifdef __SANITIZE_ADDRESS__
#define PRELOAD "$(cc -print-file-name=libasan.so):$(c++ -print-file-name=libstdc++.so)"
#else
#define PRELOAD ""
#endif

Ending shell(const char *toolkit, const char *folder, const char *command) {
  static const char script[] =
      "export HERE=$PWD/" HERE " CUDA_HOME=$1 PATH=$PATH:$1/bin TORCH_EXTENSIONS_DIR=$3/built\n"
      "export NVCC_APPEND_FLAGS=-L$1/lib PYTHONDONTWRITEBYTECODE=1 OMP_NUM_THREADS=1\n"
      "export STAND_IN=$2/libcuda.so.1\n"
      "on_gpu() { LD_PRELOAD=" PRELOAD ":$STAND_IN ASAN_OPTIONS=detect_leaks=0 \"$@\"; }\n"
      "cd \"$3\" && eval \"$4\"";
  const char *doubles = path_beside_program(test_arena, "doubles", &test_error);
  assert_ok(doubles);
  return process_wait(
      process_start((Setting){.seconds = 1200},
                    WORDS("bash", "-c", script, "", toolkit, doubles, folder, command)));
}
