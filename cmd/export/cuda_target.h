// cuda_target.h: the target `cuda`: the launcher, and a program that checks and times it.
#pragma once

#include "cmd/export/export.h"

bool export_cuda(Export *exported, Error *err);
