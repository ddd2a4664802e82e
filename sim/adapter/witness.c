// Records a run's saves, turns the verdict on them into a mask, and runs again with that.
#include "adapter/witness.h"

#include "adapter/evidence.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MOST_RECORDED_BYTES ((size_t)512 << 20)
enum {
    RANGES_IN_ENTRY = 12,
    NAMED_IN_WARNING = 6,
};

// What is known of each byte of the save.
enum {
    HARMLESS = 1, // it has differed, to no effect
    GUILTY = 2,   // it must be compared from the culprit's tick on
};

struct witness {
    ARRAY_OF(evidence) matches;
    const layout *layout;
    size_t frames, recorded_bytes;
    byte_buffer scratch;

    bool is_acquitted; // the whole run was judged, and no difference affects play
    byte_range guilty_field;
    uint32_t guilty_tick;
    bool has_earlier_ticks;
    bool hides_culprit; // some harmless byte would be reported before it
    byte_buffer marks;
};

// ---- Recording

static evidence *evidence_of(witness *self, const sighting *seen) {
    for (size_t i = 0; i < self->matches.count; i++) {
        if (self->matches.items[i].match == seen->match) {
            return &self->matches.items[i];
        }
    }
    if (!seen->settled) {
        return NULL;
    }
    const rtk_game_info *game = rtk_game_get_info(rtk_world_game(seen->world));
    evidence *match = ARRAY_PUSH(&self->matches);
    *match = (evidence){.match = seen->match,
                        .seed = seen->settled->number,
                        .first_tick = rtk_world_tick(seen->world),
                        .traits = *sandbox_get_traits(seen->copy->box),
                        .input_bytes = (size_t)game->max_players * game->input_size};
    return match;
}

static void add_tick(evidence *match, const sighting *seen) {
    const rtk_record *record = seen->settled->record;
    *ARRAY_PUSH(&match->ticks) = (settled_tick){record ? record->players : 0, seen->now_us};
    byte_buffer_resize(&match->inputs, match->ticks.count * match->input_bytes);
    if (record && record->inputs) {
        memcpy(match->inputs.data + match->inputs.size - match->input_bytes, record->inputs,
               match->input_bytes);
    }
}

static follower *follower_of(evidence *match, const void *machine) {
    for (size_t i = 0; i < match->followers.count; i++) {
        if (match->followers.items[i].machine == machine) {
            return &match->followers.items[i];
        }
    }
    follower *added = ARRAY_PUSH(&match->followers);
    added->machine = machine;
    return added;
}

static void record_save(witness *self, film *saves, size_t age, byte_buffer save) {
    self->recorded_bytes -= saves->changes.size;
    film_add(saves, age, self->frames, bytes_of(save));
    self->recorded_bytes += saves->changes.size;
}

void witness_see(witness *self, const sighting *seen) {
    bool is_recording = self && seen->copy && self->recorded_bytes <= MOST_RECORDED_BYTES;
    evidence *match = is_recording ? evidence_of(self, seen) : NULL;
    if (!match) {
        return;
    }
    uint32_t tick = rtk_world_tick(seen->world);
    size_t age = (uint32_t)(tick - match->first_tick);
    if (seen->settled) {
        add_tick(match, seen);
    }
    follower *machine = seen->settled ? NULL : follower_of(match, seen->machine);
    film *saves = machine ? &machine->saves : &match->server;
    if (age >= match->ticks.count ||
        (saves->frames.count && age <= saves->frames.items[saves->frames.count - 1].age)) {
        return;
    }
    self->layout = seen->copy->layout;
    rtk_bytes save = rtk_world_adapter_bytes(seen->world);
    save_canonical(seen->copy, tick, save, &self->scratch);
    record_save(self, saves, age, self->scratch);
    const byte_buffer *start = machine ? starts_find(seen->copy, tick, save) : NULL;
    if (start) {
        record_save(self, &machine->starts, age, *start);
    }
    self->frames++;
}

// ---- Judging

static void mark(witness *self, size_t at, uint8_t what) {
    byte_buffer_resize(&self->marks, at < self->marks.size ? self->marks.size : at + 1);
    self->marks.data[at] |= what;
}

