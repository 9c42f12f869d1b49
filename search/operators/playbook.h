// playbook.h: which techniques of prompts/playbook.md suit a kernel.
#pragma once

#include "search/operators/analyst.h"

enum { MAX_PLAYS = 3 };

// The sections of the playbook that come next for this kernel on this device, the simplest first.
size_t playbook_choose(const char *out[MAX_PLAYS], const Profile *profile,
                       const DeviceInfo *device);
