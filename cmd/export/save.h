// save.h: writes an export's files without overwriting anyone else's.
//
// A file `.kernelite-export` in the folder holds a digest of each file that an export wrote there.
#pragma once

#include "eval/problem/problem.h"

// The files are named by their paths in the folder. If one is there already that no export wrote,
// or that was changed since, it is an input error, and nothing is written.
bool export_save(Attachments files, const char *folder, Error *err);
