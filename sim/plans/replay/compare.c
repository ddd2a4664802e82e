// Replays a trace's machines in passes, and compares the hashes of their worlds.
// Servers go first. Each records its history and is compared with its reference run. A client is
// then compared with its server's history, or with its own reference run if the trace has no server
// for it.
#include "replay/compare.h"

#include "game/ignored.h"
#include "game/mismatch.h"

#include <stdlib.h>
#include <string.h>

typedef struct made_world {
    uint64_t step, hash;
} made_world;

typedef struct comparison {
    const saved_run *run;
    sandbox_image *image;
    replay_verdict *verdict;
    bool serves[RTK_TRACE_MAX_MACHINES], joins[RTK_TRACE_MAX_MACHINES];
    bool is_peer[RTK_TRACE_MAX_MACHINES], has_servers, has_our_hashes, compares_saves;

    uint64_t end_step; // the step of the earliest finding so far; later steps are skipped
    bool has_diverged;
    char *error;

    uint32_t machine;
    ARRAY_OF(made_world) worlds; // from this machine's pass, to compare with its reference run
    size_t next_world;
} comparison;

typedef void step_handler(comparison *self, replay *play, const rtk_step *step);

static const char *name_of(const comparison *self, uint32_t machine, bool is_reference) {
    return is_reference ? "reference" : rtk_trace_machine_name(self->run->trace, machine);
}

static replay *open_machine(comparison *self, uint32_t machine, bool is_reference) {
    replay_desc desc = {.run = self->run,
                        .image = self->image,
                        .machine = machine,
                        .is_reference = is_reference,
                        .history = self->verdict->history};
    return self->error ? NULL : replay_open(&desc, &self->error);
}

static void keep_finding(comparison *self, const replay *play, const rtk_step *step,
                         bool is_reference) {
    outcome_clear(&self->verdict->result);
    outcome_add_finding(&self->verdict->result, replay_finding(play));
    self->verdict->at = (replay_divergence){.tick = step->tick,
                                            .machine = self->machine,
                                            .side = step->side,
                                            .step = step->index,
                                            .other_is_reference = is_reference};
    self->end_step = step->index;
    self->has_diverged = false;
}

// As in a run, a load that loses state is reported only if there is no other finding.
static void note_lossy_load(comparison *self, const replay *play, const rtk_step *step) {
    adapter_copy *adapter = replay_copy(play)->adapter;
    finding found;
    if (adapter && !self->verdict->result.findings.count && !self->has_diverged &&
        adapter_lossy_load(adapter, name_of(self, self->machine, false), &found) &&
        !saved_run_expects(self->run, &found, step->time_us)) {
        outcome_add_finding(&self->verdict->result, &found);
        self->verdict->at = (replay_divergence){.tick = (uint32_t)found.tick,
                                                .machine = self->machine,
                                                .side = step->side,
                                                .step = step->index};
    }
}

static void run_pass(comparison *self, bool is_reference, step_handler *handle) {
    replay *play = open_machine(self, self->machine, is_reference);
    if (!play) {
        return;
    }
    const adapter_copy *adapter = replay_copy(play)->adapter;
    self->verdict->is_adapter = adapter != NULL;
    self->compares_saves = adapter && adapter_compares_saves(adapter);
    rtk_step step = {0};
    for (const rtk_step *next;
         !replay_finding(play) && (next = replay_peek(play)) && next->index < self->end_step;) {
        step = *next;
        if (replay_step(play)) {
            handle(self, play, &step);
        }
    }
    if (!self->verdict->missing_build) {
        self->verdict->missing_build = must_copy(replay_missing_build(play));
    }
    if (replay_finding(play) && step.index < self->end_step) {
        keep_finding(self, play, &step, is_reference);
    } else if (replay_error(play)) {
        self->error = must_format("%s: %s", self->run->path, replay_error(play));
    } else {
        note_lossy_load(self, play, &step);
    }
    replay_close(play);
}

static void note_divergence(comparison *self, const rtk_step *step, replay_divergence at) {
    finding found = {.kind = FINDING_DESYNC,
                     .check = at.other_is_reference ? "reference" : "hashes",
                     .machine = name_of(self, self->machine, false)};
    if (!saved_run_expects(self->run, &found, step->time_us)) {
        at.tick = step->tick;
        at.machine = self->machine;
        at.side = step->side;
        self->verdict->at = at;
        self->end_step = step->index;
        self->has_diverged = true;
    }
}

