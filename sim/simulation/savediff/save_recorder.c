// Makes a run's attempts: as the game compares itself, with its saves recorded, and with a mask.
#include "savediff/save_recorder.h"

#include "savediff/verdict.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct save_recorder {
    bool is_recording;
    save_recording recording;
    save_verdict verdict;

    // Of the latest attempt that wasn't recorded.
    bool saves_differ; // although the game's own `hash` or `describe` agreed
    bool had_expected_desync;
    bool has_hash, has_describe;
    char *unlocated; // an ignored field that can't be found in the save
};

// ---- Watching an attempt

bool save_recorder_is_recording(const save_recorder *self) {
    return self && self->is_recording;
}

void save_recorder_settle(save_recorder *self, const settled_world *settled) {
    if (save_recorder_is_recording(self) && settled->copy) {
        recording_settle(&self->recording, settled);
    }
}

static bool saves_differ(save_recording *buffers, const confirmed_world *confirmed) {
    rtk_bytes server = rtk_world_adapter_bytes(confirmed->server_world);
    rtk_bytes own = rtk_world_adapter_bytes(confirmed->world);
    if (server.size == own.size && memcmp(server.data, own.data, own.size) == 0) {
        return false;
    }
    uint32_t tick = rtk_world_tick(confirmed->world);
    save_canonical(confirmed->server_copy, tick, server, &buffers->server);
    save_canonical(confirmed->copy, tick, own, &buffers->own);
    return buffers->server.size != buffers->own.size ||
           next_difference(buffers->server, buffers->own, 0) != SIZE_MAX;
}

void save_recorder_confirm(save_recorder *self, const confirmed_world *confirmed) {
    const adapter_copy *copy = confirmed->copy;
    if (!self || !copy) {
        return;
    }
    if (self->is_recording) {
        recording_confirm(&self->recording, confirmed);
    } else if (!self->saves_differ && !adapter_compares_saves(copy) && confirmed->server_world &&
               saves_differ(&self->recording, confirmed)) {
        self->saves_differ = true;
        self->has_hash = copy->wrapper.hash != NULL;
        self->has_describe = copy->wrapper.describe != NULL;
        self->unlocated = self->unlocated ? self->unlocated : must_copy(copy->unlocated);
    }
}

void save_recorder_note_expected_desync(save_recorder *self) {
    if (self) {
        self->had_expected_desync = true;
    }
}

void save_recorder_judge(save_recorder *self, sandbox_image *image, const run_options *options) {
    if (save_recorder_is_recording(self)) {
        self->verdict = verdict_reach(&self->recording, image, options);
    }
}

// ---- The attempts

typedef struct attempts {
    save_recorder watching;
    run_attempt *attempt;
    void *context;
    const run_options *options;
    string_list entries; // the user's ignored fields, and then those that were found
    size_t given_count;
    outcome *result;
    char **error;
} attempts;

static run_options options_of(attempts *self) {
    run_options options = *self->options;
    options.ignored = (const char *const *)self->entries.items;
    options.ignored_count = self->entries.count;
    options.recorder = &self->watching;
    return options;
}

static void drop_found_entries(attempts *self) {
    while (self->entries.count > self->given_count) {
        free(self->entries.items[--self->entries.count]);
    }
}

void savediff_discard(outcome *result) {
    if (result->trace) {
        unlink(result->trace);
    }
    outcome_clear(result);
}

static bool run_again(attempts *self) {
    savediff_discard(self->result);
    self->watching.had_expected_desync = false;
    run_options options = options_of(self);
    return self->attempt(self->context, &options, self->result, self->error);
}

static void record(attempts *self) {
    run_options options = options_of(self);
    options.name = options.pcap_path = NULL;
    options.save_changers = &self->watching.recording.changers;
    outcome unused = {0};
    char *error = NULL;
    self->watching.is_recording = true;
    self->attempt(self->context, &options, &unused, &error);
    self->watching.is_recording = false;
    recording_clear(&self->watching.recording);
    outcome_clear(&unused);
    free(error);
}

static const finding *first_finding(const outcome *result) {
    return result->findings.count ? result->findings.items : NULL;
}

static bool is_difference(const finding *found) {
    return found && found->kind == FINDING_DESYNC && found->check &&
           (strcmp(found->check, "hashes") == 0 || strcmp(found->check, "reference") == 0);
}

static void warn_of_harmless(const attempts *self) {
    const save_verdict *verdict = &self->watching.verdict;
    char *names = verdict_name_harmless(verdict);
    if (names) {
        outcome_warn(self->result, "saves differ between machines in bytes that %s: %s",
                     verdict->judgement == SAVES_HARMLESS ? "never affected play"
                                                          : "were left out of comparisons",
                     names);
    }
    free(names);
}

