// Explains the memory that carries a failure from a machine's history, or from extra calls of
// `save`, `hash` and `describe`.
#include "diagnose/carriers.h"
#include "diagnose/diagnosis.h"
#include "diagnose/runner.h"

#include <string.h>

typedef struct verdict {
    diagnosis *diagnosis;
    unsigned history; // or 0, if the extra calls cause the failure
    carriers found;
} verdict;

static const char *passing_run(unsigned history) {
    return history & FACTOR_FRAMES         ? "a run without frames"
           : history & FACTOR_OTHER_SIDE   ? "a program with only one side"
           : history & FACTOR_BEFORE_MATCH ? "a freshly started program"
           : history & FACTOR_ROLLBACKS    ? "a run without rollback"
           : history                       ? "a run without that load"
                                           : "a run without the extra calls";
}

// Such as "the global last_heading (steer.c:41)".
static void format_carrier(char text[LONG_TEXT_BYTES], const carrier *each) {
    bool has_place = *each->declared_at;
    if (*each->untyped) {
        format_into(text, LONG_TEXT_BYTES, "memory that %s leads to", each->name);
    } else {
        format_into(text, LONG_TEXT_BYTES, "%s%s%s%s%s",
                    each->is_thread_local ? "the thread-local "
                    : each->is_global     ? "the global "
                                          : "",
                    each->name, has_place ? " (" : "", each->declared_at, has_place ? ")" : "");
    }
}

// Writes such as "a, b and c" for the carriers from `first` on that are later ones or not, and
// returns how many those are.
static size_t list_names(char text[LONG_TEXT_BYTES], const carriers *found, size_t first,
                         bool is_later) {
    size_t count = 0;
    for (size_t i = first; i < found->count; i++) {
        count += found->items[i].is_later == is_later;
    }
    *text = '\0';
    for (size_t i = first, listed = 0; i < found->count; i++) {
        const carrier *each = &found->items[i];
        size_t used = strlen(text);
        if (each->is_later == is_later) {
            const char *joint = listed++ == 0 ? "" : listed < count ? ", " : " and ";
            format_into(text + used, LONG_TEXT_BYTES - used, "%s%s%s", joint,
                        *each->untyped ? "memory behind " : "", each->name);
        }
    }
    return count;
}

// ---- One carrier

// What `create` or `load` wrote says less than the write that the failing run lacks.
static const carrier_write *telling_write(const carrier *each) {
    const carrier_write *ours = &each->writes[RUN_FAILING], *theirs = &each->writes[RUN_PASSING];
    bool is_initial = !*ours->place || strcmp(ours->code, "create") == 0;
    return is_initial && theirs->is_in_tick && *theirs->place ? theirs : ours;
}

static void explain_lines(const verdict *self, const carrier *each) {
    const carrier_write *write = telling_write(each);
    char written[LONG_TEXT_BYTES] = "";
    bool is_ours = write == &each->writes[RUN_FAILING];
    if (*write->place && is_ours) {
        FORMAT_INTO(written, "last written at %s%s", write->place,
                    write->factor == FACTOR_BEFORE_MATCH ? ", before this match"
                    : write->factor == FACTOR_OTHER_SIDE ? ", by the other side"
                    : write->factor == FACTOR_ROLLBACKS && write->is_in_tick
                        ? ", in a tick that was rolled back"
                    : strcmp(write->code, "load") == 0 ? ", by `load`"
                                                       : "");
    }
    if (*written || *each->read_at) {
        const char *joint = !*written || !*each->read_at ? ""
                            : strchr(written, ',')       ? ", and "
                                                         : " and ";
        explain(self->diagnosis, "It was %s%s%s%s.", written, joint,
                *each->read_at ? "read at " : "", each->read_at);
    }
    if (!is_ours) {
        explain(self->diagnosis, "In %s, it was last written at %s.", passing_run(self->history),
                write->place);
    }
    if (each->is_missed_by_load && self->history < FACTOR_OTHER_SIDE) {
        explain(self->diagnosis, "`load` didn't write it.");
    }
}

static void format_moment(char text[NAME_TEXT_BYTES], const carriers *found) {
    if (found->is_before_match) {
        format_into(text, NAME_TEXT_BYTES, "as the match begins");
    } else {
        format_into(text, NAME_TEXT_BYTES, "at tick %u", found->tick);
    }
}

static void explain_details(const verdict *self, const carrier *each) {
    const char *ours = each->values[RUN_FAILING], *theirs = each->values[RUN_PASSING];
    char moment[NAME_TEXT_BYTES];
    format_moment(moment, &self->found);
    if (*each->untyped) {
        explain(self->diagnosis, "It has no known type, and is %s.", each->untyped);
    } else if (strcmp(ours, theirs) != 0) {
        explain(self->diagnosis, "It holds %s %s, but %s in %s.", ours, moment, theirs,
                passing_run(self->history));
    } else if (each->is_container) {
        explain(self->diagnosis, "Its contents or their order differ %s from those in %s.", moment,
                passing_run(self->history));
    }
    explain_lines(self, each);
    name_culprit(self->diagnosis, each->name, telling_write(each)->place, each->read_at);
}

// The writers in the whole run say more than the last one does, if they can be found.
static void find_writers(const verdict *self, const carrier *each, experiment_result *seen) {
    const diagnosis *asking = self->diagnosis;
    *seen = (experiment_result){0};
    if (each->locator.size) {
        experiment_run(&asking->common,
                       (experiment){.factors = asking->present, .watched = &each->locator}, seen);
    }
    const char *last = telling_write(each)->code;
    if (!seen->writer_count && *last) {
        FORMAT_INTO(seen->writers, "%s", last);
        seen->writer_count = 1;
    }
}

