// Picks the earliest difference between traces, and describes it or explains why there is no
// verdict.
#include "replay/divergence.h"

#include "game/mismatch.h"
#include "replay/stored_worlds.h"
#include "replay/tick_log.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// ---- Describing a desync

typedef struct field_sink {
    const divergence_query *query;
    mismatch_text *text;
} field_sink;

static bool add_difference(void *context, const rtk_difference *difference) {
    const field_sink *sink = context;
    return (!sink->query->each || sink->query->each(sink->query->context, difference)) &&
           mismatch_text_add(sink->text, difference);
}

static void write_record(FILE *out, const char *name, const saved_run *run, uint64_t index) {
    const rtk_trace_info *info = rtk_trace_get_info(run->trace);
    rtk_trace_cursor *cursor = must_have(rtk_trace_cursor_create(run->trace));
    const rtk_step *step;
    while ((step = must_have((void *)rtk_trace_next(cursor)))->index != index) {
    }
    fprintf(out, "\n  %s ", name);
    for (uint32_t slot = 0; slot < info->max_players; slot++) {
        bool is_present = step->record->players >> slot & 1;
        fputs(is_present ? " " : " -", out);
        for (uint32_t i = 0; is_present && i < info->input_size; i++) {
            fprintf(out, i ? ":%02x" : "%02x", step->record->inputs[slot * info->input_size + i]);
        }
    }
    if (step->record->command_count) {
        fprintf(out, "  and %u commands", step->record->command_count);
    }
    rtk_trace_cursor_destroy(cursor);
}

// Describes a desync by its inputs or hashes, for when the traces don't store the differing worlds.
static char *describe_ticks(const log_comparison *found, const char *const names[2]) {
    char *text;
    size_t size;
    FILE *out = must_have(open_memstream(&text, &size));
    const logged_tick *a = found->at_left;
    const logged_tick *b = found->at_right;
    if (!a) {
        fputs("the server wasn't recorded in this trace: pass the server's trace too", out);
    } else if (have_different_inputs(a, b)) {
        fputs("they ran this tick with different inputs:", out);
        write_record(out, names[0], found->left->run, a->step);
        write_record(out, names[1], found->right->run, b->step);
    } else {
        fprintf(out,
                "their state hashes end in %08x and %08x. To see the fields, use retick replay "
                "--tick %u",
                a->check, b->check, b->tick);
    }
    fclose(out);
    return text;
}

typedef struct desync {
    const saved_run *runs[2];
    const char *machines[2];
    uint32_t tick;
    const log_comparison *found; // NULL if the only evidence is a pair of stored worlds
} desync;

static void add_desync(const divergence_query *query, const desync *earliest, outcome *result) {
    char *names[2];
    int worlds[2];
    for (int i = 0; i < 2; i++) {
        bool needs_path = query->right && strcmp(earliest->machines[0], earliest->machines[1]) == 0;
        names[i] = needs_path
                       ? must_format("%s in %s", earliest->machines[i], earliest->runs[i]->path)
                       : must_copy(earliest->machines[i]);
        worlds[i] =
            stored_worlds_find(earliest->runs[i]->trace, earliest->machines[i], earliest->tick);
    }
    field_sink sink = {query, mismatch_text_begin(names[0], names[1])};
    if (worlds[0] >= 0 && worlds[1] >= 0) {
        // A host's two worlds have the same name. The server's is stored after the client's.
        uint32_t left = (uint32_t)worlds[0] +
                        (earliest->runs[0] == earliest->runs[1] && worlds[0] == worlds[1]);
        stored_worlds_diff(earliest->runs[0]->trace, left, earliest->runs[1]->trace,
                           (uint32_t)worlds[1], add_difference, &sink);
    }
    char *field;
    char *detail = mismatch_text_end(sink.text, &field);
    if (!detail && earliest->found) {
        detail = describe_ticks(earliest->found, (const char *const *)names);
    }
    char *message = must_format("\"%s\" differs from \"%s\"", names[1], names[0]);
    outcome_add_finding(result, &(finding){.kind = FINDING_DESYNC,
                                           .has_tick = true,
                                           .tick = earliest->tick,
                                           .machine = earliest->machines[1],
                                           .field = field,
                                           .message = message,
                                           .detail = detail,
                                           .trace = earliest->runs[1]->path});
    char *owned[] = {message, detail, field, names[0], names[1]};
    for (size_t i = 0; i < RTK_COUNT_(owned); i++) {
        free(owned[i]);
    }
}

