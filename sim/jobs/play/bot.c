// Draws a player's inputs and commands from the game's schema, or asks its adapter's `bot`.
#include "play/bot.h"

#include "base/digest.h"
#include "game/slots.h"
#include "values/fields.h"
#include "values/sample.h"

#include <stdlib.h>
#include <string.h>

enum {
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
    game_copy *guide = has_guide ? game_copy_open(copy->source, SLOT_PLAY_BOT, error) : NULL;
    if (has_guide && !guide) {
        return NULL;
    }
    play_bot *bot = must_allocate(1, sizeof *bot);
    *bot = (play_bot){.copy = copy, .guide = guide};
    const rtk_type_info *info;
    for (uint32_t i = 0; (info = rtk_game_type(copy->game, i)); i++) {
        if (info->type->role == RTK_ROLE_COMMAND && info->in_match && !info->internal) {
            *ARRAY_PUSH(&bot->commands) = info;
        }
    }
    return bot;
}

void play_bot_destroy(play_bot *bot) {
    if (bot) {
        game_copy_close(bot->guide);
        free((void *)bot->commands.items);
        free(bot);
    }
}

static void follow(void *argument) {
    play_bot *bot = argument;
    const rtk_note *note = bot->note;
    rtk_match_desc desc = {sizeof desc, bot->guide->game, bot->guide->allocator, .replica = true};
    if (!bot->guides_match && rtk_match_create(&desc, &bot->guides_match) != RTK_OK) {
        return;
    }
    const rtk_world *world = NULL;
    if (note->kind == RTK_NOTE_CONFIRMED) {
        rtk_match_step(bot->guides_match, note->record);
    } else if (rtk_match_load(bot->guides_match, (rtk_bytes){note->data, note->number}, &world) ==
               RTK_OK) {
        rtk_match_restore(bot->guides_match, world);
    }
    rtk_world_release(world);
}

void play_bot_note(play_bot *bot, const rtk_note *note) {
    if (bot && bot->guide &&
        (note->kind == RTK_NOTE_CONFIRMED || (note->kind == RTK_NOTE_RESTORING && note->data))) {
        bot->note = note;
        sandbox_call(bot->guide->box, follow, bot);
    }
}

const sandbox_fault *play_bot_fault(const play_bot *bot) {
    return bot && bot->guide ? sandbox_last_fault(bot->guide->box) : NULL;
}

static void *draw(play_bot *bot, const rtk_type_info *info, const rtk_machine *machine) {
    void *value = must_allocate(1, info->type->size + 1);
    if (info->type->size) {
        memcpy(value, info->defaults, info->type->size);
        sample_value(bot->copy->game, info->type, rtk_machine_world(machine, RTK_WORLD_PREDICTED),
                     &bot->random, value);
    }
    return value;
}

static void change_input(play_bot *bot, rtk_machine *machine, const rtk_type *type) {
    void *input = draw(bot, type_info(bot->copy->game, type), machine);
    if (bot->guide) {
        memset(input, 0, type->size);
    }
    if (!bot->guide || adapter_bot(bot->guide->adapter, (int)bot->player - 1,
                                   rtk_random_bits(&bot->random), input)) {
        rtk_machine_set_input(machine, input);
    }
    free(input);
}

static void send_command(play_bot *bot, rtk_machine *machine) {
    const rtk_type_info *info =
        bot->commands.items[rtk_random_below(&bot->random, (uint32_t)bot->commands.count)];
    void *command = draw(bot, info, machine);
    rtk_machine_send(machine, (rtk_value){info->type, command});
    free(command);
}

void play_bot_act(play_bot *bot, rtk_machine *machine) {
    const rtk_machine_info *info = rtk_machine_get_info(machine);
    if (info->state != RTK_PLAYING || !info->player.number) {
        return;
    }
    if (bot->player != info->player.number) {
        bot->player = info->player.number;
        bot->random = rtk_random_seeded(digest_number(bot->copy->source->seed, bot->player));
    } else if (rtk_ticks_after(info->predicted_tick, bot->due_tick) < 0) {
        return;
    }
    bot->due_tick = info->predicted_tick + 1 + rtk_random_below(&bot->random, LONGEST_HOLD_TICKS);
    const rtk_type *input = rtk_game_get_info(bot->copy->game)->input;
    if (input) {
        change_input(bot, machine, input);
    }
    if (bot->commands.count && info->pending_commands < MOST_PENDING_COMMANDS &&
        rtk_random_below(&bot->random, INPUTS_PER_COMMAND) == 0) {
        send_command(bot, machine);
    }
}
