// Tries the edits on a plan, a few at a time in workers, and keeps the first that still fails.
#include "shrink/shrink.h"

#include "base/reply.h"
#include "base/wall_clock.h"
#include "cluster/cluster.h"
#include "game/game_copy.h"
#include "game/slots.h"
#include "generate/random.h"
#include "model/failure_signature.h"
#include "savediff/savediff.h"
#include "shrink/edits.h"
#include "shrink/entity_lookup.h"
#include "shrink/plan_shape.h"

#include <retick/adapter.h>
#include <stdlib.h>
#include <string.h>

// With fewer actions, the same bug may take a little longer to show.
#define GRACE_US (500 * MILLISECOND_US)
#define EXTENSION_US (10000 * MILLISECOND_US)
#define PLAN_SHAPE "only a run that begins by starting a server and hosting on it can be shrunk"

typedef struct candidate {
    plan steps;
    size_t edit;
    bool fails, compares_saves;
    uint64_t early_references; // see play_and_find_early_references
    uint64_t failed_us;
    bool *applied; // for each action
} candidate;

typedef struct shrinker {
    const shrink_desc *desc;
    plan *best;
    uint64_t longest_us, deadline_us;
    edit_context from; // of the best plan
    ARRAY_OF(candidate) batch;
    shrink_result result;
    uint64_t early_references; // in the best plan
    // Facts about the game, which a worker reports because the parent never loads it.
    uint32_t least_players;     // with which a match starts
    uint32_t least_roster_size; // of a fixed roster; 0 for other games
    ARRAY_OF(value_part) parts;
} shrinker;

static uint32_t roster_size(const shrinker *self, const plan *steps) {
    if (!self->least_roster_size) {
        return self->desc->options->players;
    }
    uint32_t players = plan_count_players(steps);
    players = players > self->least_roster_size ? players : self->least_roster_size;
    return players < self->least_players ? players : self->least_players;
}

static bool has_players(const shrinker *self, const plan *steps) {
    return plan_has_players(steps, self->least_roster_size ? roster_size(self, steps)
                                                           : self->least_players);
}

static void run_jobs(shrinker *self, size_t count, void (*work)(void *, uint64_t, FILE *),
                     void (*take)(void *, const job_result *)) {
    pool_end end = pool_run(&(pool_desc){.job_count = count,
                                         .workers = self->desc->workers,
                                         .silence_limit_us = self->desc->silence_limit_us,
                                         .context = self,
                                         .work = work,
                                         .in_order = take});
    self->result.signal = end.signal;
    self->result.error = end.error ? end.error : self->result.error;
}

// ---- In a worker

static void write_parts(FILE *reply, const rtk_type_info *info) {
    for (const rtk_field *field = info->fields; field < info->fields + info->field_count; field++) {
        uint32_t size = field->form == RTK_FORM_ARRAY ? field->values.size : field->size;
        for (uint32_t offset = field->offset; offset < field->offset + field->size;
             offset += size) {
            reply_write_number(reply, size);
            reply_write_number(reply, offset);
            reply_write_text(reply, info->type->role == RTK_ROLE_COMMAND ? info->type->name : NULL);
            for (uint32_t i = 0; i < size; i++) {
                reply_write_number(reply, ((const uint8_t *)info->defaults)[offset + i]);
            }
        }
    }
}

static void describe_game(void *context, uint64_t job, FILE *reply) {
    (void)job;
    const shrinker *self = context;
    char *error = NULL;
    const game_source source = {sandbox_image_load(self->desc->game_path, &error),
                                self->desc->options, self->best->seed};
    game_copy *copy = source.image ? game_copy_open(&source, SLOT_STANDALONE, &error) : NULL;
    const rtk_game *game = copy ? copy->game : NULL;
    const rtk_game_info *about = game ? rtk_game_get_info(game) : &(rtk_game_info){0};
    reply_write_text(reply, error);
    reply_write_number(reply, about->min_players);
    reply_write_number(reply, about->fixed_roster ? about->adapter->min_players : 0);
    const rtk_type_info *info;
    for (uint32_t i = 0; game && (info = rtk_game_type(game, i)); i++) {
        if (info->type->role == RTK_ROLE_COMMAND || info->type->role == RTK_ROLE_INPUT) {
            write_parts(reply, info);
        }
    }
    reply_write_number(reply, 0);
    game_copy_close(copy);
    sandbox_image_free(source.image);
    free(error);
}

