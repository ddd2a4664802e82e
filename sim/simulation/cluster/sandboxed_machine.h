// The kind of machine that runs Retick's runtime and a copy of the game in a sandbox, inside this
// process. It implements model/machine.h, and feeds the checks, the journal and the trace.
#ifndef RETICK_CLUSTER_SANDBOXED_MACHINE_H
#define RETICK_CLUSTER_SANDBOXED_MACHINE_H

#include "base/byte_buffer.h"
#include "cluster/corrupt.h"
#include "cluster/internal.h"

typedef struct queued_packet {
    uint32_t from_node;
    size_t offset, size; // in inbox_bytes
} queued_packet;

typedef struct sandboxed_machine {
    simulated_machine base;
    cluster_node *node;
    rtk_random random;    // its own, so that no machine's samples depend on another's
    uint64_t token;       // the latest that a server gave it, kept through restarts
    rtk_vec2 screen_size; // zero: the runtime's default

    // The rest is set anew at each start.
    game_copy *copy;
    checked_machine *checked;
    uint32_t trace_index;
    ARRAY_OF(queued_packet) inbox;
    byte_buffer inbox_bytes;

    bool holds_joins;
    bool steady;
    uint64_t stalled_until_us, no_frames_until_us;
    uint64_t clock_us, clock_set_us; // its clock read clock_us at the virtual time clock_set_us

    const char *running_code; // for the report of a crash or a hang
    bool in_tick;
    uint32_t running_tick;
    bool applying_action; // a runtime error now means a bad action, and not a bug in the game
    corruption corrupt;
} sandboxed_machine;

// ---- sandboxed_machine.c

// Adds a node with a sandboxed machine that isn't running yet.
cluster_node *sandboxed_add_node(cluster *sim, const char *name);

// ---- sandboxed_actions.c

// Implements machine_ops.apply.
char *sandboxed_apply(simulated_machine *self, const action *step, uint32_t peer);

// ---- sandboxed_admission.c. The first two run inside the sandbox.

// Approves the deferred joins, unless the machine holds them.
void sandboxed_answer_joins(sandboxed_machine *machine);
// Applies a kick, a ban, or another action about who is in the match.
rtk_status sandboxed_admit(sandboxed_machine *machine, const action *step, uint32_t peer);
// The payload for a descriptor, where no size means text. `join` is NULL for a host's own player.
rtk_bytes sandboxed_payload(const sandboxed_machine *machine, const action *join);

// ---- sandboxed_calls.c

// Runs function(argument) in the machine's sandbox. `is_full_loop` says that the function updates
// the runtime, and runs a frame too unless the machine is headless. Returns false if it crashed or
// hung, which is reported and ends the machine.
bool sandboxed_call(sandboxed_machine *machine, void (*function)(void *), void *argument,
                    bool is_full_loop);
// Reports the sandbox's crash or hang, and ends the machine.
void sandboxed_report_fault(sandboxed_machine *machine);
void sandboxed_mark_stopped(sandboxed_machine *machine, bool cleanly);
// The runtime's observer. The context is the machine.
void sandboxed_handle_note(void *context, const rtk_note *note);

// ---- sandboxed_timing.c

// Sets the clock and the frame rate from an ACTION_START.
void sandboxed_start_timing(sandboxed_machine *machine, const action *step);
uint64_t sandboxed_clock_us(const sandboxed_machine *machine);
void sandboxed_schedule_next_loop(sandboxed_machine *machine);
void sandboxed_set_pace(sandboxed_machine *machine, action_pace pace);
void sandboxed_set_drift(sandboxed_machine *machine, int32_t drift_ppm);
void sandboxed_stall(sandboxed_machine *machine, uint64_t duration_us, bool frames_only);
// Ends stalls, very low frame rates and strong drift.
void sandboxed_end_timing_faults(sandboxed_machine *machine);

// The address by which a runtime knows a node. Packet captures show the same.
static inline rtk_address address_of_node(uint32_t node) {
    return (rtk_address){{10, 0, 0, (uint8_t)(node + 1)}};
}

#endif
