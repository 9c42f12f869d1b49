// A problem from its files, and the views of it that its helper kernels get.
#include "base/file.h"
#include "eval/problem/reader.h"

enum { MAX_ORIGIN_FIELDS = 64 };

bool tensor_is_judged(const Tensor *tensor) {
  return tensor->access == ACCESS_OUTPUT || tensor->access == ACCESS_INOUT;
}

static bool read_allowances(Reader *reader, const cJSON *allow) {
  static const char *const names[TRIVIAL_COUNT] = {"zeros", "constant", "copy", "unused"};
  if (!reader_array(reader, allow, TRIVIAL_COUNT)) return false;
  const cJSON *item;
  cJSON_ArrayForEach (item, allow) {
    const char *name = "";
    if (!reader_text(&name, reader, item)) return false;
    Trivial kind = 0;
    while (kind < TRIVIAL_COUNT && !text_equal(name, names[kind])) kind++;
    if (kind == TRIVIAL_COUNT)
      return REFUSE(reader, item, "must be \"zeros\", \"constant\", \"copy\" or \"unused\"");
    reader->problem->allows[kind] = true;
  }
  return true;
}

static bool read_listed_only(Reader *reader, const cJSON *flag) {
  reader->problem->listed_only = cJSON_IsTrue(flag);
  return !flag || cJSON_IsBool(flag) || REFUSE(reader, flag, "must be true or false");
}

static bool read_json(Reader *reader) {
  Problem *problem = reader->problem;
  const cJSON *root = reader->root, *workloads;
  const char *const *fields = FIELDS("description", "axes", "inputs", "outputs", "workloads",
                                     "checks", "constraints", "scalars", "tolerance", "flops",
                                     "bytes", "allow", "listed_only", "set", "origin", "$schema");
  problem->description = problem->set = "";
  problem->origin = json_get(root, "origin");
  return reader_fields(reader, root, fields) &&
         reader_object(reader, problem->origin, MAX_ORIGIN_FIELDS) &&
         reader_text(&problem->description, reader, json_get(root, "description")) &&
         reader_text(&problem->set, reader, json_get(root, "set")) &&
         read_allowances(reader, json_get(root, "allow")) &&
         read_listed_only(reader, json_get(root, "listed_only")) &&
         read_axes(reader, json_get(root, "axes")) &&
         read_scalars(reader, json_get(root, "scalars")) &&
         read_tensors(reader, json_get(root, "inputs"), json_get(root, "outputs")) &&
         read_settings(reader, root) &&
         reader_exprs(&problem->constraints, reader, json_get(root, "constraints"), MAX_AXES) &&
         reader_expr(&problem->flops, reader, json_get(root, "flops"), &reader->numbers) &&
         reader_expr(&problem->bytes, reader, json_get(root, "bytes"), &reader->numbers) &&
         reader_require(&workloads, reader, root, "workloads") &&
         read_workloads(reader, workloads, json_get(root, "checks"));
}

static bool is_seed(Source file) {
  return text_starts_with(file.name, "seeds/");
}

bool source_is_python(Source file) {
  return file.text && text_ends_with(file.name, ".py");
}

bool problem_has_python(const Problem *problem) {
  return source_is_python(problem->reference) || source_is_python(problem->baseline) ||
         source_is_python(problem->inputs) || source_is_python(problem->check);
}

static Source find_file(const Problem *problem, Arena *arena, const char *name) {
  for (size_t i = 0; i < problem->files.count; i++)
    if (text_equal(problem->files.items[i].name, name))
      return (Source){path_join(arena, problem->folder, name), problem->files.items[i].text};
  return (Source){0};
}

static Source find_role(const Problem *problem, Arena *arena, const char *role) {
  Source kernel = find_file(problem, arena, text_format(arena, "%s.cu", role));
  return kernel.text ? kernel : find_file(problem, arena, text_format(arena, "%s.py", role));
}

static void assign_files(Problem *problem, Arena *arena) {
  for (size_t i = 0; i < problem->files.count; i++) {
    Source file = problem->files.items[i];
    if (is_seed(file))
      PUSH(arena, problem->seeds,
           (Source){path_join(arena, problem->folder, file.name), file.text});
  }
  problem->json = find_file(problem, arena, "problem.json");
  problem->reference = find_role(problem, arena, "reference");
  problem->baseline = find_role(problem, arena, "baseline");
  problem->inputs = find_role(problem, arena, "inputs");
  problem->check = find_role(problem, arena, "check");
  if (!problem->baseline.text) problem->baseline = problem->reference;
}

static Digest digest_of(const Problem *problem) {
  Hasher hasher = hash_begin();
  const Source parts[] = {problem->json, problem->reference, problem->baseline, problem->inputs,
                          problem->check};
  for (size_t i = 0; i < COUNT(parts); i++)
    hash_add(&hasher, str_of(parts[i].text ? parts[i].text : ""));
  for (size_t i = 0; i < problem->data.count; i++) hash_add(&hasher, problem->data.items[i].bytes);
  return hash_end(&hasher);
}

bool problem_read(Problem *problem, Arena *arena, bool on_disk, Error *err) {
  assign_files(problem, arena);
  if (!problem->json.text) return FAIL(err, ERROR_INPUT, "%s has no problem.json", problem->folder);
  Reader reader = {arena, problem, json_parse(arena, problem->json, err), .on_disk = on_disk,
                   .err = err};
  if (!reader.root || !read_json(&reader)) return false;
  if (!problem->reference.text)
    return FAIL(err, ERROR_INPUT,
                "%s has no reference.cu or reference.py, which says what is right",
                problem->folder);
  problem->digest = digest_of(problem);
  return true;
}

static Problem *view_of(Arena *arena, const Problem *problem) {
  Problem *view = arena_copy(arena, problem, sizeof *problem);
  view->tensors.items = NULL;
  view->tensors.count = view->tensors.capacity = 0;
  view->scalars.capacity = view->scalars.count; // so that a push makes a copy
  return view;
}

static void add_tensor(Arena *arena, Problem *view, Tensor tensor, Access access) {
  tensor.access = access;
  PUSH(arena, view->tensors, tensor);
}

const Problem *problem_for_inputs(Arena *arena, const Problem *problem) {
  Problem *view = view_of(arena, problem);
  for (size_t i = 0; i < problem->tensors.count; i++)
    if (problem->tensors.items[i].access != ACCESS_OUTPUT)
      add_tensor(arena, view, problem->tensors.items[i], ACCESS_INOUT);
  PUSH(arena, view->scalars, "seed");
  return view;
}

const Problem *problem_for_check(Arena *arena, const Problem *problem) {
  Problem *view = view_of(arena, problem);
  for (size_t i = 0; i < problem->tensors.count; i++)
    add_tensor(arena, view, problem->tensors.items[i], ACCESS_INPUT);
  for (size_t i = 0; i < problem->tensors.count; i++) {
    Tensor want = problem->tensors.items[i];
    want.name = text_format(arena, "want_%s", want.name);
    if (tensor_is_judged(&want)) add_tensor(arena, view, want, ACCESS_INPUT);
  }
  add_tensor(arena, view, (Tensor){.name = "errors", .dtype = DTYPE_INT32}, ACCESS_INOUT);
  return view;
}
