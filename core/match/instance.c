// Calling an adapter's instance, and what it can ask of its host.
#include "match/instance.h"

#include "match/options.h"

#include <retick/containers.h>

static rt_adapted *adapted_of(rtk_host *host) {
    return (void *)((uint8_t *)host - offsetof(rt_adapted, host));
}

// Ticks that a joiner catches up on aren't reported, since the machines that first ran them did
// that.
static const rt_notifier *notifier_of(rt_adapted *self) {
    static const rt_notifier silent = {0};
    return self->catching_up ? &silent : &self->match.notifier;
}

static void begin_phase(rt_adapted *self, const char *name) {
    rtk_text_set(self->phase_name, "%s", name ? name : "");
    self->phase = (rtk_declaration){.name = self->phase_name, .terms = self->phase.terms};
    self->match.running = &self->phase;
    RT_NOTE(notifier_of(self), RTK_NOTE_CALL_BEGIN, .code = &self->phase, .world = &self->live);
}

static void end_phase(rt_adapted *self) {
    // An observer may save the game from here, and any phases that `save` marks must be ignored.
    self->match.running = NULL;
    RT_NOTE(notifier_of(self), RTK_NOTE_CALL_END, .code = &self->phase, .world = &self->live);
}

static void host_phase(rtk_host *host, const char *name) {
    rt_adapted *self = adapted_of(host);
    if (self->match.running) {
        end_phase(self);
        begin_phase(self, name);
    }
}

static const char *host_option_or(rtk_host *host, const char *key, const char *fallback,
                                  bool is_local) {
    rtk_match *match = &adapted_of(host)->match;
    return is_local ? rt_local_option(match->game, key, fallback)
                    : rt_match_option(match, key, fallback);
}

static const char *host_option(rtk_host *host, const char *key) {
    return host_option_or(host, key, NULL, false);
}

static const rtk_player_info *present_player(rtk_host *host, int index) {
    rt_adapted *self = adapted_of(host);
    bool is_present =
        index >= 0 && index < (int)self->match.game->info.max_players && self->present >> index & 1;
    rtk_player player = {is_present ? (uint32_t)index + 1 : 0};
    return is_present && self->catching_up ? rt_past_player(self, player)
                                           : rtk_world_player_info(&self->live, player);
}

static uint64_t host_identity(rtk_host *host, int player) {
    return present_player(host, player)->identity;
}

static size_t host_profile(rtk_host *host, int player, void *buffer, size_t capacity) {
    const rtk_player_info *info = present_player(host, player);
    if (capacity) {
        memcpy(buffer, info->profile,
               info->profile_size < capacity ? info->profile_size : capacity);
    }
    return info->profile_size;
}

static void host_violate(rtk_host *host, const char *invariant) {
    rt_adapted *self = adapted_of(host);
    RT_NOTE(notifier_of(self), RTK_NOTE_INVARIANT, .text = invariant ? invariant : "",
            .code = self->match.running);
}

static void host_reach(rtk_host *host, const char *state) {
    RT_NOTE(notifier_of(adapted_of(host)), RTK_NOTE_REACHED, .text = state ? state : "");
}

static void host_log(rtk_host *host, const char *text) {
    RT_NOTE(&adapted_of(host)->match.notifier, RTK_NOTE_LOG, .text = text ? text : "");
}

static bool host_is_replay(rtk_host *host) {
    const rt_adapted *self = adapted_of(host);
    return self->catching_up || self->elapsed < self->max_elapsed;
}

static void host_pause(rtk_host *host, uint64_t timeout_us) {
    rt_adapted *self = adapted_of(host);
    if (self->match.running && !self->catching_up) {
        self->match.wants_pause = true;
        self->match.pause = (rtk_pause_desc){.timeout_us = timeout_us, .players_may_resume = true};
    }
}

void rt_instance_destroy(rt_adapted *self) {
    const rtk_adapter *adapter = rt_adapter_of(&self->match);
    if (self->instance && adapter->destroy) {
        adapter->destroy(self->instance);
    }
    self->instance = NULL;
}

bool rt_instance_create(rt_adapted *self, uint64_t seed) {
    static const rtk_term no_terms[] = {RTK_END_};
    rt_instance_destroy(self);
    self->host = (rtk_host){sizeof(rtk_host), host_option,   host_phase,     host_violate,
                            host_reach,       host_log,      host_is_replay, host_pause,
                            host_option_or,   host_identity, host_profile};
    self->phase.terms = no_terms;
    self->instance_number++;
    self->seed = seed;
    self->elapsed = self->present = 0;
    rtk_setup setup = {sizeof setup, seed, self->match.game->info.max_players, &self->host};
    self->instance = rt_adapter_of(&self->match)->create(&setup);
    if (!self->instance) {
        rt_fail(&self->match.errors, RTK_REFUSED,
                "the game can't start: its `create` returned NULL");
    }
    return self->instance != NULL;
}

void rt_instance_advance(rt_adapted *self, uint64_t players, const uint8_t *inputs) {
    const rtk_adapter *adapter = rt_adapter_of(&self->match);
    size_t size = adapter->input_size;
    memset(self->inputs, 0, rt_adapter_input_bytes(adapter));
    for (uint32_t player_slot = 0; inputs && player_slot < self->match.game->info.max_players;
         player_slot++) {
        if (players >> player_slot & 1) {
            memcpy(self->inputs + player_slot * size, inputs + player_slot * size, size);
        }
    }
    if (rt_sends_history(&self->match)) {
        rt_history_add(&self->history, self->elapsed, players, self->inputs);
    }
    self->present = players;
    begin_phase(self, "advance");
    adapter->advance(self->instance, self->inputs, players);
    end_phase(self);
    self->elapsed++;
    self->max_elapsed = self->elapsed > self->max_elapsed ? self->elapsed : self->max_elapsed;
}

typedef struct catch_up {
    rt_adapted *adapted;
    uint64_t ticks_read;
} catch_up;

static void advance_if_new(void *context, uint64_t players, const uint8_t *inputs) {
    catch_up *self = context;
    if (self->ticks_read++ == self->adapted->elapsed) {
        rt_instance_advance(self->adapted, players, inputs);
    }
}

void rt_instance_catch_up(rt_adapted *self, rt_reader history, uint64_t elapsed) {
    self->catching_up = true;
    rt_history_read(history, self->history.input_bytes, elapsed, advance_if_new,
                    &(catch_up){self, 0});
    self->catching_up = false;
}

bool rt_instance_save(rt_adapted *self, rt_buffer *out) {
    // The buffer is zeroed, so that bytes which a save skips are the same on all machines.
    size_t room = out->size;
    for (int attempt = 0; attempt < 2; attempt++) {
        out->size = 0;
        if (room > RTK_MAX_SAVE_BYTES || !rt_buffer_reach(out, room ? room : 1)) {
            break;
        }
        size_t needed = rt_adapter_of(&self->match)->save(self->instance, out->data, room);
        if (needed <= room) {
            out->size = needed;
            return true;
        }
        room = needed;
    }
    out->size = 0;
    if (!out->failed) {
        rt_fail(&self->match.errors, RTK_LIMIT,
                "`save` asks for %zu bytes: more than it asked for just before, or than the limit "
                "of %d",
                room, RTK_MAX_SAVE_BYTES);
    }
    return false;
}
