// Classifies the bytes in which one follower's save differs from the server's. Those that no tick
// wrote, such as a camera that frames move, are only logged. The rest become suspects.
#include "savediff/recording.h"

#include <stdlib.h>

enum {
    VALUES = UINT8_MAX + 1,
    MOST_FLAGS = 64,
};

// What differed before the tick.
typedef struct start_summary {
    uint8_t pairs[VALUES * VALUES / 8]; // a bit for each server's value with each follower's
    value_balance balance;
    size_t settled_count; // bytes that no longer differ
    // Any flag looks like a copy of any other, so only their member of the type can distinguish
    // them.
    const data_member *flag_members[MOST_FLAGS];
    size_t flag_count;
} start_summary;

static bool is_flag(uint8_t server, uint8_t own) {
    return (server | own) == 1;
}

static const data_member *member_at(const layout *type, size_t offset) {
    field_location field;
    layout_field_at(type->root, offset, &field);
    return field.member;
}

static void summarize_start(const tick_saves *saves, const layout *type, start_summary *summary) {
    EACH_DIFFERENCE(at, saves->server_start, saves->own_start) {
        uint8_t server = saves->server_start.data[at], own = saves->own_start.data[at];
        summary->pairs[(server * VALUES + own) / 8] |= (uint8_t)(1u << own % 8);
        summary->balance.counts[server]++;
        summary->balance.counts[own]--;
        summary->settled_count += byte_at(saves->server, at) == byte_at(saves->own, at);
        if (type && is_flag(server, own) && summary->flag_count++ < MOST_FLAGS) {
            summary->flag_members[summary->flag_count - 1] = member_at(type, at);
        }
    }
}

static bool may_be_moved(const start_summary *summary, const layout *type, size_t at,
                         uint8_t server, uint8_t own) {
    if (!(summary->pairs[(server * VALUES + own) / 8] >> own % 8 & 1)) {
        return false;
    }
    if (!type || !is_flag(server, own) || summary->flag_count > MOST_FLAGS) {
        return true;
    }
    const data_member *member = member_at(type, at);
    for (size_t i = 0; i < summary->flag_count; i++) {
        if (summary->flag_members[i] == member) {
            return true;
        }
    }
    return false;
}

static bool holds_fills(const tick_saves *saves, const sandbox_environment *server, size_t at) {
    const sandbox_environment *own = saves->environment;
    uint8_t left = byte_at(saves->server, at), right = byte_at(saves->own, at);
    return at < saves->server.size && ((left == server->heap_fill && right == own->heap_fill) ||
                                       (left == server->stack_fill && right == own->stack_fill));
}

// A pool of unset memory can have millions of bytes, and needs no experiment.
static bool is_plainly_unset(const tick_saves *saves, const sandbox_environment *server,
                             size_t at) {
    return holds_fills(saves, server, at) &&
           (holds_fills(saves, server, at - 1) || holds_fills(saves, server, at + 1));
}

static bool was_written(byte_buffer save, byte_buffer start, size_t at, uint8_t flip) {
    return start.data && (save.data[at] ^ byte_at(start, at)) & flip;
}

// Returns false if the byte isn't a suspect.
static bool find_reason(const follower *machine, size_t age, const tick_saves *saves, size_t at,
                        suspect_reason *reason) {
    uint8_t flip = saves->server.data[at] ^ saves->own.data[at];
    if (age == 0 || was_written(saves->server, saves->server_start, at, flip) ||
        was_written(saves->own, saves->own_start, at, flip)) {
        *reason = SUSPECT_WRITTEN;
        return true;
    }
    bool was_not_loaded = save_byte_was_not_loaded(saves->copy, at);
    *reason = was_not_loaded ? SUSPECT_NOT_LOADED : SUSPECT_UNSEEN;
    return !saves->is_resized && !byte_at(machine->differences.latest, at) &&
           (was_not_loaded || machine->has_missed_ticks || !saves->own_start.data);
}

static void log_start(save_recording *self, follower *machine, const tick_saves *saves,
                      suspect_tick *tick) {
    tick->has_start = saves->own_start.data && !saves->is_resized;
    if (tick->has_start) {
        byte_buffer_zero(&self->scratch, saves->server_start.size);
        EACH_DIFFERENCE(at, saves->server_start, saves->own_start) {
            self->scratch.data[at] = saves->server_start.data[at] ^ saves->own_start.data[at];
        }
        self->logged_bytes +=
            delta_log_add(&machine->starts, tick->age, tick->order, self->scratch);
    }
}

// A save may list a hash table's items in another order on each machine. A tick that only does
// that leaves the balance of values as it was.
static void check_reordering(recorded_match *match, follower *machine, const tick_saves *saves,
                             const start_summary *summary, suspect_tick *tick) {
    size_t on_server[VALUES] = {0}, on_follower[VALUES] = {0};
    EACH_DIFFERENCE(at, saves->server, saves->own) {
        on_server[saves->server.data[at]]++;
        on_follower[saves->own.data[at]]++;
    }
    const value_balance *before =
        saves->own_start.data && !machine->has_missed_ticks ? &summary->balance : &machine->balance;
    ptrdiff_t moved = 0;
    for (size_t value = 0; value < VALUES; value++) {
        ptrdiff_t now = (ptrdiff_t)on_server[value] - (ptrdiff_t)on_follower[value];
        moved += labs(now - before->counts[value]);
        machine->balance.counts[value] = now;
    }
    tick->unmatched += moved / 2 - (ptrdiff_t)summary->settled_count;
    for (size_t i = tick->first; i < tick->end; i++) {
        suspect *each = &match->suspects.items[i];
        each->may_be_reordered = on_follower[saves->server.data[each->offset]] &&
                                 on_server[saves->own.data[each->offset]];
    }
}

void suspects_find(save_recording *recording, recorded_match *match, follower *machine, size_t age,
                   const tick_saves *saves) {
    start_summary summary = {0};
    summarize_start(saves, recording->layout, &summary);
    suspect_tick tick = {(size_t)(machine - match->followers.items), age,
                         recording->comparison_count, match->suspects.count,
                         .changed_size = saves->changed_size};
    byte_buffer *states = &recording->scratch;
    byte_buffer_zero(states, saves->server.size);
    machine->differs = false;
    EACH_DIFFERENCE(at, saves->server, saves->own) {
        uint8_t server = saves->server.data[at], own = saves->own.data[at], flip = server ^ own;
        bool is_rewritten = was_written(saves->server, saves->server_start, at, flip);
        states->data[at] = BYTE_DIFFERS | (is_rewritten ? BYTE_REWRITTEN : 0);
        machine->differs = true;
        suspect_reason reason;
        if (!find_reason(machine, age, saves, at, &reason)) {
            continue;
        }
        if (is_plainly_unset(saves, &match->environment, at)) {
            tick.unmatched -= 2;
        } else if (recording->suspect_count++ < MOST_SUSPECTS) {
            *ARRAY_PUSH(&match->suspects) = (suspect){
                (uint32_t)at, flip, (uint8_t)reason,
                .may_be_moved = may_be_moved(&summary, recording->layout, at, server, own)};
        } else {
            recording->is_cut_short = true;
        }
    }
    recording->logged_bytes += delta_log_add(&machine->differences, age, tick.order, *states);
    tick.end = match->suspects.count;
    check_reordering(match, machine, saves, &summary, &tick);
    if (tick.end > tick.first || tick.changed_size) {
        log_start(recording, machine, saves, &tick);
        *ARRAY_PUSH(&match->suspect_ticks) = tick;
    }
}
