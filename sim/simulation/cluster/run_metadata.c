// Serializes a run's metadata. Each function both writes and reads, so the two can't disagree.
#include "cluster/run_metadata.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    REMEMBERED_TEXTS = 126,
    // What an action has, beside its kind, time and machine.
    HAS_PEER = 1 << 0,
    HAS_TEXT = 1 << 1,
    HAS_DATA = 1 << 2,
};

typedef struct packer {
    FILE *out; // NULL when reading
    rtk_bytes in;
    bool failed;
    const char *texts[REMEMBERED_TEXTS];
    size_t text_count;
} packer;

static const uint8_t *take(packer *self, uint64_t size) {
    self->failed |= size > self->in.size;
    if (self->failed) {
        return NULL;
    }
    self->in = (rtk_bytes){self->in.data + size, self->in.size - size};
    return self->in.data - size;
}

static uint64_t pack_number(packer *self, uint64_t number) {
    uint64_t result = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = (uint8_t)((number >> shift & 0x7f) | (number >> shift > 0x7f ? 0x80 : 0));
        if (self->out) {
            fputc(byte, self->out);
        } else {
            const uint8_t *read = take(self, 1);
            byte = read ? *read : 0;
        }
        result |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            break;
        }
    }
    return result;
}

#define NUMBER(variable)                                                                           \
    ((variable) = (__typeof__(variable))pack_number(self, (uint64_t)(variable)))

static void pack_float(packer *self, float *value) {
    uint32_t bits;
    memcpy(&bits, value, sizeof bits);
    NUMBER(bits);
    memcpy(value, &bits, sizeof bits);
}

static const void *pack_bytes(packer *self, const void *bytes, size_t *size) {
    NUMBER(*size);
    if (self->out) {
        fwrite(bytes, 1, *size, self->out);
    }
    return self->out ? bytes : take(self, *size);
}

// The code is 0 for NULL, 1 for a new text that follows, or N + 2 for the Nth earlier text.
static const char *pack_text(packer *self, const char *text) {
    size_t code = text != NULL;
    for (size_t i = 0; code == 1 && i < self->text_count; i++) {
        code = strcmp(self->texts[i], text) == 0 ? i + 2 : 1;
    }
    NUMBER(code);
    if (code != 1) {
        self->failed |= code >= self->text_count + 2;
        return code && !self->failed ? self->texts[code - 2] : NULL;
    }
    size_t size = text ? strlen(text) + 1 : 0;
    text = pack_bytes(self, text, &size);
    self->failed |= !text || size == 0 || text[size - 1] != '\0';
    if (!self->failed && self->text_count < REMEMBERED_TEXTS) {
        self->texts[self->text_count++] = text;
    }
    return self->failed ? NULL : text;
}

static const char *pack_required_text(packer *self, const char *text) {
    text = pack_text(self, text);
    self->failed |= !text;
    return text ? text : "";
}

// Kinds go by name, so that their numbers are free to change.
static finding_kind pack_finding_kind(packer *self, finding_kind kind) {
    const char *name = pack_required_text(self, finding_kind_name(kind));
    for (kind = 0; kind < FINDING_KIND_COUNT; kind++) {
        if (strcmp(finding_kind_name(kind), name) == 0) {
            return kind;
        }
    }
    self->failed = true;
    return FINDING_DESYNC;
}

// ---- "run ", "envs", "find" and "code"

static void pack_environment(packer *self, sandbox_environment *environment) {
    NUMBER(environment->slot);
    NUMBER(environment->address_seed);
    NUMBER(environment->heap_order);
    NUMBER(environment->heap_fill);
    NUMBER(environment->stack_fill);
    NUMBER(environment->clock_offset_us);
    NUMBER(environment->clock_step_ns);
    NUMBER(environment->random_seed);
    NUMBER(environment->identity);
    NUMBER(environment->float_mode.mxcsr);
    NUMBER(environment->float_mode.x87);
    NUMBER(environment->heap_limit_bytes);
    self->failed |=
        environment->float_mode.mxcsr > UINT16_MAX; // the processor refuses the other bits
}

