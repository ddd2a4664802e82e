// Takes the right to change files from a thread, and from the programs that it starts.
//
// Landlock covers opening, making and removing files. It doesn't cover their status, so a seccomp
// filter refuses the calls that change that.
#include "sandbox/hooks/files.h"

#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/landlock.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

// Older headers lack these.
enum {
    ACCESS_TRUNCATE = 1 << 14,
    TRUNCATE_VERSION = 3, // of Landlock; before it, opening a file for reading could empty it
};

bool can_confine(void) {
    return syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION) >= 1;
}

static void allow_writing(int rules, const char *device) {
    struct landlock_path_beneath_attr rule = {.allowed_access = LANDLOCK_ACCESS_FS_WRITE_FILE,
                                              .parent_fd = open(device, O_PATH | O_CLOEXEC)};
    if (rule.parent_fd >= 0) {
        syscall(SYS_landlock_add_rule, rules, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
        close(rule.parent_fd);
    }
}

static bool forbid_writing(void) {
    uint64_t all = 2 * LANDLOCK_ACCESS_FS_MAKE_SYM - 1;
    uint64_t reading =
        LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR;
    long version = syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
    struct landlock_ruleset_attr handled = {
        .handled_access_fs =
            (all & ~reading) | (version >= TRUNCATE_VERSION ? ACCESS_TRUNCATE : 0)};
    int rules = (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
    if (rules < 0) {
        return false;
    }
    allow_writing(rules, "/dev/null");
    allow_writing(rules, "/dev/tty");
    bool is_done = syscall(SYS_landlock_restrict_self, rules, 0) == 0;
    close(rules);
    return is_done;
}

#define LOAD(member) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, member))
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, action)
#define REFUSE(number)                                                                             \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1), RETURN(SECCOMP_RET_ERRNO | EROFS)

static bool forbid_changing_status(void) {
    static struct sock_filter filter[] = {
        LOAD(arch),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AUDIT_ARCH_X86_64, 1, 0),
        RETURN(SECCOMP_RET_ERRNO | ENOSYS),
        LOAD(nr),
        REFUSE(SYS_chmod),
        REFUSE(SYS_fchmod),
        REFUSE(SYS_fchmodat),
        REFUSE(SYS_chown),
        REFUSE(SYS_fchown),
        REFUSE(SYS_lchown),
        REFUSE(SYS_fchownat),
        REFUSE(SYS_utime),
        REFUSE(SYS_utimes),
        REFUSE(SYS_futimesat),
        REFUSE(SYS_utimensat),
        REFUSE(SYS_truncate),
        REFUSE(SYS_setxattr),
        REFUSE(SYS_lsetxattr),
        REFUSE(SYS_fsetxattr),
        REFUSE(SYS_removexattr),
        REFUSE(SYS_lremovexattr),
        REFUSE(SYS_fremovexattr),
        // Programs fall back from newer calls, such as fchmodat2, to those above.
        BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, LAST_KNOWN_SYSCALL, 0, 1),
        RETURN(SECCOMP_RET_ERRNO | ENOSYS),
        RETURN(SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {sizeof filter / sizeof *filter, filter};
    return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

bool confine_thread(void) {
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && forbid_writing() &&
           forbid_changing_status();
}
