// Who joined on which tick, for an adapter game whose joiners run the match from its start. An
// instance that catches up must be told the same identities as those that ran the ticks before it.
//
//     written: a zero, which no history starts with; a count; and each one's age and player
#include "match/instance.h"

typedef struct past_player {
    uint64_t elapsed; // ticks before the one on which it joined
    rtk_player_info info;
} past_player;

static uint32_t count_before(const rt_adapted *self, uint64_t elapsed) {
    uint32_t count = RT_COUNT(self->past.joined, past_player);
    while (count && RT_ITEMS(self->past.joined, past_player)[count - 1].elapsed >= elapsed) {
        count--;
    }
    return count;
}

void rt_remember_joins(rt_adapted *self, uint64_t joined) {
    self->past.joined.size = count_before(self, self->elapsed) * sizeof(past_player);
    for (; joined; joined &= joined - 1) {
        past_player next = {
            self->elapsed,
            *rtk_world_player_info(&self->live, (rtk_player){rt_lowest_bit(joined) + 1})};
        if (next.info.identity) {
            rt_put_bytes(&self->past.joined, &next, sizeof next);
        }
    }
}

void rt_write_past_players(const rt_adapted *self, uint64_t elapsed, rt_buffer *out) {
    uint32_t count = count_before(self, elapsed);
    if (count) {
        rt_put_varint(out, 0);
        rt_put_varint(out, count);
    }
    for (uint32_t i = 0; i < count; i++) {
        const past_player *each = &RT_ITEMS(self->past.joined, past_player)[i];
        rt_put_varint(out, each->elapsed);
        rt_write_player_info(&each->info, out);
    }
}

rt_reader rt_read_past_players(rt_reader in, uint32_t max_players, rt_past_players *past) {
    if (past) {
        *past = (rt_past_players){.joined = past->joined};
        past->joined.size = 0;
    }
    if (!in.left || *in.at) {
        return in;
    }
    rt_get_varint(&in);
    uint64_t latest = 0;
    for (uint64_t left = rt_get_varint(&in); left > 0 && !in.failed; left--) {
        past_player next = {.elapsed = rt_get_varint(&in)};
        rt_read_player_info(&in, max_players, &next.info);
        in.failed |= next.elapsed < latest || !next.info.player.number;
        latest = next.elapsed;
        if (past && !in.failed) {
            rt_put_bytes(&past->joined, &next, sizeof next);
        }
    }
    return in;
}

const rtk_player_info *rt_past_player(rt_adapted *self, rtk_player player) {
    rt_past_players *past = &self->past;
    const past_player *joined = RT_ITEMS(past->joined, past_player);
    for (; past->passed < RT_COUNT(past->joined, past_player) &&
           joined[past->passed].elapsed <= self->elapsed;
         past->passed++) {
        past->in_slot[joined[past->passed].info.player.number - 1] = past->passed + 1;
    }
    uint32_t found = past->in_slot[player.number - 1];
    return found ? &joined[found - 1].info : rtk_world_player_info(NULL, player);
}
