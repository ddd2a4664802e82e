// Generates inputs and commands from the game's schema, or with its adapter's `bot`.
#include "generate/bot.h"

#include "generate/random.h"
#include "values/fields.h"
#include "values/players.h"
#include "values/sample.h"

#include <stdlib.h>
#include <string.h>

enum {
    HASTE_MS = 40
};

bot_config bot_config_make(const rtk_game *game, follower *own_bot, uint32_t hold_ms,
                           uint32_t command_ms) {
    const rtk_type *input = rtk_game_get_info(game)->input;
    bot_config config = {game, own_bot, hold_ms, command_ms,
                         .input = input ? type_info(game, input) : NULL};
    const rtk_type_info *info;
    for (uint32_t i = 0; (info = rtk_game_type(game, i)); i++) {
        if (is_player_command(info)) {
            *ARRAY_PUSH(&config.commands) = info;
        }
    }
    return config;
}

void bot_config_clear(bot_config *config) {
    free((void *)config->commands.items);
    *config = (bot_config){0};
}

// The caller frees it.
static void *copy_defaults(const rtk_type_info *info) {
    return memcpy(must_allocate(1, info->type->size), info->defaults, info->type->size);
}

bot bot_make(const bot_config *config, rtk_random random) {
    return (bot){config, random, .input = config->input ? copy_defaults(config->input) : NULL};
}

void bot_clear(bot *self) {
    for (size_t i = 0; i < BOT_RECENT_COMMANDS; i++) {
        free(self->recent[i].data);
    }
    free(self->input);
    *self = (bot){0};
}

// ---- Inputs

// People mostly change one control at a time, and now and then release them all.
static void change_input(const bot_config *config, const rtk_world *world, uint32_t player,
                         rtk_random *random, uint8_t *input) {
    const rtk_type_info *info = config->input;
    uint32_t size = info->type->size;
    bool is_adapter = rtk_game_get_info(config->game)->adapter != NULL;
    uint32_t choice = random_between(random, 0, 7);
    bool changes_one_control = choice < 4;
    if (config->follower) {
        follower_generate_input(config->follower, player, rtk_random_bits(random), input);
    } else if (choice == 0 || info->field_count == 0) {
        memcpy(input, info->defaults, size);
    } else if (is_adapter && changes_one_control) {
        uint32_t bit = rtk_random_below(random, 8 * size);
        input[bit / 8] ^= (uint8_t)(1U << bit % 8);
    } else if (is_adapter && choice < 7) {
        for (uint32_t i = 0; i < size; i++) {
            input[i] = (uint8_t)rtk_random_bits(random);
        }
    } else {
        uint8_t *fresh = copy_defaults(info);
        sample_value(config->game, info->type, world, random, fresh);
        const rtk_field *field = &info->fields[rtk_random_below(random, info->field_count)];
        uint32_t offset = changes_one_control ? field->offset : 0;
        memcpy(input + offset, fresh + offset, changes_one_control ? field->size : size);
        free(fresh);
    }
}

void *bot_sample_input(const bot_config *config, const rtk_world *world, uint32_t player,
                       rtk_random *random) {
    if (!config->input) {
        return NULL;
    }
    uint8_t *input = copy_defaults(config->input);
    change_input(config, world, player, random, input);
    return input;
}

rtk_value bot_next_input(bot *self, rtk_machine *machine, uint64_t now_us) {
    const bot_config *config = self->config;
    if (now_us < self->input_due_us) {
        return (rtk_value){0};
    }
    self->input_due_us = random_time_after(&self->random, now_us, config->hold_ms);
    if (!config->input) {
        return (rtk_value){0};
    }
    change_input(config, rtk_machine_world(machine, RTK_WORLD_PREDICTED),
                 rtk_machine_get_info(machine)->player.number, &self->random, self->input);
    return (rtk_value){config->input->type, self->input};
}

// ---- Commands

// A new command refers to entities that this machine sees, including predicted ones. A repeated one
// may refer to entities that are gone, or whose handles have been reused.
static rtk_value sample_command(bot *self, const rtk_world *world) {
    const bot_config *config = self->config;
    uint32_t index = rtk_random_below(&self->random, BOT_RECENT_COMMANDS);
    if (!self->recent[index].type || !one_in(&self->random, 3)) {
        uint32_t choice = rtk_random_below(&self->random, (uint32_t)config->commands.count);
        const rtk_type_info *info = config->commands.items[choice];
        void *data = info->type->size ? copy_defaults(info) : NULL;
        if (data) {
            sample_value(config->game, info->type, world, &self->random, data);
        }
        free(self->recent[index].data);
        self->recent[index].type = info->type;
        self->recent[index].data = data;
    }
    return (rtk_value){self->recent[index].type, self->recent[index].data};
}

// A command that can name an entity, or NULL. It uses no random number if there is none.
static const rtk_type_info *sample_order_type(bot *self) {
    const rtk_type_info *chosen = NULL;
    for (uint32_t i = 0, seen = 0; i < self->config->commands.count; i++) {
        const rtk_type_info *info = self->config->commands.items[i];
        if (can_name_entity(self->config->game, info) && one_in(&self->random, ++seen)) {
            chosen = info;
        }
    }
    return chosen;
}

static void note_any(void *found, rtk_entity entity) {
    (void)entity;
    *(bool *)found = true;
}

// Half the time that the machine has entities that are only predicted, the bot commands those.
// It often looks again soon after another command, which may have spawned one.
static rtk_value sample_hasty_order(bot *self, const rtk_machine *machine, uint64_t now_us) {
    const rtk_world *predicted = rtk_machine_world(machine, RTK_WORLD_PREDICTED);
    const rtk_world *confirmed = rtk_machine_world(machine, RTK_WORLD_CONFIRMED);
    const rtk_type_info *info = predicted ? sample_order_type(self) : NULL;
    bool has_predicted = false;
    if (info) {
        rtk_world_each_only_in(predicted, confirmed, note_any, &has_predicted);
    }
    if (!has_predicted || one_in(&self->random, 2)) {
        if (info && one_in(&self->random, 3)) {
            self->command_due_us = random_time_after(&self->random, now_us, HASTE_MS);
        }
        return (rtk_value){0};
    }
    uint32_t index = rtk_random_below(&self->random, BOT_RECENT_COMMANDS);
    free(self->recent[index].data);
    self->recent[index].type = info->type;
    self->recent[index].data = copy_defaults(info);
    sample_order(info->type, predicted, confirmed, &self->random, self->recent[index].data);
    return (rtk_value){info->type, self->recent[index].data};
}

rtk_value bot_next_command(bot *self, rtk_machine *machine, uint64_t now_us) {
    if (now_us < self->command_due_us) {
        return (rtk_value){0};
    }
    self->command_due_us = random_time_after(&self->random, now_us, self->config->command_ms);
    if (!self->config->commands.count || !player_can_send_command(rtk_machine_get_info(machine))) {
        return (rtk_value){0};
    }
    rtk_value order = sample_hasty_order(self, machine, now_us);
    return order.type ? order
                      : sample_command(self, rtk_machine_world(machine, RTK_WORLD_PREDICTED));
}
