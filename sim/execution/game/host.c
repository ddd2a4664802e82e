// Forwards a game's calls on its rtk_host to the runtime of the machine that is running.
#include "game/adapter_internal.h"

#include <string.h>

// The game's unset variables must not hold what the harness left on the stack. A thread or a fibre
// has a stack of its own, whose end isn't known here.
static void clean_stack(void) {
    if (sandbox_owner_of((uintptr_t)__builtin_frame_address(0)).region == SANDBOX_REGION_STACK) {
        sandbox_refill_stack();
    }
}

#define FORWARD(target, function, ...)                                                             \
    do {                                                                                           \
        if (target) {                                                                              \
            (target)->function(target, __VA_ARGS__);                                               \
        }                                                                                          \
        clean_stack();                                                                             \
    } while (0)

static const char *host_option(rtk_host *host, const char *key) {
    (void)host;
    adapter_copy *copy = running_adapter();
    string_list_add_once(&copy->asked, key);
    const char *value = copy->arguments->settings;
    size_t i = 0;
    for (; i < copy->options->setting_count && strcmp(copy->options->settings[i].key, key) != 0;
         i++) {
        value += strlen(copy->options->settings[i].value) + 1;
    }
    clean_stack();
    return i < copy->options->setting_count ? value : NULL;
}

static void host_phase(rtk_host *host, const char *name) {
    host = running_adapter()->host;
    FORWARD(host, phase, name);
}

static void host_violate(rtk_host *host, const char *invariant) {
    host = running_adapter()->host;
    FORWARD(host, violate, invariant);
}

static void host_reach(rtk_host *host, const char *state) {
    host = running_adapter()->host;
    FORWARD(host, reach, state);
}

static void host_log(rtk_host *host, const char *text) {
    sandbox_print_line(running_adapter()->box, text ? text : "");
    host = running_adapter()->host;
    FORWARD(host, log, text);
}

static bool host_is_replay(rtk_host *host) {
    host = running_adapter()->host;
    return host && host->is_replay(host);
}

rtk_host shared_host = {sizeof shared_host, host_option, host_phase,    host_violate,
                        host_reach,         host_log,    host_is_replay};
