// Codes each step as its difference from the value that the earlier steps predict.
#ifndef RETICK_TRACE_STEPS_H
#define RETICK_TRACE_STEPS_H

#include "world/coder.h"

#include <retick/trace.h>

enum {
    RT_STEP_KINDS = 16, // those past the last are bytes that this version skips
    RT_LAST_STEP_KIND = RTK_STEP_PIPELINE,
    RT_SCREEN_STEP =
        13, // it gives the machine's later frames their `screen`, and isn't seen itself
    RT_SCREEN_STEP_BYTES = 28,
    RT_PACING_STEP = 14, // the same for their `pause` and `input_delay_ticks`
    RT_PACING_STEP_BYTES = 12,
    RT_REASON_STEP = 15, // the same for their `name`, which is padded with zeroes
    RT_RECENT = 256,
};

typedef struct rt_traced_side {
    uint32_t tick, settled, version;
    uint64_t players;
    uint8_t *inputs;
    uint32_t serials[RTK_MAX_PLAYERS]; // of each input, among that player's recent ones
} rt_traced_side;

typedef struct rt_traced_machine {
    rt_traced_side sides[2]; // the server's, and the client's
    uint64_t frame_time_us, frame_clock_us;
    uint32_t blend_parts;
    rtk_player player;
    rtk_state state;
    rtk_ending ending;
    rtk_devices devices;
    uint8_t screen[RT_SCREEN_STEP_BYTES];
    uint8_t pacing[RT_PACING_STEP_BYTES];
    uint8_t reason[RTK_MAX_REASON_BYTES + 1];
    rt_odds kind[RT_STEP_KINDS + 1][RT_STEP_KINDS], is_client[RT_STEP_KINDS];
    rt_number_odds clock, blend;
} rt_traced_machine;

typedef struct rt_step_odds {
    rt_odds moved[RT_STEP_KINDS], predicted[RT_STEP_KINDS][2], has_check, new_check[2];
    rt_odds roster, any_input[RT_STEP_KINDS][2], input[RTK_MAX_PLAYERS], new_input[2][2];
    rt_odds input_byte[RTK_MAX_INPUT_BYTES], byte[256];
    rt_odds session, blend_form[4], devices, real, key, version;
    rt_number_odds machine, time, tick[RT_STEP_KINDS], serial, commands, patch, restricted, other;
} rt_step_odds;

typedef struct rt_step_codec {
    rt_memory *memory;
    uint32_t max_players, input_size, tick_rate;
    rt_coder coder;
    rt_step_odds odds;

    uint64_t index, time_us;
    uint64_t unseen_steps;                 // so far. They leave no gap in the indices of the others
    uint32_t machine, machine_count, kind; // of the step before
    bool predicted;
    rt_traced_machine *machines[RTK_TRACE_MAX_MACHINES];
    uint8_t *recent_inputs; // by player, then by serial in a ring
    uint32_t newest_serials[RTK_MAX_PLAYERS];
    uint32_t recent_checks[RT_RECENT]; // by tick

    // What the latest step that was read points to.
    rt_arena arena;
    rtk_record record;
} rt_step_codec;

// NULL if memory ran out.
rt_step_codec *rt_step_codec_create(rt_memory *memory, const rtk_trace_info *info);
void rt_step_codec_destroy(rt_step_codec *self);
// Writes *step or, if the coder reads, fills in a zeroed one. False if it is no valid step, or if
// memory ran out; the codec is then unusable.
bool rt_code_step(rt_step_codec *self, rtk_step *step);

// Writes the bytes of an RT_SCREEN_STEP.
void rt_encode_screen_input(const rtk_screen_input *input, uint8_t bytes[RT_SCREEN_STEP_BYTES]);
// The same for an RT_PACING_STEP.
void rt_encode_pacing(const rtk_step *frame, uint8_t bytes[RT_PACING_STEP_BYTES]);

static inline rt_traced_side *rt_side_of(rt_traced_machine *machine, rtk_side side) {
    return &machine->sides[side == RTK_SIDE_CLIENT];
}

#endif
