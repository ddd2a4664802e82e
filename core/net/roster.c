// Who is in the match and with what input, and the record of a tick as changes to that.
#include "net/roster.h"

// A tag below these is a player slot whose input changed.
enum {
    PLAYERS_TAG = RTK_MAX_PLAYERS,
    COMMAND_TAG,
    PATCH_TAG,
    VERSION_TAG,
    COUNT_TAG,
    RESTRICTED_TAG,
    OPTIONS_TAG
};

// A larger input goes as a mask of the bytes that changed, and then those.
enum {
    LARGEST_WHOLE_INPUT = 4
};

bool rt_roster_init(rt_roster *roster, rt_memory *memory, const rtk_game *game) {
    *roster = (rt_roster){.game = game, .version = game->info.version};
    roster->inputs = rt_alloc(memory, rt_roster_bytes(roster));
    for (uint32_t player_slot = 0; roster->inputs && player_slot < game->info.max_players;
         player_slot++) {
        memcpy(rt_roster_input(roster, player_slot), game->default_input, game->info.input_size);
    }
    return roster->inputs != NULL;
}

void rt_roster_free(rt_roster *roster, rt_memory *memory) {
    if (roster->inputs) {
        rt_free(memory, roster->inputs, rt_roster_bytes(roster));
    }
}

void rt_roster_copy(rt_roster *to, const rt_roster *from) {
    to->players = from->players;
    to->version = from->version;
    memcpy(to->commands_taken, from->commands_taken, sizeof to->commands_taken);
    memcpy(to->inputs, from->inputs, rt_roster_bytes(from));
}

static void write_input(const uint8_t *before, const uint8_t *after, size_t size, rt_buffer *out) {
    if (size <= LARGEST_WHOLE_INPUT) {
        rt_put_bytes(out, after, size);
        return;
    }
    for (size_t group = 0; group < size; group += 8) {
        uint8_t changed[9] = {0};
        size_t used = 1;
        for (size_t i = group; i < size && i < group + 8; i++) {
            if (before[i] != after[i]) {
                changed[0] |= (uint8_t)(1U << (i - group));
                changed[used++] = after[i];
            }
        }
        rt_put_bytes(out, changed, used);
    }
}

static void read_input(rt_reader *in, uint8_t *input, size_t size) {
    uint64_t changed = 0;
    for (size_t i = 0; i < size; i++) {
        if (i % 8 == 0) {
            changed = size <= LARGEST_WHOLE_INPUT ? 0xff : rt_get_uint(in, 1);
        }
        if (changed >> i % 8 & 1) {
            input[i] = (uint8_t)rt_get_uint(in, 1);
        }
    }
}

void rt_write_record(const rtk_match *match, const rt_roster *before, const rtk_record *record,
                     rt_buffer *out) {
    size_t size = before->game->info.input_size;
    rt_put_uint(out, record->check, 4);
    if (record->players != before->players) {
        rt_put_uint(out, PLAYERS_TAG, 1);
        rt_put_varint(out, record->players);
    }
    for (uint32_t player_slot = 0; player_slot < before->game->info.max_players; player_slot++) {
        const uint8_t *input = record->inputs + player_slot * size;
        if (memcmp(rt_roster_input(before, player_slot), input, size) != 0) {
            rt_put_uint(out, player_slot, 1);
            write_input(rt_roster_input(before, player_slot), input, size, out);
        }
    }
    if (record->version != before->version) {
        rt_put_uint(out, VERSION_TAG, 1);
        rt_put_varint(out, record->version);
    }
    for (uint32_t i = 0; i < record->command_count; i++) {
        if (rt_stays_on_server(match, record->commands[i].encoded)) {
            continue;
        }
        rt_put_uint(out, COMMAND_TAG, 1);
        rt_put_uint(out, record->commands[i].player.number, 1);
        rt_put_sized(out, record->commands[i].encoded.data, record->commands[i].encoded.size);
    }
    if (record->patch.size) {
        rt_put_uint(out, PATCH_TAG, 1);
        rt_put_sized(out, record->patch.data, record->patch.size);
    }
}

