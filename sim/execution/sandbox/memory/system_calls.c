// Builds a seccomp filter from a table of the system calls that take pointers, and makes the calls
// that it has stopped.
#include "sandbox/memory/system_calls.h"

#include "sandbox/memory/address_space.h"

#include <errno.h>
#include <limits.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    MAX_ARGUMENTS = 5,
    STRUCT_BYTES = 512,    // more than any of these calls fills in
    TRAP_TAG = 0x7274,     // tells this filter's signals from those of another
    PASS_TAG = 0x6b746572, // as a sixth argument, lets a call through
};

// A letter for each argument. The kernel reads memory for a small one, and writes for a capital.
//   b  a buffer, whose size is next      v  an array of buffers, whose length is next
//   s  a string or a struct              -  no pointer
static const struct {
    unsigned number;
    char arguments[MAX_ARGUMENTS + 1];
} calls[] = {
    {SYS_read, "-B"},        {SYS_write, "-b"},
    {SYS_pread64, "-B"},     {SYS_pwrite64, "-b"},
    {SYS_readv, "-V"},       {SYS_writev, "-v"},
    {SYS_preadv, "-V"},      {SYS_pwritev, "-v"},
    {SYS_open, "s"},         {SYS_openat, "-s"},
    {SYS_creat, "s"},        {SYS_stat, "sS"},
    {SYS_lstat, "sS"},       {SYS_fstat, "-S"},
    {SYS_newfstatat, "-sS"}, {SYS_statx, "-s--S"},
    {SYS_statfs, "sS"},      {SYS_fstatfs, "-S"},
    {SYS_access, "s"},       {SYS_faccessat, "-s"},
    {SYS_faccessat2, "-s"},  {SYS_readlink, "sB"},
    {SYS_readlinkat, "-sB"}, {SYS_getdents64, "-B"},
    {SYS_getcwd, "B"},       {SYS_chdir, "s"},
    {SYS_mkdir, "s"},        {SYS_mkdirat, "-s"},
    {SYS_rmdir, "s"},        {SYS_unlink, "s"},
    {SYS_unlinkat, "-s"},    {SYS_rename, "ss"},
    {SYS_renameat, "-s-s"},  {SYS_renameat2, "-s-s"},
    {SYS_truncate, "s"},     {SYS_chmod, "s"},
    {SYS_memfd_create, "s"}, {SYS_getrandom, "B"},
    {SYS_pipe, "S"},         {SYS_pipe2, "S"},
    {SYS_poll, "S"},         {SYS_uname, "S"},
    {SYS_sysinfo, "S"},      {SYS_getrusage, "-S"},
    {SYS_prlimit64, "--sS"}, {SYS_sched_getaffinity, "--S"},
};

enum {
    CALL_COUNT = sizeof calls / sizeof *calls,
    LONGEST_RULE = 3 * MAX_ARGUMENTS + 3,
};

typedef struct filter {
    struct sock_filter steps[8 + CALL_COUNT * LONGEST_RULE];
    unsigned short count;
    bool is_installed;
} filter;

static void add(filter *self, unsigned code, size_t value, size_t if_true, size_t if_false) {
    self->steps[self->count++] =
        (struct sock_filter){(uint16_t)code, (uint8_t)if_true, (uint8_t)if_false, (uint32_t)value};
}

enum {
    LOAD = BPF_LD | BPF_W | BPF_ABS,
    SHIFT = BPF_ALU | BPF_RSH | BPF_K,
    IF_EQUAL = BPF_JMP | BPF_JEQ | BPF_K,
    RETURN = BPF_RET | BPF_K,
};

// The test of each pointer is that of sandbox_is_machine_address, on its upper half.
static void add_rule(filter *self, unsigned number, const char *arguments, uint32_t action) {
    size_t left = 0;
    for (size_t i = 0; arguments[i]; i++) {
        left += arguments[i] != '-';
    }
    add(self, IF_EQUAL, number, 0, 3 * left + 2);
    for (size_t i = 0; arguments[i]; i++) {
        if (arguments[i] != '-') {
            add(self, LOAD, offsetof(struct seccomp_data, args) + 8 * i + 4, 0, 0);
            add(self, SHIFT, 43 - 32, 0, 0);
            add(self, IF_EQUAL, FIRST_SLOT >> 43, 3 * --left + 1, 0);
        }
    }
    add(self, RETURN, SECCOMP_RET_ALLOW, 0, 0);
    add(self, RETURN, action, 0, 0);
}