// Of what differs beside the culprit, that which is new and no leftover is part of the finding.
static void mark_film(witness *self, const evidence *match, const film *saves,
                      const culprit *first) {
    projector server = {.source = &match->server}, own = {.source = saves};
    projector noise = {.source = &match->noise};
    size_t last_order = first->match ? first->frame.order : SIZE_MAX;
    for (size_t i = 0; i < saves->frames.count && saves->frames.items[i].order <= last_order; i++) {
        film_frame frame = saves->frames.items[i];
        bool is_guilty = frame.order == last_order;
        projector_seek(&own, frame.age);
        projector_seek(&server, frame.age);
        projector_seek(&noise, is_guilty ? frame.age : 0);
        EACH_DIFFERENCE(at, server.now, own.now) {
            self->hides_culprit |= !is_guilty || at < self->guilty_field.start;
            bool is_new = i == 0 || byte_at(server.before, at) == byte_at(own.before, at);
            mark(self, at, is_guilty && is_new && !byte_at(noise.now, at) ? GUILTY : HARMLESS);
        }
    }
    projector_close(&server);
    projector_close(&own);
    projector_close(&noise);
}

// The run would report the one that it came upon first.
static culprit first_culprit(const laboratory *lab, culprit first) {
    for (size_t i = 0; i < lab->match->followers.count; i++) {
        const film *saves = &lab->match->followers.items[i].saves;
        if (!saves->frames.count ||
            (first.match && saves->frames.items[0].order > first.frame.order)) {
            continue;
        }
        culprit found = judge_follower(lab, &lab->match->followers.items[i]);
        if (found.match && (!first.match || found.frame.order < first.frame.order)) {
            first = found;
        }
    }
    return first;
}

void witness_judge(witness *self, sandbox_image *image, const run_options *options) {
    if (!self) {
        return;
    }
    laboratory lab = {.image = image, .options = *options};
    bool is_whole = self->recorded_bytes <= MOST_RECORDED_BYTES;
    culprit first = {0};
    for (size_t i = 0; i < self->matches.count; i++) {
        lab.match = &self->matches.items[i];
        is_whole &= laboratory_prepare(&lab);
        first = first_culprit(&lab, first);
    }
    self->is_acquitted = is_whole && !first.match;
    if (first.match) {
        char name[FIELD_PATH_BYTES];
        self->guilty_field = save_field_at(self->layout, first.offset, name);
        for (size_t at = self->guilty_field.start; at < self->guilty_field.end; at++) {
            mark(self, at, GUILTY);
        }
        self->guilty_tick = first.match->first_tick + (uint32_t)first.frame.age;
        self->has_earlier_ticks = first.frame.age > 0;
    }
    for (size_t i = 0; i < self->matches.count; i++) {
        const evidence *match = &self->matches.items[i];
        for (size_t j = 0; j < match->followers.count; j++) {
            mark_film(self, match, &match->followers.items[j].saves, &first);
        }
    }
}

static void witness_clear(witness *self) {
    for (size_t i = 0; i < self->matches.count; i++) {
        evidence *match = &self->matches.items[i];
        for (size_t j = 0; j < match->followers.count; j++) {
            film_clear(&match->followers.items[j].saves);
            film_clear(&match->followers.items[j].starts);
        }
        film_clear(&match->server);
        film_clear(&match->noise);
        film_clear(&match->baseline);
        free(match->followers.items);
        free(match->ticks.items);
        free(match->inputs.data);
    }
    free(self->matches.items);
    free(self->scratch.data);
    free(self->marks.data);
}

// ---- Running again

typedef ARRAY_OF(char *) text_list;

// Moves *range on to the next stretch of bytes with just these marks. False after the last.
static bool next_range(const witness *self, uint8_t marks, byte_range *range) {
    for (range->start = range->end; range->start < self->marks.size; range->start++) {
        for (range->end = range->start; byte_at(self->marks, range->end) == marks;) {
            range->end++;
        }
        if (range->end > range->start) {
            return true;
        }
    }
    return false;
}

static void print_range(FILE *out, const char *before, byte_range range) {
    fprintf(out, "%s%zu", before, range.start);
    if (range.end - range.start > 1) {
        fprintf(out, "..%zu", range.end - 1);
    }
}

static void add_entries(const witness *self, uint8_t marks, text_list *entries) {
    byte_range range = {0};
    for (bool more = next_range(self, marks, &range); more;) {
        size_t size;
        FILE *out = must_have(open_memstream(ARRAY_PUSH(entries), &size));
        for (int i = 0; more && i < RANGES_IN_ENTRY; i++) {
            print_range(out, i ? "," : MASK_HARMLESS " bytes[", range);
            more = next_range(self, marks, &range);
        }
        fputc(']', out);
        if (marks & GUILTY) {
            fprintf(out, " until tick %u", self->guilty_tick - 1);
        }
        fclose(out);
    }
}

