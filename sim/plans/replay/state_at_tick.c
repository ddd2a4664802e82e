// Replays a machine until it has the world of one tick.
#include "replay/state_at_tick.h"

char *replay_state_at_tick(const replay_desc *desc, uint32_t tick,
                           bool (*each)(void *context, const rtk_difference *field),
                           void *context) {
    char *error = NULL;
    replay *play = replay_open(desc, &error);
    bool is_found = false;
    bool has_worlds = false;
    uint32_t first = 0;
    uint32_t last = 0;
    for (const rtk_step *next; play && !is_found && (next = replay_peek(play));) {
        rtk_step step = *next;
        if (replay_step(play) && step_makes_world(&step) && !replay_is_undone(play, &step)) {
            first = has_worlds ? first : step.tick;
            last = step.tick;
            has_worlds = true;
            is_found = step.tick == tick;
        }
    }
    const char *name = rtk_trace_machine_name(desc->run->trace, desc->machine);
    if (is_found) {
        rtk_world_each_field(replay_latest_world(play), each, context);
        rtk_world_each_restricted_field(replay_latest_world(play), each, context);
    } else if (play) {
        error =
            has_worlds
                ? must_format("\"%s\" has no state at tick %u: the trace covers its ticks %u to %u",
                              name, tick, first, last)
                : must_format("\"%s\" was never in a match, so it has no state", name);
    }
    replay_close(play);
    return error;
}
