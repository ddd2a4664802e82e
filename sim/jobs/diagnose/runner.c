// Small helpers for the files that control and observe a run.
#include "diagnose/runner.h"

#include <string.h>

void format_into(char *text, size_t size, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
}

const char *file_name_of(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

runner runner_for_suspect(const runner *control) {
    return (runner){control->common,
                    control->setup,
                    control->result,
                    control,
                    .first_tick = control->first_tick,
                    .tick_count = control->tick_count};
}

tick_state *tick_state_at(const runner *run, uint32_t tick) {
    return tick - run->first_tick < run->tick_count ? &run->ticks[tick - run->first_tick] : NULL;
}

const char *running_code(const runner *run) {
    if (*run->code || !run->step) {
        return *run->code ? run->code : "the game's start-up";
    }
    switch (run->step->kind) {
    case RTK_STEP_START: return "create";
    case RTK_STEP_WORLD:
    case RTK_STEP_RESTORE: return "load";
    case RTK_STEP_TICK: return "save";
    case RTK_STEP_FRAME: return "frame";
    case RTK_STEP_LEAVE:
    case RTK_STEP_QUIT: return "destroy";
    default: return "local code";
    }
}

const char *read_callback_name(read_callback one) {
    return one == CALLBACK_SAVE ? "save" : one == CALLBACK_HASH ? "hash" : "describe";
}

bool is_read_callback(const char *code) {
    for (read_callback one = CALLBACK_SAVE; one & CALLBACKS_ALL; one <<= 1) {
        if (strcmp(code, read_callback_name(one)) == 0) {
            return true;
        }
    }
    return false;
}
