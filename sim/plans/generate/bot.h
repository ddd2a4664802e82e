// One simulated player, who holds random inputs for a while and sends random commands. It only
// generates them, so it serves both a simulated machine and a real one.
#ifndef RETICK_GENERATE_BOT_H
#define RETICK_GENERATE_BOT_H

#include "generate/follower.h"

#include <retick/machine.h>

enum {
    BOT_RECENT_COMMANDS = 8,
};

// What all bots of a run share.
typedef struct bot_config {
    const rtk_game *game;
    follower *follower;           // NULL unless the game has its own bot
    uint32_t hold_ms, command_ms; // the mean times between two inputs and between two commands
    const rtk_type_info *input;   // NULL if the game has none
    ARRAY_OF(const rtk_type_info *) commands; // those that the bots send
} bot_config;

// Lists all of the game's commands, and borrows the game and the follower.
bot_config bot_config_make(const rtk_game *game, follower *own_bot, uint32_t hold_ms,
                           uint32_t command_ms);
void bot_config_clear(bot_config *config);

typedef struct bot {
    const bot_config *config;
    rtk_random random;
    uint64_t input_due_us, command_due_us;
    uint8_t *input;
    struct {
        const rtk_type *type;
        void *data;
    } recent[BOT_RECENT_COMMANDS];
} bot;

// Borrows the config.
bot bot_make(const bot_config *config, rtk_random random);
// Also takes a bot that is all zero.
void bot_clear(bot *self);

// Each returns the value to send now, or one whose type is NULL. The value belongs to the bot. The
// machine must be that of an active player.
rtk_value bot_next_input(bot *self, rtk_machine *machine, uint64_t now_us);
rtk_value bot_next_command(bot *self, rtk_machine *machine, uint64_t now_us);

// Generates an input without any bot's history. NULL if the game has no input; the caller frees it.
void *bot_sample_input(const bot_config *config, const rtk_world *world, uint32_t player,
                       rtk_random *random);

#endif
