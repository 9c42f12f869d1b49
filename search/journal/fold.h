// fold.h: what each event of the journal does to a History. journal.h writes the events.
#pragma once

#include "search/journal/history.h"

// An event that makes no sense is an input error.
bool fold_event(History *history, const cJSON *event, Error *err);
