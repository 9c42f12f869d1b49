#include "tests/doubles/cuda/gpu_double.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "base/file.h"
#include "tests/doubles/cuda/settings.h"
#include "tests/support/test.h"

void gpu_double_use(const char *settings) {
  const char *named = text_format(test_arena, "%s%s%s", DOUBLES_FOLDER, SETTINGS_PREFIX, settings);
  assert_ok(folder_create(named, &test_error));
  const char *path = text_format(test_arena, "%s:%s", DOUBLES_FOLDER, named);
  assert_int_equal(setenv("LD_LIBRARY_PATH", path, 1), 0);
}

// A library that is loaded answers to its name, wherever it lies.
void gpu_double_load(const char *settings) {
  static const char *const names[] = {"libcuda.so.1", CUPTI_NAME, "libnvidia-ml.so.1", CUBLAS_NAME,
                                      "libcudnn.so.9"};
  gpu_double_use(settings);
  for (size_t i = 0; i < COUNT(names); i++)
    if (!dlopen(text_format(test_arena, "%s/%s", DOUBLES_FOLDER, names[i]), RTLD_NOW))
      FAIL_TEST("%s", dlerror());
}
