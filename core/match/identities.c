// Keeps the table of identities: who has each player slot, who is absent, and who is barred.
#include "match/identities.h"

#include "match/game.h"
#include "match/simulation.h"
#include "world/utf8.h"

#include <stdlib.h>

static const rtk_player_info nobody = {0};

rt_identities *rt_identities_create(rt_memory *memory) {
    rt_identities *table = rt_alloc(memory, sizeof *table);
    if (table) {
        table->references = 1;
        table->known = table->detached = table->barred = rt_growing(memory);
    }
    return table;
}

rt_identities *rt_identities_retain(rt_identities *table) {
    if (table) {
        table->references++;
    }
    return table;
}

void rt_identities_release(rt_identities *table) {
    if (table && --table->references == 0) {
        rt_memory *memory = table->known.memory;
        rt_buffer_free(&table->known);
        rt_buffer_free(&table->detached);
        rt_buffer_free(&table->barred);
        rt_free(memory, table, sizeof *table);
    }
}

// ---- Reading

static uint32_t known_count(const rtk_world *world) {
    return world && world->identities ? RT_COUNT(world->identities->known, rtk_player_info) : 0;
}

static rtk_player_info *known_at(const rt_identities *table, uint32_t index) {
    return &RT_ITEMS(table->known, rtk_player_info)[index];
}

const rtk_player_info *rtk_world_player_info(const rtk_world *world, rtk_player player) {
    return known_count(world) && player.number - 1 < world->match->game->info.max_players
               ? known_at(world->identities, player.number - 1)
               : &nobody;
}

const rtk_player_info *rtk_world_find_player(const rtk_world *world, rtk_identity identity) {
    for (uint32_t i = 0; identity && i < known_count(world); i++) {
        if (known_at(world->identities, i)->identity == identity) {
            return known_at(world->identities, i);
        }
    }
    return &nobody;
}

const rtk_player_info *rtk_world_known_player(const rtk_world *world, uint32_t index) {
    uint32_t count = known_count(world);
    uint32_t slots = count ? world->match->game->info.max_players : 0;
    for (uint32_t i = 0; i < slots; i++) {
        if (known_at(world->identities, i)->identity && index-- == 0) {
            return known_at(world->identities, i);
        }
    }
    return index < count - slots ? known_at(world->identities, slots + index) : NULL;
}

static int compare_detached(const void *left, const void *right) {
    const rt_detached *a = left;
    const rt_detached *b = right;
    return a->identity != b->identity
               ? (a->identity > b->identity) - (a->identity < b->identity)
               : (a->entity.slot > b->entity.slot) - (a->entity.slot < b->entity.slot);
}

