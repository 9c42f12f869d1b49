// template.h: templates of prompts and of generated files, in a subset of Mustache.
//
//   {{name}}               a text or a number, as it is; {{.}} is the item of a list
//   {{#name}}…{{/name}}    once if `name` is set, with its fields in reach; or once an item
//   {{^name}}…{{/name}}    if it is missing, false or empty
//   {{> file.md}}          another template
//   {{! a comment }}
//
// A line that holds nothing but one tag, other than {{name}}, leaves no line behind.
#pragma once

#include "base/embed.h"
#include "base/json.h"
#include "base/source.h"

typedef struct Templates Templates;

// Each is named by its path.
Templates *templates_of(Arena *arena, const EmbeddedFile *files, Error *err);

// Puts a user's text in the place of the template `name`, which must exist. A name in a tag that no
// built-in template has is an input error. After the last one, call templates_check_includes.
bool templates_replace(Templates *templates, Arena *arena, const char *name, Source source,
                       Error *err);
bool templates_check_includes(const Templates *templates, Error *err);

// `name` must be that of a built-in template.
const char *templates_render(Arena *arena, const Templates *templates, const char *name,
                             const cJSON *data);