static void pack_run(packer *self, run_metadata *metadata) {
    NUMBER(metadata->seed);
    NUMBER(metadata->timeout_us);
    metadata->game = pack_text(self, metadata->game);
    metadata->scenario = pack_text(self, metadata->scenario);
    metadata->scenario_file = pack_text(self, metadata->scenario_file);
    uint64_t count = pack_number(self, metadata->settings.count);
    for (size_t i = 0; i < count && !self->failed; i++) {
        game_setting *setting =
            self->out ? &metadata->settings.items[i] : ARRAY_PUSH(&metadata->settings);
        setting->key = pack_required_text(self, setting->key);
        setting->value = pack_required_text(self, setting->value);
    }
    count = pack_number(self, metadata->ignored.count);
    for (size_t i = 0; i < count && !self->failed; i++) {
        const char **entry =
            self->out ? &metadata->ignored.items[i] : ARRAY_PUSH(&metadata->ignored);
        *entry = pack_required_text(self, *entry);
    }
    pack_environment(self, &metadata->reference_environment);
    count = pack_number(self, metadata->environment.count);
    for (size_t i = 0; i < count && !self->failed; i++) {
        pack_environment(self, self->out ? &metadata->environment.items[i]
                                         : ARRAY_PUSH(&metadata->environment));
    }
    self->failed |= metadata->seed > INT64_MAX;
}

static void pack_environment_seeds(packer *self, run_metadata *metadata) {
    for (size_t i = 0; i <= metadata->environment.count; i++) {
        sandbox_environment *environment =
            i ? &metadata->environment.items[i - 1] : &metadata->reference_environment;
        NUMBER(environment->schedule_seed);
        NUMBER(environment->listing_seed);
        NUMBER(environment->settings_seed);
    }
}

static void pack_finding(packer *self, run_metadata *metadata) {
    finding *found = &metadata->found;
    found->kind = pack_finding_kind(self, found->kind);
    NUMBER(found->has_tick);
    NUMBER(found->tick);
    found->message = pack_required_text(self, found->message);
    const char **texts[] = {&found->check,  &found->machine, &found->field,
                            &found->system, &found->cause,   &found->detail};
    for (size_t i = 0; i < RTK_COUNT_(texts); i++) {
        *texts[i] = pack_text(self, *texts[i]);
    }
    metadata->has_finding = true;
}

static void pack_finding_code(packer *self, run_metadata *metadata) {
    finding *found = &metadata->found;
    found->code = pack_text(self, found->code);
    found->subject = pack_text(self, found->subject);
    found->location = pack_text(self, found->location);
}

// ---- "plan"

static void pack_pace(packer *self, action_pace *pace) {
    NUMBER(pace->frame_rate);
    NUMBER(pace->steady);
}

static void pack_link(packer *self, rtk_netsim_link *link) {
    char text[RTK_NETSIM_LINK_TEXT_BYTES] = "";
    link->struct_size = sizeof *link;
    rtk_netsim_format_link(link, text, sizeof text);
    size_t size = strlen(text) + 1;
    const char *read = pack_bytes(self, text, &size);
    if (!self->out) {
        self->failed |=
            !read || !size || read[size - 1] || !rtk_netsim_parse_link(read, link, NULL);
    }
}

// 0 is a player, 1 a spectator, and N + 1 a spectator whose sync test runs N ticks ahead.
static void pack_join_role(packer *self, action *step) {
    uint64_t role = pack_number(self, step->join.spectator + step->join.sync_test_ticks);
    self->failed |= role > PLAN_MAX_SYNC_TEST_TICKS + 1;
    step->join.spectator = role > 0;
    step->join.sync_test_ticks = role ? (uint32_t)role - 1 : 0;
}

