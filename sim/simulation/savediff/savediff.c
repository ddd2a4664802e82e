// Makes a run's attempts: as the game compares itself, with its saves recorded, and with a mask.
#include "savediff/savediff.h"

#include "game/mask.h"
#include "savediff/live_attempts.h"

#include <stdlib.h>
#include <string.h>

static void record(attempts *self) {
    run_options options = attempts_options(self);
    options.name = options.pcap_path = NULL;
    options.save_changers = &self->recorder.recording.changers;
    outcome unused = {0};
    char *error = NULL;
    self->recorder.is_recording = true;
    self->attempt(self->context, &options, &unused, &error);
    self->recorder.is_recording = false;
    recording_clear(&self->recorder.recording);
    outcome_clear(&unused);
    free(error);
}

static void warn_about_harmless_bytes(const attempts *self) {
    const save_verdict *verdict = &self->recorder.verdict;
    char *names = verdict_name_harmless(verdict);
    if (names) {
        outcome_warn(self->result, "saves differ between machines in bytes that %s: %s",
                     verdict->kind == SAVES_HARMLESS
                         ? "never affected play"
                         : "were ignored, as they didn't cause the desync",
                     names);
    }
    free(names);
}

static bool give_up(attempts *self, const char *undecided_reason) {
    char *names = verdict_name_harmless(&self->recorder.verdict);
    savediff_discard(self->result);
    *self->error = must_format(
        "Retick can't decide whether this run has a desync. The machines' saves differ%s%s, and "
        "%s. Keep data that isn't match state out of the save, or exclude it with --ignore",
        names ? " in " : "", names ? names : "",
        undecided_reason ? undecided_reason : "the run behaved differently when it was repeated");
    free(names);
    return false;
}

// If the experiments found a desync, the masked attempt must show it too.
static bool run_with_mask(attempts *self) {
    verdict_add_mask(&self->recorder.verdict, &self->entries);
    if (!attempts_make(self)) {
        return false;
    }
    if (self->recorder.verdict.kind == SAVES_DESYNC && !attempts_finding(self) &&
        !self->recorder.had_expected_desync) {
        return give_up(self, NULL);
    }
    warn_about_harmless_bytes(self);
    return true;
}

// For a game that is compared by its saves, and whose first attempt stopped where they differ.
static bool judge_difference(attempts *self) {
    const save_verdict *verdict = &self->recorder.verdict;
    record(self);
    if (verdict->kind == SAVES_UNDECIDED) {
        return give_up(self, verdict->undecided_reason);
    }
    if (verdict->needs_mask) {
        return run_with_mask(self);
    }
    return !self->options.recorded_plan || attempts_make(self); // for a trace with that plan
}

// `describe` has better names than bytes, but may show a harmless difference first.
static bool is_shown_by_describe(attempts *self) {
    *ARRAY_PUSH(&self->entries) = must_copy(MASK_DESCRIBE_FOR_HASH);
    bool is_valid = attempts_make(self);
    attempts_drop_automatic_entries(self);
    free(*self->error);
    *self->error = NULL;
    const finding *found = attempts_finding(self);
    return is_valid && attempts_found_difference(self) &&
           found->tick == self->recorder.verdict.tick;
}

// For a game whose own checksum agreed on all machines while its saves didn't.
static bool judge_unchecked_difference(attempts *self) {
    const save_recorder *seen = &self->recorder;
    if (seen->describe_only_field) {
        outcome_warn(
            self->result,
            "saves differ between machines, but only the output of `describe` was compared: the "
            "adapter has no state_type, so the ignored field \"%s\" can't be located in a save",
            seen->describe_only_field);
        return true;
    }
    record(self);
    if (seen->verdict.kind == SAVES_UNDECIDED) {
        return give_up(self, seen->verdict.undecided_reason);
    }
    if (seen->verdict.kind == SAVES_HARMLESS) {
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
                     .options = *options,
                     .result = result,
                     .error = error};
    for (size_t i = 0; i < options->ignored_count; i++) {
        if (!mask_entry_is_automatic(options->ignored[i])) {
            *ARRAY_PUSH(&self.entries) = must_copy(options->ignored[i]);
        }
    }
    self.given_count = self.entries.count;
    bool is_valid = attempts_make(&self);
    const finding *found = attempts_finding(&self);
    if (is_valid && self.log.instances.count) {
        is_valid = live_attempts_finish(&self);
    } else if (is_valid && result->compares_saves && attempts_found_difference(&self)) {
        is_valid = judge_difference(&self);
    } else if (is_valid && self.recorder.saves_differ && !self.recorder.had_expected_desync &&
               (!found || found->kind == FINDING_EXPECTATION)) {
        is_valid = judge_unchecked_difference(&self);
    }
    found = attempts_finding(&self);
    if (is_valid && found && found->code && strcmp(found->code, SAVES_OUT_OF_MEMORY) == 0) {
        savediff_discard(result);
        *error = must_copy("Retick can't finish this run: the saves that one machine must keep for "
                           "rollbacks take more than its 8 GiB. Make the save smaller");
        is_valid = false;
    }
    string_list_clear(&self.entries);
    save_recorder_clear(&self.recorder);
    call_log_clear(&self.log);
    return is_valid;
}
