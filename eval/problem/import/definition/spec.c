#include "eval/problem/import/definition/spec.h"

#include <string.h>

BenchAxis *definition_axis(const BenchDefinition *definition, Str name) {
  EACH (axis, definition->axes)
    if (str_is(name, axis->node->string)) return axis;
  return NULL;
}

const char *definition_size(const BenchDefinition *definition, const cJSON *entry) {
  const char *text = cJSON_IsString(entry) ? entry->valuestring : "";
  const BenchAxis *axis = definition_axis(definition, str_of(text));
  if (axis) return axis->name;
  if (!*text || text[strspn(text, "0123456789")]) return NULL;
  while (text[0] == '0' && text[1]) text++; // which would be octal
  return text;
}

static const char *const from_names[FROM_COUNT] = {"random", "scalar", "safetensors", "custom"};

const cJSON *line_input(const BenchWorkload *line, const BenchArgument *argument) {
  return json_get(json_get(line->workload, "inputs"), argument->node->string);
}

BenchInputKind line_from(const BenchWorkload *line, const BenchArgument *argument) {
  const cJSON *input = line_input(line, argument);
  BenchInputKind implied = json_get(input, "value")  ? FROM_SCALAR
                           : json_get(input, "path") ? FROM_SAFETENSORS
                                                     : FROM_RANDOM;
  const char *type = json_string(input, "type", from_names[implied]);
  return str_index(str_of(type), from_names, FROM_COUNT);
}

bool argument_is_scalar(const BenchArgument *argument) {
  return argument->is_number && !argument->is_output && !argument->from[FROM_CUSTOM] &&
         !argument->from[FROM_SAFETENSORS] &&
         (!argument->from[FROM_RANDOM] || dtype_is_float(argument->dtype));
}