// Takes the indices out, so that all the slots of an array are named once.
static void generalize(char *path) {
    char *end = path;
    for (const char *at = path; *at; at++) {
        *end++ = *at;
        at += *at == '[' ? strspn(at + 1, "0123456789") : 0;
    }
    *end = '\0';
}

// Names the first field or stretch of bytes in the range, unless it has been. Returns its end.
static size_t name_once(const witness *self, byte_range range, text_list *names) {
    char name[FIELD_PATH_BYTES];
    if (self->layout && range.start < self->layout->root->size) {
        range.end = save_field_at(self->layout, range.start, name).end;
        generalize(name);
    } else {
        snprintf(name, sizeof name, range.end - range.start > 1 ? "bytes[%zu..%zu]" : "bytes[%zu]",
                 range.start, range.end - 1);
    }
    for (size_t i = 0; i < names->count; i++) {
        if (strcmp(names->items[i], name) == 0) {
            return range.end;
        }
    }
    *ARRAY_PUSH(names) = must_copy(name);
    return range.end;
}

static void free_texts(text_list *list) {
    for (size_t i = 0; i < list->count; i++) {
        free(list->items[i]);
    }
    free((void *)list->items);
}

static void warn_of_harmless(const witness *self, outcome *result) {
    text_list names = {0};
    for (byte_range range = {0}; next_range(self, HARMLESS, &range);) {
        while (range.start < range.end && names.count <= NAMED_IN_WARNING) {
            range.start = name_once(self, range, &names);
        }
    }
    char *list;
    size_t size;
    FILE *out = must_have(open_memstream(&list, &size));
    for (size_t i = 0; i < names.count; i++) {
        fprintf(out, "%s%s", i ? ", " : "", i < NAMED_IN_WARNING ? names.items[i] : "and more");
    }
    fclose(out);
    if (names.count) {
        outcome_warn(result, "saves differ between machines in bytes that %s: %s",
                     self->is_acquitted ? "never affected play" : "were left out of comparisons",
                     list);
    }
    free(list);
    free_texts(&names);
}

static bool may_be_harmless(const outcome *result) {
    const finding *first = result->findings.count ? result->findings.items : NULL;
    return result->compares_saves && first && first->kind == FINDING_DESYNC && first->check &&
           (strcmp(first->check, "hashes") == 0 || strcmp(first->check, "reference") == 0);
}

static void discard(outcome *result) {
    if (result->findings.count && result->findings.items[0].trace) {
        unlink(result->findings.items[0].trace);
    }
    outcome_clear(result);
}

static void observe(witness *self, run_attempt *attempt, void *context, run_options options) {
    options.witness = self;
    options.name = options.pcap_path = NULL;
    outcome ignored = {0};
    char *error = NULL;
    attempt(context, &options, &ignored, &error);
    outcome_clear(&ignored);
    free(error);
}

static run_options with_ignored(run_options options, text_list entries) {
    options.ignored = (const char *const *)entries.items;
    options.ignored_count = entries.count;
    return options;
}

bool witness_run(run_attempt *attempt, void *context, const run_options *options, outcome *result,
                 char **error) {
    text_list entries = {0};
    for (size_t i = 0; i < options->ignored_count; i++) {
        if (!mask_entry_is_found(options->ignored[i])) {
            *ARRAY_PUSH(&entries) = must_copy(options->ignored[i]);
        }
    }
    size_t given_count = entries.count;
    run_options used = with_ignored(*options, entries);
    witness self = {0};
    bool is_valid = attempt(context, &used, result, error);
    if (is_valid && may_be_harmless(result)) {
        observe(&self, attempt, context, used);
        add_entries(&self, HARMLESS, &entries);
        if (self.has_earlier_ticks) {
            add_entries(&self, HARMLESS | GUILTY, &entries);
        }
    }
    if (entries.count > given_count && self.hides_culprit) {
        used = with_ignored(*options, entries);
        discard(result);
        is_valid = attempt(context, &used, result, error);
        if (is_valid && !self.is_acquitted && result->findings.count == 0) {
            // A mask may pass a run only if the experiments have cleared all of it.
            used.ignored_count = given_count;
            discard(result);
            is_valid = attempt(context, &used, result, error);
        } else {
            warn_of_harmless(&self, result);
        }
    } else if (is_valid && may_be_harmless(result) && options->witnessed_plan) {
        discard(result); // for a trace with that plan
        is_valid = attempt(context, &used, result, error);
    }
    free_texts(&entries);
    witness_clear(&self);
    return is_valid;
}
