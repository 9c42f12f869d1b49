// template.h: the templates of prompts/, and a user's replacements for them.
#pragma once

#include "base/template.h"

// The built-in templates, each replaced by the file of its name in `folder`, which may be NULL. A
// file that replaces none is an input error.
const Templates *templates_load(Arena *arena, const char *folder, Error *err);