// ---- The passes

static void compare_with_recorded_hash(comparison *self, const replay *play, const rtk_step *step) {
    const rtk_world *world = replay_world(play, step->side, step->tick);
    if (step->has_check && self->has_our_hashes && world) {
        self->verdict->as_recorded &= step->check == (uint32_t)rtk_world_hash(world);
    }
}

static bool is_compared_with_reference(const comparison *self, const replay *play,
                                       const rtk_step *step) {
    return step->side == (self->serves[self->machine] ? RTK_SIDE_SERVER : RTK_SIDE_CLIENT) &&
           (step->kind == RTK_STEP_START ||
            (step->kind == RTK_STEP_TICK && !replay_is_undone(play, step)));
}

static void record_hashes(comparison *self, replay *play, const rtk_step *step) {
    compare_with_recorded_hash(self, play, step);
    if (is_compared_with_reference(self, play, step)) {
        *ARRAY_PUSH(&self->worlds) =
            (made_world){step->index, ignored_hash(&self->run->options, replay_latest_world(play))};
    }
}

static void record_history(comparison *self, replay *play, const rtk_step *step) {
    if (step->side != RTK_SIDE_SERVER) {
        return;
    }
    record_hashes(self, play, step);
    if (step->kind == RTK_STEP_START) {
        history_begin_match(self->verdict->history, step);
    } else if (step->kind == RTK_STEP_SETTLE) {
        history_add(self->verdict->history, step, replay_made_by(play, step->side, step->tick),
                    replay_latest_world(play), replay_patch(play));
    }
}

static void compare_with_hashes(comparison *self, replay *play, const rtk_step *step) {
    if (!is_compared_with_reference(self, play, step) || self->next_world == self->worlds.count) {
        return;
    }
    const made_world *made = &self->worlds.items[self->next_world++];
    if (made->hash != ignored_hash(&self->run->options, replay_latest_world(play))) {
        note_divergence(self, step,
                        (replay_divergence){.step = made->step,
                                            .other_machine = self->machine,
                                            .other_side = step->side,
                                            .other_step = step->index,
                                            .other_is_reference = true});
    }
}

static void compare_with_history(comparison *self, replay *play, const rtk_step *step) {
    if (step->side != RTK_SIDE_CLIENT || !step->has_check) {
        return;
    }
    compare_with_recorded_hash(self, play, step);
    const settled_match *match = replay_followed(play);
    const settled_tick *settled = history_at(match, step->tick);
    const rtk_world *world = replay_latest_world(play);
    if (settled && world && settled->hash != ignored_hash(&self->run->options, world)) {
        note_divergence(self, step,
                        (replay_divergence){.step = replay_made_by(play, step->side, step->tick),
                                            .other_machine = match->machine,
                                            .other_side = RTK_SIDE_SERVER,
                                            .other_step = settled->step});
    }
}

static void compare_with_reference(comparison *self, step_handler *record) {
    self->worlds.count = self->next_world = 0;
    run_pass(self, false, record);
    run_pass(self, true, compare_with_hashes);
}

// The servers' sandboxes stay mapped, so that a pointer into one of them can be identified if it
// arrives in a save.
static void compare_with_servers(comparison *self) {
    game_source source = {self->image, &self->run->options, self->run->metadata.seed};
    game_copy *servers[RTK_TRACE_MAX_MACHINES] = {0};
    for (uint32_t i = 0; i < RTK_TRACE_MAX_MACHINES && !self->error; i++) {
        if (self->serves[i] && i != self->machine) {
            servers[i] =
                game_copy_open_as(&source, &self->run->metadata.environment.items[i], &self->error);
        }
    }
    run_pass(self, false, compare_with_history);
    for (uint32_t i = 0; i < RTK_TRACE_MAX_MACHINES; i++) {
        game_copy_close(servers[i]);
    }
}

