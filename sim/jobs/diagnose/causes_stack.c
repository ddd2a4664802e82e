// Finds the local variable that a game reads uninitialized, and the global or local array whose
// bounds it exceeds.
#include "diagnose/memory_search.h"

#include <inttypes.h>
#include <string.h>

// Such as "the local blow of strike (boxing.c:18)".
static void format_variable(char text[LONG_TEXT_BYTES], const sandbox_named *variable,
                            const char *name) {
    bool is_local = *variable->function, has_place = *variable->declared_at;
    format_into(text, LONG_TEXT_BYTES, "the %s %s%s%s%s%s%s", is_local ? "local" : "global", name,
                is_local ? " of " : "", variable->function, has_place ? " (" : "",
                variable->declared_at, has_place ? ")" : "");
}

// ---- Uninitialized memory

// Each experiment is slow, and usually the first byte of the read matters.
static bool find_read(memory_search *self) {
    memory_probe *probe = &self->setup.memory;
    uint64_t reads = self->latest.memory.count;
    probe->count = 1;
    if (reads > 1 && !memory_search_bisect(self, &probe->count, reads)) {
        return false;
    }
    probe->bytes = 1;
    return (memory_search_differs(self) ||
            memory_search_bisect(self, &probe->bytes, self->latest.memory.bytes)) &&
           *self->latest.memory.read_at;
}

static void explain_unset(memory_search *search) {
    diagnosis *self = search->diagnosis;
    const memory_findings *found = &search->latest.memory;
    const sandbox_named *local = &found->local;
    char what[LONG_TEXT_BYTES] = "";
    if (*local->name) {
        format_variable(what, local, local->path);
    } else if (*local->function) {
        FORMAT_INTO(what,
                    "memory of %s that has no name, such as a temporary or a block from alloca",
                    local->function);
    }
    memory_search_replace_cause(search, "uninitialized");
    explain(self, "The game reads uninitialized memory on the stack at %s%s%s%s.", found->read_at,
            *what ? ": " : "", local->is_padding ? "the padding in " : "", what);
    name_culprit(self, local->path, NULL, found->read_at);
}

static bool find_read_in_window(memory_search *self, const uint8_t *fills, size_t fill_count) {
    return memory_search_begin(self, PROBE_STACK_READS) && self->baseline.memory.count &&
           memory_search_try_fills(self, fills, fill_count) && find_read(self);
}

static void explain_no_read(const diagnosis *self, bool is_incomplete) {
    if (experiment_was_cut_short(&self->common)) {
        return;
    }
    explain(self,
            is_incomplete
                ? "It has no name here, because the code that reads it runs too long to be "
                  "single-stepped, or has threads. -Wmaybe-uninitialized or Valgrind may find it."
                : "No read of the stack explains it, so the optimizer may keep the variable in a "
                  "register. Build with -O0 to have it named.");
}

// The failing step is tried first. Otherwise the value has waited somewhere since an earlier one.
static bool find_filled_read(memory_search *self, const uint8_t *fills, size_t fill_count) {
    memory_probe *probe = &self->setup.memory;
    if (find_read_in_window(self, fills, fill_count)) {
        return true;
    }
    bool is_incomplete = self->baseline.memory.is_incomplete;
    if (!memory_search_begin(self, PROBE_STACK_FILL) ||
        !memory_search_try_fills(self, fills, fill_count) ||
        !memory_search_bisect(self, &probe->count, self->latest.memory.count)) {
        return false;
    }
    if (probe->window.last != probe->count) {
        uint8_t fill = probe->fill;
        probe->window.first = probe->window.last = probe->count;
        if (find_read_in_window(self, &fill, 1)) {
            return true;
        }
        is_incomplete = self->baseline.memory.is_incomplete;
    }
    explain_no_read(self->diagnosis, is_incomplete);
    return false;
}

bool blame_stack_fill(memory_search search, const uint8_t *fills, size_t fill_count) {
    search.setup.factors &= ~(unsigned)FACTOR_STACK_FILL;
    search.setup.memory.window.max_instructions = SEARCHED_INSTRUCTIONS;
    if (!find_filled_read(&search, fills, fill_count)) {
        return false;
    }
    explain_unset(&search);
    add_evidence(search.diagnosis,
                 "only that memory changed, just before the read: another outcome");
    return true;
}

