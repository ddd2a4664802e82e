// The bytes of identities: the server's entries in a record, and the table in a saved world.
//
//     entry: ENTRY_COMMAND (varint), kind (1), number (8), option (1), profile
//     saved: the schema's hash inverted (8), size (4), table, its hash (8), the simulation's save
#include "match/game.h"
#include "match/identities.h"
#include "match/simulation.h"
#include "world/hash.h"

enum {
    ENTRY_COMMAND = RTK_MAX_TYPES + 100,
    ENTRY_HEAD_BYTES = 2 + 1 + 8 + 1,
    DETACHED_BYTES = 8 + 16,
};

void rt_write_entry(const rt_entry *entry, rt_buffer *out) {
    rt_put_varint(out, ENTRY_HEAD_BYTES + entry->profile.size);
    rt_put_varint(out, ENTRY_COMMAND);
    rt_put_uint(out, entry->kind, 1);
    rt_put_uint(out, entry->number, 8);
    rt_put_uint(out, entry->option, 1);
    rt_put_bytes(out, entry->profile.data, entry->profile.size);
}

bool rt_is_entry(rtk_command command) {
    rt_reader in = rt_reading(command.encoded.data, command.encoded.size);
    return !command.player.number && rt_get_varint(&in) == ENTRY_COMMAND;
}

bool rt_read_entry(rtk_bytes command, uint32_t max_players, rt_entry *entry) {
    rt_reader in = rt_reading(command.data, command.size);
    rt_get_varint(&in);
    entry->kind = (rt_entry_kind)rt_get_below(&in, RT_ENTRY_STANDING + 1);
    entry->number = rt_get_uint(&in, 8);
    bool arrives = entry->kind == RT_ENTRY_ARRIVAL;
    uint32_t last_option = arrives ? max_players : entry->kind == RT_ENTRY_STANDING ? RT_BANNED : 1;
    entry->option = rt_get_below(&in, last_option + 1);
    entry->profile = (rtk_bytes){in.at, in.left};
    return !in.failed && entry->number && in.left <= (arrives ? RTK_MAX_PROFILE_BYTES : 0);
}

void rt_write_player_info(const rtk_player_info *info, rt_buffer *out) {
    rt_put_varint(out, info->identity);
    if (info->identity) {
        rt_put_varint(out, info->player.number);
        rt_put_varint(out, info->joins);
        rt_put_uint(out, info->tick, 4);
        rt_put_sized(out, info->profile, info->profile_size);
    }
}

void rt_read_player_info(rt_reader *in, uint32_t max_players, rtk_player_info *info) {
    *info = (rtk_player_info){.identity = rt_get_varint(in)};
    if (info->identity) {
        info->player.number = rt_get_below(in, max_players + 1);
        info->joins = rt_get_below(in, UINT64_C(1) << 32);
        info->tick = (uint32_t)rt_get_uint(in, 4);
        info->profile_size = rt_get_below(in, RTK_MAX_PROFILE_BYTES + 1);
        const uint8_t *profile = rt_get_bytes(in, info->profile_size);
        if (profile) {
            memcpy(info->profile, profile, info->profile_size);
        }
    }
}

static void write_table(const rtk_world *world, bool with_hidden, const rt_buffer *barred,
                        rt_buffer *out) {
    const rt_identities *table = world->identities;
    rt_put_uint(out, table->salt, 8);
    rt_put_uint(out, table->needs_approval, 1);
    rt_put_varint(out, RT_COUNT(table->known, rtk_player_info));
    for (uint32_t i = 0; i < RT_COUNT(table->known, rtk_player_info); i++) {
        rt_write_player_info(&RT_ITEMS(table->known, rtk_player_info)[i], out);
    }
    rt_put_varint(out, RT_COUNT(*barred, rt_barred));
    for (uint32_t i = 0; i < RT_COUNT(*barred, rt_barred); i++) {
        rt_put_uint(out, RT_ITEMS(*barred, rt_barred)[i].identity, 8);
        rt_put_uint(out, RT_ITEMS(*barred, rt_barred)[i].standing, 1);
    }
    for (uint32_t i = 0; i < RT_COUNT(table->detached, rt_detached); i++) {
        const rt_detached *each = &RT_ITEMS(table->detached, rt_detached)[i];
        if (!with_hidden && rtk_game_hides(world->match->game, each->entity)) {
            continue;
        }
        rt_put_uint(out, each->identity, 8);
        rt_put_uint(out, (uint64_t)each->entity.generation << 32 | each->entity.slot, 8);
        rt_put_uint(out, (uint64_t)each->entity.digest << 32 | each->entity.born, 8);
    }
}