// The rules begin with the call's number loaded. A call passes if this argument has this value.
static void begin_filter(filter *self, size_t argument, uint32_t value) {
    add(self, LOAD, offsetof(struct seccomp_data, arch), 0, 0);
    add(self, IF_EQUAL, AUDIT_ARCH_X86_64, 0, 2);
    add(self, LOAD, offsetof(struct seccomp_data, args) + 8 * argument, 0, 0);
    add(self, IF_EQUAL, value, 0, 1);
    add(self, RETURN, SECCOMP_RET_ALLOW, 0, 0);
    add(self, LOAD, offsetof(struct seccomp_data, nr), 0, 0);
}

// Without SPEC_ALLOW, older kernels slow the process down to guard it against speculation.
static void install(filter *self) {
    add(self, RETURN, SECCOMP_RET_ALLOW, 0, 0);
    self->is_installed = prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
                         syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                                 SECCOMP_FILTER_FLAG_TSYNC | SECCOMP_FILTER_FLAG_SPEC_ALLOW,
                                 &(struct sock_fprog){self->count, self->steps}) == 0;
}

bool system_calls_intercept(void) {
    static filter self;
    if (self.count == 0) {
        begin_filter(&self, MAX_ARGUMENTS, PASS_TAG);
        for (size_t i = 0; i < CALL_COUNT; i++) {
            add_rule(&self, calls[i].number, calls[i].arguments, SECCOMP_RET_TRAP | TRAP_TAG);
        }
        install(&self);
    }
    return self.is_installed;
}

// An invalid request still reaches the kernel, as it is a way to test whether memory is readable.
bool system_calls_skip_signal_masks(void) {
    static filter self;
    if (self.count == 0) {
        begin_filter(&self, 0, UINT32_MAX);
        add_rule(&self, SYS_rt_sigprocmask, "-sS", SECCOMP_RET_ERRNO);
        install(&self);
    }
    return self.is_installed;
}

bool system_calls_raised(const siginfo_t *info) {
    return info->si_signo == SIGSYS && info->si_code > 0 && info->si_errno == TRAP_TAG;
}

static void prepare_array(memory_operand array, void (*prepare)(memory_operand piece)) {
    size_t count = array.size <= IOV_MAX ? array.size : 0;
    const struct iovec *buffers = as_pointer(array.address);
    prepare((memory_operand){array.address, count * sizeof *buffers, .reads = true});
    for (size_t i = 0; i < count; i++) {
        prepare((memory_operand){(uintptr_t)buffers[i].iov_base, buffers[i].iov_len, array.reads,
                                 .writes = array.writes});
    }
}

memory_operand system_calls_make(const siginfo_t *info, ucontext_t *context,
                                 void (*prepare)(memory_operand piece)) {
    greg_t *registers = context->uc_mcontext.gregs;
    const greg_t values[MAX_ARGUMENTS + 1] = {registers[REG_RDI], registers[REG_RSI],
                                              registers[REG_RDX], registers[REG_R10],
                                              registers[REG_R8]};
    const char *arguments = "";
    for (size_t i = 0; i < CALL_COUNT; i++) {
        arguments = calls[i].number == (unsigned)info->si_syscall ? calls[i].arguments : arguments;
    }
    memory_operand data = {0};
    for (size_t i = 0; arguments[i]; i++) {
        bool writes = strchr("BVS", arguments[i]);
        memory_operand piece = {(uintptr_t)values[i], (size_t)values[i + 1], !writes,
                                .writes = writes};
        if (strchr("bB", arguments[i])) {
            prepare(data = piece);
        } else if (strchr("vV", arguments[i])) {
            prepare_array(piece, prepare);
        } else if (arguments[i] != '-') {
            piece.size = writes ? STRUCT_BYTES : PATH_MAX;
            prepare(piece);
        }
    }
    long result = syscall(info->si_syscall, values[0], values[1], values[2], values[3], values[4],
                          (long)PASS_TAG);
    registers[REG_RAX] = result < 0 ? -errno : result;
    data.size = result > 0 && data.size ? (size_t)result : 0;
    return data;
}
