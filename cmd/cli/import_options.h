// import_options.h: how a command gets the problems that it is given.
#pragma once

#include "cmd/cli/command.h"

// Every command that takes a problem takes these.
extern const Option import_options[];

// An importer with the options of the command line.
Importer invocation_importer(Invocation *invocation, Arena *arena);

// The problem that the first operand names, in any format.
const Problem *invocation_load_problem(Invocation *invocation, Error *err);

// The problems of the sets that the operands name.
bool invocation_gather_sets(SetMembers *out, Invocation *invocation, Error *err);
