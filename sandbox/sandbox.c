// A policy becomes a Jail in the parent; the child then takes a table of steps into it.
#include "sandbox/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/unicode.h"
#include "sandbox/files.h"
#include "sandbox/process.h"
#include "sandbox/syscalls.h"

enum { OUTPUT_BYTES = MIB, TAIL_BYTES = 1800 };

typedef struct {
  const SandboxPolicy *policy;
  bool confines_files, confines_syscalls;
  Grants grants;
  struct sock_fprog filter;
  Namespaces namespaces;
  size_t inherited_bytes;
  char *const *argv, *const *environment;
  int output;
  int report; // the child closes it once it is confined, or sends a Failure
} Jail;

typedef struct {
  const char *purpose; // after "cannot"
  bool (*take)(Jail *jail);
} SetupStep;

typedef struct {
  int step, number;
} SetupFailure;

static bool enter_namespaces(Jail *jail) {
  return namespaces_set_up(&jail->namespaces);
}

static bool detach(Jail *jail UNUSED) {
  return process_detach();
}

static bool pass_descriptors(Jail *jail) {
  int fds[SANDBOX_FIRST_FD + SANDBOX_MAX_FDS + 1] = {open("/dev/null", O_RDONLY), jail->output,
                                                     jail->output};
  int count = SANDBOX_FIRST_FD;
  for (size_t i = 0; i < jail->policy->fd_count; i++) fds[count++] = jail->policy->fds[i];
  fds[count] = jail->report;
  if (!process_renumber_fds(fds, count + 1)) return false;
  jail->report = count;
  return fcntl(jail->report, F_SETFD, FD_CLOEXEC) == 0;
}

static bool keep_descriptors(Jail *jail) {
  int fds[SANDBOX_MAX_FDS + 1] = {jail->report};
  memcpy(fds + 1, jail->policy->fds, sizeof jail->policy->fds);
  process_keep_fds(fds, jail->policy->fd_count + 1);
  return true;
}

static bool drop_privileges(Jail *jail UNUSED) {
  return process_drop_privileges();
}

// A parent that died before the request has closed its end of the report.
static bool follow_parent(Jail *jail) {
  struct pollfd report = {.fd = jail->report};
  return prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && poll(&report, 1, 0) == 0;
}

static bool set_limits(Jail *jail) {
  return process_limit(jail->policy, jail->inherited_bytes);
}

static bool confine_files(Jail *jail) {
  return !jail->confines_files || files_confine(jail->grants);
}

static bool confine_syscalls(Jail *jail) {
  return !jail->confines_syscalls || syscalls_confine(jail->filter);
}

static bool execute(Jail *jail) {
  return execve(jail->argv[0], jail->argv, jail->environment) == 0;
}

static const SetupStep spawn_steps[] = {{"set up its namespaces", enter_namespaces},
                                        {"detach it from the terminal", detach},
                                        {"pass its descriptors", pass_descriptors},
                                        {"drop its privileges", drop_privileges},
                                        {"tie it to its parent", follow_parent},
                                        {"confine its files", confine_files},
                                        {"set its limits", set_limits},
                                        {"confine its system calls", confine_syscalls},
                                        {"execute it", execute},
                                        {0}};

static const SetupStep fork_steps[] = {
    {"close its descriptors", keep_descriptors},    {"tie it to its parent", follow_parent},
    {"confine its files", confine_files},           {"set its limits", set_limits},
    {"confine its system calls", confine_syscalls}, {0}};

static void take_steps(Jail *jail, const SetupStep *steps) {
  for (int i = 0; steps[i].take; i++) {
    if (steps[i].take(jail)) continue;
    SetupFailure failure = {i, errno};
    _exit(write(jail->report, &failure, sizeof failure) < 0 ? 2 : 1);
  }
  close(jail->report);
}

static bool await_report(int report, pid_t pid, const SetupStep *steps, Error *err) {
  SetupFailure failure;
  if (TEMP_FAILURE_RETRY(read(report, &failure, sizeof failure)) != sizeof failure) return true;
  TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
  errno = failure.number;
  return FAIL_ERRNO(err, "cannot %s", steps[failure.step].purpose);
}

// Like fork. Signals wait meanwhile, so that none of the parent's handlers runs in the child.
static pid_t launch(Jail *jail, const SetupStep *steps, Error *err) {
  int report[2];
  if (pipe2(report, O_CLOEXEC) != 0) return error_set_errno(err, "cannot make a pipe"), -1;
  sigset_t all, before;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, &before);
  pid_t pid = jail->namespaces.flags ? namespaces_fork(&jail->namespaces) : fork();
  if (pid < 0) error_set_errno(err, "cannot make a process");
  close(report[pid != 0]);
  if (pid == 0) {
    jail->report = report[1];
    take_steps(jail, steps);
  } else {
    if (pid > 0 && !await_report(report[0], pid, steps, err)) pid = -1;
    close(report[0]);
  }
  sigprocmask(SIG_SETMASK, &before, NULL);
  return pid;
}

static const char no_landlock[] =
    "this kernel cannot confine files (it lacks Landlock, which came with Linux 5.13)";
static const char no_seccomp[] = "this kernel cannot confine system calls (it lacks seccomp)";

static bool plan(Jail *jail, Arena *arena, const SandboxPolicy *policy, Error *err) {
  *jail = (Jail){.policy = policy,
                 .confines_files = files_can_be_confined(),
                 .confines_syscalls = syscalls_can_be_confined(),
                 .grants = files_of_policy(arena, policy)};
  if (!policy->unconfined && !(jail->confines_files && jail->confines_syscalls))
    return FAIL(err, ERROR_ENVIRONMENT, "%s; if you trust the code, allow it with --unconfined",
                jail->confines_files ? no_seccomp : no_landlock);
  return syscalls_build_filter(&jail->filter, arena, policy, err);
}