// A reference run has no steps in the trace, so only the two stored worlds show that it differed.
static desync desync_from_stored_worlds(const divergence_query *query) {
    const saved_run *run = query->left;
    uint32_t count = query->right ? 0 : rtk_trace_get_info(run->trace)->world_count;
    const rtk_trace_world *own = count >= 2 ? rtk_trace_get_world(run->trace, count - 2) : NULL;
    const rtk_trace_world *other = own ? rtk_trace_get_world(run->trace, count - 1) : NULL;
    if (!other || own->tick != other->tick || own->hash == other->hash ||
        saved_run_find_machine(run, other->machine) >= 0 ||
        (query->machine && strcmp(query->machine, own->machine) != 0)) {
        return (desync){0};
    }
    return (desync){{run, run}, {other->machine, own->machine}, own->tick, NULL};
}

// ---- Checking that the comparison was complete

static char *check_query(const divergence_query *query) {
    const saved_run *right = query->right ? query->right : query->left;
    const rtk_trace_info *a = rtk_trace_get_info(query->left->trace);
    const rtk_trace_info *b = rtk_trace_get_info(right->trace);
    if (strcmp(a->game, b->game) != 0) {
        return must_format("%s was recorded with the game \"%s\", but %s with \"%s\"",
                           query->left->path, a->game, right->path, b->game);
    }
    if ((a->schema && b->schema && a->schema != b->schema) || a->max_players != b->max_players ||
        a->input_size != b->input_size) {
        return must_format("%s and %s can't be compared, because their games have different state "
                           "types, input sizes or player limits",
                           query->left->path, right->path);
    }
    return query->machine ? saved_run_check_machine(right, query->machine) : NULL;
}

// A server may have ticks that its client lacks, but two traces of one machine should have the same
// ticks.
static char *describe_uncompared(const tick_log *log, const log_comparison *found) {
    const tick_log *longer =
        found->compared_ticks < log->settled_count                                     ? log
        : found->is_same_machine && found->compared_ticks < found->left->settled_count ? found->left
                                                                                       : NULL;
    return longer ? must_format("\"%s\" in %s has %" PRIu64 " confirmed ticks that the other trace "
                                "lacks, so they could not be compared",
                                longer->name, longer->run->path,
                                longer->settled_count - found->compared_ticks)
                  : NULL;
}

// When no difference was found, returns why that still isn't a pass, or NULL. It takes ownership of
// `uncompared`.
static char *explain_incomplete(const divergence_query *query, uint64_t compared_ticks,
                                char *uncompared) {
    const saved_run *left = query->left, *right = query->right;
    const finding *recorded = !right && left->metadata.has_finding ? &left->metadata.found : NULL;
    bool is_on_other_machine = recorded && query->machine && recorded->machine &&
                               strcmp(recorded->machine, query->machine) != 0;
    char *reason = saved_run_describe_cut(left);
    if (!reason && right) {
        reason = saved_run_describe_cut(right);
    }
    if (!reason && recorded && !is_on_other_machine) {
        reason = must_format("%s holds a finding that only retick replay can show: %s", left->path,
                             recorded->message);
    }
    if (!reason && compared_ticks == 0) {
        reason =
            right
                ? must_format("%s and %s have no confirmed tick in common", left->path, right->path)
                : must_format("%s has no tick that %s confirmed, so nothing was compared. "
                              "Pass a second trace, or use retick replay",
                              left->path,
                              query->machine ? "both this machine and its server" : "two machines");
    }
    if (reason) {
        free(uncompared);
    }
    return reason ? reason : uncompared;
}

char *divergence_find(const divergence_query *query, outcome *result, uint64_t *compared_ticks) {
    *compared_ticks = 0;
    char *error = check_query(query);
    if (error) {
        return error;
    }
    tick_log_list lefts = tick_logs_read(query->left);
    tick_log_list seconds = query->right ? tick_logs_read(query->right) : (tick_log_list){0};
    const tick_log_list *rights = query->right ? &seconds : &lefts;
    log_comparison first = {0};
    char *uncompared = NULL;
    for (size_t i = 0; i < rights->count; i++) {
        if (query->machine && strcmp(query->machine, rights->items[i]->name) != 0) {
            continue;
        }
        log_comparison found = tick_logs_compare(&lefts, rights->items[i]);
        *compared_ticks += found.compared_ticks;
        if (query->right && !uncompared) {
            uncompared = describe_uncompared(rights->items[i], &found);
        }
        if (found.at_right &&
            (!first.at_right || rtk_ticks_after(found.at_right->tick, first.at_right->tick) < 0)) {
            first = found;
        }
    }
    desync earliest = desync_from_stored_worlds(query);
    if (first.at_right && !earliest.machines[0]) {
        earliest = (desync){{first.left ? first.left->run : query->left, first.right->run},
                            {first.left ? first.left->name : "its server", first.right->name},
                            first.at_right->tick,
                            &first};
    }
    if (earliest.machines[0]) {
        add_desync(query, &earliest, result);
        free(uncompared);
    } else {
        error = explain_incomplete(query, *compared_ticks, uncompared);
    }
    tick_logs_clear(&lefts);
    tick_logs_clear(&seconds);
    return error;
}
