#include "sandbox/process.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "sandbox/files.h"

// AddressSanitizer maps terabytes as a program starts, and its leak check needs ptrace. A Python
// meets it late, in a stand-in for the driver.
static const char sanitizer_options[] = "ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1:"
                                        "print_legend=0:malloc_context_size=0:quarantine_size_mb=4:"
                                        "verify_asan_link_order=0";

static const char *library_path_variable(Arena *arena) {
  Texts folders = loader_path(arena);
  Buffer variable = {.arena = arena};
  for (size_t i = 0; i < folders.count; i++)
    buffer_printf(&variable, "%s%s", i ? ":" : "LD_LIBRARY_PATH=", folders.items[i]);
  return variable.data;
}

char *const *process_environment(Arena *arena, const SandboxPolicy *policy) {
  Texts variables = {0};
  for (const char *const *name = policy->environment; name && *name; name++) {
    if (strchr(*name, '='))
      PUSH(arena, variables, *name);
    else if (getenv(*name) && !text_equal(*name, "LD_LIBRARY_PATH"))
      PUSH(arena, variables, text_format(arena, "%s=%s", *name, getenv(*name)));
  }
  const char *library_path = library_path_variable(arena);
  if (library_path) PUSH(arena, variables, library_path);
  if (SANITIZED) PUSH(arena, variables, sanitizer_options);
  PUSH(arena, variables, NULL);
  return (char *const *)variables.items;
}

bool process_measure_memory(size_t *out, Arena *arena, Error *err) {
  static const char label[] = "\nVmData:";
  Str status;
  if (!file_read(&status, arena, "/proc/self/status", MIB, err)) return false;
  const char *line = strstr(status.data, label);
  *out = line ? strtoull(line + strlen(label), NULL, 10) * KIB : 0;
  return true;
}

bool process_set(const char *path, const char *value) {
  int fd = open(path, O_WRONLY | O_CLOEXEC);
  if (fd < 0) return false;
  bool ok = write(fd, value, strlen(value)) >= 0;
  close(fd);
  return ok;
}

bool process_detach(void) {
  if (setsid() < 0) return false;
  for (int number = 1; number < NSIG; number++) {
    signal(number, SIG_IGN); // drops one that came from the terminal since the fork
    signal(number, SIG_DFL);
  }
  // When the machine runs out of memory, this process should go before the user's.
  process_set("/proc/self/oom_score_adj", "1000");
  sigset_t none;
  sigemptyset(&none);
  // Landlock knows a folder of /proc only while something holds it, as a working directory does.
  return sigprocmask(SIG_SETMASK, &none, NULL) == 0 && chdir("/proc/self/task") == 0;
}

// Root keeps the right to pass through other users' folders; Landlock decides what it may open.
bool process_drop_privileges(void) {
  struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
  struct __user_cap_data_struct held[2], kept[2] = {0};
  if (syscall(SYS_capget, &header, held) != 0) return false;
  uint32_t passage = CAP_TO_MASK(CAP_DAC_READ_SEARCH);
  if (!(held[0].permitted & passage)) passage = CAP_TO_MASK(CAP_DAC_OVERRIDE);
  if (geteuid() == 0) kept[0].permitted = kept[0].effective = held[0].permitted & passage;
  return syscall(SYS_capset, &header, kept) == 0 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0;
}

static bool lower_limit(int resource, rlim_t soft, rlim_t hard) {
  struct rlimit limit;
  if (getrlimit(resource, &limit) != 0) return false;
  limit = (struct rlimit){MIN(limit.rlim_cur, soft), MIN(limit.rlim_max, hard)};
  return setrlimit(resource, &limit) == 0;
}

