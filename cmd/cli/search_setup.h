// search_setup.h: the options that `optimize` and `batch` share, and the configuration they make.
#pragma once

#include "cmd/cli/command.h"

extern const Option model_options[], limit_options[], search_options[];

// Completes the call's `args.search`, with its models resolved and, but for a dry run, their keys
// checked. It contacts nobody.
bool search_setup(Invocation *invocation, Error *err);

// Tells a user who gave no model what will happen, and how to add one.
void search_explain_no_model(Console *log);
