#include "eval/device/cuda/tensor.h"

#include <stdlib.h>

#include "eval/device/cuda/harness.h"

// Up to here the host is done in about a launch's time.
enum { HOST_FILL_ELEMENTS = 1 << 15 };

// Elements for each thread, at the least, so that the atomics which end a summary are few.
enum { COUNTED_BY_A_THREAD = 64 };

static bool fill_on_host(Gpu *gpu, Memory *memory, const Fill *fill, size_t count, Error *err) {
  size_t size = count * dtype_info(fill->dtype)->size;
  char *elements = must_allocate(malloc(size + 1));
  fill_generate(elements, fill, 0, count);
  bool ok = memory_write(gpu, memory, 0, (Str){elements, size}, err);
  free(elements);
  return ok;
}

bool tensor_fill(Gpu *gpu, Memory *memory, const Fill *fill, Error *err) {
  size_t count = memory->data.size / dtype_info(fill->dtype)->size;
  if (count <= HOST_FILL_ELEMENTS) return fill_on_host(gpu, memory, fill, count, err);
  FillArguments arguments = {memory->data.address, count, element_format(fill->dtype), *fill};
  return harness_load_all(gpu, err) && memory_show(gpu, memory, err) &&
         harness_queue(gpu, HARNESS_FILL, count, &arguments, err);
}

// `memory` may be NULL.
static bool show_address(unsigned long long *out, Gpu *gpu, Allocation *memory, Error *err) {
  *out = memory ? memory->address : 0;
  return !memory || memory_show(gpu, (Memory *)memory, err);
}

static bool show_target(JudgedTensor *out, Gpu *gpu, const Comparison *tensor, Error *err) {
  return show_address(&out->want, gpu, tensor->want, err) &&
         show_address(&out->before, gpu, tensor->before, err);
}

static bool prepare(CompareArguments *out, Gpu *gpu, const Comparison *tensor, Error *err) {
  *out = (CompareArguments){.differs = gpu->workspace->data.address,
                            .magnitudes = gpu->workspace->data.address,
                            .count = tensor->want->size / dtype_info(tensor->dtype)->size,
                            .format = element_format(tensor->dtype),
                            .terms = tensor->terms};
  return harness_load_all(gpu, err) && show_target(&out->target, gpu, tensor, err) &&
         show_address(&out->got, gpu, tensor->got, err) &&
         show_address(&out->spread, gpu, tensor->spread, err);
}

// Runs a kernel that leaves its result in the workspace.
static bool ask(void *out, size_t size, Gpu *gpu, HarnessKernel kernel, uint64_t threads,
                CompareArguments *arguments, Error *err) {
  return memory_set(gpu, gpu->workspace->data.address, 0, size, err) &&
         harness_queue(gpu, kernel, threads, arguments, err) &&
         memory_read(out, gpu, gpu->workspace, 0, size, err);
}

bool tensor_compare(Agreement *out, Gpu *gpu, const Comparison *comparison, Error *err) {
  CompareArguments arguments;
  unsigned differs[2] = {1, 0};
  bool ok = prepare(&arguments, gpu, comparison, err) &&
            ask(differs, sizeof differs, gpu, HARNESS_COMPARE, arguments.count, &arguments, err);
  *out = differs[1] ? AGREEMENT_NOT_FINITE : differs[0] ? AGREEMENT_OUTSIDE : AGREEMENT_WITHIN;
  return ok;
}

bool tensor_summarize(Magnitudes *out, Gpu *gpu, const Comparison *tensor, Error *err) {
  CompareArguments arguments;
  return prepare(&arguments, gpu, tensor, err) &&
         ask(out, sizeof *out, gpu, HARNESS_SUMMARIZE, arguments.count / COUNTED_BY_A_THREAD,
             &arguments, err);
}

bool tensor_widen(Gpu *gpu, const Comparison *tensor, const Comparison *other, Error *err) {
  CompareArguments arguments;
  return prepare(&arguments, gpu, tensor, err) && show_target(&arguments.other, gpu, other, err) &&
         harness_queue(gpu, HARNESS_WIDEN, arguments.count, &arguments, err);
}
