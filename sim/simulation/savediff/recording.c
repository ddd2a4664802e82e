// Records the server's inputs, and brings each follower's saves into a form that can be compared.
#include "savediff/recording.h"

#include <retick/adapter.h>
#include <stdlib.h>
#include <string.h>

static recorded_match *find_match(const save_recording *recording, uintptr_t identity) {
    for (size_t i = 0; i < recording->matches.count; i++) {
        if (recording->matches.items[i].identity == identity) {
            return &recording->matches.items[i];
        }
    }
    return NULL;
}

// A save that only its own instance can load is of no use to an experiment. So a match that
// continues a recorded one gets a copy of that one's ticks, up to its own first.
static bool copy_earlier_ticks(const save_recording *recording, recorded_match *match) {
    for (size_t i = recording->matches.count - 1; i-- > 0;) {
        const recorded_match *earlier = &recording->matches.items[i];
        size_t age = match->first_tick - earlier->first_tick;
        if (earlier->seed != match->seed || earlier->first_save.size ||
            age >= earlier->ticks.count) {
            continue;
        }
        match->first_tick = earlier->first_tick;
        for (size_t at = 0; at <= age; at++) {
            settled_tick tick = earlier->ticks.items[at];
            bool is_shared = at > 0 && match->ticks.items[at - 1].players == tick.players;
            tick.identities = is_shared ? match->ticks.items[at - 1].identities
                                        : memcpy(must_allocate(1, sizeof *tick.identities),
                                                 tick.identities, sizeof *tick.identities);
            *ARRAY_PUSH(&match->ticks) = tick;
        }
        byte_buffer_set(&match->inputs,
                        (rtk_bytes){earlier->inputs.data, (age + 1) * match->input_bytes});
        return true;
    }
    return false;
}

static recorded_match *add_match(save_recording *recording, const settled_world *settled) {
    const rtk_game_info *game = rtk_game_get_info(rtk_world_game(settled->world));
    adapter_info server = adapter_get_info(settled->copy);
    recorded_match *match = ARRAY_PUSH(&recording->matches);
    *match = (recorded_match){.identity = settled->match,
                              .seed = server.match_seed,
                              .first_tick = rtk_world_tick(settled->world),
                              .environment = *server.environment,
                              .input_bytes = (size_t)game->max_players * game->input_size,
                              .first_hash = rtk_world_hash(settled->world)};
    bool has_local_saves = game->adapter->flags & RTK_LOCAL_SAVES;
    if (settled->was_loaded && !(has_local_saves && copy_earlier_ticks(recording, match))) {
        byte_buffer_set(&match->first_save, rtk_world_adapter_bytes(settled->world));
    }
    recording->layout = server.layout;
    return match;
}

void recording_settle(save_recording *recording, const settled_world *settled) {
    recorded_match *match = find_match(recording, settled->match);
    match = match ? match : add_match(recording, settled);
    const rtk_record *record = settled->record;
    if (!record && match->ticks.count) {
        return;
    }
    settled_tick tick = {record ? record->players : 0, settled->now_us, NULL};
    const settled_tick *last =
        match->ticks.count ? &match->ticks.items[match->ticks.count - 1] : NULL;
    tick.identities = last && last->players == tick.players ? last->identities
                                                            : adapter_get_players(settled->copy);
    *ARRAY_PUSH(&match->ticks) = tick;
    byte_buffer_resize(&match->inputs, match->ticks.count * match->input_bytes);
    if (record && record->inputs) {
        memcpy(match->inputs.data + match->inputs.size - match->input_bytes, record->inputs,
               match->input_bytes);
    }
    match->has_checksum |= rtk_world_hash(settled->world) != match->first_hash;
}

static follower *follower_of(recorded_match *match, const adapter_copy *copy) {
    for (size_t i = 0; i < match->followers.count; i++) {
        if (match->followers.items[i].copy == copy) {
            return &match->followers.items[i];
        }
    }
    follower *added = ARRAY_PUSH(&match->followers);
    added->copy = copy;
    return added;
}

// Where one gap in the shorter save makes the two agree best.
static size_t find_gap(byte_buffer shorter, byte_buffer longer) {
    size_t shift = longer.size - shorter.size, best = 0;
    ptrdiff_t mismatches = 0, fewest = 0;
    for (size_t at = 0; at < shorter.size; at++) {
        mismatches +=
            (shorter.data[at] != longer.data[at]) - (shorter.data[at] != longer.data[at + shift]);
        if (mismatches <= fewest) {
            fewest = mismatches;
            best = at + 1;
        }
    }
    return best;
}

