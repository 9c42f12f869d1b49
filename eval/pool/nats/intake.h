// intake.h: pulls jobs from the broker, one at a time and only for a free slot, so that none waits
// behind a long job while another worker is idle.
#pragma once

#include "eval/pool/nats/worker_state.h"

// Gives the broker what the lanes need, and pulls if there is room.
void intake_advance(Worker *worker);
bool intake_open(Worker *worker, Error *err);
// For any message but an answer.
void intake_take(Worker *worker, const LinkMessage *received);
