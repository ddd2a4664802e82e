// Codes steps. Any change here changes the format, which released versions must go on reading.
#include "trace/steps.h"

enum {
    BLEND_PARTS = 1000000,
    // The likeliest bit still takes 1/190 of a bit, which bounds what a chunk can claim to hold.
    MAX_BYTES_PER_CODED_BYTE = 256,
    // The last term covers what the server says of identities.
    MAX_COMMANDS = RTK_MAX_PLAYERS * RTK_MAX_COMMANDS_PER_TICK + RTK_MAX_PENDING_COMMANDS +
                   4 * RTK_MAX_PLAYERS,
};

static size_t roster_bytes(const rt_step_codec *self) {
    return (size_t)self->max_players * self->input_size;
}

rt_step_codec *rt_step_codec_create(rt_memory *memory, const rtk_trace_info *info) {
    rt_step_codec *self = rt_alloc(memory, sizeof *self);
    if (self) {
        self->memory = self->arena.memory = memory;
        self->max_players = info->max_players;
        self->input_size = info->input_size;
        self->tick_rate = info->tick_rate;
        self->recent_inputs = rt_alloc(memory, RT_RECENT * roster_bytes(self) + 1);
    }
    if (self && !self->recent_inputs) {
        rt_step_codec_destroy(self);
        return NULL;
    }
    return self;
}

static size_t machine_bytes(const rt_step_codec *self) {
    return sizeof(rt_traced_machine) + 2 * roster_bytes(self);
}

void rt_step_codec_destroy(rt_step_codec *self) {
    if (!self) {
        return;
    }
    for (uint32_t i = 0; i < self->machine_count; i++) {
        rt_free(self->memory, self->machines[i], machine_bytes(self));
    }
    rt_free(self->memory, self->recent_inputs, RT_RECENT * roster_bytes(self) + 1);
    rt_arena_free(&self->arena);
    rt_free(self->memory, self, sizeof *self);
}

// What is read is followed by a zero, so that it can be text.
static rtk_bytes code_bytes(rt_step_codec *self, rt_number_odds *odds, uint64_t most,
                            rtk_bytes bytes) {
    rt_coder *coder = &self->coder;
    uint64_t room = coder->out ? most : ((uint64_t)coder->in.left + 4) * MAX_BYTES_PER_CODED_BYTE;
    size_t size = rt_code_below(coder, odds, (room < most ? room : most) + 1, bytes.size);
    uint8_t *read = coder->out || !size ? NULL : rt_arena_alloc(&self->arena, size + 1);
    if (!size || (!coder->out && !read)) {
        return (rtk_bytes){(const uint8_t *)"", 0};
    }
    for (size_t i = 0; i < size && !coder->failed; i++) {
        uint32_t byte =
            rt_code_symbol(coder, self->odds.byte, 8, bytes.data && !read ? bytes.data[i] : 0);
        if (read) {
            read[i] = (uint8_t)byte;
        }
    }
    if (!read) {
        return bytes;
    }
    read[size] = 0;
    return (rtk_bytes){read, coder->failed ? 0 : size};
}

static const char *code_text(rt_step_codec *self, uint64_t most, const char *text) {
    rtk_bytes bytes = {(const uint8_t *)text, text ? strlen(text) : 0};
    bytes = code_bytes(self, &self->odds.other, most, bytes);
    return self->coder.failed ? "" : (const char *)bytes.data;
}

// ---- Ticks

static uint8_t *recent_input(const rt_step_codec *self, uint32_t player_slot, uint32_t serial) {
    return self->recent_inputs +
           ((size_t)player_slot * RT_RECENT + serial % RT_RECENT) * self->input_size;
}

// Other machines, and reruns of a tick, use a player's inputs in the order of their first use.
static bool find_recent(const rt_step_codec *self, uint32_t player_slot, const uint8_t *input,
                        uint32_t *serial) {
    uint32_t held = *serial;
    for (uint32_t i = 1; i <= RT_RECENT; i++) {
        *serial = i % 2 ? held + (i + 1) / 2 : held - i / 2;
        if (self->newest_serials[player_slot] - *serial < RT_RECENT / 2 &&
            memcmp(recent_input(self, player_slot, *serial), input, self->input_size) == 0) {
            return true;
        }
    }
    return false;
}