static void explain_state(const verdict *self, const carrier *each, const experiment_result *seen) {
    diagnosis *asking = self->diagnosis;
    char what[LONG_TEXT_BYTES];
    format_carrier(what, each);
    const char *verb = !seen->writer_count ? "has" : seen->writer_count == 1 ? "changes" : "change";
    explain(asking, "%s %s %s, %s.", seen->writer_count ? seen->writers : "The game", verb, what,
            history_consequence(self->history));
    explain_details(self, each);
    if (seen->writer_count == 1 && !*asking->system) {
        memcpy(asking->system, seen->writers, sizeof asking->system);
    }
    if (!asking->changed_step) {
        asking->changed_step = each->writes[RUN_FAILING].step_number;
    }
}

// ---- Side effects

void conclude_side_effect(diagnosis *self) {
    self->cause = "side-effect";
    explain(self, "Machines call save, hash and describe at different times, so those functions "
                  "must not change the match.");
}

static void explain_side_effect(const verdict *self, const carrier *each, const char *writers,
                                size_t writer_count) {
    char what[LONG_TEXT_BYTES];
    format_carrier(what, each);
    explain(self->diagnosis, "%s %s %s, which affects the match.", writers,
            writer_count == 1 ? "changes" : "change", what);
    explain_details(self, each);
}

// This finds changes that have no further effect when repeated, such as clearing a flag.
static bool is_side_effect(const verdict *self, const carrier *each) {
    const diagnosis *asking = self->diagnosis;
    experiment setup = {.factors = asking->base | self->history, .undone = &each->locator};
    return !each->changes_structure &&
           experiment_run(&asking->common, setup, NULL) == EXPERIMENT_PASSES;
}

// ---- All carriers

static void explain_the_rest(const verdict *self) {
    const diagnosis *asking = self->diagnosis;
    char names[LONG_TEXT_BYTES], moment[NAME_TEXT_BYTES];
    if (list_names(names, &self->found, TRACED_CARRIERS, false)) {
        explain(asking, "The same applies to %s.", names);
    }
    format_moment(moment, &self->found);
    size_t count = list_names(names, &self->found, 0, false);
    add_evidence(asking, "%s%s copied %s from %s: no %s",
                 count > TRACED_CARRIERS ? "all that memory" : names,
                 self->found.has_more ? ", with more that has no name here," : "", moment,
                 passing_run(self->history), asking->failure_name);
    if (list_names(names, &self->found, 0, true)) {
        explain(asking, "Once that is fixed, later ticks still depend on %s.", names);
        add_evidence(asking, "%d more ticks played: no desync only if those are copied too",
                     LATER_TICKS);
    }
}

static void find(verdict *self, uint32_t tick) {
    const diagnosis *asking = self->diagnosis;
    carriers_find(&(carriers_desc){&asking->common, asking->base, self->history, tick},
                  &self->found);
}

static size_t traced_count(const carriers *found) {
    size_t count = 0;
    while (count < found->count && count < TRACED_CARRIERS && !found->items[count].is_later) {
        count++;
    }
    return count;
}

bool name_side_effects(diagnosis *self, uint32_t tick) {
    verdict result = {self, .history = 0};
    find(&result, tick);
    bool is_named = false;
    for (size_t i = 0; i < traced_count(&result.found); i++) {
        const carrier *each = &result.found.items[i];
        if (is_read_callback(each->writes[RUN_FAILING].code)) {
            explain_side_effect(&result, each, each->writes[RUN_FAILING].code, 1);
            is_named = true;
        }
    }
    if (is_named) {
        explain_the_rest(&result);
    }
    return is_named;
}

static bool has_pointers(const carriers *found) {
    bool has_any = false;
    for (size_t i = 0; i < found->count; i++) {
        has_any |= found->items[i].changes_structure && !found->items[i].is_later;
    }
    return has_any;
}

// A container whose order follows addresses also differs after a load, but saving won't fix that.
bool blame_carriers(diagnosis *self, unsigned history, const experiment_result *failing) {
    verdict result = {self, .history = history};
    find(&result, failing->tick);
    size_t count = traced_count(&result.found), side_effects = 0;
    if (!count || experiment_was_cut_short(&self->common)) {
        if (result.found.was_found) {
            self->cause = history & FACTOR_FRAMES ? "presentation" : "unsaved-state";
        }
        return false;
    }
    if (has_pointers(&result.found) && !(history & FACTOR_FRAMES) &&
        blame_any_address(self, history, failing)) {
        return true;
    }
    self->cause = history & FACTOR_FRAMES ? "presentation" : "unsaved-state";
    for (size_t i = 0; i < count; i++) {
        const carrier *each = &result.found.items[i];
        experiment_result seen;
        find_writers(&result, each, &seen);
        if (seen.callback_writer_count && is_side_effect(&result, each)) {
            explain_side_effect(&result, each, seen.callback_writers, seen.callback_writer_count);
            add_evidence(self, "the change made by %s undone: no %s", seen.callback_writers,
                         self->failure_name);
            side_effects++;
        } else {
            explain_state(&result, each, &seen);
        }
    }
    explain_the_rest(&result);
    if (side_effects) {
        conclude_side_effect(self);
    }
    return true;
}
