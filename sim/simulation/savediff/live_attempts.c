// An attempt stops at the first difference. If that is harmless, the next attempt has a rule for it
// and gets further. When no more can be excused, the rules are checked against all the ticks that
// were played, and a last attempt keeps the fields that name the desync.
#include "savediff/live_attempts.h"

#include "savediff/live_verdict.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_ATTEMPTS = 64,
    MOST_NAMES = 6,
};

static bool attempt_with_rules(attempts *self, const live_verdict *verdict) {
    attempts_drop_automatic_entries(self);
    if (verdict->has_globals) {
        *ARRAY_PUSH(&self->entries) = must_copy(MASK_GLOBALS);
    }
    if (verdict->reads_all_pages) {
        *ARRAY_PUSH(&self->entries) = must_copy(RULES_ALL_PAGES);
    }
    for (size_t i = 0; i < verdict->groups.all.count; i++) {
        const value_group *group = &verdict->groups.all.items[i];
        if (group->rule != RULE_EXACT) {
            *ARRAY_PUSH(&self->entries) = state_rule_entry(group->rule, group->name);
        }
    }
    return attempts_make(self);
}

static bool lacks_field(const finding *found) {
    return !found->field || strcmp(found->field, "hash") == 0;
}

// The instance may be a dummy, or hold only a little of the state.
static bool may_have_state_in_globals(const attempts *self) {
    const finding *found = attempts_finding(self);
    return call_log_never_changed(&self->log) ||
           (found && found->code && strcmp(found->code, UNTESTED_CODE) == 0) ||
           (found && attempts_found_difference(self) && lacks_field(found));
}

// Returns whether the verdict has changed, so that another attempt is needed.
static bool judge_attempt(attempts *self, live_verdict *verdict) {
    logged_difference difference = call_log_first_difference(&self->log);
    if (difference.sides[0] && live_verdict_excuse(verdict, &self->log, difference)) {
        return true;
    }
    if (!live_verdict_confirm(verdict, &self->log)) {
        return true;
    }
    if (!difference.sides[0] && !verdict->has_globals && may_have_state_in_globals(self)) {
        verdict->has_globals = true;
        return true;
    }
    return false;
}

// A server has moved on by the time that a client finds a desync, so its fields must be kept.
static bool name_desync(attempts *self, const live_verdict *verdict) {
    logged_difference difference = call_log_first_difference(&self->log);
    bool is_found = attempts_found_difference(self);
    const finding *found = attempts_finding(self);
    if (!difference.sides[0] || (!is_found && !self->recorder.had_expected_desync)) {
        return true;
    }
    if (verdict->checksum_agrees) {
        *ARRAY_PUSH(&self->entries) =
            must_copy(call_log_has_call(&self->log, CALL_HASH) ? MASK_SAVES_FOR_HASH
                                                               : MASK_SAVES_FOR_DESCRIBE);
    }
    if (verdict->focus && verdict->value_count >= LIVE_STATE_MOST_FIELDS / 2) {
        *ARRAY_PUSH(&self->entries) = must_format(RULES_FOCUS "%" PRIx64, verdict->focus);
    }
    self->options.keeps_fields = true;
    self->options.kept_tick = (uint32_t)(is_found ? found->tick : difference.age);
    return attempts_make(self);
}

static void warn_about_groups(const attempts *self, const live_verdict *verdict, bool is_opaque,
                              const char *opening) {
    char *text = NULL;
    size_t count = 0;
    for (size_t i = 0; i < verdict->groups.all.count && count <= MOST_NAMES; i++) {
        const value_group *group = &verdict->groups.all.items[i];
        if (group->rule > RULE_UNSET && (group->kind == STATE_OPAQUE) == is_opaque) {
            char *longer = must_format("%s%s %s", text ? text : opening, text ? "," : ":",
                                       count++ < MOST_NAMES ? group->name : "and more");
            free(text);
            text = longer;
        }
    }
    if (text) {
        outcome_warn(self->result, "%s", text);
    }
    free(text);
}

static void add_warnings(const attempts *self, const live_verdict *verdict) {
    warn_about_groups(self, verdict, false,
                      attempts_found_difference(self)
                          ? "these fields differ between machines too, and were ignored"
                          : "machines differ in fields that never affected play");
    warn_about_groups(self, verdict, true,
                      "a library lays its memory out differently on each machine, so only a "
                      "`describe` or a `hash` can cover what is behind");
}

// A scenario may leave a game at rest, but inputs that change nothing mean that Retick can't see
// the state.
static void require_change(const attempts *self) {
    if (attempts_finding(self) || !call_log_never_changed(&self->log) ||
        !call_log_has_input(&self->log) || call_log_has_changing_checksum(&self->log)) {
        return;
    }
    outcome_add_finding(
        self->result,
        &(finding){.kind = FINDING_EXPECTATION,
                   .check = "reach",
                   .code = "memory-never-changed",
                   .message = "no tick changed the game's state, so nothing was compared",
                   .detail =
                       "Retick compares the memory that the pointer from `create` leads to, or "
                       "else the game's globals\nif the state is elsewhere, give the adapter a "
                       "`describe` or a `hash`"});
}

static bool give_up(const attempts *self) {
    savediff_discard(self->result);
    *self->error = must_copy(
        "Retick can't decide whether this run has a desync, because too many fields differ between "
        "the machines. Keep data that isn't match state out of the instance, or exclude it with "
        "--ignore");
    return false;
}

bool live_attempts_finish(attempts *self) {
    live_verdict verdict = {0};
    bool is_valid = true;
    for (size_t count = 1; is_valid && judge_attempt(self, &verdict); count++) {
        is_valid = count < MOST_ATTEMPTS ? attempt_with_rules(self, &verdict) : give_up(self);
    }
    is_valid = is_valid && name_desync(self, &verdict);
    if (is_valid) {
        require_change(self);
        add_warnings(self, &verdict);
    }
    live_verdict_clear(&verdict);
    return is_valid;
}