static void code_input(rt_step_codec *self, const rtk_step *step, rt_traced_side *side,
                       uint32_t player_slot, const uint8_t *input) {
    rt_coder *coder = &self->coder;
    uint8_t *held = side->inputs + (size_t)player_slot * self->input_size;
    uint32_t serial = side->serials[player_slot];
    bool is_new = input && !find_recent(self, player_slot, input, &serial);
    rt_odds *odds = &self->odds.new_input[step->side == RTK_SIDE_CLIENT][step->predicted];
    if (rt_code_bit(coder, odds, is_new)) {
        serial = ++self->newest_serials[player_slot];
        for (uint32_t i = 0; i < self->input_size; i++) {
            uint8_t byte = input ? input[i] : 0;
            if (rt_code_bit(coder, &self->odds.input_byte[i], byte != held[i])) {
                held[i] = (uint8_t)rt_code_symbol(coder, self->odds.byte, 8, byte);
            }
        }
        memcpy(recent_input(self, player_slot, serial), held, self->input_size);
    } else {
        serial =
            (uint32_t)rt_code_near(coder, &self->odds.serial, side->serials[player_slot], serial);
        memcpy(held, recent_input(self, player_slot, serial), self->input_size);
    }
    side->serials[player_slot] = serial;
}

static void code_inputs(rt_step_codec *self, const rtk_step *step, rt_traced_side *side,
                        const uint8_t *inputs) {
    bool any = inputs && memcmp(inputs, side->inputs, roster_bytes(self)) != 0;
    if (!rt_code_bit(&self->coder, &self->odds.any_input[self->kind][step->predicted], any)) {
        return;
    }
    for (uint32_t player_slot = 0; player_slot < self->max_players; player_slot++) {
        size_t at = (size_t)player_slot * self->input_size;
        bool changed = inputs && memcmp(inputs + at, side->inputs + at, self->input_size) != 0;
        if (rt_code_bit(&self->coder, &self->odds.input[player_slot], changed)) {
            code_input(self, step, side, player_slot, inputs ? inputs + at : NULL);
        }
    }
}

static void code_commands(rt_step_codec *self, rtk_record *record) {
    rt_coder *coder = &self->coder;
    uint32_t count =
        rt_code_below(coder, &self->odds.commands, MAX_COMMANDS + 1, record->command_count);
    rtk_command *coded = count ? rt_arena_alloc(&self->arena, count * sizeof *coded) : NULL;
    for (uint32_t i = 0; coded && i < count && !coder->failed; i++) {
        rtk_command given = record->commands ? record->commands[i] : (rtk_command){0};
        coded[i].player.number =
            rt_code_below(coder, &self->odds.other, self->max_players + 1, given.player.number);
        coded[i].encoded =
            code_bytes(self, &self->odds.other, RTK_MAX_COMMAND_BYTES, given.encoded);
    }
    record->commands = coded;
    record->command_count = count;
}

static uint32_t code_count(rt_step_codec *self, uint32_t count) {
    return rt_code_below(&self->coder, &self->odds.other, UINT64_C(1) << 32, count);
}

static void code_record(rt_step_codec *self, rtk_step *step, rt_traced_side *side) {
    rt_coder *coder = &self->coder;
    rtk_record record = step->record ? *step->record : (rtk_record){0};
    step->predicted = self->predicted =
        rt_code_bit(coder, &self->odds.predicted[self->kind][self->predicted], step->predicted);
    if (rt_code_bit(coder, &self->odds.roster, record.players != side->players)) {
        side->players = rt_code_raw(coder, self->max_players, record.players);
    }
    code_inputs(self, step, side, record.inputs);
    code_commands(self, &record);
    record.patch = code_bytes(self, &self->odds.patch, INT32_MAX, record.patch);
    record.restricted = code_bytes(self, &self->odds.restricted, INT32_MAX, record.restricted);
    if (rt_code_bit(coder, &self->odds.version, record.version != side->version)) {
        side->version = code_count(self, record.version);
    }
    self->record = (rtk_record){.struct_size = sizeof record,
                                .tick = step->tick,
                                .players = side->players,
                                .inputs = side->inputs,
                                .commands = record.commands,
                                .command_count = record.command_count,
                                .patch = record.patch,
                                .restricted = record.restricted,
                                .version = side->version};
    step->record = &self->record;
}