uint32_t rt_find_detached(const rt_identities *table, rtk_identity identity, uint32_t slot) {
    const rt_detached *items = RT_ITEMS(table->detached, rt_detached);
    uint32_t count = RT_COUNT(table->detached, rt_detached);
    rt_detached wanted = {identity, {.slot = slot}};
    uint32_t low = 0;
    for (uint32_t high = count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (compare_detached(&items[middle], &wanted) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low < count && items[low].identity == identity ? low : count;
}

// ---- Kicks and bans

// Zero unless the text starts with a whole character that isn't a control character.
static size_t printable_size(const char *text, size_t left) {
    const uint8_t *bytes = (const uint8_t *)text;
    for (size_t size = 1; size <= 4 && size <= left; size++) {
        if (rt_valid_utf8(text, size)) {
            bool controls =
                bytes[0] < 0x20 || bytes[0] == 0x7f || (bytes[0] == 0xc2 && bytes[1] < 0xa0);
            return controls ? 0 : size;
        }
    }
    return 0;
}

void rt_set_reason(char reason[RTK_MAX_REASON_BYTES + 1], const char *text) {
    size_t length = 0;
    while (text && length < RTK_MAX_REASON_BYTES && text[length]) {
        length++;
    }
    length = length == RTK_MAX_REASON_BYTES ? rt_utf8_prefix(text, length) : length;
    for (size_t at = 0; at < length;) {
        size_t size = printable_size(text + at, length - at);
        memcpy(reason + at, size ? text + at : "?", size ? size : 1);
        at += size ? size : 1;
    }
    reason[length] = '\0';
}

rt_standing rt_standing_in(const rt_buffer *barred, rtk_identity identity) {
    for (uint32_t i = 0; i < RT_COUNT(*barred, rt_barred); i++) {
        if (RT_ITEMS(*barred, rt_barred)[i].identity == identity) {
            return RT_ITEMS(*barred, rt_barred)[i].standing;
        }
    }
    return RT_NOT_BARRED;
}

bool rt_set_standing(rt_buffer *barred, rtk_identity identity, rt_standing standing) {
    const rt_barred *items = RT_ITEMS(*barred, rt_barred);
    uint32_t count = RT_COUNT(*barred, rt_barred);
    uint32_t dropped = 0;
    while (dropped < count && items[dropped].identity != identity) {
        dropped++;
    }
    if (dropped == RTK_MAX_BANS && standing != RT_NOT_BARRED) {
        for (dropped = 0; items[dropped].standing == RT_BANNED;) {
            if (++dropped == count) {
                return false;
            }
        }
    }
    if (dropped < count) {
        rt_buffer_cut(barred, dropped * sizeof *items, sizeof *items);
    }
    rt_barred *added = standing == RT_NOT_BARRED ? NULL : RT_PUSH(*barred, rt_barred);
    if (added) {
        *added = (rt_barred){identity, standing};
    }
    return true;
}

// ---- A tick

// One tick's changes to a table that nothing else shares.
typedef struct update {
    rtk_match *match;
    const rtk_world *live; // still at the tick before
    rt_identities *table;
    const rtk_record *record;
    uint32_t slots;
} update;

static rt_identities *unshared_table(rtk_match *match, rtk_world *live) {
    rt_identities *old = live->identities;
    if (old && old->references == 1) {
        return old;
    }
    rt_identities *table = rt_identities_create(&match->memory);
    if (table && old) {
        table->salt = old->salt;
        table->needs_approval = old->needs_approval;
        rt_put_bytes(&table->known, old->known.data, old->known.size);
        rt_put_bytes(&table->detached, old->detached.data, old->detached.size);
        rt_put_bytes(&table->barred, old->barred.data, old->barred.size);
    } else if (table) {
        rt_buffer_reach(&table->known, match->game->info.max_players * sizeof nobody);
    }
    if (match->memory.exhausted) {
        rt_identities_release(table);
        return NULL;
    }
    rt_identities_release(old);
    return live->identities = table;
}

// Removes an identity's detached entities from the table, and gives them to `player` unless that is
// nobody.
static void release_detached(const update *self, rtk_identity identity, rtk_player player) {
    rt_buffer *detached = &self->table->detached;
    const rt_detached *items = RT_ITEMS(*detached, rt_detached);
    uint32_t first = rt_find_detached(self->table, identity, 0);
    uint32_t end = first;
    for (; end < RT_COUNT(*detached, rt_detached) && items[end].identity == identity; end++) {
        if (player.number && self->match->simulation->attach) {
            self->match->simulation->attach(self->match, items[end].entity, player);
        }
    }
    rt_buffer_cut(detached, first * sizeof *items, (end - first) * sizeof *items);
}

// Hidden entities don't count, as all machines must forget the same identity.
static bool owns_anything(const update *self, rtk_identity identity) {
    for (rtk_entity entity = {0}; rtk_world_next_owned(self->live, identity, &entity);) {
        if (!rtk_game_hides(self->match->game, entity)) {
            return true;
        }
    }
    return false;
}

static void forget_one(const update *self) {
    rt_identities *table = self->table;
    uint32_t forgotten = self->slots;
    for (uint32_t i = self->slots; i < known_count(self->live); i++) {
        if (!owns_anything(self, known_at(table, i)->identity)) {
            forgotten = i;
            break;
        }
    }
    release_detached(self, known_at(table, forgotten)->identity, (rtk_player){0});
    rt_buffer_cut(&table->known, forgotten * sizeof nobody, sizeof nobody);
}

static void add_absent(const update *self, rtk_player_info info) {
    if (known_count(self->live) - self->slots >= RTK_MAX_ABSENT_PLAYERS) {
        forget_one(self);
    }
    info.player = (rtk_player){0};
    rt_put_bytes(&self->table->known, &info, sizeof info);
}

// Takes a slot away from whoever last had it.
static void vacate(const update *self, uint32_t player_slot) {
    rtk_player_info holder = *known_at(self->table, player_slot);
    if (!holder.identity) {
        return;
    }
    rt_buffer *detached = &self->table->detached;
    if (self->match->simulation->detach) {
        self->match->simulation->detach(self->match, (rtk_player){player_slot + 1}, holder.identity,
                                        detached);
    }
    if (detached->size) {
        qsort(detached->data, RT_COUNT(*detached, rt_detached), sizeof(rt_detached),
              compare_detached);
    }
    *known_at(self->table, player_slot) = nobody;
    add_absent(self, holder);
}

// Removes an identity from the table, and returns what that knew of it. Its entities stay detached.
static rtk_player_info take_out(const update *self, rtk_identity identity) {
    const rtk_player_info *found = rtk_world_find_player(self->live, identity);
    if (found->player.number) {
        vacate(self, found->player.number - 1);
        found = rtk_world_find_player(self->live, identity);
    }
    rtk_player_info info = *found;
    if (info.identity) {
        size_t offset = (size_t)((const uint8_t *)found - self->table->known.data);
        rt_buffer_cut(&self->table->known, offset, sizeof info);
    }
    info.identity = identity;
    return info;
}

static void set_profile(rtk_player_info *info, rtk_bytes profile) {
    memset(info->profile, 0, sizeof info->profile);
    rt_buffer into = rt_fixed(info->profile, RTK_MAX_PROFILE_BYTES);
    rt_put_bytes(&into, profile.data, profile.size);
    info->profile_size = (uint32_t)into.size;
}

// False if the slot is in use or isn't in the record, or if the identity is playing in another.
static bool seat(const update *self, const rt_entry *entry) {
    uint32_t player_slot = entry->option - 1;
    if (!(self->record->players >> player_slot & 1) ||
        known_at(self->table, player_slot)->present ||
        rtk_world_find_player(self->live, entry->number)->present) {
        return false;
    }
    if (known_at(self->table, player_slot)->identity != entry->number) {
        rtk_player_info arriving = take_out(self, entry->number);
        arriving.player.number = entry->option;
        vacate(self, player_slot);
        *known_at(self->table, player_slot) = arriving;
        release_detached(self, entry->number, arriving.player);
    }
    set_profile(known_at(self->table, player_slot), entry->profile);
    return true;
}

static bool apply_entry(const update *self, const rt_entry *entry) {
    if (entry->kind == RT_ENTRY_SETTINGS) {
        self->table->salt = entry->number;
        self->table->needs_approval = entry->option;
    } else if (entry->kind == RT_ENTRY_STANDING) {
        rt_set_standing(&self->table->barred, entry->number, (rt_standing)entry->option);
    } else if (entry->option) {
        return seat(self, entry);
    } else if (!rtk_world_find_player(self->live, entry->number)->identity) {
        rtk_player_info spectator = {entry->number, .tick = self->record->tick};
        set_profile(&spectator, entry->profile);
        add_absent(self, spectator);
    }
    return true;
}

static void update_presence(const update *self) {
    for (uint32_t player_slot = 0; player_slot < self->slots; player_slot++) {
        rtk_player_info *holder = known_at(self->table, player_slot);
        bool present = self->record->players >> player_slot & 1;
        if (holder->identity && holder->present != present) {
            holder->present = present;
            holder->joins += present && holder->joins < UINT32_MAX;
            holder->tick = self->record->tick;
        }
    }
}

rtk_record rt_apply_identities(rtk_match *match, const rtk_record *record) {
    rtk_world *live = rt_live_world(match);
    rtk_record rest = *record;
    while (rest.command_count && rt_is_entry(*rest.commands)) {
        rest.commands++;
        rest.command_count--;
    }
    uint32_t entries = record->command_count - rest.command_count;
    if (!entries && (!live->identities || live->players == record->players)) {
        return rest;
    }
    update self = {match, live, unshared_table(match, live), record, match->game->info.max_players};
    for (uint32_t i = 0; self.table && i < entries && !match->memory.exhausted; i++) {
        rt_entry entry;
        if (!rt_read_entry(record->commands[i].encoded, self.slots, &entry) ||
            !apply_entry(&self, &entry)) {
            rt_fail(&match->errors, RTK_BAD_DATA,
                    "the record has an invalid entry for a player's identity, which was ignored");
        }
    }
    if (self.table) {
        update_presence(&self);
    }
    return rest;
}
