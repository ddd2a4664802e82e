// Gives each machine its own process id and host name.
#include "sandbox/hooks/hooks.h"

#include <stdio.h>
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

const hook identity_hooks[] = {
    HOOK("getpid", hook_getpid),
    HOOK("getppid", hook_getppid),
    HOOK("gettid", hook_gettid),
    HOOK("gethostid", hook_gethostid),
    HOOK("gethostname", hook_gethostname),
    HOOK("__gethostname_chk", hook_gethostname),
    HOOK("uname", hook_uname),
    {0},
};