static void pack_arguments(packer *self, action *step) {
    switch (step->kind) {
    case ACTION_START:
        NUMBER(step->start.headless);
        pack_pace(self, &step->start.pace);
        NUMBER(step->start.has_drift);
        NUMBER(step->start.drift_ppm);
        NUMBER(step->start.has_clock);
        NUMBER(step->start.clock_us);
        NUMBER(step->start.same_draws);
        break;
    case ACTION_HOST:
        NUMBER(step->host.seed);
        NUMBER(step->host.first_tick);
        NUMBER(step->host.timeout_us);
        NUMBER(step->host.secret_seed);
        NUMBER(step->host.first_command);
        if (step->text) {
            NUMBER(step->host.return_timeout_us);
        }
        break;
    case ACTION_JOIN:
        pack_join_role(self, step);
        NUMBER(step->join.rejoin);
        NUMBER(step->join.window_ticks);
        NUMBER(step->join.timeout_us);
        break;
    case ACTION_KEY: NUMBER(step->key.code), NUMBER(step->key.down); break;
    case ACTION_AXIS: NUMBER(step->axis.index), pack_float(self, &step->axis.value); break;
    case ACTION_POINTER:
        pack_float(self, &step->pointer.x), pack_float(self, &step->pointer.y);
        break;
    case ACTION_RESIZE:
        pack_float(self, &step->screen_size.x), pack_float(self, &step->screen_size.y);
        break;
    case ACTION_HOVER:
    case ACTION_CLICK: NUMBER(step->widget.nth); break;
    case ACTION_DRAG: NUMBER(step->widget.nth), pack_float(self, &step->widget.value); break;
    case ACTION_LINK: pack_link(self, &step->link); break;
    case ACTION_DROP: NUMBER(step->drop.skip), NUMBER(step->drop.count); break;
    case ACTION_STALL: NUMBER(step->stall.duration_us), NUMBER(step->stall.frames_only); break;
    case ACTION_FRAME_RATE: pack_pace(self, &step->pace); break;
    case ACTION_DRIFT: NUMBER(step->drift_ppm); break;
    case ACTION_ROLL_BACK: NUMBER(step->roll_back.ticks), NUMBER(step->roll_back.player); break;
    case ACTION_GIVE_CONTROL:
        NUMBER(step->seat.player.number);
        NUMBER(step->seat.entity.slot), NUMBER(step->seat.entity.generation);
        NUMBER(step->seat.entity.born), NUMBER(step->seat.entity.digest);
        break;
    case ACTION_SET_SPECTATOR_ROLES:
    case ACTION_SET_ROLES: NUMBER(step->seat.player.number), NUMBER(step->seat.roles); break;
    case ACTION_INPUT_DELAY:
        NUMBER(step->delay.ticks), NUMBER(step->delay.max_ticks);
        NUMBER(step->delay.max_prediction_ticks);
        break;
    case ACTION_PAUSE:
        NUMBER(step->pause.timeout_us);
        NUMBER(step->pause.until_join), NUMBER(step->pause.players_may_resume);
        break;
    case ACTION_HOLD_JOINS: NUMBER(step->holds_joins); break;
    case ACTION_ANSWER_JOIN: NUMBER(step->answer.approved), NUMBER(step->answer.roles); break;
    // These are listed so that the compiler warns when a kind is added.
    case ACTION_KICK:
    case ACTION_BAN:
    case ACTION_UNBAN:
    case ACTION_LEAVE:
    case ACTION_QUIT:
    case ACTION_CRASH:
    case ACTION_INPUT:
    case ACTION_COMMAND:
    case ACTION_TYPE:
    case ACTION_PARTITION:
    case ACTION_REPAIR:
    case ACTION_HOLD:
    case ACTION_RELEASE:
    case ACTION_CORRUPT:
    case ACTION_FETCH_WORLD:
    case ACTION_SERVER_COMMAND:
    case ACTION_RUN_PIPELINE:
    case ACTION_HOT_RELOAD:
    case ACTION_RESUME:
    case ACTION_SAVE:
    case ACTION_KIND_COUNT: break;
    }
}