static void read_known(rt_reader *in, uint32_t max_players, rt_identities *table) {
    uint32_t count = rt_get_below(in, max_players + RTK_MAX_ABSENT_PLAYERS + 1);
    in->failed |= count < max_players;
    for (uint32_t i = 0; i < count && !in->failed; i++) {
        rtk_player_info info;
        rt_read_player_info(in, max_players, &info);
        in->failed |= i < max_players ? info.identity && info.player.number != i + 1
                                      : !info.identity || info.player.number;
        rt_put_bytes(&table->known, &info, sizeof info);
    }
}

static void read_detached(rt_reader *in, rt_identities *table) {
    rt_detached last = {0};
    while (in->left >= DETACHED_BYTES && !in->failed) {
        rt_detached next = {.identity = rt_get_uint(in, 8)};
        next.entity.slot = (uint32_t)rt_get_uint(in, 4);
        next.entity.generation = (uint32_t)rt_get_uint(in, 4);
        next.entity.born = (uint32_t)rt_get_uint(in, 4);
        next.entity.digest = (uint32_t)rt_get_uint(in, 4);
        in->failed |= !next.identity || next.entity.slot >= RTK_MAX_ENTITIES ||
                      next.identity < last.identity ||
                      (next.identity == last.identity && next.entity.slot <= last.entity.slot);
        rt_put_bytes(&table->detached, &next, sizeof next);
        last = next;
    }
}

static bool read_table(rt_reader in, uint32_t max_players, rt_identities *table) {
    table->salt = rt_get_uint(&in, 8);
    table->needs_approval = rt_get_below(&in, 2);
    read_known(&in, max_players, table);
    for (uint32_t left = rt_get_below(&in, RTK_MAX_BANS + 1); left > 0 && !in.failed; left--) {
        rt_barred next = {.identity = rt_get_uint(&in, 8)};
        next.standing = (rt_standing)rt_get_below(&in, RT_BANNED + 1);
        rt_put_bytes(&table->barred, &next, sizeof next);
    }
    read_detached(&in, table);
    return rt_read_whole(&in);
}

void rt_save_world(const rtk_world *world, bool with_restricted, rt_buffer *out) {
    rt_save_world_with_bans(world, with_restricted, NULL, out);
}

void rt_save_world_with_bans(const rtk_world *world, bool with_restricted, const rt_buffer *barred,
                             rt_buffer *out) {
    if (world->identities) {
        rt_buffer table = rt_growing(out->memory);
        write_table(world, with_restricted, barred ? barred : &world->identities->barred, &table);
        rt_put_uint(out, ~world->match->game->info.schema, 8);
        rt_put_uint(out, table.size, 4);
        rt_put_bytes(out, table.data, table.size);
        rt_put_uint(out, rt_hash(table.data, table.size), 8);
        out->failed |= table.failed;
        rt_buffer_free(&table);
    }
    world->match->simulation->save(world, with_restricted, out);
}

rtk_world *rt_load_world(rtk_match *match, rtk_bytes saved) {
    const rtk_game_info *game = &match->game->info;
    rt_reader in = rt_reading(saved.data, saved.size);
    if (rt_get_uint(&in, 8) != ~game->schema) {
        return match->simulation->load(match, saved);
    }
    size_t size = (size_t)rt_get_uint(&in, 4);
    const uint8_t *bytes = rt_get_bytes(&in, size);
    uint64_t hash = rt_get_uint(&in, 8);
    rt_identities *table = rt_identities_create(&match->memory);
    bool is_valid = table && !in.failed && hash == rt_hash(bytes, size) &&
                    read_table(rt_reading(bytes, size), game->max_players, table);
    if (!is_valid) {
        rt_fail(&match->errors, RTK_BAD_DATA, "the saved world is damaged or cut off");
    }
    rtk_world *world = is_valid && !match->memory.exhausted
                           ? match->simulation->load(match, (rtk_bytes){in.at, in.left})
                           : NULL;
    if (!world) {
        rt_identities_release(table);
        return NULL;
    }
    for (uint32_t player_slot = 0; player_slot < game->max_players; player_slot++) {
        rtk_player_info *holder = &RT_ITEMS(table->known, rtk_player_info)[player_slot];
        holder->present = holder->identity && world->players >> player_slot & 1;
    }
    world->identities = table;
    return world;
}
