// folder.h: locks a batch's folder, and brings its manifest up to date.
#pragma once

#include "search/batch/shards.h"

// `manifest` comes with the terms of this start, and no problems. It gets the members, and all that
// an earlier start listed. The arena holds the lock. A folder with something else in it, a batch
// run on other terms and a batch that is running are input errors.
bool batch_folder_open(Manifest *manifest, Arena *arena, SetMembers members, Error *err);