bool process_limit(const SandboxPolicy *policy, size_t inherited_bytes) {
  rlim_t seconds = (rlim_t)policy->cpu_seconds, file = policy->file_bytes;
  rlim_t memory = SANITIZED && !inherited_bytes ? 0 : policy->memory_bytes;
  return lower_limit(RLIMIT_CORE, 0, 0) &&
         (!seconds || lower_limit(RLIMIT_CPU, seconds, seconds + 1)) &&
         (!file || lower_limit(RLIMIT_FSIZE, file, file)) &&
         (!memory ||
          (lower_limit(RLIMIT_STACK, 8 * MIB, memory / 4) &&
           lower_limit(RLIMIT_DATA, inherited_bytes + memory, inherited_bytes + memory)));
}

static void close_from(int first) {
  if (syscall(SYS_close_range, first, ~0U, 0) == 0) return;
  for (int fd = first, end = getdtablesize(); fd < end; fd++) close(fd);
}

bool process_renumber_fds(int *fds, int count) {
  // First out of each other's way.
  for (int i = 0; i < count; i++)
    if ((fds[i] = fcntl(fds[i], F_DUPFD, count)) < 0) return false;
  for (int i = 0; i < count; i++)
    if ((fds[i] = dup2(fds[i], i)) < 0) return false;
  close_from(count);
  return true;
}

void process_keep_fds(const int *fds, size_t count) {
  int last = STDERR_FILENO;
  for (size_t i = 0; i < count; i++) last = MAX(last, fds[i]);
  for (int fd = SANDBOX_FIRST_FD; fd < last; fd++) {
    bool kept = false;
    for (size_t i = 0; i < count; i++) kept |= fds[i] == fd;
    if (!kept) close(fd);
  }
  close_from(last + 1);
}

// ---- namespaces

// The best first. A PID namespace needs its own /proc, which some containers refuse to mount.
static const unsigned long choices[] = {CLONE_NEWNET | CLONE_NEWIPC | CLONE_NEWPID | CLONE_NEWNS,
                                        CLONE_NEWNET | CLONE_NEWIPC};

pid_t namespaces_fork(const Namespaces *namespaces) {
  return (pid_t)syscall(SYS_clone, namespaces->flags | SIGCHLD, NULL, NULL, NULL, NULL);
}

static bool map_user(const Namespaces *namespaces) {
  return process_set("/proc/self/setgroups", "deny") &&
         process_set("/proc/self/uid_map", namespaces->uid_map) &&
         process_set("/proc/self/gid_map", namespaces->gid_map);
}

static bool mount_private_folders(const Namespaces *namespaces) {
  return mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) == 0 &&
         mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) == 0 &&
         (!namespaces->hides_shared_memory ||
          mount("shm", SHARED_MEMORY, "tmpfs", MS_NOSUID | MS_NODEV, "size=1g") == 0);
}

bool namespaces_set_up(const Namespaces *namespaces) {
  return (!(namespaces->flags & CLONE_NEWUSER) || map_user(namespaces)) &&
         (!(namespaces->flags & CLONE_NEWNS) || mount_private_folders(namespaces));
}

// Only a trial tells: sysctls, seccomp, AppArmor and masked mounts each refuse at another step.
static bool can_set_up(const Namespaces *namespaces) {
  pid_t pid = namespaces_fork(namespaces);
  if (pid == 0) _exit(namespaces_set_up(namespaces) ? 0 : 1);
  int status = 1;
  return pid > 0 && TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) == pid && status == 0;
}

Namespaces namespaces_available(Arena *arena, bool hides_shared_memory) {
  Namespaces namespaces = {.uid_map = text_format(arena, "%u %u 1", geteuid(), geteuid()),
                           .gid_map = text_format(arena, "%u %u 1", getegid(), getegid()),
                           .hides_shared_memory = hides_shared_memory};
  // In a user namespace, root could not reach a checkout in another user's home.
  unsigned long user = geteuid() == 0 ? 0 : CLONE_NEWUSER;
  for (size_t i = 0; i < COUNT(choices); i++) {
    namespaces.flags = choices[i] | user;
    if (can_set_up(&namespaces)) return namespaces;
  }
  return (Namespaces){0};
}
