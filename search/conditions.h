// conditions.h: all that a verdict depends on besides the kernel, the problem and the chip.
#pragma once

#include "base/json.h"
#include "eval/pool/pool.h"

typedef enum {
  CONDITION_JUDGE,       // its version
  CONDITION_TIME_MODEL,  // its version, on the simulator
  CONDITION_COMPILER,    // the file name of NVRTC, which holds its version; unknown through a queue
  CONDITION_HEADERS,     // a digest of all the files under --include
  CONDITION_CLOCK,       // --lock-clocks
  CONDITION_SCREEN,      // --no-screen
  CONDITION_VERIFY_TIME, // --verify-time
  CONDITION_DRIVER,      // a digest of its version, on a GPU of this machine
  CONDITION_PYTORCH, // the same of PyTorch, which is the baseline there of a problem with Python
  CONDITION_COUNT
} Condition;

// A value is NULL where the condition does not apply, and in a run that stored none.
typedef struct {
  const char *values[CONDITION_COUNT];
} Conditions;

// The conditions that come with this program: its versions.
Conditions conditions_builtin(bool measured);

// Those of a pool. It reads every file under the pool's folders of headers.
Conditions conditions_of_pool(Arena *arena, const PoolConfig *pool, bool measured,
                              bool through_queue);

// Adds the versions that the times on this machine's GPUs depend on.
void conditions_add_gpu_software(Conditions *conditions, Arena *arena, const PoolConfig *pool,
                                 bool has_python);

Conditions conditions_copy(Arena *arena, const Conditions *conditions);

bool conditions_agree_on(const Conditions *a, const Conditions *b, Condition condition);

// What differs, in words such as "the judge and the headers of --include"; NULL if nothing does.
const char *conditions_difference(Arena *arena, const Conditions *a, const Conditions *b);

// Whether another version of the judge or of the time model was at work.
bool conditions_outdated(const Conditions *conditions, bool measured);

// Both use the member `conditions` of the object.
void conditions_to_json(cJSON *object, const Conditions *conditions);
Conditions conditions_from_json(Arena *arena, const cJSON *object);
