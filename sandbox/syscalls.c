#include "sandbox/syscalls.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <seccomp.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef enum { ALWAYS, THREADS, FORKS, LOCAL_SOCKETS, PROGRAMS, DEVICES } Need;

// The filter is built before the child has a process id; this stands for it. No id is so large.
enum { OWN_PID = 0x7e57ab1e };

// Allows each of `names`, if its arguments pass the tests. A name that this architecture lacks, or
// that libseccomp does not know, is skipped.
typedef struct {
  Need need;
  const char *names;
  struct scmp_arg_cmp tests[2];
} SyscallRule;

#define MASKED(index, mask, value)                                                                 \
  { index, SCMP_CMP_MASKED_EQ, mask, value }
#define IS(index, value) MASKED(index, UINT32_MAX, value)

enum {
  CLONE_ESCAPES = CLONE_NEWNS | CLONE_NEWCGROUP | CLONE_NEWUTS | CLONE_NEWIPC | CLONE_NEWUSER |
                  CLONE_NEWPID | CLONE_NEWNET | CLONE_PARENT,
  SOCKET_TYPE = 0xf,
};

static const SyscallRule rules[] = {
    {.names = "brk mmap mprotect mremap munmap madvise mincore msync memfd_create"},
    {.names = "read readv pread64 write writev pwrite64 lseek ftruncate fallocate close "
              "close_range dup dup2 dup3 pipe pipe2 eventfd2 sendto recvfrom sendmsg recvmsg "
              "shutdown poll ppoll select pselect6 epoll_create1 epoll_ctl epoll_wait epoll_pwait"},
    {.names = "stat lstat fstat newfstatat statx statfs fstatfs access faccessat faccessat2 "
              "readlink readlinkat getdents64 getcwd unlink unlinkat umask"},
    {.names = "clock_gettime clock_getres gettimeofday time times nanosleep clock_nanosleep "
              "alarm setitimer pause"},
    {.names = "getpid gettid getppid getuid geteuid getgid getegid getrlimit getrusage getrandom "
              "getcpu uname sysinfo sched_getaffinity sched_get_priority_max "
              "sched_get_priority_min sched_yield"},
    {.names = "rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack restart_syscall futex"},
    {.names = "execve arch_prctl set_tid_address set_robust_list rseq exit exit_group"},

    // Before its third version, Landlock lets O_RDONLY | O_TRUNC empty a file that may be read.
    {ALWAYS, "open", {MASKED(1, O_TRUNC, 0)}},
    {ALWAYS, "openat", {MASKED(2, O_TRUNC, 0)}},
    {ALWAYS, "openat", {MASKED(2, O_ACCMODE, O_WRONLY)}},
    {ALWAYS, "openat", {MASKED(2, O_ACCMODE, O_RDWR)}},

    // The first commands are those for flags and locks; F_SETOWN would aim a signal elsewhere.
    {ALWAYS, "fcntl", {{1, SCMP_CMP_LT, F_SETOWN, 0}}},
    {ALWAYS, "fcntl", {IS(1, F_DUPFD_CLOEXEC)}},
    {ALWAYS, "fcntl", {IS(1, F_ADD_SEALS)}},
    {DEVICES, "fcntl", {IS(1, F_OFD_SETLK)}},
    {DEVICES, "fcntl", {IS(1, F_OFD_SETLKW)}},
    {ALWAYS, "kill tgkill", {IS(0, OWN_PID)}},
    {ALWAYS, "prlimit64", {IS(0, 0)}},
    {ALWAYS, "prctl", {IS(0, PR_SET_NAME)}},
    {ALWAYS, "prctl", {IS(0, PR_GET_NAME)}},

    // A filter cannot see clone3's flags; without it, glibc uses clone.
    {THREADS, "clone", {MASKED(0, CLONE_THREAD | CLONE_ESCAPES, CLONE_THREAD)}},
    {THREADS, .names = "membarrier"},

    {FORKS, "clone", {MASKED(0, CLONE_THREAD | CLONE_ESCAPES, 0)}},
    {FORKS, .names = "wait4 waitid seccomp landlock_create_ruleset landlock_add_rule "
                     "landlock_restrict_self"},
    {FORKS, "prctl", {IS(0, PR_SET_PDEATHSIG), IS(1, SIGKILL)}},

    // A datagram socket could send to any other without connecting.
    {ALWAYS, "socketpair", {IS(0, AF_UNIX), MASKED(1, SOCKET_TYPE, SOCK_STREAM)}},
    {LOCAL_SOCKETS, "socket", {IS(0, AF_UNIX), MASKED(1, SOCKET_TYPE, SOCK_STREAM)}},
    {LOCAL_SOCKETS, "socket socketpair", {IS(0, AF_UNIX), MASKED(1, SOCKET_TYPE, SOCK_SEQPACKET)}},
    {LOCAL_SOCKETS, .names = "bind listen accept accept4 getsockname getsockopt setsockopt"},

    {PROGRAMS, "clone", {MASKED(0, CLONE_THREAD | CLONE_ESCAPES, 0)}},
    {PROGRAMS, .names = "vfork wait4 waitid getpgrp mkdir mkdirat rmdir rename renameat renameat2 "
                        "chdir fchdir flock fsync fdatasync"},
    {PROGRAMS, "ioctl", {IS(1, FIOCLEX)}},
    {PROGRAMS, "ioctl", {IS(1, FIONCLEX)}},
    {PROGRAMS, "ioctl", {IS(1, FIONBIO)}},

    {DEVICES, .names = "ioctl flock mlock munlock mbind get_mempolicy set_mempolicy "
                       "sched_setaffinity sched_getparam sched_getscheduler getpriority"},
};

