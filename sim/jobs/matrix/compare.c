// Walks the checkpoints of two results in step, up to the first tick that ends differently, and
// names the call after which they stayed different.
#include "matrix/compare.h"

#include "base/digest.h"
#include "base/heartbeat.h"
#include "game/mismatch.h"
#include "matrix/chunk_buffers.h"
#include "matrix/saves.h"
#include "replay/stored_worlds.h"

#include <stdlib.h>
#include <string.h>

typedef struct side {
    const compared_result *given;
    rtk_replayer_reader in;
    rtk_replayer_header header;
    rtk_replayer_checkpoint now;
    byte_buffer save;
} side;

typedef struct mismatch_summary {
    const char *system;
    char *field, *detail;
} mismatch_summary;

typedef struct comparison {
    const matrix_game *game;
    outcome *result;
    side sides[2];
    rtk_replayer_config config;
    save_comparer *comparer; // NULL if the worlds name the fields
    save_verdict verdict;
    bool is_unclear, has_changing_hash;
    uint32_t unclear_tick;
    bool serves[RTK_TRACE_MAX_MACHINES];
    size_t diverged_machines; // whose hashes differ, and whose checkpoints haven't been reached yet
    char *server_warning;     // unless its client differs too
} comparison;

static rtk_replayer_reader open_checkpoints(const saved_run *run, rtk_replayer_header *header) {
    rtk_bytes chunk = rtk_trace_find_chunk(run->trace, RTK_REPLAYER_CHECKPOINTS_CHUNK);
    rtk_replayer_reader in = {.rest = chunk};
    *header = rtk_replayer_read_header(&in);
    return in;
}

bool compare_has_diverged(const saved_run *run) {
    rtk_replayer_header header;
    bool has_checkpoints = open_checkpoints(run, &header).rest.size > 0;
    return header.method == RTK_REPLAYER_BY_FIELDS ? has_checkpoints
                                                   : rtk_trace_get_world(run->trace, 0) != NULL;
}

// ---- Hashes

static const rtk_step *next_settled(rtk_trace_cursor *cursor) {
    const rtk_step *step;
    while ((step = rtk_trace_next(cursor)) && step->kind != RTK_STEP_SETTLE) {
    }
    return step;
}

// False if the two didn't play the same ticks.
static bool read_hashes(comparison *self) {
    rtk_trace_cursor *cursors[2];
    for (int i = 0; i < 2; i++) {
        cursors[i] = must_have(rtk_trace_cursor_create(self->sides[i].given->run->trace));
    }
    uint32_t machine = UINT32_MAX, diverged_machine = UINT32_MAX;
    uint64_t ticks[2] = {0}; // as a client, and as a server
    uint32_t last_check = 0;
    const rtk_step *a, *b;
    while (a = next_settled(cursors[0]), b = next_settled(cursors[1]),
           a && b && a->machine == b->machine && a->tick == b->tick) {
        self->serves[a->machine] = a->side == RTK_SIDE_SERVER;
        ticks[self->serves[a->machine]] += a->machine == machine;
        self->has_changing_hash |= a->machine == machine && a->check != last_check;
        last_check = a->check;
        machine = a->machine;
        self->result->digest = digest_number(self->result->digest, a->check);
        if (a->check != b->check && diverged_machine != machine) {
            diverged_machine = machine;
            self->diverged_machines++;
        }
    }
    self->result->figures.ticks = ticks[0] ? ticks[0] : ticks[1];
    bool are_in_step = !a && !b;
    rtk_trace_cursor_destroy(cursors[0]);
    rtk_trace_cursor_destroy(cursors[1]);
    return are_in_step;
}

// ---- Fields

typedef struct listing {
    const comparison *compared;
    mismatch_text *text;
    bool wants_bookkeeping;
} listing;

static bool list_field(void *context, const rtk_difference *difference) {
    const listing *self = context;
    const char *field = difference->field;
    bool is_bookkeeping = !self->compared->game->is_adapter &&
                          (strcmp(field, "entity") == 0 || strncmp(field, "rtk_", 4) == 0);
    return is_bookkeeping != self->wants_bookkeeping ||
           rtk_replayer_ignores(&self->compared->config, field) ||
           mismatch_text_add(self->text, difference);
}

static bool find_world(const side *self, uint32_t *index) {
    int found = stored_worlds_find(self->given->run->trace, self->now.world, self->now.tick);
    *index = (uint32_t)found;
    return found >= 0;
}

