// problem.json's `inputs` and `outputs`, but for their fills and tolerances.
#include "eval/problem/reader.h"

static bool read_dtype(Dtype *out, Reader *reader, const cJSON *tensor) {
  const cJSON *node;
  const char *name = "";
  if (!reader_require(&node, reader, tensor, "dtype") || !reader_text(&name, reader, node))
    return false;
  return dtype_parse(out, str_trim(str_of(name))) ||
         REFUSE(reader, node, "is `%s`, which is no dtype%s", name,
                dtype_hint(reader->arena, str_of(name)));
}

static bool read_shape(Tensor *tensor, Reader *reader, const cJSON *node) {
  const cJSON *shape, *strides = json_get(node, "strides");
  if (!reader_require(&shape, reader, node, "shape") ||
      !reader_exprs(&tensor->shape, reader, shape, MAX_RANK) ||
      !reader_exprs(&tensor->strides, reader, strides, MAX_RANK))
    return false;
  return !strides || tensor->strides.count == tensor->shape.count ||
         REFUSE(reader, strides, "needs one stride for each of the %zu sizes in `shape`",
                tensor->shape.count);
}

static bool read_tensor(Reader *reader, const cJSON *node, Access access) {
  const char *const *fields =
      access == ACCESS_INPUT ? FIELDS("dtype", "shape", "strides", "fill", "inout", "tolerance")
                             : FIELDS("dtype", "shape", "strides", "tolerance");
  if (!reader_claim(reader, node) || !reader_fields(reader, node, fields)) return false;
  const cJSON *inout = json_get(node, "inout");
  if (inout && !cJSON_IsBool(inout)) return REFUSE(reader, inout, "must be true or false");
  Tensor tensor = {.name = node->string, .access = cJSON_IsTrue(inout) ? ACCESS_INOUT : access};
  if (!read_dtype(&tensor.dtype, reader, node) || !read_shape(&tensor, reader, node)) return false;
  PUSH(reader->arena, reader->problem->tensors, tensor);
  return true;
}

bool read_tensors(Reader *reader, const cJSON *inputs, const cJSON *outputs) {
  if (!reader_object(reader, inputs, MAX_TENSORS) ||
      !reader_object(reader, outputs, MAX_TENSORS - cJSON_GetArraySize(inputs)))
    return false;
  const cJSON *member;
  cJSON_ArrayForEach (member, inputs) {
    if (!read_tensor(reader, member, ACCESS_INPUT)) return false;
  }
  cJSON_ArrayForEach (member, outputs) {
    if (!read_tensor(reader, member, ACCESS_OUTPUT)) return false;
  }
  for (size_t i = 0; i < reader->problem->tensors.count; i++)
    if (tensor_is_judged(&reader->problem->tensors.items[i])) return true;
  return REFUSE(reader, outputs ? outputs : reader->root,
                "needs at least one tensor in `outputs`, or an input with \"inout\": true");
}