// The stack is filled only before each callback, so a variable may hold what an earlier function
// left there, such as an address or a time.
bool blame_stale_stack(memory_search search) {
    diagnosis *self = search.diagnosis;
    bool is_desync = memory_search_is_desync(&search);
    bool is_address = self->cause && strcmp(self->cause, "address") == 0;
    search.setup.memory.window.includes_control = is_desync;
    if (!memory_search_begin(&search, PROBE_STACK_READS) || !search.baseline.memory.count) {
        return false;
    }
    bool is_mended = memory_search_is_mended(&search, &search.baseline);
    if ((is_desync && !is_mended) ||
        !memory_search_try_fills(&search, memory_search_fills, SEARCH_FILLS) ||
        (!is_mended && search.latest.verdict != EXPERIMENT_PASSES) || !find_read(&search)) {
        return false;
    }
    explain_unset(&search);
    explain(self, "It holds %s that an earlier call left there.",
            is_address ? "an address" : "data");
    add_evidence(self,
                 "uninitialized stack memory overwritten before each read: no %s in that tick",
                 self->failure_name);
    add_evidence(self, "only that memory changed, just before the read: another outcome");
    return true;
}

bool blame_any_unset_read(memory_search search) {
    if (!find_read_in_window(&search, memory_search_fills, SEARCH_FILLS)) {
        return false;
    }
    explain_unset(&search);
    explain(search.diagnosis, "What it held isn't recorded, so a replay may not show the desync.");
    add_evidence(search.diagnosis,
                 "only that memory changed, just before the read: another outcome");
    return true;
}

// ---- Bounds

static bool is_mended_by(memory_search *self, memory_probe_kind kind) {
    self->setup.memory.kind = kind;
    self->setup.memory.window.includes_control = memory_search_is_desync(self);
    experiment_run(&self->diagnosis->common, self->setup, &self->latest);
    return memory_search_is_mended(self, &self->latest);
}

static bool is_confirmed(memory_search *self) {
    self->setup.memory.kind = PROBE_CONFIRM_STRAY;
    experiment_run(&self->diagnosis->common, self->setup, &self->latest);
    return self->latest.memory.stray_count;
}

static void explain_stray(memory_search *search, const stray_access *stray) {
    diagnosis *self = search->diagnosis;
    const sandbox_named *variable = &stray->variable;
    char distance[NAME_TEXT_BYTES], what[LONG_TEXT_BYTES], index[NAME_TEXT_BYTES] = "";
    format_distance(distance, stray->offset, variable->span.size);
    format_variable(what, variable, variable->name);
    if (variable->item_bytes) {
        int64_t size = (int64_t)variable->item_bytes;
        FORMAT_INTO(index, ": %s[%" PRId64 "]", variable->name,
                    (stray->offset - (stray->offset < 0 ? size - 1 : 0)) / size);
    }
    memory_search_replace_cause(search, "out-of-bounds");
    explain(self, "The game %s out of bounds at %s%s.", stray->writes ? "writes" : "reads",
            stray->place, index);
    explain(self, "That is %s of %s, which has %zu bytes.", distance, what, variable->span.size);
    if (*stray->neighbour.name) {
        format_variable(what, &stray->neighbour, stray->neighbour.path);
        explain(self, "The memory there belongs to %s.", what);
    }
    name_culprit(self, variable->name, stray->writes ? stray->place : NULL,
                 stray->writes ? NULL : stray->place);
}

static bool blame_stray(memory_search *search, const stray_access *stray) {
    diagnosis *self = search->diagnosis;
    search->setup.memory.stray = stray;
    bool is_fatal = stray->is_fatal && self->common.failure_kind == FINDING_CRASH;
    bool is_mended = !is_fatal && (is_mended_by(search, PROBE_CANCEL_STRAY) ||
                                   (stray->writes && stray->lowest < stray->end &&
                                    is_mended_by(search, PROBE_CANCEL_WRITES)));
    if (!(is_fatal || is_mended) || !(stray->is_certain || is_confirmed(search))) {
        return false;
    }
    explain_stray(search, stray);
    if (is_mended) {
        add_evidence(self, "%s outside %s %s: no %s in that tick",
                     stray->writes ? "writes" : "reads", stray->variable.name,
                     stray->writes ? "undone" : "given a fixed value", self->failure_name);
    }
    return true;
}

bool blame_bounds(memory_search search, bool *reads_unset) {
    const memory_findings *found = &search.baseline.memory;
    memory_search_begin(&search, PROBE_FIND_STRAYS);
    *reads_unset = found->count;
    for (size_t i = 0; i < found->stray_count; i++) {
        if (blame_stray(&search, &found->strays[i])) {
            return true;
        }
    }
    return false;
}