static void list_fields(comparison *self, listing *list) {
    const side *sides = self->sides;
    uint32_t worlds[2];
    if (find_world(&sides[0], &worlds[0]) && find_world(&sides[1], &worlds[1])) {
        stored_worlds_diff(sides[0].given->run->trace, worlds[0], sides[1].given->run->trace,
                           worlds[1], list_field, list);
    } else if (self->comparer) {
        const rtk_bytes saves[] = {bytes_of(sides[0].save), bytes_of(sides[1].save)};
        save_comparer_compare(self->comparer, saves, list_field, list);
    }
}

// The runtime's own fields count only once the tick has ended, and only if none of the game's do.
static void describe_fields(comparison *self, mismatch_summary *summary) {
    const side *sides = self->sides;
    for (int pass = 0; !summary->field && pass < (*sides[0].now.code ? 1 : 3); pass++) {
        listing list = {self, mismatch_text_begin(sides[0].given->name, sides[1].given->name),
                        .wants_bookkeeping = pass == 1};
        if (pass < 2) {
            list_fields(self, &list);
        } else {
            mismatch_text_add(
                list.text,
                &(rtk_difference){.field = "hash",
                                  .left = {RTK_KIND_RANDOM, .bits = sides[0].now.hash},
                                  .right = {RTK_KIND_RANDOM, .bits = sides[1].now.hash}});
        }
        summary->detail = mismatch_text_end(list.text, &summary->field);
    }
}

static void clear_summary(mismatch_summary *summary) {
    free(summary->field);
    free(summary->detail);
    *summary = (mismatch_summary){0};
}

// ---- Checkpoints

static void step(side *self) {
    self->now = rtk_replayer_read_checkpoint(&self->in);
    self->in.failed |= !buffer_apply_delta(&self->save, self->now.delta);
}

static bool differs(comparison *self, bool has_changed) {
    const side *sides = self->sides;
    if (self->comparer) {
        save_comparer_move_to(self->comparer, &sides[0].now);
    }
    bool hashes_differ =
        sides[0].header.method != RTK_REPLAYER_BY_SAVES && sides[0].now.hash != sides[1].now.hash;
    if (self->comparer && (has_changed || self->config.masks.size || sides[0].now.delta.size ||
                           sides[1].now.delta.size)) {
        const rtk_bytes saves[] = {bytes_of(sides[0].save), bytes_of(sides[1].save)};
        self->verdict = save_comparer_compare(self->comparer, saves, NULL, NULL);
    }
    return hashes_differ || self->verdict == SAVES_DIFFER;
}

// Returns whether the tick ends differently. Both sides are then at its end.
static bool walk_tick(comparison *self, mismatch_summary *summary) {
    side *sides = self->sides;
    const char *last_phase = "create";
    while (step(&sides[0]), step(&sides[1]), *sides[0].now.code && *sides[1].now.code) {
        last_phase = sides[1].now.code;
        if (!differs(self, false)) {
            clear_summary(summary);
        } else if (!summary->system) {
            summary->system = sides[1].now.code;
            describe_fields(self, summary);
        }
    }
    bool has_extra_calls = *sides[0].now.code || *sides[1].now.code;
    for (int i = 0; i < 2; i++) {
        while (*sides[i].now.code) {
            summary->system = summary->system ? summary->system : sides[i].now.code;
            step(&sides[i]);
        }
    }
    // An adapter runs no other code, so that is where a field that was garbage got its value.
    summary->system = summary->system || !self->game->is_adapter ? summary->system : last_phase;
    return differs(self, has_extra_calls);
}

static const char *explain(const comparison *self, const mismatch_summary *summary) {
    if (strcmp(summary->field, "hash") == 0 && self->game->is_adapter) {
        return "\nNo field that can be compared differs. The game's `hash` may cover raw bytes, "
               "whose\norder and layout depend on the platform.";
    }
    return strncmp(summary->field, "bytes[", 6) == 0 && self->comparer
               ? "\nThese bytes have no type. Give the adapter a state_type or `describe` to see "
                 "field names."
               : "";
}

