// launch.h: runs the blocks of one launch, all of them or some, in a fixed order.
//
// A block runs until it ends, or until it waits for another. Waiting blocks stay resident, as many
// as the chip would hold, and take turns. Where a launch has clusters, each is such a block here:
// indices, counts and reports are of whole clusters.
#pragma once

#include "eval/device/sim/exec/session.h"

// NULL, with a finding, if a GPU would refuse it or the simulator cannot run it.
Launch *launch_open(Session *session, const LaunchSetup *setup, LaunchMode mode);
void launch_close(Launch *launch);

// How many blocks can be resident on the whole chip.
uint64_t launch_capacity(const Launch *launch);

// Starts a block. False if that brought a finding. `report`, which may be NULL, is filled in as the
// block runs.
bool launch_block(Launch *launch, uint64_t index, BlockReport *report);

bool launch_is_waiting(const Launch *launch);

// Runs every block, in an order that `seed` picks among those that a GPU may take: blocks become
// resident in order, but of those that do so together the last runs first.
bool launch_run_shuffled(Launch *launch, uint64_t seed);

// Runs the waiting blocks to their ends; or drops them.
bool launch_finish(Launch *launch);
void launch_abandon(Launch *launch);

// The same launch for another core, with a session of its own. The buffers of the first must all
// have their numbers.
Launch *launch_fork(const Launch *first, Session *session);
