// Replays a match with other inputs, and compares the final states.
#include "generate/input_effect.h"

#include "base/byte_buffer.h"
#include "base/digest.h"
#include "base/heartbeat.h"
#include "cluster/observer.h"
#include "game/lockstep.h"
#include "game/slots.h"
#include "savediff/savediff.h"

#include <stdlib.h>
#include <string.h>

enum {
    FIRST_LENGTH_TICKS = 30,
    // A game may store inputs that it ignores, so every replay ends with idle ticks: first enough
    // to clear a latch, and then enough to clear a history.
    SHORT_IDLE_TICKS = 3,
    LONG_IDLE_TICKS = 128,
    SHIFT_TICKS = 7,
    LATCHED_FORMS = 4, // of each input, such as held, previous, pressed and released
};

typedef struct recorded_tick {
    uint64_t players;
    size_t first_command, end_command;
    uint32_t server_commands; // at the start, such as the players' identities
} recorded_tick;

struct input_effect {
    cluster *sim;
    game_source source;
    bool has_match, is_over;
    rtk_match_desc desc;
    size_t input_bytes; // of one tick
    ARRAY_OF(recorded_tick) ticks;
    byte_buffer inputs;
    ARRAY_OF(rtk_command) commands;
    bool has_players_commands;
};

static void record_tick(input_effect *self, const rtk_record *record) {
    size_t first_command = self->commands.count;
    uint32_t server_commands = 0;
    for (uint32_t i = 0; i < record->command_count; i++) {
        bool is_players = record->commands[i].player.number != 0;
        self->has_players_commands |= is_players;
        server_commands += !is_players && server_commands == i;
        rtk_bytes encoded = record->commands[i].encoded;
        encoded.data = memcpy(must_allocate(1, encoded.size), encoded.data, encoded.size);
        *ARRAY_PUSH(&self->commands) = (rtk_command){record->commands[i].player, encoded};
    }
    *ARRAY_PUSH(&self->ticks) =
        (recorded_tick){record->players, first_command, self->commands.count, server_commands};
    byte_buffer_resize(&self->inputs, self->ticks.count * self->input_bytes);
    if (self->input_bytes) {
        memcpy(self->inputs.data + self->inputs.size - self->input_bytes, record->inputs,
               self->input_bytes);
    }
}

static void record_note(void *context, const cluster_machine *machine, const rtk_note *note) {
    input_effect *self = context;
    if (!is_from_first_server(machine, note)) {
        return;
    }
    if (note->kind == RTK_NOTE_WORLD) {
        bool continues = note->data && note->tick - self->desc.first_tick == self->ticks.count;
        self->is_over |= self->has_match && !continues;
    }
    if (note->kind == RTK_NOTE_WORLD && !self->has_match) {
        self->has_match = true;
        self->desc = (rtk_match_desc){sizeof self->desc, .seed = note->number,
                                      .first_tick = note->tick, .secret_seed = note->secret_seed};
    } else if (note->kind == RTK_NOTE_CONFIRMED && !self->is_over) {
        record_tick(self, note->record);
    }
}

input_effect *input_effect_watch(cluster *sim, const game_source *source) {
    const rtk_game_info *game = rtk_game_get_info(cluster_game(sim));
    input_effect *self = must_allocate(1, sizeof *self);
    *self =
        (input_effect){sim, *source, .input_bytes = (size_t)game->max_players * game->input_size};
    cluster_add_observer(sim, (cluster_observer){.note = record_note, .context = self});
    return self;
}

void input_effect_destroy(input_effect *effect) {
    if (!effect) {
        return;
    }
    cluster_remove_observer(effect->sim, effect);
    for (size_t i = 0; i < effect->commands.count; i++) {
        free((void *)effect->commands.items[i].encoded.data);
    }
    free(effect->commands.items);
    free(effect->inputs.data);
    free(effect->ticks.items);
    free(effect);
}

// ---- Replaying

// Only inputs that the players really made are tried, because a game may reject any others.
typedef enum variant {
    AS_PLAYED,
    NO_PLAY,      // nobody presses anything or sends a command
    SHIFTED_PLAY, // each input comes a little earlier
} variant;

// Each state is an adapter game's save, or a digest of an ECS game's fields.
typedef struct end_states {
    byte_buffer at_start, at_once, soon, late;
    uint64_t events; // a digest of the events emitted and the states reached
} end_states;

typedef struct variant_replay {
    const input_effect *recorded;
    game_copy *copy;
    rtk_match *match;
    variant inputs;
    size_t length_ticks, age;
    byte_buffer *state;
    uint64_t events;
} variant_replay;