typedef struct trial {
    sandbox_image *image;
    const candidate *tried;
    uint64_t early_references;
} trial;

static bool attempt(void *context, const run_options *options, outcome *result, char **error) {
    trial *run = context;
    cluster *sim = cluster_create(run->image, options, result, error);
    if (!sim) {
        return false;
    }
    run->early_references =
        play_and_find_early_references(sim, &run->tried->steps, run->tried->applied);
    cluster_destroy(sim);
    return true;
}

static void try_candidate(void *context, uint64_t job, FILE *reply) {
    const shrinker *self = context;
    const shrink_desc *desc = self->desc;
    const candidate *tried = &self->batch.items[job];
    run_options options = *desc->options;
    options.seed = tried->steps.seed;
    options.players = roster_size(self, &tried->steps);
    outcome result = {0};
    char *error = NULL;
    trial run = {sandbox_image_load(desc->game_path, &error), tried, 0};
    bool fails = run.image && savediff_run(attempt, &run, &options, &result, &error) &&
                 find_same_error(&result, desc->found);
    sandbox_image_free(run.image);
    reply_write_number(
        reply, fails && (!desc->confirm || desc->confirm(desc->context, &options, &tried->steps)));
    reply_write_number(reply, result.compares_saves);
    reply_write_number(reply, run.early_references);
    reply_write_number(reply, result.figures.duration_us);
    for (size_t i = 0; i < tried->steps.actions.count; i++) {
        reply_write_number(reply, tried->applied[i]);
    }
    outcome_clear(&result);
    free(error);
}

// ---- In the parent

static void receive_description(void *context, const job_result *job) {
    shrinker *self = context;
    if (job->end != JOB_RETURNED) {
        self->result.error = must_format("the process that loaded the game %s", job->reason);
        return;
    }
    reply_reader reader = {.at = job->reply, .left = job->reply_size};
    self->result.error = must_copy(reply_read_text(&reader));
    self->least_players = (uint32_t)reply_read_number(&reader);
    self->least_roster_size = (uint32_t)reply_read_number(&reader);
    for (uint64_t size; (size = reply_read_number(&reader)) && size <= reader.left;) {
        value_part *part = ARRAY_PUSH(&self->parts);
        uint8_t *defaults = must_allocate(size, 1);
        *part = (value_part){.size = (uint32_t)size, .defaults = defaults};
        part->offset = (uint32_t)reply_read_number(&reader);
        part->command = must_copy(reply_read_text(&reader));
        for (uint64_t i = 0; i < size; i++) {
            defaults[i] = (uint8_t)reply_read_number(&reader);
        }
    }
}

static void receive_verdict(void *context, const job_result *job) {
    shrinker *self = context;
    candidate *tried = &self->batch.items[job->job];
    reply_reader reader = {.at = job->reply, .left = job->reply_size};
    tried->fails = job->end == JOB_RETURNED && reply_read_number(&reader);
    tried->compares_saves = reply_read_number(&reader);
    tried->early_references = reply_read_number(&reader);
    // A script couldn't find an entity that has yet to be spawned.
    tried->fails &= !(tried->early_references & ~self->early_references);
    tried->failed_us = reply_read_number(&reader);
    for (size_t i = 0; i < tried->steps.actions.count; i++) {
        tried->applied[i] = reply_read_number(&reader);
    }
    tried->fails &= !reader.damaged;
    self->result.runs++;
}

