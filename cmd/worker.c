// kernelite worker: serves this machine's GPUs to a queue.
#include "eval/pool/nats/worker.h"
#include "base/interrupt.h"
#include "cmd/cli/device_options.h"
#include "eval/pool/local.h"
#include "eval/python/python.h"

static void log_line(void *log, const char *text) {
  console_print(log, PLAIN, "%s\n", text);
  console_flush_quietly(log);
}

// Otherwise it would take jobs that have Python, only to fail them.
static bool check_python(const PoolConfig *pool, Error *err) {
  SCOPED Arena arena = {0};
  Python *python = python_open(
      &arena, &(PythonConfig){.program = pool->python, .unconfined = pool->unconfined}, err);
  return python && python_start(python, err);
}

static bool run(Invocation *invocation, Error *err) {
  const CommonArgs *args = &invocation->args;
  WorkerConfig config = *(WorkerConfig *)invocation->own;
  config.queue = args->queue;
  config.queue.notice = log_line;
  config.queue.context = &invocation->log;
  config.pool = args->pool;
  config.open_pool = pool_open;
  if (!args_given(args, "heartbeat")) config.beat = DEFAULT_BEAT;
  config.pool.all_gpus = true;
  if (!config.queue.url)
    return FAIL(err, ERROR_INPUT, "`worker` needs --queue, such as --queue tls://broker:4222");
  if (config.beat < LEAST_BEAT || config.beat > MOST_BEAT)
    return FAIL(err, ERROR_INPUT, "--heartbeat takes from %gs to %gs", LEAST_BEAT, MOST_BEAT);
  if (config.pool.python && !config.allow_python)
    return FAIL(err, ERROR_INPUT, "--python is of no use to a worker without --allow-python");
  return interrupt_catch(err) && (!config.allow_python || check_python(&config.pool, err)) &&
         worker_serve(&config, err);
}

static const Option options[] = {
    {"queue", "URL", OPTION_TEXT, INTO(queue.url),
     .help = "The NATS server, such as tls://broker:4222. Credentials and certificates come from "
             "$NATS_USER and $NATS_PASSWORD, $NATS_TOKEN, $NATS_CREDS, $NATS_NKEY, $NATS_CA, "
             "$NATS_CERT and $NATS_KEY."},
    {"queue-wait", "TIME", OPTION_DURATION, INTO(queue.wait),
     .help = "How long to wait for a broker that is not there at the start. One that is lost later "
             "is always waited for."},
    {"allow-python", NULL, OPTION_FLAG, OWN(WorkerConfig, allow_python),
     .help = "Also take problems that have .py files, and run that Python in the sandbox."},
    {"name", "NAME", OPTION_TEXT, OWN(WorkerConfig, name),
     .help = "What clients call this worker; by default, the host's name."},
    {"heartbeat", "TIME", OPTION_DURATION, OWN(WorkerConfig, beat),
     .help = "How often it says that it lives; 2s by default. After five missed, its jobs go to "
             "other workers."},
    {0},
};

const Command worker_command = {
    .name = "worker",
    .summary = "Serve this machine's GPUs to a queue",
    .description = "Judges the kernels that commands with the same --queue send, until it is "
                   "stopped. It needs no shared disk and no API key. On Ctrl-C or SIGTERM it hands "
                   "its jobs to the other workers, and exits with 0.",
    .groups = {{"Options", options}, {"Device", worker_device_options}},
    .examples = {{"worker --queue tls://broker:4222", "Serve every GPU of this machine."},
                 {"worker --queue nats://127.0.0.1:4222 --device sim:a100",
                  "Try a queue without a GPU."}},
    .own_size = sizeof(WorkerConfig),
    .run = run,
};