static void code_check(rt_step_codec *self, rtk_step *step) {
    uint32_t *recent = &self->recent_checks[step->tick % RT_RECENT];
    step->has_check = rt_code_bit(&self->coder, &self->odds.has_check, step->has_check);
    if (step->has_check) {
        rt_odds *odds = &self->odds.new_check[step->side == RTK_SIDE_CLIENT];
        if (rt_code_bit(&self->coder, odds, step->check != *recent)) {
            *recent = (uint32_t)rt_code_raw(&self->coder, 32, step->check);
        }
        step->check = *recent;
    }
}

static void code_match_step(rt_step_codec *self, rtk_step *step, rt_traced_machine *machine) {
    rt_coder *coder = &self->coder;
    bool is_client =
        rt_code_bit(coder, &machine->is_client[step->kind], step->side == RTK_SIDE_CLIENT);
    step->side = is_client ? RTK_SIDE_CLIENT : RTK_SIDE_SERVER;
    rt_traced_side *side = rt_side_of(machine, step->side);
    uint32_t expected = step->kind == RTK_STEP_TICK      ? side->tick + 1
                        : step->kind == RTK_STEP_RESTORE ? side->settled
                                                         : side->settled + 1;
    uint64_t distance = (uint64_t)(int64_t)rtk_ticks_after(step->tick, expected);
    step->tick =
        expected + (uint32_t)rt_code_near(coder, &self->odds.tick[step->kind], 0, distance);
    switch (step->kind) {
    case RTK_STEP_START:
        step->seed = rt_code_raw(coder, 64, step->seed);
        step->secret_seed = rt_code_raw(coder, 64, step->secret_seed);
        step->epoch = code_count(self, step->epoch);
        step->world = code_bytes(self, &self->odds.other, INT32_MAX, step->world);
        side->tick = side->settled = step->tick;
        break;
    case RTK_STEP_WORLD:
        step->world = code_bytes(self, &self->odds.other, INT32_MAX, step->world);
        code_check(self, step);
        side->tick = side->settled = step->tick;
        break;
    case RTK_STEP_TICK:
        code_record(self, step, side);
        side->tick = step->tick;
        break;
    case RTK_STEP_RESTORE: side->tick = step->tick; break;
    default:
        code_check(self, step);
        side->settled = step->kind == RTK_STEP_SETTLE ? step->tick : side->settled;
    }
}

// ---- Frames