// A file of a fixed size, where a pipe would fill up and stall the program.
static bool open_output(int *out, Error *err) {
  *out = memfd_create("output", MFD_CLOEXEC | MFD_ALLOW_SEALING);
  return (*out >= 0 && ftruncate(*out, OUTPUT_BYTES) == 0 &&
          fcntl(*out, F_ADD_SEALS, F_SEAL_GROW | F_SEAL_SHRINK | F_SEAL_SEAL) == 0) ||
         FAIL_ERRNO(err, "cannot make a file for its output");
}

static bool grants_shared_memory(Grants grants) {
  EACH (grant, grants)
    if (text_equal(grant->path, SHARED_MEMORY)) return true;
  return false;
}

bool sandbox_spawn(Sandbox *out, const SandboxPolicy *policy, const char *const *argv, Error *err) {
  Arena arena = {0};
  Jail jail;
  *out = (Sandbox){.output = -1};
  if (plan(&jail, &arena, policy, err) && open_output(&out->output, err)) {
    loader_grant(&jail.grants, &arena, argv[0]);
    files_grant(&jail.grants, &arena, "/proc/self", GRANT_READ);
    jail.namespaces = namespaces_available(&arena, grants_shared_memory(jail.grants));
    jail.argv = (char *const *)argv;
    jail.environment = process_environment(&arena, policy);
    jail.output = out->output;
    out->pid = launch(&jail, spawn_steps, err);
  }
  arena_free(&arena);
  if (out->pid > 0) return true;
  if (out->output >= 0) close(out->output);
  *out = (Sandbox){0};
  error_prefix(err, "cannot start %s in a sandbox: ", argv[0]);
  return false;
}

pid_t sandbox_fork(const SandboxPolicy *narrower, Error *err) {
  Arena arena = {0};
  Jail jail;
  bool ok = plan(&jail, &arena, narrower, err) &&
            process_measure_memory(&jail.inherited_bytes, &arena, err);
  pid_t pid = ok ? launch(&jail, fork_steps, err) : -1;
  arena_free(&arena);
  if (pid < 0) error_prefix(err, "cannot fork in the sandbox: ");
  return pid;
}

bool sandbox_is_running(const Sandbox *sandbox) {
  siginfo_t info = {0};
  return sandbox->pid > 0 &&
         waitid(P_PID, (id_t)sandbox->pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && !info.si_pid;
}

// The program's descriptor shares its offset with ours.
static const char *output_tail(Arena *arena, int output) {
  char bytes[TAIL_BYTES];
  off_t end = lseek(output, 0, SEEK_CUR), begin = MAX(end - TAIL_BYTES, 0);
  ssize_t size = end > 0 ? pread(output, bytes, (size_t)(end - begin), begin) : 0;
  Str tail = {bytes, (size_t)MAX(size, 0)}, cut_line;
  if (begin > 0 && memchr(tail.data, '\n', tail.size / 2)) str_split(&cut_line, &tail, '\n');
  const char *text = unicode_printable(arena, str_copy(arena, str_trim(tail)));
  return unicode_truncate(arena, text, TAIL_BYTES);
}

static void describe_end(SandboxEnd *end, int status, int output) {
  SCOPED Arena arena = {0};
  *end = (SandboxEnd){.status = WIFEXITED(status) ? WEXITSTATUS(status) : 0,
                      .signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0};
  const char *how = end->signal ? text_format(&arena, "was ended by signal %d (%s)", end->signal,
                                              strsignal(end->signal))
                                : text_format(&arena, "exited with status %d", end->status);
  const char *tail = output_tail(&arena, output);
  snprintf(end->description, sizeof end->description, "%s%s%s", how, *tail ? ": " : "", tail);
}

void sandbox_stop(SandboxEnd *end, Sandbox *sandbox) {
  if (end) *end = (SandboxEnd){0};
  if (sandbox->pid <= 0) return;
  kill(-sandbox->pid, SIGKILL); // its process group, which nothing in it can leave
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(sandbox->pid, &status, 0));
  if (end) describe_end(end, status, sandbox->output);
  close(sandbox->output);
  *sandbox = (Sandbox){0};
}

Texts sandbox_missing_layers(Arena *arena) {
  Texts lines = {0};
  unsigned long namespaces = namespaces_available(arena, false).flags;
  if (!files_can_be_confined()) PUSH(arena, lines, no_landlock);
  if (!syscalls_can_be_confined()) PUSH(arena, lines, no_seccomp);
  if (!(namespaces & CLONE_NEWPID))
    PUSH(arena, lines,
         text_format(arena, "this system allows no %snamespaces; the sandbox does without them",
                     namespaces ? "PID or mount " : ""));
  return lines;
}

size_t sandbox_resident_bytes(const Sandbox *sandbox) {
  SCOPED Arena arena = {0};
  Error unused; // a process that is gone holds nothing
  const char *path = text_format(&arena, "/proc/%d/statm", sandbox->pid);
  const char *sizes = file_read_text(&arena, path, KIB, &unused);
  const char *second = sizes ? strchr(sizes, ' ') : NULL;
  size_t pages = second ? strtoull(second, NULL, 10) : 0;
  return pages * (size_t)sysconf(_SC_PAGESIZE);
}
