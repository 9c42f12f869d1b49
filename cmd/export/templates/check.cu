{{#provenance}}
// {{.}}
{{/provenance}}
//
// Checks the launcher against the problem's reference, and times it. In this folder:
//   nvcc -O2 {{stem}}_check.cu -o check && ./check

#include <algorithm>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include <unistd.h>

#include "{{stem}}.cu"

namespace kernelite {
namespace {
{{#helpers}}
{{helper_tables}}

{{/helpers}}
{{numerics}}
{{> checking.cuh}}
} // namespace
} // namespace kernelite

int main() {
  using namespace kernelite;
  ProblemFiles files = { {{script}} };
{{#helpers}}
  files.{{role}}.launcher = &{{role}}_kernel;
{{/helpers}}
{{#scripts}}
  files.{{role}}.role = "{{role}}";
{{/scripts}}
  return check_all(files, {
{{#cases}}
      {"{{title}}", "{{recorded}}", { {{#axis_values}}{{.}}, {{/axis_values}}}, { {{#scalar_values}}{{.}}, {{/scalar_values}}}, {
{{#settings}}
          { {{.}} },
{{/settings}}
      }},
{{/cases}}
  });
}