static uint32_t bits_of(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static float float_of(uint64_t bits) {
    float value;
    memcpy(&value, &(uint32_t){(uint32_t)bits}, sizeof value);
    return value;
}

static float code_float(rt_coder *coder, float value) {
    return float_of(rt_code_raw(coder, 32, bits_of(value)));
}

// A client's blend is a whole number of millionths, which wrap at about the tick rate.
static float code_blend(rt_step_codec *self, rt_traced_machine *machine, uint64_t passed_us,
                        float blend) {
    enum {
        IN_PARTS,
        WHOLE,
        AS_FLOAT
    };
    bool in_range = blend >= 0 && blend < 1;
    uint32_t parts = in_range ? (uint32_t)((double)blend * BLEND_PARTS + 0.5) % BLEND_PARTS : 0;
    uint32_t form = bits_of((float)parts / (float)BLEND_PARTS) == bits_of(blend) ? IN_PARTS
                    : bits_of(blend) == bits_of(1)                               ? WHOLE
                                                                                 : AS_FLOAT;
    uint64_t expected = (machine->blend_parts + passed_us * self->tick_rate) % BLEND_PARTS;
    machine->blend_parts = (uint32_t)expected;
    form = rt_code_symbol(&self->coder, self->odds.blend_form, 2, form);
    if (form != IN_PARTS) {
        return form == WHOLE ? 1 : code_float(&self->coder, blend);
    }
    parts = (uint32_t)rt_code_near(&self->coder, &machine->blend, expected, parts);
    machine->blend_parts = parts;
    return (float)parts / (float)BLEND_PARTS;
}

static void code_real(rt_step_codec *self, float *held, float value) {
    if (rt_code_bit(&self->coder, &self->odds.real, bits_of(value) != bits_of(*held))) {
        *held = code_float(&self->coder, value);
    }
}

static bool same_devices(const rtk_devices *a, const rtk_devices *b) {
    return memcmp((const char *)a, (const char *)b, offsetof(rtk_devices, typed)) == 0 &&
           strcmp(a->typed, b->typed) == 0;
}

static void code_devices(rt_step_codec *self, rtk_devices *held, const rtk_devices *given) {
    if (!rt_code_bit(&self->coder, &self->odds.devices, !same_devices(held, given))) {
        return;
    }
    code_real(self, &held->pointer.x, given->pointer.x);
    code_real(self, &held->pointer.y, given->pointer.y);
    for (int i = 0; i < RTK_AXIS_COUNT; i++) {
        code_real(self, &held->axes[i], given->axes[i]);
    }
    for (int i = 0; i < RTK_KEY_COUNT; i++) {
        rt_odds *odds = &self->odds.key;
        held->down[i] ^= rt_code_bit(&self->coder, odds, given->down[i] != held->down[i]);
        held->pressed[i] = rt_code_bit(&self->coder, odds, given->pressed[i]);
    }
    const char *typed = code_text(self, RTK_MAX_TYPED_BYTES, given->typed);
    memmove(held->typed, typed, strlen(typed) + 1);
}

void rt_encode_screen_input(const rtk_screen_input *input, uint8_t bytes[RT_SCREEN_STEP_BYTES]) {
    rt_buffer out = rt_fixed(bytes, RT_SCREEN_STEP_BYTES);
    rt_put_uint(&out, input->held_widget, 8);
    rt_put_uint(&out, input->released_widget, 8);
    rt_put_uint(&out, bits_of(input->size.x), 4);
    rt_put_uint(&out, bits_of(input->size.y), 4);
    rt_put_uint(&out, bits_of(input->release_x), 4);
}

// Any values will do, because a frame ignores an unknown widget and an impossible size.
static rtk_screen_input decode_screen_input(const uint8_t bytes[RT_SCREEN_STEP_BYTES]) {
    rt_reader in = rt_reading(bytes, RT_SCREEN_STEP_BYTES);
    rtk_screen_input input = {0};
    input.held_widget = rt_get_uint(&in, 8);
    input.released_widget = rt_get_uint(&in, 8);
    input.size.x = float_of(rt_get_uint(&in, 4));
    input.size.y = float_of(rt_get_uint(&in, 4));
    input.release_x = float_of(rt_get_uint(&in, 4));
    return input;
}

void rt_encode_pacing(const rtk_step *frame, uint8_t bytes[RT_PACING_STEP_BYTES]) {
    const rtk_pause_state *pause = &frame->pause;
    rt_buffer out = rt_fixed(bytes, RT_PACING_STEP_BYTES);
    rt_put_uint(&out, frame->input_delay_ticks, 1);
    rt_put_uint(&out, pause->cause, 1);
    rt_put_uint(&out, pause->player.number, 1);
    rt_put_uint(&out,
                pause->until_join + 2U * pause->players_may_resume + 4U * pause->may_pause +
                    8U * pause->may_resume + 16U * pause->is_requested + 32U * pause->delays_join,
                1);
    rt_put_uint(&out, pause->timeout_us, 8);
}

// Local code may use the cause and the player as indices.
static bool decode_pacing(const rt_step_codec *self, const uint8_t *bytes, rtk_step *frame) {
    rt_reader timeout = rt_reading(bytes + 4, 8);
    uint8_t flags = bytes[3];
    frame->input_delay_ticks = bytes[0];
    frame->pause = (rtk_pause_state){(rtk_pause_cause)bytes[1],
                                     {bytes[2]},
                                     rt_get_uint(&timeout, 8),
                                     flags & 1,
                                     flags & 2,
                                     flags & 4,
                                     flags & 8,
                                     flags & 16,
                                     flags & 32};
    return bytes[1] <= RTK_PAUSED_FOR_PLAYERS && bytes[2] <= self->max_players;
}

static void code_frame(rt_step_codec *self, rtk_step *step, rt_traced_machine *machine) {
    rt_coder *coder = &self->coder;
    uint64_t expected_us = machine->frame_clock_us + (step->time_us - machine->frame_time_us);
    step->clock_us = rt_code_near(coder, &machine->clock, expected_us, step->clock_us);
    step->blend = code_blend(self, machine, step->clock_us - machine->frame_clock_us, step->blend);
    machine->frame_clock_us = step->clock_us;
    machine->frame_time_us = step->time_us;
    if (rt_code_bit(coder, &self->odds.session,
                    !rtk_same_player(step->player, machine->player) ||
                        step->state != machine->state || step->ending != machine->ending)) {
        rt_number_odds *odds = &self->odds.other;
        machine->player.number =
            rt_code_below(coder, odds, self->max_players + 1, step->player.number);
        machine->state = (rtk_state)rt_code_below(coder, odds, 128, step->state);
        machine->ending = (rtk_ending)rt_code_below(coder, odds, 128, step->ending);
    }
    code_devices(self, &machine->devices, step->devices ? step->devices : &machine->devices);
    step->player = machine->player;
    step->state = machine->state;
    step->ending = machine->ending;
    step->devices = &machine->devices;
    machine->reason[RTK_MAX_REASON_BYTES] = 0;
    step->name = *machine->reason ? (const char *)machine->reason : NULL;
    step->screen = decode_screen_input(machine->screen);
    coder->failed |= !decode_pacing(self, machine->pacing, step);
}

// ---- Any step

static void code_launch(rt_step_codec *self, rtk_step *step) {
    rt_traced_machine *machine = rt_alloc(self->memory, machine_bytes(self));
    if (!machine) {
        return;
    }
    self->machines[self->machine_count++] = machine;
    machine->sides[0].inputs = (uint8_t *)(machine + 1);
    machine->sides[1].inputs = machine->sides[0].inputs + roster_bytes(self);
    step->kind = RTK_STEP_LAUNCH;
    step->name = code_text(self, RTK_TRACE_MAX_NAME_BYTES, step->name);
    step->headless = rt_code_raw(&self->coder, 1, step->headless);
    step->seed = rt_code_raw(&self->coder, 64, step->seed);
    step->clock_us = machine->frame_clock_us = rt_code_raw(&self->coder, 64, step->clock_us);
    step->version = code_count(self, step->version);
    machine->frame_time_us = step->time_us;
}

// Keeps the step's bytes for the machine's later frames.
static void code_unseen_step(rt_step_codec *self, rtk_step *step, uint8_t *kept, size_t size) {
    step->world = code_bytes(self, &self->odds.other, INT32_MAX, step->world);
    if (step->world.size >= size) {
        memcpy(kept, step->world.data, size);
        self->unseen_steps++;
    }
}

static void code_known_machine(rt_step_codec *self, rtk_step *step, bool moved) {
    rt_traced_machine *machine = self->machines[step->machine];
    rt_odds *odds = machine->kind[moved ? RT_STEP_KINDS : self->kind];
    step->kind = (rtk_step_kind)rt_code_symbol(&self->coder, odds, 4, step->kind);
    if (step->kind == RTK_STEP_LAUNCH) {
        self->coder.failed = true;
    } else if (step->kind < RTK_STEP_FRAME) {
        code_match_step(self, step, machine);
    } else if (step->kind == RTK_STEP_FRAME) {
        code_frame(self, step, machine);
    } else if ((int)step->kind == RT_SCREEN_STEP) {
        code_unseen_step(self, step, machine->screen, sizeof machine->screen);
    } else if ((int)step->kind == RT_PACING_STEP) {
        code_unseen_step(self, step, machine->pacing, sizeof machine->pacing);
    } else if ((int)step->kind == RT_REASON_STEP) {
        code_unseen_step(self, step, machine->reason, sizeof machine->reason);
    } else if (step->kind == RTK_STEP_RELOAD) {
        step->version = code_count(self, step->version);
    } else if (step->kind == RTK_STEP_PIPELINE) {
        step->name = code_text(self, RTK_MAX_PIPELINE_NAME_BYTES, step->name);
    } else if ((int)step->kind > RT_LAST_STEP_KIND) {
        step->world = code_bytes(self, &self->odds.other, INT32_MAX, step->world);
    }
}

bool rt_code_step(rt_step_codec *self, rtk_step *step) {
    rt_coder *coder = &self->coder;
    rt_arena_reset(&self->arena);
    bool moved = rt_code_bit(coder, &self->odds.moved[self->kind],
                             step->machine != self->machine || step->time_us != self->time_us);
    if (moved) {
        uint32_t limit = self->machine_count + (self->machine_count < RTK_TRACE_MAX_MACHINES);
        self->machine = rt_code_below(coder, &self->odds.machine, limit, step->machine);
        self->time_us += rt_code_number(coder, &self->odds.time, step->time_us - self->time_us);
    }
    step->struct_size = sizeof *step;
    step->index = self->index++ - self->unseen_steps;
    step->machine = self->machine;
    step->time_us = self->time_us;
    if (step->machine == self->machine_count) {
        code_launch(self, step);
    } else {
        code_known_machine(self, step, moved);
    }
    self->kind = step->kind;
    return !coder->failed && !self->memory->exhausted;
}
