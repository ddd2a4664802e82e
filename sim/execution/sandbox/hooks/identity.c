// Gives each machine its own process id, host name and user.
#include "sandbox/hooks/hooks.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

// Above any that Linux hands out, so a signal sent to one can't reach a real process.
#define FIRST_PROCESS_ID (1 << 23)

int identity_process_id(const sandbox *box) {
    return FIRST_PROCESS_ID + (int)(box->environment.identity % (1u << 30));
}

static pid_t hook_getpid(void) {
    return identity_process_id(USE(IDENTITY, "getpid"));
}

static pid_t hook_getppid(void) {
    return identity_process_id(USE(IDENTITY, "getppid")) - 1;
}

pid_t hook_gettid(void) {
    const sandbox *box = USE(IDENTITY, "gettid");
    return identity_process_id(box) + running_thread_number(box) - MAIN_THREAD;
}

static long hook_gethostid(void) {
    return USE(IDENTITY, "gethostid")->environment.identity;
}

static int hook_gethostname(char *name, size_t capacity) {
    snprintf(name, capacity, "host%u", USE(IDENTITY, "gethostname")->environment.identity);
    return 0;
}

static int hook_uname(struct utsname *names) {
    int status = uname(names);
    snprintf(names->nodename, sizeof names->nodename, "host%u",
             USE(IDENTITY, "uname")->environment.identity);
    return status;
}

static const struct {
    const char *name;
    const char *prefix; // NULL for a folder
} per_machine_variables[] = {{"USER", "user"}, {"LOGNAME", "user"}, {"HOSTNAME", "host"},
                             {"HOME", NULL},   {"PWD", NULL},       {"TMPDIR", NULL}};

// A path must still lead to the same folder, so only its spelling differs between machines.
static char *format_variable(sandbox *box, size_t index) {
    const char *prefix = per_machine_variables[index].prefix;
    const char *folder = getenv(per_machine_variables[index].name);
    if (!prefix && !folder) {
        return NULL;
    }
    size_t capacity = 32 + (prefix ? 0 : strlen(folder));
    char *value = sandbox_alloc(box, capacity, 0);
    if (value && prefix) {
        snprintf(value, capacity, "%s%u", prefix, box->environment.identity);
    } else if (value) {
        int extra = 2 * (int)(box->environment.identity % 8);
        snprintf(value, capacity, "%s%.*s", folder, extra, "/./././././././.");
    }
    return value;
}

static char *machine_variable(sandbox *box, size_t index) {
    _Static_assert(sizeof per_machine_variables / sizeof *per_machine_variables <=
                       sizeof box->env_variables / sizeof *box->env_variables,
                   "each value is kept");
    if (!box->env_variables[index]) {
        box->env_variables[index] = format_variable(box, index);
    }
    return box->env_variables[index];
}

static char *hook_getenv(const char *name) {
    if (strncmp(name, "GLIBCXX_", 8) == 0) {
        return NULL; // the C++ library's own settings
    }
    sandbox *box = USE(IDENTITY, "getenv");
    for (size_t i = 0; i < sizeof per_machine_variables / sizeof *per_machine_variables; i++) {
        if (strcmp(name, per_machine_variables[i].name) == 0) {
            return machine_variable(box, i);
        }
    }
    return getenv(name);
}

static char *hook_getlogin(void) {
    return machine_variable(USE(IDENTITY, "getlogin"), 0);
}

const hook identity_hooks[] = {
    HOOK("getpid", hook_getpid),
    HOOK("getppid", hook_getppid),
    HOOK("gettid", hook_gettid),
    HOOK("gethostid", hook_gethostid),
    HOOK("gethostname", hook_gethostname),
    HOOK("__gethostname_chk", hook_gethostname),
    HOOK("uname", hook_uname),
    HOOK("getenv", hook_getenv),
    HOOK("secure_getenv", hook_getenv),
    HOOK("getlogin", hook_getlogin),
    {0},
};
