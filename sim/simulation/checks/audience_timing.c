// The Audience check, for rows whose changes may wait: one is updated no sooner than its send rate
// allows, no later unless the budget ran out, and never after one that was less urgent.
//
// It isn't checked after a hot reload, which may have changed the rates.
#include "checks/audience.h"

#include <retick/builtins.h>
#include <stdlib.h>

static bool was_reloaded(const world_check *self) {
    return self->machine->builds.count > 1 || self->match->host->builds.count > 1;
}

// The server's build decides.
static const rtk_type_info *rules_for(const world_check *self, const rtk_type_info *info) {
    return rtk_game_find_type(rtk_world_game(self->now.world), info->type->name);
}

bool timing_applies(const world_check *self, const rtk_type_info *info) {
    const checked_machine *host = self->match->host;
    for (size_t i = 0; i < host->builds.count; i++) {
        const rtk_game *game = host->builds.items[i]->game;
        if (game && rtk_game_get_info(game)->send_budget &&
            rtk_game_find_type(game, info->type->name)->priority) {
            return true;
        }
    }
    return false;
}

static uint32_t snaps_in(const rtk_world *world, rtk_entity entity) {
    const rtk_type *type = rtk_game_find_type(rtk_world_game(world), "rtk_snaps")->type;
    const uint32_t *count = rtk_world_get(world, entity, type);
    return count ? *count : 0;
}

static bool may_wait(const world_check *self, const rtk_type_info *rules, rtk_entity entity) {
    if (!is_entity(entity)) {
        return !rules->predicted;
    }
    rtk_self seat = self->now.seat;
    const rtk_owner *owner = rtk_world_get(self->now.world, entity, RTK_TYPE(rtk_owner));
    bool is_own = seat_controls(seat, entity) ||
                  (owner && seat.player.number && rtk_same_player(owner->player, seat.player));
    return !(rules->predicted && is_own) &&
           snaps_in(self->earlier.world, entity) == snaps_in(self->now.world, entity);
}

static int compare_ages(const void *left, const void *right) {
    const row_age *a = left;
    const row_age *b = right;
    if (a->info != b->info) {
        return (uintptr_t)a->info < (uintptr_t)b->info ? -1 : 1;
    }
    return (a->slot > b->slot) - (a->slot < b->slot);
}

// Notes the row's age for the next world, and returns the one that it had, if that can be judged.
static const row_age *take_age(row_timing *timing, const world_check *self, const held_row *row) {
    row_age fresh = {row->info, row->handle.slot, self->tick};
    const row_age *age = timing->before.count && !row->is_new
                             ? bsearch(&fresh, timing->before.items, timing->before.count,
                                       sizeof fresh, compare_ages)
                             : NULL;
    if (age || row->has_changed) {
        *ARRAY_PUSH(&timing->now) = row->has_changed ? fresh : *age;
    }
    return self->earlier.world && !was_reloaded(self) ? age : NULL;
}

static finding failure(const world_check *self, const char *code, const rtk_type_info *info) {
    return violation("audience", self->tick, code, info->type->name);
}

void timing_note_current(row_timing *timing, const world_check *self, const held_row *row) {
    const row_age *age = take_age(timing, self, row);
    const rtk_type_info *rules = age && row->has_changed ? rules_for(self, row->info) : NULL;
    if (!rules || !may_wait(self, rules, row->entity)) {
        return;
    }
    uint32_t waited = self->tick - age->tick;
    uint64_t urgency = waited * rules->priority;
    if (!timing->least_sent || urgency < timing->least_sent) {
        timing->least_sent = urgency;
    }
    if (waited < rules->send_interval_ticks) {
        check_fail(self->machine, failure(self, "update-early", row->info),
                   "was sent a change to the %s of %s sooner than its send rate allows",
                   row->info->type->name, entity_name(row->entity).text);
    }
}

bool timing_note_waiting(row_timing *timing, const world_check *self, const held_row *row) {
    const row_age *age = take_age(timing, self, row);
    const rtk_type_info *rules = rules_for(self, row->info);
    if (self->earlier.world && !was_reloaded(self) && !may_wait(self, rules, row->entity)) {
        return false;
    }
    self->machine->all->reached[REACH_ROW_WAITED]++;
    uint32_t waited = age ? self->tick - age->tick : 0;
    if (waited < rules->send_interval_ticks) {
        return true;
    }
    if (waited * rules->priority > timing->most_waiting) {
        timing->most_waiting = waited * rules->priority;
        timing->waiting = row->info;
    }
    if (!client_logs_over_budget(self->match, self->machine, self->tick)) {
        check_fail(
            self->machine, failure(self, "update-late", row->info),
            "wasn't sent a change to the %s of %s, although it was due and within the budget",
            row->info->type->name, entity_name(row->entity).text);
    }
    return true;
}

void timing_end_world(row_timing *timing, const world_check *self) {
    if (self && timing->least_sent && timing->most_waiting > timing->least_sent) {
        check_fail(self->machine, failure(self, "update-overtaken", timing->waiting),
                   "was sent a less urgent change while one to a %s had to wait",
                   timing->waiting->type->name);
    }
    row_timing next = {.before = {timing->now.items, timing->now.count, timing->now.capacity},
                       .now = {timing->before.items, 0, timing->before.capacity}};
    *timing = next;
    if (next.before.count) {
        qsort(next.before.items, next.before.count, sizeof(row_age), compare_ages);
    }
}
