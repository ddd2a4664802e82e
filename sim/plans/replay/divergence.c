// Lays out what each machine took as settled, tick by tick, and compares those timelines.
#include "replay/divergence.h"

#include "base/digest.h"
#include "game/mismatch.h"
#include "replay/stored_worlds.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct moment {
    uint32_t tick, check;
    bool has_check, was_run;
    uint64_t step, inputs; // the step that ran it, and a hash of what that was given
} moment;

// One side of one machine, from a world that it made or was handed until the next.
typedef struct timeline {
    const saved_run *run;
    const char *name;
    bool serves, has_desynced;
    ARRAY_OF(moment) moments;
    size_t settled_count;
} timeline;

typedef ARRAY_OF(timeline *) timeline_list;

static uint64_t digest_record(const rtk_trace_info *info, const rtk_record *record) {
    uint64_t digest =
        digest_bytes(record->players, record->inputs, (size_t)info->max_players * info->input_size);
    // A server runs commands that it never relays, and only the game knows which those are.
    for (uint32_t i = 0; !info->has_server_phase && i < record->command_count; i++) {
        const rtk_command *command = &record->commands[i];
        digest = digest_bytes(digest + command->player.number, command->encoded.data,
                              command->encoded.size);
    }
    return digest;
}

// The place of the first moment that isn't before this tick.
static size_t place_of(const timeline *line, uint32_t tick) {
    size_t low = 0;
    for (size_t high = line->moments.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (rtk_ticks_after(line->moments.items[middle].tick, tick) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static moment *moment_at(const timeline *line, uint32_t tick, size_t count) {
    size_t place = place_of(line, tick);
    return place < count && line->moments.items[place].tick == tick ? &line->moments.items[place]
                                                                    : NULL;
}

static void extend(timeline *line, const rtk_step *step) {
    if (step->kind <= RTK_STEP_TICK) {
        line->moments.count = place_of(line, step->tick);
        moment *made = ARRAY_PUSH(&line->moments);
        *made = (moment){step->tick, .was_run = step->kind == RTK_STEP_TICK, .step = step->index};
        if (made->was_run) {
            made->inputs = digest_record(rtk_trace_get_info(line->run->trace), step->record);
        }
        line->settled_count =
            line->settled_count < line->moments.count ? line->settled_count : line->moments.count;
    }
    moment *settled = step->kind == RTK_STEP_WORLD || step->kind >= RTK_STEP_SETTLE
                          ? moment_at(line, step->tick, line->moments.count)
                          : NULL;
    if (settled) {
        settled->has_check = step->has_check;
        settled->check = step->check;
        line->settled_count = (size_t)(settled - line->moments.items) + 1;
        line->has_desynced = step->kind == RTK_STEP_DESYNC;
    }
}

static timeline_list read_timelines(const saved_run *run) {
    timeline_list lines = {0};
    timeline *open[RTK_TRACE_MAX_MACHINES][2] = {{0}};
    rtk_trace_cursor *cursor = must_have(rtk_trace_cursor_create(run->trace));
    for (const rtk_step *step; (step = rtk_trace_next(cursor));) {
        timeline **line = &open[step->machine][step->side == RTK_SIDE_CLIENT];
        if (step->kind == RTK_STEP_START || step->kind == RTK_STEP_WORLD) {
            *line = *ARRAY_PUSH(&lines) = must_allocate(1, sizeof **line);
            **line = (timeline){run, rtk_trace_machine_name(run->trace, step->machine),
                                .serves = step->side == RTK_SIDE_SERVER};
        }
        if (step->kind == RTK_STEP_LEAVE) {
            open[step->machine][0] = open[step->machine][1] = NULL;
        } else if (step->side && *line && !(*line)->has_desynced) {
            extend(*line, step);
        }
    }
    rtk_trace_cursor_destroy(cursor);
    return lines;
}

static void free_timelines(timeline_list *lines) {
    for (size_t i = 0; i < lines->count; i++) {
        free(lines->items[i]->moments.items);
        free(lines->items[i]);
    }
    free(lines->items);
}

// ---- Comparing

typedef struct parting {
    const timeline *left, *right; // the left is NULL for a desync against a server that isn't there
    const moment *at_left, *at_right;
    uint64_t compared;
    bool are_namesakes;
} parting;

static parting compare_lines(const timeline *left, const timeline *right) {
    bool same_hash = strcmp(rtk_trace_get_info(left->run->trace)->hash,
                            rtk_trace_get_info(right->run->trace)->hash) == 0;
    parting found = {left, right, .compared = 0};
    for (size_t i = 0; i < right->settled_count && !found.at_right; i++) {
        const moment *b = &right->moments.items[i];
        const moment *a = moment_at(left, b->tick, left->settled_count);
        found.compared += a != NULL;
        if (a && ((a->was_run && b->was_run && a->inputs != b->inputs) ||
                  (same_hash && a->has_check && b->has_check && a->check != b->check))) {
            found.at_left = a;
            found.at_right = b;
        }
    }
    return found;
}

// Of the timelines that this one might follow, the one that it agrees with for longest. Machines of
// its own name go first, then servers.
static parting compare_with_best(const timeline_list *others, const timeline *line) {
    parting best = {0};
    int best_rank = -1;
    for (size_t i = 0; i < others->count; i++) {
        const timeline *other = others->items[i];
        bool is_namesake = other->run != line->run && other->serves == line->serves &&
                           strcmp(other->name, line->name) == 0;
        int rank = is_namesake ? 2 : other->serves;
        if (other == line || rank < best_rank ||
            (other->run == line->run && (line->serves || (!rank && i > 0)))) {
            continue;
        }
        parting found = compare_lines(other, line);
        if (rank > best_rank || found.compared > best.compared ||
            (found.compared == best.compared && !found.at_right)) {
            best = found;
            best.are_namesakes = is_namesake;
            best_rank = rank;
        }
    }
    if (!best.at_right && line->has_desynced && best_rank != 2) {
        best = (parting){.right = line,
                         .at_right = &line->moments.items[line->settled_count - 1],
                         .compared = best.compared};
    }
    return best;
}

// ---- Wording

static int find_world(const saved_run *run, const char *machine, uint32_t tick) {
    const rtk_trace_world *world;
    for (uint32_t i = 0; (world = rtk_trace_get_world(run->trace, i)); i++) {
        if (world->tick == tick && strcmp(world->machine, machine) == 0) {
            return (int)i;
        }
    }
    return -1;
}

typedef struct field_sink {
    const divergence_query *query;
    mismatch_text *words;
} field_sink;

static bool take_difference(void *context, const rtk_difference *difference) {
    const field_sink *sink = context;
    return (!sink->query->each || sink->query->each(sink->query->context, difference)) &&
           mismatch_text_add(sink->words, difference);
}

static void write_record(FILE *out, const char *name, const saved_run *run, uint64_t index) {
    const rtk_trace_info *info = rtk_trace_get_info(run->trace);
    rtk_trace_cursor *cursor = must_have(rtk_trace_cursor_create(run->trace));
    const rtk_step *step;
    while ((step = must_have((void *)rtk_trace_next(cursor)))->index != index) {
    }
    fprintf(out, "\n  %s ", name);
    for (uint32_t place = 0; place < info->max_players; place++) {
        bool is_present = step->record->players >> place & 1;
        fputs(is_present ? " " : " -", out);
        for (uint32_t i = 0; is_present && i < info->input_size; i++) {
            fprintf(out, i ? ":%02x" : "%02x", step->record->inputs[place * info->input_size + i]);
        }
    }
    if (step->record->command_count) {
        fprintf(out, "  and %u commands", step->record->command_count);
    }
    rtk_trace_cursor_destroy(cursor);
}

// For a desync whose worlds the traces don't hold, or that began with other inputs.
static char *word_moments(const parting *found, const char *const names[2]) {
    char *text;
    size_t size;
    FILE *out = must_have(open_memstream(&text, &size));
    const moment *a = found->at_left;
    const moment *b = found->at_right;
    if (!a) {
        fputs("the server's side of it isn't here: give its trace too", out);
    } else if (a->was_run && b->was_run && a->inputs != b->inputs) {
        fputs("they settled the tick with different inputs:", out);
        write_record(out, names[0], found->left->run, a->step);
        write_record(out, names[1], found->right->run, b->step);
    } else {
        fprintf(out,
                "the hashes end in %08x and %08x. To see the fields, use retick replay --tick %u",
                a->check, b->check, b->tick);
    }
    fclose(out);
    return text;
}

typedef struct desync {
    const saved_run *runs[2];
    const char *machines[2];
    uint32_t tick;
    const parting *found; // NULL if only its two worlds tell of it
} desync;

static void add_desync(const divergence_query *query, const desync *what, outcome *result) {
    char *names[2];
    int worlds[2];
    for (int i = 0; i < 2; i++) {
        bool needs_path = query->right && strcmp(what->machines[0], what->machines[1]) == 0;
        names[i] = needs_path ? must_format("%s in %s", what->machines[i], what->runs[i]->path)
                              : must_copy(what->machines[i]);
        worlds[i] = find_world(what->runs[i], what->machines[i], what->tick);
    }
    field_sink sink = {query, mismatch_text_begin(names[0], names[1])};
    if (worlds[0] >= 0 && worlds[1] >= 0) {
        // A host's two worlds have one name. Its server's was kept after its client's.
        uint32_t left =
            (uint32_t)worlds[0] + (what->runs[0] == what->runs[1] && worlds[0] == worlds[1]);
        stored_worlds_diff(what->runs[0]->trace, left, what->runs[1]->trace, (uint32_t)worlds[1],
                           take_difference, &sink);
    }
    char *field;
    char *detail = mismatch_text_end(sink.words, &field);
    if (!detail && what->found) {
        detail = word_moments(what->found, (const char *const *)names);
    }
    char *message = must_format("\"%s\" differs from \"%s\"", names[1], names[0]);
    outcome_add_finding(result, &(finding){.kind = FINDING_DESYNC,
                                           .has_tick = true,
                                           .tick = what->tick,
                                           .machine = what->machines[1],
                                           .field = field,
                                           .message = message,
                                           .detail = detail,
                                           .trace = what->runs[1]->path});
    char *owned[] = {message, detail, field, names[0], names[1]};
    for (size_t i = 0; i < RTK_COUNT_(owned); i++) {
        free(owned[i]);
    }
}

// A reference run has no steps, so only the two worlds that were kept show that it differed.
static desync from_kept_worlds(const divergence_query *query) {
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

static char *check_query(const divergence_query *query) {
    const saved_run *right = query->right ? query->right : query->left;
    const rtk_trace_info *a = rtk_trace_get_info(query->left->trace);
    const rtk_trace_info *b = rtk_trace_get_info(right->trace);
    if (strcmp(a->game, b->game) != 0) {
        return must_format("%s is of the game \"%s\", and %s of \"%s\"", query->left->path, a->game,
                           right->path, b->game);
    }
    if ((a->schema && b->schema && a->schema != b->schema) || a->max_players != b->max_players ||
        a->input_size != b->input_size) {
        return must_format("%s and %s have different schemas", query->left->path, right->path);
    }
    return query->machine ? saved_run_check_machine(right, query->machine) : NULL;
}

// For two traces. A server may have ticks that its client lacks, but a namesake should have none.
static char *describe_uncompared(const timeline *line, const parting *found) {
    const timeline *longer = found->compared < line->settled_count ? line
                             : found->are_namesakes && found->compared < found->left->settled_count
                                 ? found->left
                                 : NULL;
    return longer ? must_format("\"%s\" in %s has %" PRIu64 " settled ticks that the other trace "
                                "lacks, so these could not be compared",
                                longer->name, longer->run->path,
                                longer->settled_count - found->compared)
                  : NULL;
}

// Why it is no success that no difference was found; or NULL. It takes over `uncompared`.
static char *find_unseen(const divergence_query *query, uint64_t compared_ticks, char *uncompared) {
    const saved_run *left = query->left, *right = query->right;
    const finding *recorded = !right && left->facts.has_finding ? &left->facts.found : NULL;
    bool is_of_another = recorded && query->machine && recorded->machine &&
                         strcmp(recorded->machine, query->machine) != 0;
    char *unseen = saved_run_describe_cut(left);
    if (!unseen && right) {
        unseen = saved_run_describe_cut(right);
    }
    if (!unseen && recorded && !is_of_another) {
        unseen = must_format("%s holds a finding that only retick replay can show: %s", left->path,
                             recorded->message);
    }
    if (!unseen && compared_ticks == 0) {
        unseen =
            right
                ? must_format("%s and %s have no settled tick in common", left->path, right->path)
                : must_format("%s has no tick that %s settled, so nothing was compared. "
                              "Name a second trace, or use retick replay",
                              left->path,
                              query->machine ? "both this machine and its server" : "two machines");
    }
    if (unseen) {
        free(uncompared);
    }
    return unseen ? unseen : uncompared;
}

char *divergence_find(const divergence_query *query, outcome *result, uint64_t *compared_ticks) {
    *compared_ticks = 0;
    char *error = check_query(query);
    if (error) {
        return error;
    }
    timeline_list lefts = read_timelines(query->left);
    timeline_list seconds = query->right ? read_timelines(query->right) : (timeline_list){0};
    const timeline_list *rights = query->right ? &seconds : &lefts;
    parting first = {0};
    char *uncompared = NULL;
    for (size_t i = 0; i < rights->count; i++) {
        if (query->machine && strcmp(query->machine, rights->items[i]->name) != 0) {
            continue;
        }
        parting found = compare_with_best(&lefts, rights->items[i]);
        *compared_ticks += found.compared;
        if (query->right && !uncompared) {
            uncompared = describe_uncompared(rights->items[i], &found);
        }
        if (found.at_right &&
            (!first.at_right || rtk_ticks_after(found.at_right->tick, first.at_right->tick) < 0)) {
            first = found;
        }
    }
    desync what = from_kept_worlds(query);
    if (first.at_right && !what.machines[0]) {
        what = (desync){{first.left ? first.left->run : query->left, first.right->run},
                        {first.left ? first.left->name : "its server", first.right->name},
                        first.at_right->tick,
                        &first};
    }
    if (what.machines[0]) {
        add_desync(query, &what, result);
        free(uncompared);
    } else {
        error = find_unseen(query, *compared_ticks, uncompared);
    }
    free_timelines(&lefts);
    free_timelines(&seconds);
    return error;
}
