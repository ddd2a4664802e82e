// Draws a player's inputs and commands from the game's schema, or asks its adapter's `bot`.
#include "play/bot.h"

#include "checks/digest.h"
#include "values/draw.h"
#include "values/layout.h"

#include <stdlib.h>
#include <string.h>

enum {
    GUIDE_SLOT = SANDBOX_SLOTS - 3,
    LONGEST_HOLD_TICKS = 12,
    INPUTS_PER_COMMAND = 8,
    MOST_PENDING_COMMANDS = 16,
};

struct play_bot {
    const game_copy *copy;
    ARRAY_OF(const rtk_type_info *) commands;
    rtk_random random;
    uint32_t player, due_tick;
    game_copy *guide; // or NULL
    rtk_match *guides_match;
    const rtk_note *note;
};

play_bot *play_bot_create(const game_copy *copy, char **error) {
    const rtk_adapter *adapter = rtk_game_get_info(copy->game)->adapter;
    bool has_guide = adapter && adapter->bot;
    game_copy *guide = has_guide ? game_copy_open(copy->source, GUIDE_SLOT, error) : NULL;
    if (has_guide && !guide) {
        return NULL;
    }
    play_bot *self = must_allocate(1, sizeof *self);
    *self = (play_bot){.copy = copy, .guide = guide};
    const rtk_type_info *info;
    for (uint32_t i = 0; (info = rtk_game_type(copy->game, i)); i++) {
        if (info->type->role == RTK_ROLE_COMMAND && info->in_match && !info->internal) {
            *ARRAY_PUSH(&self->commands) = info;
        }
    }
    return self;
}

void play_bot_destroy(play_bot *self) {
    if (self) {
        game_copy_close(self->guide);
        free((void *)self->commands.items);
        free(self);
    }
}

static void follow(void *argument) {
    play_bot *self = argument;
    const rtk_note *note = self->note;
    rtk_match_desc desc = {sizeof desc, self->guide->game, self->guide->allocator, .replica = true};
    if (!self->guides_match && rtk_match_create(&desc, &self->guides_match) != RTK_OK) {
        return;
    }
    const rtk_world *world = NULL;
    if (note->kind == RTK_NOTE_CONFIRMED) {
        rtk_match_step(self->guides_match, note->record);
    } else if (rtk_match_load(self->guides_match, (rtk_bytes){note->data, note->number}, &world) ==
               RTK_OK) {
        rtk_match_restore(self->guides_match, world);
    }
    rtk_world_release(world);
}

void play_bot_note(play_bot *self, const rtk_note *note) {
    if (self && self->guide &&
        (note->kind == RTK_NOTE_CONFIRMED || (note->kind == RTK_NOTE_RESTORING && note->data))) {
        self->note = note;
        sandbox_call(self->guide->box, follow, self);
    }
}

const sandbox_fault *play_bot_fault(const play_bot *self) {
    return self && self->guide ? sandbox_last_fault(self->guide->box) : NULL;
}

static void *draw(play_bot *self, const rtk_type_info *info, const rtk_machine *machine) {
    void *value = must_allocate(1, info->type->size + 1);
    if (info->type->size) {
        memcpy(value, info->defaults, info->type->size);
        draw_value(self->copy->game, info->type, rtk_machine_world(machine, RTK_WORLD_PREDICTED),
                   &self->random, value);
    }
    return value;
}

static void change_input(play_bot *self, rtk_machine *machine, const rtk_type *type) {
    void *input = draw(self, type_info(self->copy->game, type), machine);
    if (self->guide) {
        memset(input, 0, type->size);
    }
    if (!self->guide || adapter_bot(self->guide->adapter, (int)self->player - 1,
                                    rtk_random_bits(&self->random), input)) {
        rtk_machine_set_input(machine, input);
    }
    free(input);
}

static void send_command(play_bot *self, rtk_machine *machine) {
    const rtk_type_info *info =
        self->commands.items[rtk_random_below(&self->random, (uint32_t)self->commands.count)];
    void *command = draw(self, info, machine);
    rtk_machine_send(machine, (rtk_value){info->type, command});
    free(command);
}

void play_bot_act(play_bot *self, rtk_machine *machine) {
    const rtk_machine_info *info = rtk_machine_get_info(machine);
    if (info->state != RTK_PLAYING || !info->player.number) {
        return;
    }
    if (self->player != info->player.number) {
        self->player = info->player.number;
        self->random = rtk_random_seeded(digest_number(self->copy->source->seed, self->player));
    } else if (rtk_ticks_after(info->predicted_tick, self->due_tick) < 0) {
        return;
    }
    self->due_tick = info->predicted_tick + 1 + rtk_random_below(&self->random, LONGEST_HOLD_TICKS);
    const rtk_type *input = rtk_game_get_info(self->copy->game)->input;
    if (input) {
        change_input(self, machine, input);
    }
    if (self->commands.count && info->pending_commands < MOST_PENDING_COMMANDS &&
        rtk_random_below(&self->random, INPUTS_PER_COMMAND) == 0) {
        send_command(self, machine);
    }
}