static void report(comparison *self, mismatch_summary *summary) {
    const side *sides = self->sides;
    describe_fields(self, summary);
    const char *system = summary->system;
    if (self->serves[sides[0].now.machine] && !self->game->is_adapter) {
        free(self->server_warning);
        self->server_warning =
            must_format("a server on %s computes a different %s than one on %s, from tick %u "
                        "on%s%s. Clients receive the server's values and stay in sync, but traces "
                        "from one platform won't replay on the other",
                        sides[1].given->name, summary->field, sides[0].given->name,
                        sides[0].now.tick, system ? ", in " : "", system ? system : "");
        return;
    }
    char *message =
        must_format("\"%s\" differs from \"%s\"", sides[1].given->name, sides[0].given->name);
    char *detail =
        must_format("%s%s%s%s", summary->detail, system ? "\nfirst written differently by " : "",
                    system ? system : "", explain(self, summary));
    outcome_add_finding(self->result, &(finding){.kind = FINDING_DESYNC,
                                                 .has_tick = true,
                                                 .tick = sides[0].now.tick,
                                                 .check = "matrix",
                                                 .code = "worlds-differ",
                                                 .subject = sides[0].given->name,
                                                 .machine = sides[1].given->name,
                                                 .field = summary->field,
                                                 .system = system,
                                                 .message = message,
                                                 .detail = detail});
    free(message);
    free(detail);
}

// Returns false if the two have checkpoints for different ticks.
static bool walk_checkpoints(comparison *self) {
    side *sides = self->sides;
    while (sides[0].in.rest.size && sides[1].in.rest.size) {
        heartbeat();
        mismatch_summary summary = {0};
        bool diverges = walk_tick(self, &summary);
        bool are_in_step = !sides[0].in.failed && !sides[1].in.failed &&
                           sides[0].now.machine == sides[1].now.machine &&
                           sides[0].now.tick == sides[1].now.tick;
        if (diverges && are_in_step) {
            self->diverged_machines--;
            report(self, &summary);
        }
        clear_summary(&summary);
        if (!are_in_step || self->result->findings.count) {
            return are_in_step;
        }
        if (self->verdict == SAVES_UNCLEAR && !self->is_unclear) {
            self->is_unclear = true;
            self->unclear_tick = sides[0].now.tick;
        }
    }
    return !sides[0].in.rest.size && !sides[1].in.rest.size &&
           (sides[0].header.method != RTK_REPLAYER_BY_FIELDS || self->diverged_machines == 0);
}

static char *compare_sides(comparison *self) {
    const side *sides = self->sides;
    const char *names[] = {sides[0].given->name, sides[1].given->name};
    if (sides[0].header.method != sides[1].header.method || !read_hashes(self) ||
        !walk_checkpoints(self)) {
        return must_format("%s can't be compared: %s doesn't compute the hashes that its match "
                           "holds. If the game has changed since, export the matches again",
                           sides[1].given->run->path, names[0]);
    }
    if (self->result->findings.count) {
        return NULL;
    }
    if (self->server_warning) {
        outcome_warn(self->result, "%s", self->server_warning);
    }
    bool by_saves = sides[0].header.method == RTK_REPLAYER_BY_SAVES ||
                    (self->game->is_adapter && !self->has_changing_hash);
    if (by_saves && self->is_unclear) {
        return must_format("%s can't be compared with %s: their saves differ from tick %u on, "
                           "which may be just how each lays the bytes out:\n%s",
                           names[1], names[0], self->unclear_tick,
                           save_comparer_advice(self->comparer));
    }
    return by_saves && !(self->comparer && save_comparer_has_compared(self->comparer))
               ? must_format("%s can't be compared with %s: no field of the save is left to "
                             "compare. Give the adapter a `describe` that covers its state",
                             names[1], names[0])
               : NULL;
}

char *compare_results(const matrix_game *game, const compared_result given[2], outcome *result) {
    comparison self = {.game = game, .result = result};
    for (int i = 0; i < 2; i++) {
        side *each = &self.sides[i];
        *each = (side){.given = &given[i]};
        each->in = open_checkpoints(given[i].run, &each->header);
        if (each->in.failed || !rtk_replayer_read_config(given[i].run->trace, &self.config)) {
            return must_format("%s is not a result that a replayer wrote", given[i].run->path);
        }
    }
    rtk_replayer_method method = self.sides[0].header.method;
    if (method != RTK_REPLAYER_BY_FIELDS && self.sides[0].in.rest.size) {
        self.comparer =
            save_comparer_create(&(save_comparer_desc){{self.sides[0].header, self.sides[1].header},
                                                       {given[0].program, given[1].program},
                                                       game->module,
                                                       &self.config});
    }
    char *error = compare_sides(&self);
    // Where saves are compared, hashes cover their padding and pointers too.
    result->digest = method == RTK_REPLAYER_BY_SAVES ? result->figures.ticks : result->digest;
    free(self.server_warning);
    save_comparer_destroy(self.comparer, method == RTK_REPLAYER_BY_SAVES ? result : NULL);
    free(self.sides[0].save.data);
    free(self.sides[1].save.data);
    return error;
}
