#include "eval/baseline.h"

#include "base/str.h"

static const struct {
  const char *name, *title;
} baselines[BASELINE_COUNT] = {
    [BASELINE_KERNEL] = {"kernel", "the baseline kernel"},
    [BASELINE_CUBLAS] = {"cublas", "cuBLAS"},
    [BASELINE_CUDNN] = {"cudnn", "cuDNN"},
    [BASELINE_LIBRARIES] = {"libraries", "the baseline's library calls and kernels"},
    [BASELINE_EAGER] = {"torch_eager", "eager PyTorch"},
    [BASELINE_COMPILED] = {"torch_compile", "torch.compile"},
    [BASELINE_EAGER_ALONE] = {"torch_eager", "eager PyTorch (torch.compile failed)"},
    [BASELINE_NONE] = {"none", "no baseline"},
};

const char *baseline_name(Baseline baseline) {
  return baselines[baseline].name;
}

void baseline_to_json(cJSON *object, Baseline baseline) {
  cJSON_AddStringToObject(object, "baseline", baseline_name(baseline));
  if (baseline == BASELINE_EAGER_ALONE) cJSON_AddTrueToObject(object, "compile_failed");
}

bool baseline_from_json(Baseline *out, const cJSON *object) {
  if (json_is_true(object, "compile_failed")) return *out = BASELINE_EAGER_ALONE, true;
  for (*out = 0; *out < BASELINE_COUNT; ++*out)
    if (text_equal(json_string(object, "baseline", "kernel"), baselines[*out].name)) return true;
  return false;
}

const char *baseline_title(Baseline baseline) {
  return baselines[baseline].title;
}
