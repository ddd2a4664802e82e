// Forwards a game's calls on its rtk_host to the runtime of the machine that is running.
#include "game/adapter_internal.h"

#include <string.h>

typedef struct forwarded_call {
    void (*function)(rtk_host *host, const char *text);
    rtk_host *host;
    const char *text;
} forwarded_call;

static void make_call(void *argument) {
    const forwarded_call *call = argument;
    call->function(call->host, call->text);
}

// The game's unset variables must not hold what the harness left on the stack.
#define FORWARD(target, function, text)                                                            \
    do {                                                                                           \
        if (target) {                                                                              \
            sandbox_call_host(make_call, &(forwarded_call){(target)->function, target, text});     \
        }                                                                                          \
        sandbox_refill_stack();                                                                    \
    } while (0)

typedef struct asked_option {
    rtk_host *host;
    const char *key, *fallback;
} asked_option;

static void tell_runtime(void *argument) {
    const asked_option *asked = argument;
    asked->host->option_or(asked->host, asked->key, asked->fallback, false);
}

// The runtime has to know of the option, but the value comes from an address that it can't affect.
static const char *host_option_or(rtk_host *host, const char *key, const char *fallback,
                                  bool is_local) {
    (void)host;
    adapter_copy *copy = running_adapter();
    if (copy->host && !is_local) {
        sandbox_call_host(tell_runtime, &(asked_option){copy->host, key, fallback});
    }
    string_list_add_once(&copy->asked, key);
    const char *value = copy->arguments->settings;
    size_t i = 0;
    for (; i < copy->options->setting_count && strcmp(copy->options->settings[i].key, key) != 0;
         i++) {
        value += strlen(copy->options->settings[i].value) + 1;
    }
    sandbox_refill_stack();
    return i < copy->options->setting_count ? value : fallback;
}

static const char *host_option(rtk_host *host, const char *key) {
    return host_option_or(host, key, NULL, false);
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
    return host ? host->is_replay(host) : running_adapter()->is_replay;
}

static void host_pause(rtk_host *host, uint64_t timeout_us) {
    host = running_adapter()->host;
    if (host) {
        rtk_host_pause(host, timeout_us);
    }
    sandbox_refill_stack();
}

static const adapter_player *recorded_player(int player) {
    static const adapter_player nobody;
    const adapter_players *players = running_adapter()->players;
    return players && player >= 0 && player < RTK_MAX_PLAYERS ? &players->slots[player] : &nobody;
}

static uint64_t host_identity(rtk_host *host, int player) {
    host = running_adapter()->host;
    uint64_t identity = host ? host->identity(host, player) : recorded_player(player)->identity;
    sandbox_refill_stack();
    return identity;
}

static size_t host_profile(rtk_host *host, int player, void *buffer, size_t capacity) {
    host = running_adapter()->host;
    const adapter_player *recorded = recorded_player(player);
    size_t size = host ? host->profile(host, player, buffer, capacity) : recorded->profile_size;
    if (!host && capacity) {
        memcpy(buffer, recorded->profile, size < capacity ? size : capacity);
    }
    sandbox_refill_stack();
    return size;
}

rtk_host shared_host = {sizeof shared_host, host_option,   host_phase,     host_violate,
                        host_reach,         host_log,      host_is_replay, host_pause,
                        host_option_or,     host_identity, host_profile};

adapter_players *adapter_get_players(const adapter_copy *copy) {
    adapter_players *players = must_allocate(1, sizeof *players);
    for (int i = 0; copy->host && i < (int)copy->wrapper.max_players; i++) {
        adapter_player *each = &players->slots[i];
        each->identity = rtk_host_identity(copy->host, i);
        each->profile_size = rtk_host_profile(copy->host, i, each->profile, sizeof each->profile);
    }
    return players;
}