static void find_roles(comparison *self) {
    rtk_trace_cursor *cursor = must_have(rtk_trace_cursor_create(self->run->trace));
    for (const rtk_step *step; (step = rtk_trace_next(cursor));) {
        bool starts = step->kind == RTK_STEP_START;
        self->serves[step->machine] |= starts && step->side == RTK_SIDE_SERVER;
        self->is_peer[step->machine] |= starts && step->side == RTK_SIDE_CLIENT;
        self->joins[step->machine] |= step->kind == RTK_STEP_WORLD;
        self->has_servers |= self->serves[step->machine];
    }
    rtk_trace_cursor_destroy(cursor);
}

// ---- Describing a desync

static const rtk_world *world_made_by(replay *play, uint64_t step) {
    return play && replay_run_to(play, step + 1) ? rtk_world_retain(replay_latest_world(play))
                                                 : NULL;
}

static void add_desync(comparison *self, const rtk_world *expected, const rtk_world *actual) {
    const replay_divergence *at = &self->verdict->at;
    const char *names[] = {name_of(self, at->other_machine, at->other_is_reference),
                           name_of(self, at->machine, false)};
    mismatch_text *text = mismatch_text_begin(names[0], names[1]);
    if (expected && actual) {
        ignored_diff(&self->run->options, expected, actual, mismatch_text_add, text);
    }
    char *field;
    char *detail = mismatch_text_end(text, &field);
    char *differs = mismatch_message(&self->run->options, names[0], names[1]);
    char *message = must_format("\"%s\" %s", names[1], differs);
    free(differs);
    outcome_clear(&self->verdict->result);
    outcome_add_finding(&self->verdict->result,
                        &(finding){.kind = FINDING_DESYNC,
                                   .has_tick = true,
                                   .tick = at->tick,
                                   .check = at->other_is_reference ? "reference" : "hashes",
                                   .code = mismatch_code(names[0], names[1]),
                                   .subject = names[0],
                                   .machine = names[1],
                                   .field = field,
                                   .cause = "unknown",
                                   .message = message,
                                   .detail = detail});
    free(message);
    free(detail);
    free(field);
}

// A host's client can differ from its own server. Both worlds then come from the same replay, so
// they must be fetched in the order of their steps.
static void describe_desync(comparison *self) {
    const replay_divergence *at = &self->verdict->at;
    bool is_same = !at->other_is_reference && at->other_machine == at->machine;
    replay *own = open_machine(self, at->machine, false);
    replay *other = is_same ? own : open_machine(self, at->other_machine, at->other_is_reference);
    const rtk_world *actual = at->step < at->other_step ? world_made_by(own, at->step) : NULL;
    const rtk_world *expected = world_made_by(other, at->other_step);
    add_desync(self, expected, actual ? actual : world_made_by(own, at->step));
    replay_close(is_same ? NULL : other);
    replay_close(own);
}

bool replay_compare(const saved_run *run, sandbox_image *image, replay_verdict *verdict,
                    char **error) {
    const rtk_trace_info *info = rtk_trace_get_info(run->trace);
    *verdict = (replay_verdict){.history = history_create(run), .as_recorded = true};
    comparison self = {run, image, verdict, .end_step = UINT64_MAX,
                       .has_our_hashes = strcmp(info->hash, RTK_TRACE_HASH) == 0};
    find_roles(&self);
    for (self.machine = 0; self.machine < info->machine_count; self.machine++) {
        if (self.serves[self.machine]) {
            compare_with_reference(&self, record_history);
        }
    }
    for (self.machine = 0; self.machine < info->machine_count; self.machine++) {
        bool serves = self.serves[self.machine];
        if (!serves && (self.is_peer[self.machine] || !self.has_servers)) {
            compare_with_reference(&self, record_hashes);
        } else if (!serves || self.joins[self.machine]) {
            compare_with_servers(&self);
        }
    }
    if (self.has_diverged) {
        describe_desync(&self);
    }
    verdict->result.compares_saves = self.compares_saves;
    free(self.worlds.items);
    if (self.error) {
        *error = self.error;
    }
    return !self.error;
}

void replay_verdict_clear(replay_verdict *verdict) {
    outcome_clear(&verdict->result);
    history_destroy(verdict->history);
    free(verdict->missing_build);
    for (size_t i = 0; i < verdict->ignored.count; i++) {
        free(verdict->ignored.items[i]);
    }
    free((void *)verdict->ignored.items);
    *verdict = (replay_verdict){0};
}
