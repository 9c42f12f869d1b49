// template.h: the Markdown templates of prompts/, in a subset of Mustache.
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

typedef struct Templates Templates;

// The built-in templates, each replaced by the file of its name in `folder`, which may be NULL. A
// file, or a name in a tag, that the built-in ones do not have is an input error.
const Templates *templates_load(Arena *arena, const char *folder, Error *err);

// Another set of built-in templates than the prompts.
const Templates *templates_of(Arena *arena, const EmbeddedFile *files, Error *err);

// `name` must be that of a built-in template.
const char *templates_render(Arena *arena, const Templates *templates, const char *name,
                             const cJSON *data);
