// Inputs and commands on their way between a player and the match: checked, encoded and decoded.
#include "match/ecs.h"
#include "world/codec.h"
#include "world/walk.h"

#include <stdio.h>

static bool is_valid(const rtk_game *game, const rt_type *type, const void *value, char *problem) {
    return rt_check_value(type, value, game->info.max_players, problem) &&
           rt_may_be_relayed(game, type, value, problem);
}

rtk_status rtk_encode_input(const rtk_game *game, const void *input, uint8_t *encoded,
                            char problem[RTK_PROBLEM_BYTES]) {
    if (!game->input || !input) {
        snprintf(problem, RTK_PROBLEM_BYTES, "the game has no input, or none was passed");
        return RTK_MISUSE;
    }
    if (!is_valid(game, game->input, input, problem)) {
        return RTK_BAD_DATA;
    }
    // Padded with zeroes, so that all of a game's inputs have one size.
    memset(encoded, 0, game->info.input_size);
    rt_buffer out = rt_fixed(encoded, game->info.input_size);
    rt_encode(game->input, input, 1, &out);
    return RTK_OK;
}

rtk_status rtk_encode_command(const rtk_game *game, rtk_value command, uint8_t *encoded,
                              size_t *size, char problem[RTK_PROBLEM_BYTES]) {
    rt_errors errors = {0};
    const rt_type *type = rt_schema_expect(&game->schema, command.type, RTK_ROLE_COMMAND, &errors);
    if (!type) {
        snprintf(problem, RTK_PROBLEM_BYTES, "%.255s", errors.message);
        return RTK_MISUSE;
    }
    const void *value = command.data ? command.data : type->info.defaults;
    if (!is_valid(game, type, value, problem)) {
        return RTK_BAD_DATA;
    }
    rt_buffer out = rt_fixed(encoded, RTK_MAX_COMMAND_BYTES);
    rt_put_varint(&out, type->command_index);
    rt_encode(type, value, 1, &out);
    if (out.failed) {
        snprintf(problem, RTK_PROBLEM_BYTES, "this %.100s takes more than a command's %d bytes",
                 type->name, RTK_MAX_COMMAND_BYTES);
        return RTK_LIMIT;
    }
    *size = out.size;
    return RTK_OK;
}

// An input is padded with zeroes, and a player's command may have a tag.
static void read_trailer(rt_ecs *ecs, const rt_type *type, rtk_player sender, rt_reader *in) {
    while (type->role == RTK_ROLE_INPUT && in->left && *in->at == 0) {
        rt_get_bytes(in, 1);
    }
    ecs->decoded_id = 0;
    if (sender.number && ecs->match.spawns && in->left == RT_TAG_BYTES) {
        uint32_t tag = (uint32_t)rt_get_uint(in, RT_TAG_BYTES);
        in->failed |= tag >> RT_ID_PLAYER_SHIFT != 0;
        ecs->decoded_id = sender.number << RT_ID_PLAYER_SHIFT | tag;
    }
}

static const void *decode(rt_ecs *ecs, const rt_type *type, rt_reader in, rtk_player sender,
                          char *problem) {
    if (!rt_buffer_reach(&ecs->decoded, type->size + 1)) {
        snprintf(problem, RTK_PROBLEM_BYTES, "out of memory");
        return NULL;
    }
    void *value = ecs->decoded.data;
    rt_decode(type, &in, value);
    read_trailer(ecs, type, sender, &in);
    if (!rt_read_whole(&in)) {
        snprintf(problem, RTK_PROBLEM_BYTES, "the bytes are no %.100s", type->name);
        return NULL;
    }
    return is_valid(ecs->match.game, type, value, problem) ? value : NULL;
}

const void *rt_decode_input(rt_ecs *ecs, const uint8_t *encoded, char *problem) {
    const rtk_game *game = ecs->match.game;
    return decode(ecs, game->input, rt_reading(encoded, game->info.input_size), (rtk_player){0},
                  problem);
}

bool rt_is_server_handled(const rtk_match *match, rtk_bytes command) {
    const rt_schema *schema = &match->game->schema;
    rt_reader in = rt_reading(command.data, command.size);
    uint32_t index = rt_get_below(&in, schema->command_count);
    return !in.failed && schema->commands[index]->info.server_handled;
}

const void *rt_decode_command(rt_ecs *ecs, rtk_command command, const rt_type **type,
                              char *problem) {
    const rt_schema *schema = &ecs->match.game->schema;
    rt_reader in = rt_reading(command.encoded.data, command.encoded.size);
    uint32_t index = rt_get_below(&in, schema->command_count);
    if (in.failed || (schema->commands[index]->info.internal && command.player.number)) {
        snprintf(problem, RTK_PROBLEM_BYTES, "the game has no such command");
        return NULL;
    }
    *type = schema->commands[index];
    return decode(ecs, *type, in, command.player, problem);
}