// A list that only frames use may make one save longer, and move all that follows it. That part is
// cut out of the follower's save, or filled in from the server's.
static void realign(byte_buffer *own, byte_buffer server) {
    size_t size = own->size;
    if (size > server.size) {
        size_t gap = find_gap(server, *own);
        memmove(own->data + gap, own->data + gap + (size - server.size), server.size - gap);
        own->size = server.size;
    } else if (size < server.size) {
        size_t gap = find_gap(*own, server);
        byte_buffer_resize(own, server.size);
        memmove(own->data + gap + (server.size - size), own->data + gap, size - gap);
        memcpy(own->data + gap, server.data + gap, server.size - size);
    }
}

static void compare(save_recording *self, recorded_match *match, follower *machine, size_t age,
                    const confirmed_world *confirmed) {
    uint32_t tick = rtk_world_tick(confirmed->world);
    save_canonical(confirmed->server_copy, tick, rtk_world_adapter_bytes(confirmed->server_world),
                   &self->server);
    save_canonical(confirmed->copy, tick, rtk_world_adapter_bytes(confirmed->world), &self->own);
    bool is_resized = self->own.size != self->server.size;
    if (!is_resized && !machine->differs &&
        next_difference(self->server, self->own, 0) == SIZE_MAX) {
        return;
    }
    tick_saves saves = {.copy = confirmed->copy,
                        .environment = adapter_get_info(confirmed->copy).environment,
                        .changed_size = is_resized && age == 0};
    if (save_before_tick(confirmed->server_copy, confirmed->server_world, &self->server_start) &&
        save_before_tick(confirmed->copy, confirmed->world, &self->own_start)) {
        saves.changed_size = is_resized && self->own_start.size == self->server_start.size;
        is_resized |= self->own_start.size != self->server_start.size;
        realign(&self->own_start, self->server_start);
        saves.server_start = self->server_start;
        saves.own_start = self->own_start;
    }
    realign(&self->own, self->server);
    saves.server = self->server;
    saves.own = self->own;
    saves.is_resized = is_resized;
    self->is_unaligned |= is_resized;
    suspects_find(self, match, machine, age, &saves);
}

void recording_confirm(save_recording *recording, const confirmed_world *confirmed) {
    recorded_match *match = find_match(recording, confirmed->match);
    size_t age = match ? (uint32_t)(rtk_world_tick(confirmed->world) - match->first_tick) : 0;
    if (!match || age >= match->ticks.count || recording->is_cut_short) {
        return;
    }
    follower *machine = follower_of(match, confirmed->copy);
    if (age < machine->next_age) {
        return;
    }
    machine->next_age = age + 1;
    if (confirmed->server_world) {
        compare(recording, match, machine, age, confirmed);
    }
    machine->has_missed_ticks = !confirmed->server_world;
    recording->is_unaligned |= machine->has_missed_ticks;
    recording->is_cut_short |= recording->logged_bytes > MOST_LOGGED_BYTES;
    recording->comparison_count++;
}

static void clear_match(recorded_match *match) {
    for (size_t i = 0; i < match->followers.count; i++) {
        delta_log_clear(&match->followers.items[i].differences);
        delta_log_clear(&match->followers.items[i].starts);
    }
    free(match->followers.items);
    free(match->suspect_ticks.items);
    free(match->suspects.items);
    for (size_t i = 0; i < match->ticks.count; i++) {
        if (i + 1 == match->ticks.count ||
            match->ticks.items[i + 1].players != match->ticks.items[i].players) {
            free(match->ticks.items[i].identities);
        }
    }
    free(match->ticks.items);
    free(match->inputs.data);
    free(match->first_save.data);
}

void recording_clear(save_recording *recording) {
    for (size_t i = 0; i < recording->matches.count; i++) {
        clear_match(&recording->matches.items[i]);
    }
    free(recording->matches.items);
    free(recording->changers.data);
    free(recording->server.data);
    free(recording->own.data);
    free(recording->server_start.data);
    free(recording->own_start.data);
    free(recording->scratch.data);
    *recording = (save_recording){0};
}