static void digest_event(void *context, const rtk_note *note) {
    variant_replay *self = context;
    const char *name = note->kind == RTK_NOTE_EVENT ? note->type->name : note->text;
    self->events = digest_number(digest_text(self->events, name), note->tick);
}

static void begin(void *argument) {
    variant_replay *self = argument;
    rtk_match_desc desc = self->recorded->desc;
    desc.game = self->copy->game;
    desc.allocator = self->copy->allocator;
    desc.observer = (rtk_observer){digest_event, self,
                                   RTK_NOTE_BIT(RTK_NOTE_EVENT) | RTK_NOTE_BIT(RTK_NOTE_REACHED)};
    rtk_match_create(&desc, &self->match);
}

static void step(void *argument) {
    variant_replay *self = argument;
    const input_effect *recorded = self->recorded;
    bool is_idle = self->age >= self->length_ticks;
    const recorded_tick *tick =
        &recorded->ticks.items[is_idle ? self->length_ticks - 1 : self->age];
    rtk_record record = {sizeof record, recorded->desc.first_tick + (uint32_t)self->age + 1,
                         .players = tick->players};
    if (!is_idle && self->inputs != NO_PLAY) {
        size_t age = self->age + (self->inputs == SHIFTED_PLAY ? SHIFT_TICKS : 0);
        age = age < recorded->ticks.count ? age : self->age;
        bool has_same_players = recorded->ticks.items[age].players == tick->players;
        record.inputs =
            recorded->inputs.data + (has_same_players ? age : self->age) * recorded->input_bytes;
        record.command_count = (uint32_t)(tick->end_command - tick->first_command);
    } else if (!is_idle) {
        record.command_count = tick->server_commands;
    }
    record.commands = record.command_count ? &recorded->commands.items[tick->first_command] : NULL;
    rtk_match_step(self->match, &record);
}

static bool digest_field(void *context, const rtk_difference *field) {
    uint64_t *digest = context;
    *digest = digest_number(digest_text(*digest, field->field), field->left.bits);
    return true;
}

// The game's own hash isn't used, because it may leave out what the players change.
static void read_state(void *argument) {
    variant_replay *self = argument;
    const rtk_world *world = rtk_match_snapshot(self->match);
    if (world && lockstep_state(self->copy->adapter)) {
        live_state_flatten(lockstep_state(self->copy->adapter), self->state);
        // Its checksum may cover state that can't be read, but it may cover latched inputs too.
        bool is_late = self->age == self->length_ticks + LONG_IDLE_TICKS;
        self->events = digest_number(self->events, is_late ? rtk_world_hash(world) : 0);
    } else if (world && self->copy->adapter) {
        byte_buffer_set(self->state, rtk_world_adapter_bytes(world));
    } else if (world) {
        uint64_t digest = 0;
        rtk_world_each_field(world, digest_field, &digest);
        rtk_world_each_restricted_field(world, digest_field, &digest);
        byte_buffer_set(self->state, (rtk_bytes){(uint8_t *)&digest, sizeof digest});
    }
    rtk_world_release(world);
}

// The state stays empty if the game faults, which is an effect too.
static void run_to(variant_replay *self, size_t age, byte_buffer *state) {
    sandbox *box = self->copy->box;
    uint32_t tick_rate = rtk_game_get_info(cluster_game(self->recorded->sim))->tick_rate;
    for (; self->age < age && !sandbox_last_fault(box); self->age++) {
        heartbeat();
        sandbox_set_time(box, self->age * UINT64_C(1000000) / tick_rate);
        sandbox_call(box, step, self);
    }
    self->state = state;
    sandbox_call(box, read_state, self);
}

// All replays have the same environment and times, so that only the inputs can make them differ.
static end_states play(const input_effect *recorded, variant inputs, size_t length_ticks) {
    char *error = NULL;
    variant_replay self = {recorded, game_copy_open(&recorded->source, SLOT_INPUT_EFFECT, &error),
                           .inputs = inputs, .length_ticks = length_ticks};
    free(error);
    lockstep_skip_hashing(self.copy ? self.copy->adapter : NULL);
    end_states states = {0};
    if (self.copy && !sandbox_call(self.copy->box, begin, &self) && self.match) {
        run_to(&self, 0, &states.at_start);
        run_to(&self, length_ticks, &states.at_once);
        run_to(&self, length_ticks + SHORT_IDLE_TICKS, &states.soon);
        run_to(&self, length_ticks + LONG_IDLE_TICKS, &states.late);
    }
    states.events = self.events;
    game_copy_close(self.copy);
    return states;
}

