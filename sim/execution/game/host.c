// What a game can ask of its host and tell a visitor, passed on to the running machine's runtime.
#include "game/adapter_internal.h"

#include <stdio.h>
#include <string.h>

static adapter_copy *caller(void) {
    return adapter_in(sandbox_current());
}

// The game's unset variables must not hold what the harness left on the stack. A thread or a fibre
// has a stack of its own, whose end isn't known here.
static void clean_stack(void) {
    if (sandbox_owner_of((uintptr_t)__builtin_frame_address(0)).region == SANDBOX_REGION_STACK) {
        sandbox_refill_stack();
    }
}

#define PASS_ON(target, function, ...)                                                             \
    do {                                                                                           \
        if (target) {                                                                              \
            (target)->function(target, __VA_ARGS__);                                               \
        }                                                                                          \
        clean_stack();                                                                             \
    } while (0)

static const char *host_option(rtk_host *host, const char *key) {
    (void)host;
    adapter_copy *copy = caller();
    string_list_add_once(&copy->asked, key);
    const char *value = copy->desk->settings;
    size_t i = 0;
    for (; i < copy->options->setting_count && strcmp(copy->options->settings[i].key, key) != 0;
         i++) {
        value += strlen(copy->options->settings[i].value) + 1;
    }
    clean_stack();
    return i < copy->options->setting_count ? value : NULL;
}

static void host_phase(rtk_host *host, const char *name) {
    host = caller()->host;
    PASS_ON(host, phase, name);
}

static void host_violate(rtk_host *host, const char *invariant) {
    host = caller()->host;
    PASS_ON(host, violate, invariant);
}

static void host_reach(rtk_host *host, const char *state) {
    host = caller()->host;
    PASS_ON(host, reach, state);
}

static void host_log(rtk_host *host, const char *text) {
    sandbox_print_line(caller()->box, text ? text : "");
    host = caller()->host;
    PASS_ON(host, log, text);
}

static bool host_is_replay(rtk_host *host) {
    host = caller()->host;
    return host && host->is_replay(host);
}

rtk_host shared_host = {sizeof shared_host, host_option, host_phase,    host_violate,
                        host_reach,         host_log,    host_is_replay};

// ---- Describing, without the ignored fields

static size_t present_length(const adapter_copy *copy) {
    return copy->path_lengths.count ? copy->path_lengths.items[copy->path_lengths.count - 1] : 0;
}

static void extend_path(adapter_copy *copy, const char *name, int index) {
    size_t used = present_length(copy);
    name = name ? name : "";
    snprintf(copy->path + used, sizeof copy->path - used, index < 0 ? "%s%s" : "%s%s[%d]",
             used && *name ? "." : "", name, index);
}

static bool is_ignored(adapter_copy *copy, const char *name) {
    if (copy->ignored.paths.count == 0) {
        return false;
    }
    extend_path(copy, name, -1);
    return mask_covers(&copy->ignored, copy->path);
}

// An ignored list may have another length on each machine, so not even its items' names count.
static void visit_enter(rtk_visitor *visitor, const char *name, int index) {
    adapter_copy *copy = caller();
    if (copy->ignored.paths.count) {
        extend_path(copy, name, index);
        *ARRAY_PUSH(&copy->path_lengths) = strlen(copy->path);
        copy->ignored_depth += copy->ignored_depth || mask_covers(&copy->ignored, copy->path);
    }
    visitor = copy->visitor;
    if (!copy->ignored_depth) {
        visitor->enter(visitor, name, index);
    }
}

static void visit_leave(rtk_visitor *visitor) {
    adapter_copy *copy = caller();
    copy->path_lengths.count -= copy->path_lengths.count > 0;
    visitor = copy->visitor;
    if (copy->ignored_depth) {
        copy->ignored_depth--;
    } else {
        visitor->leave(visitor);
    }
}

static void visit_integer(rtk_visitor *visitor, const char *name, int64_t value) {
    visitor = caller()->visitor;
    if (!is_ignored(caller(), name)) {
        visitor->integer(visitor, name, value);
    }
}

static void visit_real(rtk_visitor *visitor, const char *name, double value) {
    visitor = caller()->visitor;
    if (!is_ignored(caller(), name)) {
        visitor->real(visitor, name, value);
    }
}

static void visit_bytes(rtk_visitor *visitor, const char *name, const void *bytes, size_t size) {
    visitor = caller()->visitor;
    if (!is_ignored(caller(), name)) {
        visitor->bytes(visitor, name, bytes, size);
    }
}

rtk_visitor shared_visitor = {sizeof shared_visitor, visit_enter, visit_leave,
                              visit_integer,         visit_real,  visit_bytes};
