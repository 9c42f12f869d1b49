// requests.h: sends requests to models within the run's limits, and puts the replies in the
// journal.
#pragma once

#include "search/loop/context.h"

// Returns why no more requests can be sent, or STOP_NONE.
StopReason requests_advance(Run *run, Backlog backlog);

// False once no review is to come: it has arrived, or cannot be paid for.
bool requests_review(Run *run, const Candidate *candidate);

// Charges the requests in flight. The charges are events, so save the run afterwards.
void requests_cancel(Run *run);

// Charges what was set aside for the requests that were in flight when the run was killed.
void requests_charge_lost(Run *run);