static void add_candidate(shrinker *self, plan steps, size_t edit) {
    *ARRAY_PUSH(&self->batch) = (candidate){
        .steps = steps, .edit = edit, .applied = must_allocate(steps.actions.count, sizeof(bool))};
}

static void clear_batch(shrinker *self) {
    for (size_t i = 0; i < self->batch.count; i++) {
        plan_clear(&self->batch.items[i].steps);
        free(self->batch.items[i].applied);
    }
    self->batch.count = 0;
}

static bool was_skipped(const void *context, const action *step, size_t index) {
    const candidate *tried = context;
    return !tried->applied[index] && step->at_us < tried->failed_us;
}

static bool comes_too_late(const void *failed_us, const action *step, size_t index) {
    (void)index;
    return step->at_us > *(const uint64_t *)failed_us;
}

// Players who join after the failure are kept if the game needs them to pass once it is fixed.
static bool is_late_and_no_player(const void *failed_us, const action *step, size_t index) {
    return step->kind > ACTION_JOIN && comes_too_late(failed_us, step, index);
}

static plan cut_at_failure(const shrinker *self, uint64_t failed_us) {
    plan steps = plan_copy(self->best);
    plan_remove_if(&steps, comes_too_late, &failed_us);
    if (!has_players(self, &steps) || roster_size(self, &steps) != roster_size(self, self->best)) {
        plan_clear(&steps);
        steps = plan_copy(self->best);
        plan_remove_if(&steps, is_late_and_no_player, &failed_us);
    }
    uint64_t last_us = steps.actions.items[steps.actions.count - 1].at_us;
    uint64_t end_us = failed_us < steps.end_us ? failed_us : steps.end_us;
    steps.end_us = end_us > last_us ? end_us : last_us;
    return steps;
}

// Bytes that differ in a save are a finding only if they later affect play, so the actions after
// the failure may be needed too.
static void drop_what_follows(shrinker *self, uint64_t failed_us, bool compares_saves) {
    plan steps = cut_at_failure(self, failed_us);
    if (compares_saves) {
        add_candidate(self, plan_copy(&steps), 0);
        run_jobs(self, 1, try_candidate, receive_verdict);
        self->from.runs_past_failure = !self->batch.items[0].fails;
        clear_batch(self);
    }
    if (self->from.runs_past_failure) {
        plan_clear(&steps);
    } else {
        plan_clear(self->best);
        *self->best = steps;
    }
}

// Returns the number of the first edit that was adopted, or SIZE_MAX.
static size_t run_batch(shrinker *self) {
    run_jobs(self, self->batch.count, try_candidate, receive_verdict);
    candidate adopted = {.edit = SIZE_MAX};
    for (size_t i = 0; i < self->batch.count && !adopted.fails; i++) {
        candidate *tried = &self->batch.items[i];
        plan_remove_if(&tried->steps, was_skipped, tried);
        if (tried->fails && has_players(self, &tried->steps)) {
            adopted = *tried;
            tried->steps = *self->best;
            *self->best = adopted.steps;
        }
    }
    clear_batch(self);
    if (adopted.fails) {
        self->early_references = adopted.early_references;
        drop_what_follows(self, adopted.failed_us, adopted.compares_saves);
    }
    return adopted.edit;
}

static bool may_continue(const shrinker *self) {
    return !self->result.signal && !self->result.error && wall_clock_us() < self->deadline_us;
}

// False if no edit of the pass could be kept.
static bool run_pass(shrinker *self, const edit_pass *pass) {
    bool any = false;
    for (size_t edit = 0, count; edit < (count = pass->count(&self->from)) && may_continue(self);) {
        for (; edit < count && self->batch.count < self->desc->workers && may_continue(self);
             edit++) {
            plan steps = plan_copy(self->best);
            if (pass->apply(&self->from, edit, &steps) && has_players(self, &steps)) {
                uint64_t end_us = steps.end_us + (self->from.runs_past_failure ? 0 : GRACE_US);
                steps.end_us = end_us < self->longest_us ? end_us : self->longest_us;
                add_candidate(self, steps, edit);
            } else {
                plan_clear(&steps);
            }
        }
        size_t adopted = run_batch(self);
        any |= adopted != SIZE_MAX;
        edit = adopted != SIZE_MAX ? adopted : edit;
    }
    return any;
}