// Landlock does not cover these. Programs expect to be refused them, but not with ENOSYS.
static const SyscallRule not_permitted = {.names = "chmod fchmod fchmodat utimensat"};

bool syscalls_can_be_confined(void) {
  return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, NULL) < 0 && errno == EFAULT;
}

// These two return a negative errno, as libseccomp does.
static int add_rule(scmp_filter_ctx context, Arena *arena, const SyscallRule *rule,
                    uint32_t action) {
  unsigned tests = (rule->tests[0].op != 0) + (rule->tests[1].op != 0);
  Str name, rest = str_of(rule->names);
  int status = 0;
  while (status == 0 && str_split(&name, &rest, ' ')) {
    int number = seccomp_syscall_resolve_name(str_copy(arena, name));
    if (number >= 0) status = seccomp_rule_add_array(context, action, number, tests, rule->tests);
  }
  return status;
}

static int export_filter(int fd, Arena *arena, const SandboxPolicy *policy) {
  const bool needed[] = {[ALWAYS] = true,
                         [THREADS] = policy->threads,
                         [FORKS] = policy->forks,
                         [LOCAL_SOCKETS] = policy->local_sockets,
                         [PROGRAMS] = policy->programs,
                         [DEVICES] = policy->devices};
  scmp_filter_ctx context = must_allocate(seccomp_init(SCMP_ACT_ERRNO(ENOSYS)));
  int status = 0;
  for (size_t i = 0; status == 0 && i < COUNT(rules); i++)
    if (needed[rules[i].need]) status = add_rule(context, arena, &rules[i], SCMP_ACT_ALLOW);
  if (status == 0 && policy->programs)
    status = add_rule(context, arena, &not_permitted, SCMP_ACT_ERRNO(EPERM));
  if (status == 0) status = seccomp_export_bpf(context, fd);
  seccomp_release(context);
  return status;
}

bool syscalls_build_filter(struct sock_fprog *out, Arena *arena, const SandboxPolicy *policy,
                           Error *err) {
  out->filter = NEW(arena, struct sock_filter, BPF_MAXINSNS);
  int fd = memfd_create("filter", MFD_CLOEXEC);
  int status = fd < 0 ? -errno : export_filter(fd, arena, policy);
  ssize_t size = status < 0 ? -1 : pread(fd, out->filter, BPF_MAXINSNS * sizeof *out->filter, 0);
  if (status < 0) errno = -status;
  bool ok = size > 0 || FAIL_ERRNO(err, "cannot build the sandbox's system call filter");
  out->len = (unsigned short)((size_t)size / sizeof *out->filter);
  if (fd >= 0) close(fd);
  return ok;
}

bool syscalls_confine(struct sock_fprog filter) {
  for (size_t i = 0; i < filter.len; i++)
    if (filter.filter[i].k == OWN_PID) filter.filter[i].k = (uint32_t)getpid();
  return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &filter) == 0;
}