static bool give_up(attempts *self, const char *obstacle) {
    char *names = verdict_name_harmless(&self->watching.verdict);
    savediff_discard(self->result);
    *self->error = must_format(
        "Retick can't decide whether this run has a desync. The machines' saves differ%s%s, and "
        "%s. Keep what is no part of the match out of the save, or leave it out with --ignore",
        names ? " in " : "", names ? names : "", obstacle ? obstacle : "the run didn't repeat");
    free(names);
    return false;
}

// A mask may pass a run only if the experiments have cleared all of it.
static bool run_with_mask(attempts *self) {
    verdict_add_mask(&self->watching.verdict, &self->entries);
    if (!run_again(self)) {
        return false;
    }
    if (self->watching.verdict.judgement == SAVES_DESYNC && !first_finding(self->result) &&
        !self->watching.had_expected_desync) {
        return give_up(self, NULL);
    }
    warn_of_harmless(self);
    return true;
}

// For a game that is compared by its saves, and whose first attempt stopped where they differ.
static bool judge_difference(attempts *self) {
    const save_verdict *verdict = &self->watching.verdict;
    record(self);
    if (verdict->judgement == SAVES_UNDECIDED) {
        return give_up(self, verdict->obstacle);
    }
    if (verdict->is_hidden) {
        return run_with_mask(self);
    }
    return !self->options->recorded_plan || run_again(self); // for a trace with that plan
}

// `describe` has better names than bytes, but may show a harmless difference first.
static bool is_shown_by_describe(attempts *self) {
    *ARRAY_PUSH(&self->entries) = must_copy(MASK_DESCRIBE_FOR_HASH);
    bool is_valid = run_again(self);
    drop_found_entries(self);
    free(*self->error);
    *self->error = NULL;
    const finding *found = first_finding(self->result);
    return is_valid && is_difference(found) && found->tick == self->watching.verdict.tick;
}

// For a game whose own checksum agreed on all machines while its saves didn't.
static bool look_behind_checksum(attempts *self) {
    const save_recorder *seen = &self->watching;
    if (seen->unlocated) {
        outcome_warn(self->result,
                     "the saves differ, but only `describe` was compared, as no state_type says "
                     "where the ignored field \"%s\" is in a save",
                     seen->unlocated);
        return true;
    }
    record(self);
    if (seen->verdict.judgement == SAVES_UNDECIDED) {
        return give_up(self, seen->verdict.obstacle);
    }
    if (seen->verdict.judgement == SAVES_HARMLESS) {
        return true;
    }
    if (seen->has_hash && seen->has_describe && !seen->verdict.layout &&
        is_shown_by_describe(self)) {
        return true;
    }
    *ARRAY_PUSH(&self->entries) =
        must_copy(seen->has_hash ? MASK_SAVES_FOR_HASH : MASK_SAVES_FOR_DESCRIBE);
    return run_with_mask(self);
}

bool savediff_run(run_attempt *attempt, void *context, const run_options *options, outcome *result,
                  char **error) {
    attempts self = {.attempt = attempt,
                     .context = context,
                     .options = options,
                     .result = result,
                     .error = error};
    for (size_t i = 0; i < options->ignored_count; i++) {
        if (!mask_entry_is_found(options->ignored[i])) {
            *ARRAY_PUSH(&self.entries) = must_copy(options->ignored[i]);
        }
    }
    self.given_count = self.entries.count;
    bool is_valid = run_again(&self);
    const finding *found = first_finding(result);
    if (is_valid && result->compares_saves && is_difference(found)) {
        is_valid = judge_difference(&self);
    } else if (is_valid && self.watching.saves_differ && !self.watching.had_expected_desync &&
               (!found || found->kind == FINDING_EXPECTATION)) {
        is_valid = look_behind_checksum(&self);
    }
    found = first_finding(result);
    if (is_valid && found && found->code && strcmp(found->code, SAVES_OUT_OF_MEMORY) == 0) {
        savediff_discard(result);
        *error = must_copy("Retick can't finish this run: the saves that one machine must keep for "
                           "rollbacks take more than its 8 GiB. Make the save smaller");
        is_valid = false;
    }
    self.given_count = 0;
    drop_found_entries(&self);
    free((void *)self.entries.items);
    recording_clear(&self.watching.recording);
    free(self.watching.verdict.marks.data);
    free(self.watching.unlocated);
    return is_valid;
}
