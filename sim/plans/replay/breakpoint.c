// Watches a replay's notes for the system at which to stop.
#include "replay/breakpoint.h"

#include <string.h>

// A game's image, with its libraries, is smaller than this, and far from any other code.
#define IMAGE_REACH_BYTES ((uintptr_t)1 << 31)

typedef struct breakpoint {
    const char *system;
    bool armed;
    uintptr_t code;
} breakpoint;

// The empty assembly keeps the optimizer from dropping the arguments or the call.
__attribute__((noinline)) void retick_stop_here(uintptr_t code_start, uintptr_t code_end) {
    __asm__ volatile("" : : "r"(code_start), "r"(code_end));
}

static void stop(breakpoint *point) {
    point->armed = false;
    retick_stop_here(point->code - IMAGE_REACH_BYTES, point->code + IMAGE_REACH_BYTES);
}

static void stop_before_system(void *context, const rtk_note *note) {
    breakpoint *point = context;
    if (point->armed && (note->kind == RTK_NOTE_CALL_BEGIN || note->kind == RTK_NOTE_VIEW_BEGIN) &&
        strcmp(note->code->name, point->system) == 0) {
        stop(point);
    }
}

char *replay_to_breakpoint(const replay_desc *desc, uint64_t step, const char *system) {
    breakpoint point = {.system = system};
    replay_desc watched = *desc;
    watched.observer = (rtk_observer){stop_before_system, &point, UINT64_MAX};
    char *error = NULL;
    replay *play = replay_open(&watched, &error);
    if (!play) {
        return error;
    }
    const sandbox *box = replay_copy(play)->box;
    void *entry = sandbox_symbol(box, "retick_game");
    point.code = (uintptr_t)(entry ? entry : sandbox_symbol(box, "retick_adapter"));
    replay_run_to(play, step);
    point.armed = true;
    if (!system) {
        stop(&point);
    }
    replay_step(play);
    replay_close(play);
    return point.armed
               ? must_format("can't stop before %s, because it didn't run in the failing step",
                             system)
               : NULL;
}