static void clear_states(end_states *states) {
    free(states->at_start.data);
    free(states->at_once.data);
    free(states->soon.data);
    free(states->late.data);
}

static bool differ(byte_buffer left, byte_buffer right) {
    return left.size != right.size || next_difference(left, right, 0) != SIZE_MAX;
}

// Counts the differing bytes that can't be copies of the latest inputs, or flags made from them.
static size_t count_beyond_inputs(const input_effect *recorded, size_t length_ticks,
                                  byte_buffer left, byte_buffer right) {
    bool is_input[UINT8_MAX + 1] = {true, true};
    size_t first_tick = length_ticks > LONG_IDLE_TICKS ? length_ticks - LONG_IDLE_TICKS : 0;
    for (size_t at = first_tick * recorded->input_bytes;
         at < (length_ticks + SHIFT_TICKS) * recorded->input_bytes; at++) {
        is_input[byte_at(recorded->inputs, at)] = true;
    }
    size_t count = 0;
    EACH_DIFFERENCE(at, left, right) {
        count += !is_input[byte_at(left, at)] || !is_input[byte_at(right, at)];
    }
    return count;
}

// An effect that fades still counts, unless it is only a latch or a history of the inputs.
static bool end_differently(const input_effect *recorded, size_t length_ticks,
                            const end_states *left, const end_states *right) {
    if (left->events != right->events || differ(left->late, right->late)) {
        return true;
    }
    if (!rtk_game_get_info(cluster_game(recorded->sim))->adapter) {
        return differ(left->soon, right->soon);
    }
    return left->soon.size != right->soon.size ||
           count_beyond_inputs(recorded, length_ticks, left->soon, right->soon) > 0 ||
           count_beyond_inputs(recorded, length_ticks, left->at_once, right->at_once) >
               LATCHED_FORMS * recorded->input_bytes;
}

static bool has_effect(const input_effect *recorded, size_t length_ticks) {
    end_states usual = play(recorded, AS_PLAYED, length_ticks);
    bool has_play = recorded->input_bytes || recorded->has_players_commands;
    bool has_effect = !has_play && differ(usual.at_start, usual.soon);
    for (variant inputs = NO_PLAY; has_play && !has_effect && inputs <= SHIFTED_PLAY; inputs++) {
        end_states other = play(recorded, inputs, length_ticks);
        has_effect = end_differently(recorded, length_ticks, &usual, &other);
        clear_states(&other);
    }
    clear_states(&usual);
    return has_effect;
}

// Short replays come first. They cost less, and a later round of the game may erase the effects of
// an earlier one.
bool input_effect_is_lasting(const input_effect *effect) {
    size_t count = effect->ticks.count;
    for (size_t length = FIRST_LENGTH_TICKS; length < count; length *= 2) {
        if (has_effect(effect, length)) {
            return true;
        }
    }
    return count && has_effect(effect, count);
}

#define UNTESTED_DETAIL(menu_advice)                                                               \
    "replaying the match with other inputs gives the same final state\n"                           \
    "if the game waits at a menu, " menu_advice "\n"                                               \
    "if it has a long introduction, raise --ticks\n"                                               \
    "if it is meant to run by itself, declare no input"

finding input_effect_finding(bool is_adapter) {
    return (finding){
        .kind = FINDING_EXPECTATION,
        .check = "reach",
        .code = UNTESTED_CODE,
        .message = "the players' inputs had no lasting effect on the game, so it wasn't tested",
        .detail = is_adapter ? UNTESTED_DETAIL("give the adapter a `bot` that gets past the menu")
                             : UNTESTED_DETAIL("give the game an option that skips the menu")};
}

bool is_input_effect_finding(const finding *found) {
    return found->code && strcmp(found->code, UNTESTED_CODE) == 0;
}

bool input_effect_run_plan(sandbox_image *image, const run_options *options, const plan *steps,
                           outcome *result, char **error) {
    cluster *sim = cluster_create(image, options, result, error);
    if (sim && !cluster_failed(sim)) {
        input_effect *effect = input_effect_watch(sim, &(game_source){image, options, steps->seed});
        cluster_play(sim, steps, NULL);
        if (!cluster_failed(sim) && !input_effect_is_lasting(effect)) {
            finding untested = input_effect_finding(rtk_game_get_info(cluster_game(sim))->adapter);
            outcome_add_finding(result, &untested);
        }
        input_effect_destroy(effect);
    }
    cluster_destroy(sim);
    return sim != NULL;
}