// A run that failed early may have ended before all of its players joined.
static void add_missing_players(plan *steps, uint32_t least_players) {
    for (uint32_t i = 1; i <= RTK_MAX_PLAYERS && !plan_has_players(steps, least_players); i++) {
        char *name = must_format("player%u", i);
        action step = {.at_us = steps->end_us, .kind = ACTION_START, .machine = name};
        plan_add(steps, &step);
        step.kind = ACTION_JOIN;
        for (size_t at = 0; at < steps->actions.count; at++) {
            const action *before = &steps->actions.items[at];
            step.peer = before->kind == ACTION_JOIN ? before->peer : step.peer;
        }
        plan_add(steps, &step);
        free(name);
    }
}

// A trace's plan ends at its finding, so this extends it by repeating the players' inputs.
static void extend_past_failure(plan *steps) {
    uint64_t period_us = (steps->end_us / GRACE_US + 1) * GRACE_US;
    steps->end_us = period_us + EXTENSION_US;
    for (size_t i = 0; i < steps->actions.count; i++) {
        action again = steps->actions.items[i];
        again.at_us += period_us;
        if (again.kind == ACTION_INPUT && again.at_us < steps->end_us) {
            plan_add(steps, &again);
        }
    }
}

// The plan's required states are dropped, because a smaller plan needn't reach them.
static void try_whole_plan(shrinker *self, bool is_extended) {
    plan steps = plan_copy(self->best);
    while (steps.required_states.count > 0) {
        free(steps.required_states.items[--steps.required_states.count]);
    }
    for (size_t i = 0; i < steps.expected.count; i++) {
        steps.expected.items[i].from_us = 0;
    }
    add_missing_players(&steps, self->least_players);
    if (is_extended) {
        extend_past_failure(&steps);
    }
    self->longest_us = steps.end_us + GRACE_US;
    add_candidate(self, steps, 0);
    self->result.recurs = run_batch(self) == 0;
}

static bool has_shape(const plan *steps) {
    const action *items = steps->actions.items;
    return steps->actions.count >= 2 && items[0].kind == ACTION_START &&
           items[1].kind == ACTION_HOST && items[1].at_us == 0 &&
           strcmp(items[0].machine, items[1].machine) == 0;
}

shrink_result shrink_plan(const shrink_desc *desc, plan *steps) {
    if (!has_shape(steps)) {
        return (shrink_result){.error = must_copy(PLAN_SHAPE)};
    }
    shrinker self = {desc, steps, .early_references = UINT64_MAX,
                     .deadline_us =
                         desc->budget_us ? wall_clock_us() + desc->budget_us : UINT64_MAX};
    run_jobs(&self, 1, describe_game, receive_description);
    self.from = (edit_context){steps, self.parts.items, self.parts.count, false};
    for (int i = 0; i < 2 && !self.result.recurs && !self.result.error && !self.result.signal;
         i++) {
        try_whole_plan(&self, i == 1);
    }
    for (bool any = self.result.recurs; any && may_continue(&self);) {
        any = false;
        for (const edit_pass *pass = edit_passes; pass->count; pass++) {
            any |= run_pass(&self, pass);
        }
        self.result.finished = !any && may_continue(&self);
    }
    self.result.players = roster_size(&self, steps);
    for (size_t i = 0; i < self.parts.count; i++) {
        free((char *)self.parts.items[i].command);
        free((void *)self.parts.items[i].defaults);
    }
    free(self.parts.items);
    free(self.batch.items);
    return self.result;
}
