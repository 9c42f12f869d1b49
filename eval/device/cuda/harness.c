#include "eval/device/cuda/harness.h"

#include "base/embed.h"
#include "eval/device/cuda/module.h"
#include "eval/lang/cuda/compiler.h"

extern const EmbeddedFile harness_files[], numerics_files[];

// Several waves, so that the last one's tail is short.
enum { BLOCKS_PER_SM = 64 };

static const char *const names[HARNESS_KERNEL_COUNT] = {
    "harness_clear",    "harness_copy",       "harness_sweep",
    "harness_checksum", "harness_find_stray", "harness_fill",
    "harness_compare",  "harness_summarize",  "harness_widen"};

// Each is a module. The second takes twice as long to compile, and small problems never need it.
enum { BYTES, ELEMENTS };
static const struct {
  const char *file;
  HarnessKernel first, end;
} parts[] = {
    [BYTES] = {"bytes.cu", HARNESS_CLEAR, HARNESS_FILL},
    [ELEMENTS] = {"tensors.cu", HARNESS_FILL, HARNESS_KERNEL_COUNT},
};

static bool build(Binary *out, Finding *finding, Gpu *gpu, int part, Error *err) {
  static const int lines[HARNESS_KERNEL_COUNT] = {0};
  Buffer source = {.arena = &gpu->arena};
  for (const EmbeddedFile *header = numerics_files; header->path; header++)
    buffer_puts(&source, header->text);
  const char *files[] = {"arguments.h", "common.cu", parts[part].file};
  for (size_t i = 0; i < COUNT(files); i++)
    buffer_puts(&source, embedded_text(harness_files, files[i]));
  CompileRequest request = {.source = {"harness.cu", buffer_text(&source)},
                            .lines = lines,
                            .arch = gpu->device.info.chip.arch};
  for (HarnessKernel kernel = parts[part].first; kernel < parts[part].end; kernel++)
    PUSH(&gpu->arena, request.entries, names[kernel]);
  return compile(out, finding, &gpu->arena, gpu->compiler, &request, err);
}

static bool load_part(Gpu *gpu, int part, Error *err) {
  if (gpu->harness[part]) return true;
  Binary *binary = NEW(&gpu->arena, Binary, 1);
  Finding finding = {0};
  if (!build(binary, &finding, gpu, part, err) ||
      (finding.verdict == VERDICT_OK &&
       !module_load(&gpu->harness[part], &finding, gpu, binary, err)))
    return false;
  return gpu->harness[part] ||
         FAIL(err, ERROR_ENVIRONMENT, "this toolkit cannot build kernels for %s (sm_%d): %s",
              gpu->device.info.chip.name, gpu->device.info.chip.arch, finding.message);
}

bool harness_open(Gpu *gpu, Error *err) {
  if (!load_part(gpu, BYTES, err)) return false;
  size_t size = MAX(2 * (size_t)gpu->device.info.chip.l2_bytes, sizeof(Magnitudes));
  gpu->workspace = memory_create(gpu, size, err);
  return gpu->workspace;
}

bool harness_load_all(Gpu *gpu, Error *err) {
  return load_part(gpu, ELEMENTS, err);
}

CUresult harness_launch(Gpu *gpu, HarnessKernel kernel, uint64_t items, void *arguments) {
  uint64_t wanted = MAX((items + HARNESS_BLOCK - 1) / HARNESS_BLOCK, 1);
  uint64_t most = (uint64_t)gpu->device.info.chip.sm_count * BLOCKS_PER_SM;
  int part = kernel < parts[BYTES].end ? BYTES : ELEMENTS;
  LaunchStep step = {.entry = kernel - parts[part].first,
                     .grid = {(uint32_t)MIN(wanted, most), 1, 1},
                     .block = {HARNESS_BLOCK, 1, 1},
                     .args = &(LaunchArgument){.bytes = arguments},
                     .arg_count = 1};
  return module_launch(gpu, gpu->harness[part], &step);
}

bool harness_queue(Gpu *gpu, HarnessKernel kernel, uint64_t items, void *arguments, Error *err) {
  return gpu_check(gpu, harness_launch(gpu, kernel, items, arguments), names[kernel], err);
}