// False for a kind that only a later version knows.
static bool pack_action(packer *self, action *step, uint64_t before_us) {
    const char *name = pack_required_text(self, action_kind_name(step->kind));
    for (step->kind = 0; strcmp(action_kind_name(step->kind), name) != 0;) {
        if (++step->kind == ACTION_KIND_COUNT) {
            return false;
        }
    }
    step->at_us = before_us + pack_number(self, step->at_us - before_us);
    step->machine = pack_required_text(self, step->machine);
    uint64_t has = pack_number(self, (step->peer ? HAS_PEER : 0) | (step->text ? HAS_TEXT : 0) |
                                         (step->data ? HAS_DATA : 0) | step->ways << 3);
    step->ways = (action_ways)(has >> 3);
    step->peer = has & HAS_PEER ? pack_required_text(self, step->peer) : NULL;
    step->text = has & HAS_TEXT ? pack_required_text(self, step->text) : NULL;
    step->data = has & HAS_DATA ? pack_bytes(self, step->data, &step->data_size) : NULL;
    pack_arguments(self, step);
    self->failed |= has >> 3 > ACTION_INCOMING || step->at_us > PLAN_MAX_TIME_US;
    return true;
}

static void pack_expectations(packer *self, plan *steps) {
    uint64_t count = pack_number(self, steps->expected.count);
    for (size_t i = 0; i < count && !self->failed; i++) {
        expected_finding expected = self->out ? steps->expected.items[i] : (expected_finding){0};
        expected.kind = pack_finding_kind(self, expected.kind);
        expected.check = pack_text(self, expected.check);
        expected.machine = pack_text(self, expected.machine);
        NUMBER(expected.from_us);
        if (!self->out) {
            plan_expect(steps, &expected);
        }
    }
    count = pack_number(self, steps->required_states.count);
    for (size_t i = 0; i < count && !self->failed; i++) {
        const char *state =
            pack_required_text(self, self->out ? steps->required_states.items[i] : 0);
        if (!self->out) {
            plan_require(steps, state);
        }
    }
}

static void pack_plan(packer *self, run_metadata *metadata) {
    plan *steps = &metadata->steps;
    NUMBER(steps->seed);
    NUMBER(steps->end_us);
    pack_expectations(self, steps);
    uint64_t count = pack_number(self, steps->actions.count);
    uint64_t before_us = 0;
    metadata->has_plan = true;
    for (size_t i = 0; i < count && metadata->has_plan && !self->failed; i++) {
        action step = self->out ? steps->actions.items[i] : (action){0};
        metadata->has_plan = pack_action(self, &step, before_us);
        before_us = step.at_us;
        if (!self->out && metadata->has_plan && !self->failed) {
            plan_add(steps, &step);
        }
    }
    self->failed |= steps->end_us > PLAN_MAX_TIME_US;
}

// ---- The chunks

static const struct {
    const char *kind;
    void (*pack)(packer *self, run_metadata *metadata);
} chunks[] = {{"run ", pack_run},
              {"envs", pack_environment_seeds},
              {"plan", pack_plan},
              {"find", pack_finding},
              {"code", pack_finding_code}};

void run_metadata_write(rtk_trace_writer *writer, const run_metadata *metadata) {
    const bool has[] = {true, true, metadata->has_plan, metadata->has_finding,
                        metadata->has_finding};
    run_metadata copy = *metadata;
    for (size_t i = 0; i < RTK_COUNT_(chunks); i++) {
        if (has[i]) {
            char *bytes;
            size_t size;
            packer self = {.out = must_have(open_memstream(&bytes, &size))};
            chunks[i].pack(&self, &copy);
            fclose(self.out);
            rtk_trace_write_chunk(writer, chunks[i].kind, (rtk_bytes){(uint8_t *)bytes, size});
            free(bytes);
        }
    }
}

const char *run_metadata_read(const rtk_trace *trace, run_metadata *metadata) {
    for (size_t i = 0; i < RTK_COUNT_(chunks); i++) {
        packer self = {.in = rtk_trace_find_chunk(trace, chunks[i].kind)};
        if (self.in.data) {
            chunks[i].pack(&self, metadata);
        }
        if (self.failed) {
            return chunks[i].kind;
        }
    }
    return NULL;
}

void run_metadata_clear(run_metadata *metadata) {
    free(metadata->settings.items);
    free(metadata->ignored.items);
    free(metadata->environment.items);
}
