#include "sandbox/namespaces.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sandbox/process.h"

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