uint64_t rt_changed_counts(const rt_roster *before, const rt_roster *after) {
    uint64_t player_slots = 0;
    for (uint32_t player_slot = 0; player_slot < after->game->info.max_players; player_slot++) {
        player_slots |=
            (uint64_t)(before->commands_taken[player_slot] != after->commands_taken[player_slot])
            << player_slot;
    }
    return player_slots;
}

void rt_write_counts(const rt_roster *roster, uint64_t player_slots, rt_buffer *out) {
    for (uint32_t player_slot = 0; player_slots && player_slot < roster->game->info.max_players;
         player_slot++) {
        if (player_slots >> player_slot & 1) {
            rt_put_uint(out, COUNT_TAG, 1);
            rt_put_uint(out, player_slot, 1);
            rt_put_uint(out, roster->commands_taken[player_slot], 2);
        }
    }
}

static void read_count(rt_reader *in, rt_roster *roster) {
    uint32_t player_slot = rt_get_below(in, roster->game->info.max_players);
    roster->commands_taken[player_slot] = (uint16_t)rt_get_uint(in, 2);
}

void rt_write_restricted_part(rtk_bytes update, rt_buffer *out) {
    if (update.size) {
        rt_put_uint(out, RESTRICTED_TAG, 1);
        rt_put_sized(out, update.data, update.size);
    }
}

void rt_write_options_part(rtk_bytes options, rt_buffer *out) {
    rt_put_uint(out, OPTIONS_TAG, 1);
    rt_put_sized(out, options.data, options.size);
}

void rt_write_roster(const rt_roster *roster, uint64_t counted_slots, rt_buffer *out) {
    rt_put_bytes(out, roster->inputs, rt_roster_bytes(roster));
    rt_write_counts(roster, counted_slots, out);
    rt_put_uint(out, VERSION_TAG, 1);
    rt_put_varint(out, roster->version);
}

void rt_read_roster(rt_reader *in, rt_roster *roster) {
    const uint8_t *inputs = rt_get_bytes(in, rt_roster_bytes(roster));
    if (inputs) {
        memcpy(roster->inputs, inputs, rt_roster_bytes(roster));
    }
    while (rt_get_uint(in, 1) == COUNT_TAG) {
        read_count(in, roster);
    }
    roster->version = rt_get_below(in, UINT64_C(1) << 32);
}

bool rt_read_record(rt_reader in, rt_roster *roster, rt_buffer *commands, rtk_record *record) {
    const rtk_game_info *game = &roster->game->info;
    *record = (rtk_record){.struct_size = sizeof *record, .check = (uint32_t)rt_get_uint(&in, 4)};
    commands->size = 0;
    roster->options = (rtk_bytes){0};
    while (in.left && !in.failed) {
        uint32_t tag = (uint32_t)rt_get_uint(&in, 1);
        if (tag < game->max_players) {
            read_input(&in, rt_roster_input(roster, tag), game->input_size);
        } else if (tag == PLAYERS_TAG) {
            roster->players = rt_get_varint(&in);
            in.failed |= game->max_players < 64 && roster->players >> game->max_players;
        } else if (tag == COMMAND_TAG) {
            rtk_command command = {.player = {(uint32_t)rt_get_uint(&in, 1)}};
            command.encoded = rt_get_sized(&in);
            rt_put_bytes(commands, &command, sizeof command);
        } else if (tag == PATCH_TAG) {
            record->patch = rt_get_sized(&in);
        } else if (tag == RESTRICTED_TAG) {
            record->restricted = rt_get_sized(&in);
        } else if (tag == OPTIONS_TAG) {
            roster->options = rt_get_sized(&in);
        } else if (tag == COUNT_TAG) {
            read_count(&in, roster);
        } else if (tag == VERSION_TAG) {
            roster->version = rt_get_below(&in, UINT64_C(1) << 32);
        } else {
            in.failed = true;
        }
    }
    record->players = roster->players;
    record->version = roster->version;
    record->inputs = roster->inputs;
    record->commands = RT_ITEMS(*commands, rtk_command);
    record->command_count = RT_COUNT(*commands, rtk_command);
    return !in.failed && !commands->failed;
}
